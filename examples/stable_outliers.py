"""Intervals from one ridge fit and from one Huber fit, when a tenth of the labels are corrupted.

Prints their coverage and width, and saves both bands as stable.png.
"""

import numpy as np
from matplotlib import pyplot

from leaveout import ConformalRegressor, StableHuber, StableRidge, coverage, mean_width

random = np.random.default_rng(0)
X = random.uniform(0, 10, size=(2400, 1))
y = 2 * np.sin(X[:, 0]) + 0.3 * random.normal(size=2400)
y += (random.random(2400) < 0.1) * random.exponential(12, 2400)
grid = np.linspace(0, 10, 200)

figure, ax = pyplot.subplots(figsize=(7, 3.6), layout="constrained")
ax.plot(X[:400], y[:400], ".", color="#555555", markersize=3)
models = {"ridge": StableRidge(kernel="rbf"), "Huber": StableHuber(kernel="rbf")}
for (name, model), colour in zip(models.items(), ("#d55e00", "#0072b2"), strict=True):
    fitted = ConformalRegressor(model).fit(X[:400], y[:400])
    intervals = fitted.predict_interval(X[400:], 0.8)
    label = (
        f"{name}: coverage {coverage(y[400:], intervals):.2f}, width {mean_width(intervals):.2f}"
    )
    print(label)
    lower, upper = fitted.predict_interval(grid[:, None], 0.8).T
    ax.fill_between(grid, lower, upper, color=colour, alpha=0.35, linewidth=0, label=label)
ax.set(xlabel="x", ylabel="y (larger outliers are cut off)", ylim=(-4.5, 12))
ax.spines[["top", "right"]].set_visible(False)
ax.legend(title="80% intervals", loc="upper right", framealpha=1)
figure.savefig("stable.png", dpi=90)
