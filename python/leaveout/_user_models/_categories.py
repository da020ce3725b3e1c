"""Frames for the boosting libraries, which read pandas' category type and little else."""

from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw

from leaveout._data._frames import Frame, has_columns, is_pandas
from leaveout._data._numpy import to_numpy
from leaveout._saving import Saved
from leaveout._types import Table


@dataclass(frozen=True, eq=False)
class CategoryTypes(Saved):
    """Gives every batch the categories of the training rows. Any other value becomes missing.

    XGBoost refuses a category that it has not seen, and LightGBM ends the process on one of Arrow.
    """

    # A pandas frame without rows.
    template: Any

    @classmethod
    def learn(cls, frame: Table, *, with_text: bool) -> "CategoryTypes":
        """`with_text` makes categories of text columns too."""
        table = _as_pandas(frame).copy()
        for name, dtype in table.dtypes.items():
            if dtype == "category" or (with_text and dtype.kind in "OU"):
                column = table[name].astype("category").cat.remove_unused_categories()
                # Another library lists them in order of appearance, which scored rows affect.
                order = column.cat.categories
                order = order if column.cat.ordered else sorted(order, key=str)
                table[name] = column.cat.reorder_categories(order)
        return cls(table.iloc[:0].copy())

    @classmethod
    def unchanged(cls, frame: Table) -> "CategoryTypes":
        """Only turns each batch into a pandas frame."""
        return cls(_as_pandas(frame).iloc[:0].astype(object))

    def apply(self, X: Table) -> Table:
        if has_columns(X):
            table = _as_pandas(X).copy()
        else:
            columns = self.template.columns
            table = type(self.template)(to_numpy("X", X), columns=columns).infer_objects()
        for name, dtype in self.template.dtypes.items():
            if dtype == "category":
                column = table[name].astype("category")
                table[name] = column.cat.set_categories(dtype.categories, ordered=dtype.ordered)
        return table


def has_only_numbers(frame: Table) -> bool:
    return sum(map(len, Frame(frame).number_groups)) == frame.shape[1]


def _as_pandas(frame: Table) -> Any:
    native = Frame(frame).native
    return native if is_pandas(native) else nw.from_native(native, eager_only=True).to_pandas()
