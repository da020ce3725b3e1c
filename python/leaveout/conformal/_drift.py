"""An alarm for when a deployed model's scores change."""

import copy
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from leaveout._core import checks as core
from leaveout._data._arrays import as_vector
from leaveout._guarantee import Guarantee, guarantee_from
from leaveout._options import check_fraction, draw_seed
from leaveout._running import engine, explaining_memory_errors
from leaveout._saving import Attributes, Saved
from leaveout._types import Floats, RandomState
from leaveout.conformal._plots._drift import plot_evidence

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class DriftAlarm(Saved):
    """Sounds when new scores stop resembling those of held-out rows.

    You may look after every score, for ever: if all the scores are exchangeable, the chance of any
    alarm is at most 1 − `confidence_level`. Serial dependence can set it off too. It keeps every
    score, up to 100,000,000. `leaveout.save` and pickle keep the whole state.

    Parameters
    ----------
    scores : array of shape (n_samples,)
        The reference: scores of rows that the model never saw, such as absolute residuals. Their
        order does not matter. Ties and infinities are allowed.
    confidence_level : float, default 0.99
    random_state : int, RandomState, Generator or None, default 0
        For breaking ties.

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import DriftAlarm
    >>> errors = np.abs(np.random.default_rng(0).normal(size=1500))
    >>> alarm = DriftAlarm(errors[:500])
    >>> alarm.update(errors[500:1000])
    False
    >>> alarm.update(2 * errors[1000:]), alarm.direction
    (True, 'up')
    """

    def __init__(
        self, scores: ArrayLike, *, confidence_level: float = 0.99, random_state: RandomState = 0
    ) -> None:
        level = check_fraction("confidence_level", confidence_level)
        with explaining_memory_errors():
            values = as_vector("scores", scores, finite=False)
            self._alarm = core.Alarm(values, level, draw_seed(random_state))

    def update(self, new_scores: ArrayLike) -> bool:
        """Take one score, or several in the order of their arrival, and return `alarmed`.

        How the scores are cut into calls changes nothing, nor does a call that fails.
        """
        if new_scores is None:
            raise ValueError("new_scores is None; pass one score or several, or skip this update")
        lone = np.isscalar(new_scores) or getattr(new_scores, "shape", None) == ()
        values = as_vector("new_scores", np.ravel(new_scores) if lone else new_scores, finite=False)
        with engine(1) as run:
            return self._alarm.update(values, run)

    @property
    def alarmed(self) -> bool:
        """Whether the evidence has ever reached the threshold."""
        return self.alarm_step is not None

    @property
    def alarm_step(self) -> int | None:
        """The new score, counted from 0, at which the alarm sounded."""
        return self._alarm.alarm_step()

    @property
    def direction(self) -> Literal["up", "down"] | None:
        """Whether unusually high or unusually low scores set off the alarm."""
        if not self.alarmed:
            return None
        return "up" if self._alarm.scores_rose() else "down"

    @property
    def evidence(self) -> float:
        """The evidence of a change after the latest score. It starts at 1, and stops at 1e100."""
        return self._alarm.evidence()

    @property
    def evidence_history(self) -> Floats:
        """The evidence after each new score."""
        return self._alarm.history()

    @property
    def threshold(self) -> float:
        """1/(1 − confidence_level)."""
        return self._alarm.threshold()

    @property
    def confidence_level(self) -> float:
        return self._alarm.confidence_level()

    @property
    def n_steps(self) -> int:
        """The new scores so far."""
        return self._alarm.n_steps()

    @property
    def guarantee(self) -> Guarantee:
        return guarantee_from(self._alarm.guarantee())

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the evidence after each new score, with the threshold.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional

        Returns
        -------
        matplotlib.axes.Axes
        """
        return plot_evidence(self, ax)

    def __repr__(self) -> str:
        found = f"no alarm, evidence {self.evidence:.3g} of the {self.threshold:,.6g} needed"
        if self.alarmed:
            found = f"alarm at step {self.alarm_step:,}, scores went {self.direction}"
        return (
            f"{type(self).__name__}(confidence_level={self.confidence_level}) after "
            f"{self._alarm.n_reference():,} reference and {self.n_steps:,} new scores: {found}"
        )

    def __copy__(self) -> Self:
        # Two objects that shared one state would advance each other.
        return copy.deepcopy(self)

    def _saved_attributes(self) -> Attributes:
        return vars(self) | {"_alarm": self._alarm.saved()}

    def _restore_saved(self, attributes: Attributes) -> None:
        vars(self).update(attributes, _alarm=core.Alarm.restore(attributes["_alarm"]))
