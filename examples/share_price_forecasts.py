"""90% intervals for Google's share price, a day and a week ahead, from 2004 to 2008.

The prices ship with matplotlib. A ridge model and a split are fitted on the first year, and then
the price more than doubles. Prints coverage and score, and saves a plot as forecasts.png.
"""

import numpy as np
from matplotlib import cbook, pyplot
from sklearn.linear_model import Ridge

from leaveout import conformal_quantile, coverage, interval_score, online_intervals

FITTED, CALIBRATED, LAGS = 150, 250, 3
sample = cbook.get_sample_data("goog.npz", asfileobj=False)
days = np.load(str(sample))["price_data"]
prices = days["close"]

print(f"90% intervals on the {len(prices) - CALIBRATED} trading days after the first year\n")
print("days ahead  method  coverage  interval score")
for horizon in (1, 5):
    steps = np.arange(horizon + LAGS, len(prices))
    known = prices[steps - horizon]
    X = np.column_stack([known - prices[steps - horizon - lag] for lag in range(1, LAGS + 1)])
    past = steps < FITTED
    model = Ridge(1000).fit(X[past], (prices[steps] - known)[past])
    y, predictions = prices[FITTED:], (known + model.predict(X))[~past]

    start = CALIBRATED - FITTED
    radius = conformal_quantile(np.abs(y - predictions)[:start])
    result = online_intervals(
        y, predictions, horizon=horizon, warm_start_steps=start, times=days["date"][FITTED:]
    )
    split = np.column_stack([predictions - radius, predictions + radius])
    for name, ends in {"split": split[start:], "online": result.intervals[start:]}.items():
        figures = coverage(y[start:], ends), interval_score(y[start:], ends)
        print("{:10}  {:6}  {:8.3f}  {:14.1f}".format(horizon, name, *figures))

print(f"\n{result.guarantee}")
result.plot(window=100).set_ylabel("closing price in dollars")
pyplot.savefig("forecasts.png", dpi=100)
print("\nSaved forecasts.png")
