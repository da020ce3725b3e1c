"""Functions are defined inside the tests, so that workers get them by value."""

import collections
import dataclasses
import enum
import os
import time
import weakref

import dask
import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from distributed import Client, KilledWorker, LocalCluster
from joblib.externals.loky.process_executor import TerminatedWorkerError
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.tree import ExtraTreeRegressor

from leaveout import ROVERegressor, move, rove
from leaveout.voting._parcel import Parcel, copy_by_pickle
from leaveout.voting._workers import workers
from reference import voting as reference

X, y = reference.regression()


@pytest.fixture(scope="module")
def client():
    # On its timer, the memory manager may drop a copy in the instant before a vote claims it.
    scheduler = {"allowed-failures": 0, "active-memory-manager.start": False}
    with (
        dask.config.set({f"distributed.scheduler.{k}": v for k, v in scheduler.items()}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=60,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(params=["threading", "loky", "dask"])
def backend(request):
    if request.param == "dask":
        request.getfixturevalue("client")
    with joblib.parallel_config(backend=request.param, n_jobs=2):
        yield request.param


def test_every_back_end_finds_the_same_winner(backend):
    frame = pd.DataFrame(X, columns=list("abc"))
    serial, parallel = (
        ROVERegressor(ExtraTreeRegressor(max_depth=3), n_candidates=9, n_jobs=n_jobs).fit(frame, y)
        for n_jobs in (1, None)
    )
    assert_array_equal(parallel.median_gaps_, serial.median_gaps_)
    assert_array_equal(parallel.predict(frame), serial.predict(frame))
    serial, parallel = (
        move(lambda v: (round, int(v.mean() > 1)), y, n_subsamples=30, n_jobs=n_jobs)
        for n_jobs in (1, None)
    )
    assert parallel.candidates == serial.candidates
    assert_array_equal(parallel.vote_shares, serial.vote_shares)


def test_workers_run_elsewhere_with_the_callers_settings(backend):
    def learn(_):
        return os.getpid(), sklearn.get_config()["assume_finite"]

    with sklearn.config_context(assume_finite=True):
        result = rove(learn, lambda _, v: np.random.default_rng().random(len(v)), y, n_candidates=8)
    assert all(assumed for _, assumed in result.candidates)
    assert all((pid == os.getpid()) == (backend == "threading") for pid, _ in result.candidates)


def test_stop_iteration_does_not_shorten_the_vote():
    answers = iter(range(5))
    with pytest.raises(RuntimeError) as caught:
        move(lambda _: next(answers), y)
    assert "subsample 5" in caught.value.__cause__.__notes__[0]


def test_data_is_sent_once_and_never_with_a_task(backend, tmp_path):
    log = tmp_path / "log"
    log.touch()

    def note(event):
        with log.open("a") as file:
            print(event, file=file)

    class Counted(list):
        def __reduce__(self):
            note("packed")
            return lambda items: note(f"opened:{os.getpid()}") or Counted(items), (list(self),)

    def learn(rows):
        # joblib maps what it shares from one file; a copy sent with a task would be writable.
        assert backend != "loky" or not table.flags.writeable
        return rows[1].mean() + table[0]

    table = np.zeros(200_000)
    rove(learn, lambda c, rows: (rows[1] - c) ** 2, (Counted(range(len(y))), y), n_candidates=12)
    events = collections.Counter(log.read_text().split())
    assert events.pop("packed", 0) == {"threading": 0, "loky": 1, "dask": 2}[backend]
    if backend == "dask":
        assert list(events.values()) == [1, 1]


def test_a_parcel_holds_large_arrays_without_a_copy():
    frame = pd.DataFrame(np.zeros((200_000, 2)))
    unpack, (token, *arrays) = Parcel(frame).__reduce__()
    assert np.shares_memory(arrays[1], frame.to_numpy()) and arrays[0].nbytes < 10_000
    assert unpack(token, *arrays).contents.equals(frame)


def test_one_job_stays_in_this_process_even_with_dask(client):
    with joblib.parallel_config(backend="dask", n_jobs=1):
        assert move(lambda _: os.getpid(), y).winner == os.getpid()


def test_a_grid_search_on_dask_may_vote_inside_its_tasks(client):
    search = GridSearchCV(
        ROVERegressor(ExtraTreeRegressor(max_depth=2), n_candidates=3), {"vote_size": [9]}, cv=2
    )
    expected = search.fit(X, y).best_score_
    with joblib.parallel_config(backend="dask"):
        assert search.fit(X, y).best_score_ == expected


def test_dask_keeps_every_copy_between_stages_and_none_afterwards(client):
    def copies(dask_scheduler):
        tasks = dask_scheduler.tasks.values()
        return [len(task.who_has or ()) for task in tasks if str(task.key).startswith("Parcel")]

    with joblib.parallel_config(backend="dask"), workers(y, None) as pool:
        assert list(pool.run(len, [()] * 3)) == [len(y)] * 3
        client.amm.run_once()
        time.sleep(0.3)
        assert client.run_on_scheduler(copies) == [2]
    deadline = time.monotonic() + 30
    while any(client.run_on_scheduler(copies)):
        assert time.monotonic() < deadline


# From here on, each test costs joblib its worker processes.
def test_the_users_own_exceptions_reach_the_caller(backend):
    def learn(rows):
        if len(rows) == 13:
            raise ZeroDivisionError("singular")
        return 0.0

    with pytest.raises(ZeroDivisionError, match=r"(?s)singular.*subsample 2, of 13 rows"):
        rove(learn, np.subtract, y, n_candidates=4, candidate_size=[11, 12, 13, 14])


@pytest.mark.parametrize("backend", ["threading", "dask"], indirect=True)
def test_an_exception_in_the_loss_names_the_candidate(backend):
    with pytest.raises(KeyError, match="loss of candidate 1"):
        rove(len, lambda k, v: {11: v}[k], y, n_candidates=2, candidate_size=[11, 12])


def test_a_back_end_that_could_hang_is_refused():
    with joblib.parallel_config(backend="multiprocessing"), pytest.raises(ValueError, match="loky"):
        move(len, y, n_jobs=2)


@pytest.mark.parametrize("backend", ["loky", "dask"], indirect=True)
def test_a_dying_worker_is_an_error(backend):
    def learn(rows):
        return os._exit(1) if len(rows) == 13 else 0.0

    with pytest.raises(TerminatedWorkerError if backend == "loky" else KilledWorker):
        rove(learn, np.subtract, y, n_candidates=3, candidate_size=[11, 13, 12])


def test_workers_never_split_the_votes_of_an_answer_that_equals_only_itself(monkeypatch):
    def open_remotely(parcel, task, *arguments):
        return copy_by_pickle(task(copy_by_pickle(parcel).contents, *arguments))

    class Option:
        def __init__(self, name):
            self.name = name

    @dataclasses.dataclass(frozen=True)
    class Plan:
        name: str

    def vote(options, **settings):
        with joblib.parallel_config(backend="threading", n_jobs=2):
            return move(lambda rows: options[int(rows[0] > 8)], range(10, 0, -1), **settings)

    settings = {"n_subsamples": 20, "subsample_size": 9}
    unique = [Option("a"), Option("b")]
    assert vote(unique, **settings).winner is unique[1]
    # Real processes would be started anew after each error.
    monkeypatch.setattr("leaveout.voting._workers._open", open_remotely)
    for options in (unique, [(unique[0], 1), (unique[1], 1)], [lambda: 0, lambda: 1]):
        with pytest.raises(TypeError, match="does not equal a copy of itself"):
            vote(options, **settings)
    assert vote(unique, key=lambda option: option.name, **settings).winner.name == "b"
    for options in ([Plan("a"), Plan("b")], list(enum.Enum("Side", "a b")), [min, max]):
        assert vote(options, **settings).winner == options[1]


@pytest.mark.parametrize("wrap", [list, lambda words: pd.Series(words, dtype=object)])
def test_a_worker_rebuilds_large_objects_once_and_then_lets_them_go(wrap, monkeypatch):
    monkeypatch.setattr("leaveout.voting._parcel._LEAST_SECONDS_KEPT", 0.1)
    first, second = (Parcel(wrap([letter * 2**20, letter])) for letter in "ab")
    received = copy_by_pickle(first)
    kept = weakref.ref(received)
    assert copy_by_pickle(first) is received
    assert copy_by_pickle(second).contents[1] == "b"
    del received
    deadline = time.monotonic() + 30
    while kept() is not None and time.monotonic() < deadline:
        time.sleep(0.02)
    assert kept() is None
    assert copy_by_pickle(first).contents[1] == "a"
