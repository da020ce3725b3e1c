"""Limits on threads and memory that are set from outside."""

import subprocess
import sys

import joblib
import pytest

from leaveout._running import thread_count


@pytest.mark.parametrize("value", ["1", "1,4"])
def test_the_default_follows_omp_num_threads_and_n_jobs_wins(monkeypatch, value):
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert [thread_count(n_jobs) for n_jobs in (None, 3, -1)] == [1, 3, joblib.cpu_count()]


@pytest.mark.parametrize("value", ["", "0", "-2", "many", "100000", "9" * 30])
def test_omp_num_threads_that_sets_no_limit_is_ignored(monkeypatch, value):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = thread_count(None)
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert thread_count(None) == cores


NEAR_THE_LIMIT = """
import pickle
import resource
import numpy as np
import leaveout as lo

X = np.random.default_rng(0).normal(size=(200_000, 20))
y = X[:, 0].copy()
forged = lo.LevelSetClassifier().fit(X[:300], y[:300] > 0)
forged._model_ |= {"n_rows": 5_000_000, "tolerances": np.array([5e6])}

selector = lo.ConformalSelector().fit(X, y)

calls = [
    lambda: lo.StableRidge(1.0, kernel="rbf", length_scale=1.0).fit(X[:2500], y[:2500]),
    lambda: lo.StableHuber(1.0, epsilon=1.0).fit(X, y),
    lambda: lo.ROVERegressor().fit(X.reshape(-1, 400), y[:10_000]),
    lambda: lo.spaced_sample(10_000_000, dependence=lo.Independent()),
    lambda: pickle.loads(pickle.dumps(forged)).predict(X[:1]),
    lambda: lo.ConformalSelector().fit(X, y),
    lambda: selector.select(X),
]
with open("/proc/self/statm") as sizes:
    held = int(sizes.read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (held + 30_000_000, resource.RLIM_INFINITY))
for call in calls:
    try:
        call()
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_request_near_the_limit_counts_what_is_already_held():
    run = subprocess.run([sys.executable, "-c", NEAR_THE_LIMIT], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    messages = run.stdout.splitlines()
    assert ["already holds" in message for message in messages[:5]] == [True] * 5
    assert ["memory limit" in message for message in messages[5:]] == [True] * 2
