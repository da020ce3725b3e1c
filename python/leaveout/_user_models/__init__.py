"""The one way in for users' models: what they offer and know, and how they are copied and fed."""

from leaveout._user_models._categories import CategoryTypes, has_only_numbers
from leaveout._user_models._class_labels import fit_classifier, labels_for_models
from leaveout._user_models._class_scores import all_class_scores, class_score_method, class_scores
from leaveout._user_models._copies import fresh_copy, rebuilt, seeded_clone
from leaveout._user_models._fit_params import FitParams
from leaveout._user_models._frames import (
    is_foreign,
    may_pick_columns,
    needs_category_types,
    needs_pandas,
    reads_frames,
    settings_by_column,
    warn_if_columns_moved,
)
from leaveout._user_models._memorised import warn_if_a_part_memorised, warn_if_memorised
from leaveout._user_models._offers import (
    classes_of,
    is_classifier,
    is_regressor,
    may_offer,
    refuse_pairwise,
    require_predict,
)
from leaveout._user_models._parts import is_prefitted, tags_of
from leaveout._user_models._training import frozen_parts, refit_assumptions, warn_if_trained

__all__ = [
    "CategoryTypes",
    "FitParams",
    "all_class_scores",
    "class_score_method",
    "class_scores",
    "classes_of",
    "fit_classifier",
    "fresh_copy",
    "frozen_parts",
    "has_only_numbers",
    "is_classifier",
    "is_foreign",
    "is_prefitted",
    "is_regressor",
    "labels_for_models",
    "may_offer",
    "may_pick_columns",
    "needs_category_types",
    "needs_pandas",
    "reads_frames",
    "rebuilt",
    "refit_assumptions",
    "refuse_pairwise",
    "require_predict",
    "seeded_clone",
    "settings_by_column",
    "tags_of",
    "warn_if_a_part_memorised",
    "warn_if_columns_moved",
    "warn_if_memorised",
    "warn_if_trained",
]
