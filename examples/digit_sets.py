"""Which digits could this image show? 95% prediction sets around a weak classifier.

Compares the scores, prints coverage by class, and saves a plot of that as sets.png.
"""

from matplotlib import pyplot
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

from leaveout import ConformalClassifier, coverage_report

LEVEL = 0.95
X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.4, random_state=0)
forest = RandomForestClassifier(20, max_depth=4)

print(f"{'score':8} coverage  mean size")
for score in ("lac", "aps", "raps", "top_k"):
    model = ConformalClassifier(forest, conformity_score=score).fit(X_train, y_train)
    table = coverage_report(y_test, model.predict_set(X_test, LEVEL), confidence_level=LEVEL).table
    print(f"{score:8} {table['coverage'][0]:8.3f} {table['mean_size'][0]:10.2f}")

model = ConformalClassifier(forest, class_conditional=True, calibration_size=0.4)
sets = model.fit(X_train, y_train).predict_set(X_test, LEVEL)
print(f"\nWith coverage for each digit:\n{model.guarantee_}\n")
for digit, labels in zip(y_test[:5], model.labels_in(sets[:5]), strict=True):
    print(f"a {digit} gets {labels}")

report = coverage_report(y_test, sets, classes=model.classes_, confidence_level=LEVEL)
print(f"\n{report}")
report.plot()
pyplot.savefig("sets.png", dpi=100)
print("\nSaved sets.png")
