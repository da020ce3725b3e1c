from collections.abc import Callable
from typing import Any, Never, TypeAlias, type_check_only

from leaveout._core import Execution, _Bound
from leaveout._types import Floats, Integers

# A struct of the engine, by the names of its members. Those left out keep their defaults.
_Fields: TypeAlias = dict[str, Any]

MOST_BAGS: int
MOST_DEGREE: int
MOST_EPOCHS: int
MOST_HUBER_ITERATIONS: int
MOST_SPLITS: int
MOST_TUNING_ROWS: int
TIE_TOLERANCE: float

# An object that stays in the engine. `saved` leaves out what `restore` can compute again.
@type_check_only
class _Held(metaclass=_Bound):
    # Only Calibration has a constructor.
    def __init__(self, *args: Never, **kwargs: Never) -> None: ...
    # Added by `hold_in_engine`.
    def __deepcopy__(self, memo: Any) -> Any: ...
    def saved(self) -> _Fields: ...
    @staticmethod
    def restore(saved: _Fields, run: Execution, /) -> Any: ...

# saved(): {"scores": Floats, "strata": Integers | None, "weights": Floats | None, "signed": bool}
class Calibration(_Held):
    def __init__(
        self, scores: Floats, strata: Integers | None, weights: Floats | None, /
    ) -> None: ...
    # Shape (n_rows, levels), with the slack for ties in. tail is "both", "upper" or "lower".
    # They bound |score|, the score from above, and the score from below. Test rows have weights
    # if and only if the calibration does.
    def thresholds(
        self,
        levels: list[float],
        tail: str,
        n_rows: int,
        strata: Integers | None,
        weights: Floats | None,
        /,
    ) -> Floats: ...
    # `epsilon` is that of the model's float type (0 for integers), for the batch rounding rule.
    def p_values(
        self,
        scores: Floats,
        tail: str,
        strata: Integers | None,
        weights: Floats | None,
        tolerance: float,
        epsilon: float,
        run: Execution,
        /,
    ) -> Floats: ...
    # {"cause": "none" | "unseen_stratum" | "too_few_scores" | "heavy_test_row" | "infinite_scores",
    #  "n_scores": int, "n_needed": int}
    def why_infinite(self, level: float, stratum: int, weight: float, /) -> _Fields: ...

class FittedNoise(_Held):
    def predict(self, x: Floats, run: Execution, /) -> Floats: ...

class FittedRidge(_Held):
    # A much smaller fit that can only predict.
    def predictor(self) -> FittedRidge: ...
    def predict(self, x: Floats, run: Execution, /) -> Floats: ...
    # request: IntervalRequest's members; None or absent for an empty span.
    def predict_interval(self, x: Floats, request: _Fields, run: Execution, /) -> Floats: ...
    def linear_model(self) -> _Fields: ...  # {"coefficients", "intercept"}
    # Each training row's signed e/sqrt(1 - h); infinite where the engine counts it so.
    def scores(self) -> Floats: ...
    def wild_labels(self, y: Floats, /) -> Integers: ...
    @property
    def target_transform(self) -> str: ...

class FittedLocal(_Held):
    @property
    def target_transform(self) -> str: ...
    def trend_options(self) -> _Fields: ...
    def predict(self, x: Floats, run: Execution, /) -> Floats: ...
    def scores(self, x: Floats, y: Floats, run: Execution, /) -> Floats: ...
    def intervals(self, x: Floats, thresholds: Floats, run: Execution, /) -> Floats: ...

class FittedHuber(_Held):
    def predictor(self) -> FittedRidge: ...
    @property
    def converged(self) -> bool: ...
    @property
    def iterations(self) -> int: ...
    def predict(self, x: Floats, run: Execution, /) -> Floats: ...
    # A list of StabilityBound's members.
    def stability_bounds(self, x: Floats, bound: str, run: Execution, /) -> list[_Fields]: ...
    def linear_model(self) -> _Fields: ...

# What repeated calls for intervals share. It keeps its fit alive, and is never saved.
@type_check_only
class _Prepared(metaclass=_Bound):
    def predict_interval(
        self,
        x: Floats,
        levels: list[float],
        strata: Integers | None,
        noise_scales: Floats | None,
        run: Execution,
        /,
    ) -> Floats: ...

class PreparedRidge(_Prepared):
    def __init__(self, fit: FittedRidge, training_strata: Integers | None, /) -> None: ...

class PreparedLeaveOneOut(_Prepared):
    def __init__(
        self,
        fit: FittedHuber,
        residuals: Floats,
        training_strata: Integers | None,
        training_noise_scales: Floats | None,
        /,
    ) -> None: ...

class FittedSgd(_Held):
    def predict(self, x: Floats, run: Execution, /) -> Floats: ...
    def stability_bounds(self, x: Floats, run: Execution, /) -> list[_Fields]: ...
    def linear_model(self) -> _Fields: ...

class PreparedExactHuber(_Prepared):
    def __init__(
        self,
        fit: FittedHuber,
        y: Floats,
        strata: Integers | None,
        noise_scales: Floats | None,
        run: Execution,
        /,
    ) -> None: ...
    # Each training row's signed score without a test row.
    def scores(self) -> Floats: ...

def scores_needed(level: float, /) -> int: ...
def conformal_quantile(scores: Floats, level: float, /) -> float: ...
def coverage(y: Floats, intervals: Floats, /) -> float: ...
def mean_width(intervals: Floats, /) -> float: ...
def interval_score(y: Floats, intervals: Floats, level: float, /) -> float: ...
def coverage_guarantee(per_stratum: bool, /) -> _Fields: ...
def draw_pilot(rows: int, strata: Integers | None, seed: int, /) -> Integers: ...
def draw_local_split(rows: int, strata: Integers | None, seed: int, /) -> Integers: ...
def prefers_local(rows: int, strata: Integers | None, /) -> bool: ...
def draw_split(
    rows: int, share: float, least: int, strata: Integers | None, seed: int, /
) -> Integers: ...
def split_intervals(scores: Floats, predictions: Floats, request: _Fields, /) -> Floats: ...

# y - predictions.
def residuals(y: Floats, predictions: Floats, /) -> Floats: ...

# Rows of: prediction - radius at each level, then prediction + radius. radii is (rows, levels).
def intervals_around(predictions: Floats, radii: Floats, /) -> Floats: ...

# Moves each end outward by the most that a batch may have rounded its prediction differently.
def allow_for_rounding(
    intervals: Floats, predictions: Floats, epsilon: float, typical_size: float, /
) -> Floats: ...

# median |values|.
def typical_size(values: Floats, /) -> float: ...
def fit_imputer(x: Floats, variables: Integers, /) -> _Fields: ...  # A Scaling that only fills NaN.
def apply_scaling(scaling: _Fields, x: Floats, /) -> Floats: ...

# given: TuningOptions, HuberTuningOptions or SgdTuningOptions, nested as in the headers.
def tune_ridge(
    x: Floats, y: Floats, n_samples: int, given: _Fields, run: Execution, /
) -> _Fields: ...
def tune_huber(
    x: Floats, y: Floats, n_samples: int, given: _Fields, run: Execution, /
) -> _Fields: ...
def tune_exact_huber(
    x: Floats, y: Floats, n_samples: int, given: _Fields, run: Execution, /
) -> _Fields: ...
def tune_sgd(
    x: Floats, y: Floats, n_samples: int, given: _Fields, run: Execution, /
) -> _Fields: ...

# {"bag_size", "low", "high"}: what StableBagging's "auto" means.
def tune_bagging(y: Floats, n_samples: int, /) -> _Fields: ...
def fit_noise_scale(
    x: Floats, y: Floats, options: _Fields, variables: Integers, run: Execution, /
) -> FittedNoise: ...
def target_transform_of(target_map: _Fields, /) -> str: ...
def fit_local(x: Floats, y: Floats, options: _Fields, run: Execution, /) -> FittedLocal: ...
def fit_ridge(
    x: Floats, y: Floats, options: _Fields, noise_scales: Floats | None, run: Execution, /
) -> FittedRidge: ...
def fit_huber(x: Floats, y: Floats, options: _Fields, run: Execution, /) -> FittedHuber: ...

# The same after sorting the rows by their bytes (y, then x), so that their order cannot matter.
def fit_huber_in_any_order(
    x: Floats, y: Floats, options: _Fields, run: Execution, /
) -> FittedHuber: ...
def fit_sgd(x: Floats, y: Floats, options: _Fields, run: Execution, /) -> FittedSgd: ...
def require_bounds(bounds: list[_Fields], n_training: int, n_test: int, /) -> None: ...
def stable_intervals(
    residuals: Floats,
    predictions: Floats,
    bounds: list[_Fields],
    request: _Fields,
    noise_scales: Floats | None,
    run: Execution,
    /,
) -> Floats: ...

# refit(j, label) gives the n + 1 predictions of a fit with test row j last. The whole loop, with
# the clipping, the doubled bound and progress ("refitting"), is in the engine.
def replace_one_intervals(
    refit: Callable[[int, float], Floats],
    y: Floats,
    training_predictions: Floats,
    predictions: Floats,
    half_bounds: list[_Fields],
    request: _Fields,
    noise_scales: Floats | None,
    run: Execution,
    /,
) -> Floats: ...

# For one test row, whose stratum and scale are in the request: the lower ends, then the upper.
# refit(label) gives the n + 1 predictions.
# training_scores are |y - prediction|/scale of the fit without the test row.
def full_interval(
    refit: Callable[[float], Floats],
    y: Floats,
    training_scores: Floats,
    prediction: float,
    request: _Fields,
    noise_scales: Floats | None,
    run: Execution,
    /,
) -> Floats: ...
def draw_bags(
    rows: int, options: _Fields, run: Execution, /
) -> _Fields: ...  # BaggingOptions -> Bags, with flat rows

# member(b) gives bag b's predictions for the n_rows rows.
def bagged_mean(
    member: Callable[[int], Floats], n_bags: int, n_rows: int, low: float, high: float, /
) -> Floats: ...
def bagging_bound(
    share: float, low: float, high: float, n_training: int, n_test: int, /
) -> _Fields: ...

# The level at which each of several splits is run: min((1 + level)/2, the double below 1).
def level_per_split(level: float, /) -> float: ...
def merge_splits(
    lower: Floats, upper: Floats, fallback: Floats, vote: str, run: Execution, /
) -> Floats: ...
