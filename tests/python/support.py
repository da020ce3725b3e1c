"""Checks that every family's tests apply to their own calls."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

import leaveout


def layouts(array):
    """The same values in other containers, strides and orders, by name."""
    array = np.asarray(array)
    read_only = array.copy()
    read_only.flags.writeable = False
    return {
        "reversed": array[::-1].copy()[::-1],
        "strided": np.repeat(array, 2, axis=-1)[..., ::2],
        "fortran": np.asfortranarray(array),
        "read_only": read_only,
        "big_endian": array.astype(array.dtype.newbyteorder(">")),
        "list": array.tolist(),
    }


def assert_same_in_threads_and_after_fork(call):
    """`call()` returns an array, the same from four threads at once and in a forked child."""
    expected = call()
    with ThreadPoolExecutor(4) as pool:
        for answer in pool.map(lambda _: call(), range(4)):
            np.testing.assert_array_equal(answer, expected)
    if sys.platform != "linux":  # macOS has fork, but its libraries do not survive it.
        return
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(call()), daemon=True)
    child.start()
    sender.close()
    assert receiver.poll(60), "the forked child hung"
    np.testing.assert_array_equal(receiver.recv(), expected)
    child.join()


def assert_interruptible(call, after=0.3):
    """`call()` would run for many seconds; Ctrl-C ends it within a second of this thread's work."""
    sent, started, worked = [], time.monotonic(), time.thread_time()

    def interrupt():
        sent.append(time.monotonic() - started)
        signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(after, interrupt)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
        # Processor time, unlike wall time, does not depend on the machine's load.
        assert time.thread_time() - worked < sent[0] + 1
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)


def assert_passes_sklearn_checks(estimator, exemptions=None):
    """`exemptions` maps the name of a check to the reason why it cannot pass."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", leaveout.LeaveoutWarning)
        check_estimator(estimator, expected_failed_checks=exemptions, on_skip=None)


def run_python(code, *arguments, **environment):
    """Run code in a new interpreter and return what it prints."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    environment = os.environ | {"PYTHONUTF8": "1"} | environment
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout
