"""90% prediction intervals on the diabetes data: one fit against split conformal.

Prints coverage and width over random splits, and saves a plot of one split as intervals.png.
"""

import numpy as np
from matplotlib import pyplot
from sklearn.datasets import load_diabetes
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import train_test_split

from leaveout import ConformalRegressor, coverage, mean_width

SPLITS = 20
X, y = load_diabetes(return_X_y=True)
models = {
    "leaveout default": ConformalRegressor(),
    "split conformal, ridge": ConformalRegressor(RidgeCV(np.geomspace(1e-4, 10, 11))),
    "split conformal, forest": ConformalRegressor(RandomForestRegressor()),
}

print(f"90% intervals on diabetes, mean of {SPLITS} random 70/30 splits\n")
print(f"{'':24} coverage  width")
for name, model in models.items():
    figures = []
    for seed in range(SPLITS):
        X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3, random_state=seed)
        intervals = model.fit(X_train, y_train).predict_interval(X_test)
        figures.append((coverage(y_test, intervals), mean_width(intervals)))
    print("{:24} {:8.3f} {:6.1f}".format(name, *np.mean(figures, axis=0)))

default = models["leaveout default"]
print(f"\n{default.guarantee_}")
default.plot(X_test, y_test).set_ylabel("disease progression after a year")
pyplot.savefig("intervals.png", dpi=100)
print("\nSaved intervals.png")
