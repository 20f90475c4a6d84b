"""Options, and the commands that run another command."""

import pytest

from goalint.engine.shell.options import Option, leading_options, split_options
from goalint.engine.shell.wrappers import WrapperKind, unwrap


def test_options_may_be_clustered_repeated_and_mixed_with_operands():
    words = "-qm1 a --color=never -e x - -e -- --include *.go -- -v".split()  # noqa: SIM905
    options, operands = split_options(words, "me", ["--include"])
    assert options == {"q": [""], "m": ["1"], "--color": ["never"], "e": ["x", "--"], "--include": ["*.go"]}
    assert operands == ["a", "-", "-v"]


def test_leading_options_end_at_the_first_operand():
    assert leading_options(["-ra", "list", "name", "-x"], "a") == ([Option("r", "", 0), Option("a", "list", 1)], 2)
    assert leading_options(["-r", "--", "-x"]) == ([Option("r", "", 0)], 2)
    assert leading_options(["-a"], "a") == ([Option("a", "", 0)], 1)


@pytest.mark.parametrize(
    "wrapper",
    [
        *(
            "env -i -u A B=1",
            "env - A=1",
            "sudo -n",
            "sudo -Eu ci A=1",
            "sudo A=1 -E B=2",
            "sudo --user ci --",
            "nice -n 5",
            "nice -5",
        ),
        *("timeout --signal KILL 1.5", "gosu app", "stdbuf -o L", "xargs -I{} -P 4", "uv run --with x --frozen"),
        *("uv tool run", "retry -t 3 --", "coverage run --source . -m", "python -X dev -m", "bash -eo pipefail"),
    ],
)
def test_the_command_follows_its_wrapper(wrapper):
    assert unwrap([*wrapper.split(), "pytest", "-k", "a=b"]).command == ["pytest", "-k", "a=b"]


def test_a_wrapper_is_taken_apart():
    found = unwrap(["env", "-uA", "B=1", "C=2", "timeout", "5", "app"])
    assert (found.name, found.options, found.assignments, found.start) == ("env", [Option("u", "A", 1)], [2, 3], 4)


def test_what_runs_no_command():
    assert [unwrap(words) for words in ([], ["pytest"], ["uv", "sync"], ["go", "test"])] == [None] * 4
    assert unwrap(["uv", "run", "app"], [WrapperKind.TRANSPARENT]) is None
    assert unwrap(["timeout"]).command == []
    assert unwrap(["command", "-pv", "go"]).runs_nothing
    assert not unwrap(["command", "go", "-v"]).runs_nothing
