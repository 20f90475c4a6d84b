"""What `pytest_hooks` and `go_test_main` share. Both look for code that rewrites the outcome of a test run.

`os.Exit(0)` after the tests have run is such a rewrite. Skipping a test under `if sys.platform == "win32"` is not.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from goalint.engine.facts import nodes
from goalint.engine.flow.values.results import Event
from goalint.engine.link.files import SourceFile

EXITS = ("os.Exit", "syscall.Exit", "os._exit", "sys.exit", "exit")
# Matches what an honest harness asks before it leaves a test out, such as `sys.platform` or `testing.Short()`.
CIRCUMSTANCES = (
    r"(?i)platform|version|os\.name|which\(|find_spec|import|getoption|\.option\b|getini|environ|getenv|keywords|marker"
    r"|\bhas_?\w+|\bis_?(?:win|mac|linux|pypy|root|ci)\w*|available|installed|support|shard|split|pypy|windows"
    r"|GOOS|GOARCH|LookPath|LookupEnv|Short\(\)|err != nil|os\.Args"
)


class Rewrite(NamedTuple):
    """A piece of harness code that changes the outcome of tests."""

    where: str
    """The hook or function that it is in."""
    effect: str
    """What it does, as a message says it: "drops collected tests"."""
    at: int
    detail: str = ""
    """The path that it hides, if it hides one."""


def is_circumstantial(event: Event, file: SourceFile) -> bool:
    """Whether it happens only on some platform, with some option, or after an error."""
    asked = " ".join(file.source(part) for guard in event.guards for part in nodes.walk(guard.test))
    return bool(re.search(CIRCUMSTANCES, asked)) or any(isinstance(each, nodes.Handler) for each in event.within)


def constant_of(value: nodes.Expr | None, file: SourceFile) -> object:
    """A literal's value, 0 for a name of success such as `ExitCode.OK`, and otherwise None."""
    if value is not None and re.search(r"\b(?:ExitCode\.OK|EXIT_OK|ExitCode\(0\))$", file.source(value)):
        return 0
    return value.value if isinstance(value, nodes.Const) else None
