"""Whether a model wants a frame as it is, or its categories as numbers."""

from importlib.util import find_spec
from typing import Any

from sklearn.pipeline import Pipeline

from leaveout._data._frames import has_columns, is_frame, is_pandas
from leaveout._guarantee import warn
from leaveout._types import Table
from leaveout._user_models._categories import has_only_numbers
from leaveout._user_models._parts import is_a, is_prefitted, parameters_of, parts_of

# Parameters of scikit-learn, LightGBM, XGBoost and CatBoost that name or number columns.
BY_COLUMN = frozenset(
    {
        "cat_features",
        "categorical_feature",
        "categorical_features",
        "embedding_features",
        "feature_contri",
        "feature_types",
        "feature_weights",
        "ignored_features",
        "interaction_constraints",
        "interaction_cst",
        "monotone_constraints",
        "monotonic_cst",
        "text_features",
        "transformers",
    }
)
# Values of those that hold for any columns.
FOR_ANY_COLUMNS = ("from_dtype", "auto", "pairwise", "no_interactions", "")


def may_pick_columns(model: Any) -> bool:
    """A Pipeline may pick columns by name in any step."""
    parts = model.get_params().values() if hasattr(model, "get_params") else []
    return any(isinstance(part, Pipeline) for part in [model, *parts])


def settings_by_column(model: Any) -> list[str]:
    """The parameters that would point at other columns if categories were one-hot encoded."""
    return [
        name
        for part in parts_of(model)
        for name, value in parameters_of(part).items()
        if name in BY_COLUMN
        and value is not None
        and not (isinstance(value, str) and value in FOR_ANY_COLUMNS)
    ]


def reads_frames(model: Any) -> bool:
    """Whether the model refers to columns, treats category types in its own way, or has a part that
    may have been fitted on frames.
    """
    by_type = (parameters_of(part).get("categorical_features") for part in parts_of(model))
    return (
        bool(settings_by_column(model))
        or needs_category_types(model)
        or any(map(is_prefitted, parts_of(model)))
        or any(isinstance(setting, str) for setting in by_type)
    )


def needs_category_types(model: Any) -> bool:
    """Whether it holds LightGBM, or XGBoost with `enable_categorical`. See `CategoryTypes`."""
    return any(
        parameters_of(part).get("enable_categorical") or is_a(part, "LGBMModel")
        for part in parts_of(model)
    )


def needs_pandas(model: Any, frame: Table) -> bool:
    """Whether to convert the frame first. CatBoost can crash on another library's categories."""
    if is_pandas(frame) or not (find_spec("pandas") and find_spec("pyarrow")):
        return False
    # Few models read an Arrow record batch, which is no frame.
    return not is_frame(frame) or any(is_a(part, "CatBoost") for part in parts_of(model))


def is_foreign(model: Any) -> bool:
    """Whether it holds a model from outside scikit-learn, which may read frames and not say so."""
    models = (part for part in parts_of(model) if hasattr(part, "fit"))
    return any(not type(part).__module__.startswith("sklearn.") for part in models)


def warn_if_columns_moved(model: Any, X: Table) -> None:
    """For a built-in model, whose members get X with its categories one-hot encoded."""
    if has_columns(X) and (settings := settings_by_column(model)) and not has_only_numbers(X):
        warn(
            f"{type(model).__name__} one-hot encodes the categories of X, so {settings[0]} may "
            "point at other columns than you meant; encode them yourself"
        )
