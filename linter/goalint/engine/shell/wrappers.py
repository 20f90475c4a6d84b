"""The commands that run another command, and how to find that command among their arguments.

    unwrap(["sudo", "-u", "ci", "A=1", "timeout", "60", "pytest"]).command   # timeout 60 pytest
    unwrap(["timeout", "60", "pytest"]).command                              # pytest
    unwrap(["pytest"])                                                       # None

Supporting another wrapper is a new row in `WRAPPERS`.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import NamedTuple

from goalint.engine.shell.options import Option, leading_options

SHELLS = ("sh", "bash", "dash", "ash", "ksh", "zsh")

# Matches `3` and `30s`.
_NUMBER = re.compile(r"\d+[smh]?")


class WrapperKind(Enum):
    TRANSPARENT = auto()
    """It runs the command once, as it is written, and ends with its status: `env`, `timeout`."""
    FROM_INPUT = auto()
    """It adds arguments from its input: `xargs`."""
    RUNNER = auto()
    """It finds, builds or prepares the command in a way of its own: `uv run`, `npx`."""
    INTERPRETER = auto()
    """The command is a script or a module that it interprets: `bash`, `python`."""


class Wrapper(NamedTuple):
    kind: WrapperKind = WrapperKind.TRANSPARENT
    valued: str = ""
    """The letters of its options that take a value."""
    long_valued: tuple[str, ...] = ()
    operands: int = 0
    """How many operands of its own come before the command."""
    assigns: bool = False
    """It takes `K=v` before the command."""
    late_options: bool = False
    """Its options may also follow a `K=v`."""
    no_command: tuple[str, ...] = ()
    """The options with which what follows is no command to run."""


_TIMEOUT = Wrapper(valued="ks", long_valued=("--signal", "--kill-after"), operands=1)
_UV_VALUED = ("--with", "--group", "--extra", "--python", "--from", "--only-group", "--project")

WRAPPERS = {
    **dict.fromkeys(("builtin", "nohup", "setsid", "tini", "dumb-init", "busybox"), Wrapper()),
    **dict.fromkeys(("gosu", "su-exec"), Wrapper(operands=1)),
    **dict.fromkeys(("timeout", "gtimeout"), _TIMEOUT),
    "env": Wrapper(valued="uC", long_valued=("--unset", "--chdir"), assigns=True),
    "sudo": Wrapper(valued="ugCDhp", long_valued=("--user", "--group"), assigns=True, late_options=True),
    "cross-env": Wrapper(assigns=True),
    "doas": Wrapper(valued="u"),
    "exec": Wrapper(valued="a"),
    "command": Wrapper(no_command=("v", "V")),
    "time": Wrapper(valued="fo"),
    "nice": Wrapper(valued="n"),
    "ionice": Wrapper(valued="cn"),
    "stdbuf": Wrapper(valued="ioe"),
    "xargs": Wrapper(WrapperKind.FROM_INPUT, valued="InPLdsaE"),
    **dict.fromkeys(("uv run", "uvx", "uv tool run"), Wrapper(WrapperKind.RUNNER, valued="p", long_valued=_UV_VALUED)),
    **dict.fromkeys(
        ("poetry run", "pdm run", "pipenv run", "hatch run", "rye run", "pixi run", "pipx run"),
        Wrapper(WrapperKind.RUNNER, valued="e"),
    ),
    **dict.fromkeys(("npx", "bundle exec", "go run", "go tool"), Wrapper(WrapperKind.RUNNER)),
    **dict.fromkeys(("xvfb-run", "retry"), Wrapper(WrapperKind.RUNNER, valued="nu")),
    "coverage run": Wrapper(WrapperKind.RUNNER, long_valued=("--source", "--rcfile", "--omit", "--include")),
    **dict.fromkeys((*SHELLS, "source", "."), Wrapper(WrapperKind.INTERPRETER, valued="o")),
    "python": Wrapper(WrapperKind.INTERPRETER, valued="WX", no_command=("c",)),
}

_FIRST_WORDS = frozenset(name.partition(" ")[0] for name in WRAPPERS)


class Unwrapped(NamedTuple):
    """One wrapper's command line, taken apart. Indexes count in the words that `unwrap` was given."""

    name: str
    wrapper: Wrapper
    options: list[Option]
    assignments: list[int]
    """The indexes of its `K=v` words."""
    start: int
    """The index at which the command starts."""
    command: list[str]
    """It is empty when there is none."""

    @property
    def runs_nothing(self) -> bool:
        """Whether an option says that the rest is no command, as in `command -v go` and `python -c code`."""
        return any(option.name in self.wrapper.no_command for option in self.options)


def unwrap(words: Sequence[str], kinds: Collection[WrapperKind] = tuple(WrapperKind)) -> Unwrapped | None:
    """Takes off the outermost wrapper, if it is of one of `kinds`. The first word is a name without a folder."""
    if not words or words[0] not in _FIRST_WORDS:
        return None
    name, place = _name_in(words)
    wrapper = WRAPPERS.get(name)
    if wrapper is None or wrapper.kind not in kinds:
        return None
    options, place = leading_options(words, wrapper.valued, wrapper.long_valued, place)
    while place < len(words) and _is_setting(words[place], wrapper):
        more, following = leading_options(words, wrapper.valued, wrapper.long_valued, place + 1)
        options, place = [*options, Option(words[place], "", place), *more], following
    assignments = []
    while wrapper.assigns and place < len(words) and "=" in words[place]:
        assignments.append(place)
        place += 1
        if wrapper.late_options:
            more, place = leading_options(words, wrapper.valued, wrapper.long_valued, place)
            options += more
    start = place + wrapper.operands
    return Unwrapped(name, wrapper, options, assignments, start, list(words[start:]))


def _name_in(words: Sequence[str]) -> tuple[str, int]:
    """The wrapper's name and the index after it. Options may come before a subcommand, as in `uv -q run`."""
    places = [place for place, word in enumerate(words) if not word.startswith("-")][:3]
    while places and " ".join(words[place] for place in places) not in WRAPPERS:
        places.pop()
    return " ".join(words[place] for place in places), max(places, default=0) + 1


def _is_setting(word: str, wrapper: Wrapper) -> bool:
    """Whether a word that is no option still belongs to the wrapper, as in `env - cmd` and `retry 3 cmd`."""
    return word == "-" or (wrapper.kind is WrapperKind.RUNNER and _NUMBER.fullmatch(word) is not None)
