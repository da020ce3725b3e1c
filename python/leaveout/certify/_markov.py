"""A dependence model given by a transition matrix, or fitted to a path."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from leaveout._core import certify as core
from leaveout._core import require_memory
from leaveout._data._arrays import as_matrix, as_vector, to_floats
from leaveout._data._labels import encode_labels
from leaveout._running import engine
from leaveout._saving import Attributes
from leaveout._types import Floats
from leaveout.certify._dependence import Dependence
from leaveout.certify._estimate import Estimate
from leaveout.certify._labels import require_same_order


def _compressed_rows(P: Any) -> tuple[Floats, NDArray[Any], NDArray[Any]]:
    if P.ndim != 2 or P.shape[0] != P.shape[1]:
        raise ValueError(f"P has shape {P.shape}; it must be square")
    require_memory(80.0 * P.shape[0], "the analysis of P", "use ReversibleChain")
    rows = sparse.csr_array(P, copy=True)
    rows.sum_duplicates()
    return to_floats("P", rows.data), rows.indices, rows.indptr


class MarkovChain(Dependence):
    """The rows are independent given the states of a stationary chain with a known matrix.

    Each row's law must depend on its own state alone, so rolling windows belong to the state.

    Up to 1,024 states, β is exact. A larger chain must be reversible, and gets the β of a
    `ReversibleChain`. Eigenvalues are moved to the slow side, by margins that the guarantee lists
    among its assumptions.

    Parameters
    ----------
    P : array or sparse matrix of shape (n_states, n_states)
        ``P[x, y]`` is the probability of a step from x to y. The chain must be irreducible and
        aperiodic. It counts as reversible if it is in detailed balance to 11 digits.
    n_jobs : int, optional
        Threads for a large chain; all cores by default.

    Examples
    --------
    >>> from leaveout import MarkovChain
    >>> chain = MarkovChain([[0.9, 0.1], [0.1, 0.9]])
    >>> round(chain.beta(1), 3), round(chain.beta(10), 3)
    (0.4, 0.054)
    """

    def __init__(self, P: Any, *, n_jobs: int | None = None) -> None:
        require_same_order("P", P, "P", P)
        with engine(n_jobs) as run:
            if sparse.issparse(P):
                self._chain = core.sparse_chain(*_compressed_rows(P), False, run)
            else:
                self._chain = core.dense_chain(as_matrix("P", P), run)
        self._labels: NDArray[Any] | None = None

    @classmethod
    def estimate(cls, states: ArrayLike, *, n_jobs: int | None = None) -> "MarkovChain":
        """Fit a reversible chain to a path. Whatever rests on it is labelled heuristic.

        Each step is counted in both directions. A slow mode that the path never shows, or that
        its states do not tell apart, is missing from the fit. Its times, gap and β are marked as
        estimates, as the result of `leaveout.integrated_time` is.

        Parameters
        ----------
        states : array of shape (n_samples,)
            Labels of any one type, in time order.
        n_jobs : int, optional
            Threads for a large chain; all cores by default.

        Returns
        -------
        MarkovChain
        """
        labels, codes = encode_labels("states", states)
        if len(labels) == len(codes) > 1:
            raise ValueError(
                f"no value occurs twice among the {len(codes)} states, so no step can be counted "
                "twice; group them into a few states first"
            )
        model = cls.__new__(cls)
        with engine(n_jobs) as run:
            model._chain, model._labels = core.estimate_chain(codes, run), labels
        return model

    @property
    def n_states(self) -> int:
        """The number of states."""
        return len(self.stationary)

    @property
    def states(self) -> NDArray[Any]:
        """The states in order: the sorted labels of a path, or else 0, 1, 2, …."""
        return np.arange(self.n_states) if self._labels is None else self._labels.copy()

    @property
    def transitions(self) -> Any:
        """The transition matrix, as a `scipy.sparse.csr_array`."""
        return sparse.csr_array(self._chain.transitions(), shape=(self.n_states,) * 2)

    @property
    def estimated(self) -> bool:
        """Whether the chain was fitted to a path."""
        return self._labels is not None

    @property
    def stationary(self) -> Floats:
        """The stationary law π."""
        return self._chain.stationary()

    @property
    def reversible(self) -> bool:
        """Whether π(x) P[x, y] = π(y) P[y, x], which the spectral bounds need."""
        return self.spectral_gap is not None

    @property
    def spectral_gap(self) -> float | None:
        """1 − λ₂, or None if the chain is not reversible."""
        gap = self._chain.spectral_gap()
        return None if gap is None else self._marked(gap)

    @property
    def relaxation_time(self) -> float | None:
        """1/(1 − max(λ₂, −λ_min)), or None if the chain is not reversible."""
        time = self._chain.relaxation_time()
        return None if time is None else self._marked(time)

    def integrated_time(self, values: ArrayLike) -> float:
        """The exact integrated autocorrelation time of a function of the state.

        Parameters
        ----------
        values : array of shape (n_states,)
            The function's value in each state.

        Returns
        -------
        float
            1 for a constant, and at most 2 · relaxation_time − 1 for a reversible chain.
        """
        with engine(1) as run:
            return self._marked(self._chain.integrated_time(as_vector("values", values), run))

    def _marked(self, value: float) -> float:
        return Estimate(value) if self.estimated else value

    def _native(self) -> core.Dependence:
        return self._chain

    def __repr__(self) -> str:
        time = self.relaxation_time
        kind = "not reversible" if time is None else f"relaxation time {time:.4g}"
        return f"MarkovChain({self.n_states} states, {kind}{', estimated' * self.estimated})"

    def _saved_attributes(self) -> Attributes:
        attributes = super()._saved_attributes()
        del attributes["_chain"], attributes["_labels"]
        return attributes | {"transitions": self._chain.transitions(), "labels": self._labels}

    def _restore_saved(self, attributes: Attributes) -> None:
        values, columns, starts = attributes.pop("transitions")
        self._labels = attributes.pop("labels")
        with engine(1) as run:
            self._chain = core.sparse_chain(values, columns, starts, self.estimated, run)
        super()._restore_saved(attributes)
