"""What happens to rows before the model sees them. All of it is learned from `LearningRows`."""

from dataclasses import dataclass, replace
from typing import Any

from scipy import sparse

from leaveout import _core
from leaveout._data._encoded import encode
from leaveout._data._encoding import Encoder
from leaveout._data._rows import count_rows, require_same_rows, writable_copy
from leaveout._saving import Attributes, Saved
from leaveout._types import Floats, Table
from leaveout._user_models import CategoryTypes, seeded_clone
from leaveout.conformal._parts._noise import Noise
from leaveout.conformal._parts._partition import LearningRows


@dataclass(frozen=True, eq=False)
class Inputs(Saved):
    """A built-in model's own encoder and scales are learned alike, and stay with the model."""

    # Fitted, or None.
    preprocessor: Any = None
    # Whether the preprocessor's output must be dense, as the engine needs it.
    dense: bool = False
    # For a user's model that cannot read a frame's text.
    encoder: Encoder | None = None
    noise: Noise | None = None
    # For a user's model that reads a frame's categories by their type.
    category_types: CategoryTypes | None = None

    def with_preprocessor(self, unfitted: Any, rows: LearningRows, seed: int) -> "Inputs":
        if len(rows.y) == 0:
            raise ValueError(
                f"X has {rows.n_rows} rows, which leaves none to fit the preprocessor on; it takes "
                "20 (in a stratum or class). Add rows, or pass a FrozenEstimator that was fitted "
                "on other data"
            )
        preprocessor = seeded_clone(unfitted, seed)
        try:
            preprocessor.fit(rows.X, rows.y)
        except Exception as error:
            note = f"The preprocessor is fitted on only {len(rows.y)} rows, which give no score."
            error.add_note(note)
            raise
        return replace(self, preprocessor=preprocessor)

    def with_encoder(self, rows: LearningRows) -> "Inputs":
        """From encoded rows. A column for a category that only a scored row has would set that row
        apart from test rows, so there is none.
        """
        return replace(self, encoder=rows.X.narrowed().encoder)

    def with_noise(self, noise: Noise) -> "Inputs":
        return replace(self, noise=noise)

    def transform(self, X: Table) -> Table:
        table = X if self.preprocessor is None else self._preprocess(X)
        if self.category_types is not None:
            return self.category_types.apply(table)
        return table if self.encoder is None else encode(table, self.encoder, allow_nan=True).values

    def noise_scales(self, table: Table, run: _core.Execution) -> Floats | None:
        """Of transformed rows."""
        return None if self.noise is None else self.noise.predict(table, run)

    def _saved_attributes(self) -> Attributes:
        attributes = super()._saved_attributes()
        # The engine writes these records too, for models that never have it.
        if self.category_types is None:
            attributes.pop("category_types", None)
        return attributes

    def _preprocess(self, X: Table) -> Table:
        rows = count_rows("X", X)
        try:
            table = self.preprocessor.transform(writable_copy(X))
        except ValueError as error:
            error.add_note(
                "The preprocessor was fitted on a part of the rows, so it must accept values that "
                'it has not seen: for an encoder, set handle_unknown="ignore".'
            )
            raise
        require_same_rows("the preprocessor's output", count_rows("X", table), "X", rows)
        if not (self.dense and sparse.issparse(table)):
            return table
        size = 8.0 * table.shape[0] * table.shape[1]
        _core.require_memory(size, "the preprocessor's output", "make it produce fewer columns")
        return table.toarray()
