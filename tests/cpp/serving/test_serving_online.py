"""Live series cross between Python and C++."""

import numpy as np
from driving import drive

import leaveout as lo

Y, FORECASTS = np.random.default_rng(0).normal(size=(2, 42, 3))


def test_each_resumes_the_file_of_the_other(path):
    online = lo.OnlineConformal(period=4).warm_start(Y[:40], FORECASTS[:40])
    online.predict_interval(FORECASTS[40])
    lo.save(online, path)
    assert drive("resume", path, y=Y[40]) == {}
    expected = lo.online_intervals(Y, FORECASTS, period=4).intervals[41]
    np.testing.assert_allclose(lo.load(path).predict_interval(FORECASTS[41]), expected, atol=1e-9)


def test_another_kind_is_refused_by_name(path):
    lo.save(lo.online_intervals(Y, FORECASTS), path)
    assert "holds a OnlineIntervals" in drive("resume", path, y=Y[0])["error"]
