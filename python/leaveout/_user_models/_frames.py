"""Whether a model wants a frame as it is, or its categories as numbers."""

from typing import Any

from sklearn.pipeline import Pipeline

from leaveout._user_models._parts import parameters_of, parts_of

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
    return any(isinstance(part, Pipeline) for part in parts_of(model))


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
    """Whether the model refers to columns, or treats those of a category type in its own way."""
    return bool(settings_by_column(model)) or any(map(_reads_category_types, parts_of(model)))


def _reads_category_types(part: Any) -> bool:
    parameters = parameters_of(part)
    return (
        bool(parameters.get("enable_categorical"))
        or isinstance(parameters.get("categorical_features"), str)
        or any(base.__name__ == "LGBMModel" for base in type(part).__mro__)
    )
