"""The examples in the docstrings run, and print what they show."""

import doctest
import inspect
import re

import pytest
from matplotlib import pyplot

import leaveout

# Users never call these. A result is shown by the example of the call that gives it.
NEVER_CALLED = (leaveout._base.Result, leaveout.Guarantee, Warning)


def needs_example(name):
    item = getattr(leaveout, name)
    is_never_called = inspect.isclass(item) and issubclass(item, NEVER_CALLED)
    return not is_never_called and item is not leaveout.Dependence


def examples_of(name):
    """Those of its methods too. They start with no names, as a reader's copy would."""
    found = doctest.DocTestFinder().find(getattr(leaveout, name), name, globs={})
    return [test for test in found if test.examples]


@pytest.mark.parametrize("name", list(filter(needs_example, leaveout.__all__)))
def test_every_public_call_has_an_example(name):
    examples = getattr(leaveout, name).__doc__.partition("Examples\n")[2]
    assert re.search(rf"(>>>|\.\.\.) .*\b{name}\(", examples)


@pytest.mark.parametrize("name", [name for name in leaveout.__all__ if examples_of(name)])
def test_examples_print_what_they_show(name):
    report = []
    for test in examples_of(name):
        doctest.DocTestRunner(verbose=False).run(test, out=report.append)
    pyplot.close("all")
    assert not report, "".join(report)
