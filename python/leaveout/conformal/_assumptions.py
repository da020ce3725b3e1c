"""What conformal guarantees assume beyond exchangeable rows, each in its one wording."""

FIXED_SETTINGS = "the settings that you gave were not chosen by looking at these rows"
ROW_BY_ROW_MODEL = "the model predicts each row on its own, to within 32 rounding errors"
SAME_RANKS = "rounding does not reorder a row's probabilities from one batch to another"
ROW_BY_ROW_PREPROCESSOR = (
    "the fitted preprocessor transforms each row on its own, and where rows repeat, to the same "
    "last digit in any batch"
)
ROW_ORDER_IGNORED = "the fit ignores the order of its rows"
SEED_AVERAGE = "the probability is also an average over random_state"
