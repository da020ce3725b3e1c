"""Least squares on 200 data sets with heavy-tailed noise: one fit against a vote and its refit.

Prints the errors, and saves their percentiles and the shares of one vote as voting.png.
"""

import numpy as np
from matplotlib import pyplot
from sklearn.linear_model import LinearRegression

from leaveout import ROVERegressor

random = np.random.default_rng(0)
errors: dict[str, list[float]] = {"one fit": [], "ROVE, no refit": [], "ROVE": []}
for _ in range(200):
    X = random.normal(size=(2048, 10))
    y = X.sum(axis=1) + random.pareto(1.5, 2048) - random.pareto(1.5, 2048)
    voted = ROVERegressor().fit(X, y)
    errors["one fit"].append(np.sum((LinearRegression().fit(X, y).coef_ - 1) ** 2))
    errors["ROVE, no refit"].append(np.sum((ROVERegressor(refit=False).fit(X, y).coef_ - 1) ** 2))
    errors["ROVE"].append(np.sum((voted.coef_ - 1) ** 2))

figure, (left, right) = pyplot.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
for (name, values), colour in zip(errors.items(), ("#8c8c8c", "#e69f00", "#0072b2"), strict=True):
    print(f"{name}: median squared error {np.median(values):.2f}, worst {max(values):.2f}")
    left.semilogy(np.linspace(0, 100, len(values)), np.sort(values), color=colour, label=name)
left.set(xlabel="percentile of 200 data sets", ylabel="squared error of the coefficients")
left.legend(frameon=False)
voted.plot(ax=right)
figure.savefig("voting.png", dpi=90)
