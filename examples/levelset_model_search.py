"""Train 300 mixed models, then combine them on a validation set of only 80 rows.

Prints the error that each method reports beside its error on test rows, and saves the level sets
as levelset.png.
"""

from typing import Any

import numpy as np
from matplotlib import pyplot
from sklearn.datasets import load_diabetes
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Lasso, Ridge
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from leaveout import LevelSetRegressor

X, y = load_diabetes(return_X_y=True)
X_train, X_rest, y_train, y_rest = train_test_split(X, y, train_size=160, random_state=0)
X_valid, X_test, y_valid, y_test = train_test_split(X_rest, y_rest, train_size=80, random_state=0)

models: list[Any] = []
for k, size in enumerate(np.geomspace(0.01, 3, 50)):
    models += [
        Ridge(size),
        Lasso(size, max_iter=10_000),
        SVR(C=100, gamma=20 * size),
        KNeighborsRegressor(k + 1),
        DecisionTreeRegressor(min_samples_leaf=k // 2 + 1, max_features=0.5, random_state=k),
        ExtraTreesRegressor(5, min_samples_leaf=k // 5 + 1, random_state=k),
    ]
for model in models:
    model.fit(X_train, y_train)

combined = LevelSetRegressor(models).fit(X_valid, y_valid)
best = models[combined.candidate_errors_.argmin()]

print(f"Mean squared error of {len(models)} models   reported   on {len(y_test)} test rows")
for name, model, reported in [
    ("the best on the validation set", best, combined.best_error_),
    ("MLSA", combined, combined.loo_error_),
]:
    print(f"{name:<32}{reported:>11.0f}{mean_squared_error(y_test, model.predict(X_test)):>19.0f}")
print(f"MLSA's reported error has a rough standard error of {combined.loo_standard_error_:.0f}")
for index in np.argsort(-combined.weights_)[:3]:
    print(f"weight {combined.weights_[index]:.3f}: {models[index]}")
print(combined.guarantee_)

combined.plot()
pyplot.savefig("levelset.png", dpi=100)
