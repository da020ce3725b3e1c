"""The warning against Independent(), and the slowest mixing that certifies a target."""

import numpy as np
import pytest

import leaveout as lo
from samples import Column

SHUFFLED = np.random.default_rng(0).permutation(4000) < 240
STICKY = np.repeat(SHUFFLED[:400], 10)
RIGHT = np.zeros(4000, bool)
CALLS = {
    "error": lo.certify_error,
    "interval": lo.error_interval,
    "classifier": lambda errors, **options: lo.certify_classifier(
        Column(0), 1.0 * errors[:, None], RIGHT, **options
    ),
    "vote": lambda errors, **options: lo.certify_vote(
        errors[:, None], RIGHT, class_size=1, **options
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_dependent_errors_contradict_only_independence(name):
    call, independent = CALLS[name], lo.Independent()
    with pytest.warns(lo.LeaveoutWarning, match="ReversibleChain.*check_order=False") as caught:
        warned = call(STICKY, dependence=independent)
    assert [warning.filename for warning in caught] == [__file__]
    assert warned.upper == call(STICKY, dependence=independent, check_order=False).upper
    call(SHUFFLED, dependence=independent)
    call(STICKY, dependence=lo.GeometricMixing(0.9))


def bound(errors, time):
    return lo.certify_error(errors, dependence=lo.ReversibleChain(time)).upper


@pytest.mark.parametrize(("errors", "target"), [(SHUFFLED, 0.1), (SHUFFLED, 0.999), (RIGHT, 0.01)])
def test_the_limit_is_where_the_certificate_reaches_the_target(errors, target):
    limit = lo.max_relaxation_time(errors, target)
    time = limit.relaxation_time
    assert bound(errors, time) <= target < bound(errors, time * (1 + 1e-6))
    assert limit.curve_bounds == pytest.approx([bound(errors, t) for t in limit.curve_times])


@pytest.mark.parametrize("n_errors", [0, 1, 30, 150, 199])
def test_the_bound_rises_with_the_time_so_that_it_may_be_chosen_afterwards(n_errors):
    errors = np.arange(200) < n_errors
    assert np.all(np.diff([bound(errors, time) for time in np.geomspace(1, 1e15, 300)]) >= 0)


@pytest.mark.parametrize("errors", [SHUFFLED, ~RIGHT, [0], [0, 1]])
def test_a_target_out_of_reach_claims_nothing(errors):
    limit = lo.max_relaxation_time(errors, 0.065)
    assert limit.relaxation_time is None
    assert "nothing is claimed" in repr(limit)


def test_errors_that_look_slower_than_the_limit_get_a_warning():
    with pytest.warns(lo.LeaveoutWarning, match="do not rely on it"):
        limit = lo.max_relaxation_time(STICKY, STICKY.mean() + 0.02)
    assert limit.apparent_time == pytest.approx(5.5, rel=0.2)
