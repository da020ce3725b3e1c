"""Fits on a frame with text and missing values, and saves the model for predict.cpp.

Usage: python train.py rents.leaveout
"""

import sys

import numpy as np
import pandas as pd

import leaveout

rng = np.random.default_rng(0)
n = 600
flats = pd.DataFrame(
    {
        "area": rng.uniform(25, 140, n),
        "district": rng.choice(["centre", "harbour", "hills"], n),
        "floor": rng.integers(0, 8, n),
    }
)
price = flats["district"].map({"centre": 16, "harbour": 12, "hills": 9})
rent = flats["area"] * (price + rng.normal(size=n)) + 20 * flats["floor"]
flats.loc[rng.random(n) < 0.05, "area"] = np.nan
flats.loc[rng.random(n) < 0.05, "district"] = None

model = leaveout.ConformalRegressor(adaptive=True).fit(flats, rent)
leaveout.save(model, sys.argv[1])

# predict.cpp asks about the same flats, and prints the same lines.
new = pd.DataFrame(
    [(62.5, "harbour", 3), (None, "centre", 1), (110, None, 0), (48, "airport", 5)],
    columns=flats.columns,
)
for prediction, (lower, upper) in zip(model.predict(new), model.predict_interval(new), strict=True):
    print(f"rent {prediction:.2f}, from {lower:.2f} to {upper:.2f}")
