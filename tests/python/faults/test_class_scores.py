"""The score of a chosen class, from probabilities, margins or votes."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.ensemble import VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.svm import SVC

from leaveout.conformal._parts._learners import learner_for

random = np.random.default_rng(0)
X = random.integers(0, 6, size=(160, 2)).astype(float)
y = X.sum(axis=1) - 5 + 0.5 * random.normal(size=160)
HARD = VotingClassifier([("one", LogisticRegression()), ("other", RidgeClassifier())])


@pytest.mark.parametrize("cuts", [[0], [-1.5, 1.5]])
@pytest.mark.parametrize(
    "model", [LogisticRegression(), RidgeClassifier(), HARD, SVC(decision_function_shape="ovo")]
)
def test_a_class_score_favours_the_class_that_is_asked_for(model, cuts):
    labels = np.array(["low", "high", "above"])[np.digitize(y, cuts)]
    learner = learner_for(FrozenEstimator(clone(model).fit(X, labels)))
    assert "class_scores" in learner.offers
    assert learner.classes.tolist() == sorted(set(labels))
    for wanted in {labels[y.argmin()], labels[y.argmax()]}:
        values = learner.ask_class_score(X, wanted).values
        assert np.corrcoef(values, labels == wanted)[0, 1] > 0.6
    with pytest.raises(ValueError, match=r"'none'.*'high', 'low'"):
        learner.ask_class_score(X, "none")
    if len(cuts) == 1:
        last = learner.ask_class_score(X, "low").values
        np.testing.assert_array_equal(learner.ask_class_score(X).values, last)
    else:
        with pytest.raises(ValueError, match="has 3 classes"):
            learner.ask_class_score(X)
