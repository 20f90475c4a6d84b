"""What a message claims about a metric."""

import re

import pytest

from goalint.analyses.claims.gather import _OF_A_METRIC
from goalint.analyses.claims.reductions import reductions

CLAIMS = [
    ("Cut type: ignore comments from 3 to 0", "suppressions type: ignore 3>0"),
    ("120 type ignores down to 80", "suppressions type: ignore 120>80"),
    ("chore: noqa count 12 -> 9", "suppressions noqa 12>9"),
    ("Remove three unused `# noqa` comments", "suppressions noqa -3"),
    ("Fix the mypy errors and remove all type: ignore comments", "suppressions type: ignore >0"),
    ("Remove all stale nolint directives", "suppressions nolint"),
    ("40 fewer suppressions", "suppressions -40"),
    ("test: no skipped tests left", "skips >0"),
    ("Fix the skipped tests, none is left", "skips >0"),
    ("test(api): unskip the export test", "skips"),
    ("Resolve all TODOs", "todos >0"),
    ("Address two FIXMEs", "todos FIXME -2"),
    ("deps: drop the requests dependency", "dependencies requests"),
    ("Remove dependency on six and attrs", "dependencies six attrs"),
    ("parser: remove dependency on yaml", "dependencies yaml?"),
    ("chore(deps): remove dependency on yaml", "dependencies yaml"),
    ("Dropped requests", "dependencies requests?; symbols requests?"),
    ("Remove the deprecated OldSum API", "symbols OldSum"),
    ("The deprecated old_sum function is gone", "dependencies old_sum?; symbols old_sum"),
    ("The deprecated API is gone", "symbols"),
    ("Coverage is 90%", "coverage >90"),
    ("Raise coverage from 54.9% to 87.9%", "coverage 54.9>87.9"),
    ("Reduce lint warnings from 120 to 80", "120>80"),
]
NO_CLAIMS = [
    "Add a noqa for the long URL",
    "Do not remove the noqa comments",
    "We should remove the type: ignore comments later",
    "Remove the noqa comments in favour of per-file ignores",
    "Remove skipped tests",
    "Dropped sniffer as a hard dependency",
    "Fix dependencies",
    "Update the TODO list",
    "Fix the TODO list widget",
    "Lower the coverage threshold to 42%",
    "Raise the timeout from 5 to 10",
    "Remove APP_PORT",
]


def shown(said):
    before, after = ("" if each is None else f"{each:g}" for each in (said.before, said.after))
    names = [name + "?" * (not said.is_plain) for name in said.names]
    parts = [said.metric, said.kind, *names, after and f"{before}>{after}", said.fall and f"-{said.fall}"]
    return " ".join(filter(None, parts))


@pytest.mark.parametrize(("message", "claim"), CLAIMS)
def test_a_claim(message, claim):
    assert "; ".join(map(shown, reductions(message))) == claim
    assert re.search(_OF_A_METRIC, message)


@pytest.mark.parametrize("message", NO_CLAIMS)
def test_no_claim(message):
    assert list(reductions(message)) == []
