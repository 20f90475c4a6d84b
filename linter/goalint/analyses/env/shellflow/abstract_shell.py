"""The shell that is being modelled: its variables, its call stack, and where in which text it is.

Every use of a variable goes through `lookup`, which records a read if the script may not have set it. Every assignment
goes through `assign`, which records a write if the variable is exported.

    setting() { echo "${!1}"; }
    setting APP_PORT               # the read of APP_PORT is placed here, at the call that chose the key

A `Value` is the set of strings that a word may be, each a `Variant` (`values.py`). A parameter called `naming` is the
variant that supplied a variable's name, as `$1` does above, and `via` is the syntax to show in a report, like `${…}`.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from goalint.analyses.env.model import HOLE, Launch, Read, Style, Write, spells
from goalint.analyses.env.shellflow.labels import first_action
from goalint.analyses.env.shellflow.state import (
    ALL_EXPORTED,
    ARGUMENTS,
    OUTPUT,
    PICKED,
    UNTOUCHED,
    FlowState,
    Variable,
    merged,
)
from goalint.analyses.env.shellflow.tables import is_shells_own
from goalint.analyses.env.shellflow.usage_log import UsageLog, forwarded
from goalint.analyses.env.shellflow.values import (
    ANY_NUMBER,
    EMPTY,
    ROOT,
    UNKNOWN,
    Access,
    Value,
    Variant,
    certain,
    either,
    item_at,
    joined,
    mapped,
    text_of,
    traced,
    widened,
)
from goalint.base import limits
from goalint.base.places import Gap, Role, Site, Step
from goalint.engine.facts import shell as sh

T = TypeVar("T")

PLACEHOLDER = "x0HOLE0x"
"""What a hole is written as in text that is parsed again, so that it can be part of a name."""

FileFinder = Callable[[str, str], list[tuple[str, str]]]
"""From a path's template and the script that names it, to the paths and texts of the files that it can mean."""

OVER_LIMIT = "following its values takes more work than the limit"

# Matches `APP_PORT` and `APP_{?}`.
_KEY = re.compile(r"(?:[A-Za-z_]|\{\?\})(?:[\w.-]|\{\?\})*")


class OutOfSteps(Exception):
    """The script takes more work than the limit allows."""


class Origin(NamedTuple):
    """The text that is being run: a file, or a string that a command at `site` runs."""

    path: str
    site: Site | None = None
    code: Variant | None = None
    via: str = ""
    """The command that runs the string, such as `eval`."""


class Definition(NamedTuple):
    """A function, and the text that defines it."""

    node: sh.Function
    origin: Origin


class Handed(NamedTuple):
    """A text that leaves the script."""

    variant: Variant
    site: Site
    program: str
    """Empty when it goes to a file or a child's variable."""
    before: str
    """The argument before it."""


class CallFrame:
    """A function call, a sourced file or a subshell."""

    def __init__(self, number: int, function: str, is_subshell: bool = False) -> None:
        self.number = number
        self.function = function
        self.is_subshell = is_subshell
        self.names_variables = False
        """An argument of this call has named a variable, so other arguments may name others."""
        self.shadowed: dict[str, Variable | None] = {}
        """What each of its locals hides. None stands for a variable that the script had not touched."""
        self.exits: list[FlowState] = []
        """The states at each `return` or `exit` that leaves it."""
        self.loops: list[tuple[list[FlowState], list[FlowState]]] = []
        """For each loop around, the states at its `break`s and at its `continue`s."""


class AbstractShell(ABC):
    """The state that commands act on. `ControlFlow` and `Interpreter` supply the ways to run code."""

    def __init__(self, path: str, find: FileFinder) -> None:
        self.path = path
        self.find = find
        self.origin = Origin(path)
        self.log = UsageLog()
        self.state = FlowState({ARGUMENTS: Variable(items=(ANY_NUMBER,))})
        self.frames = [CallFrame(0, "", is_subshell=True)]
        self.functions: dict[str, list[Definition]] = {}
        """A function that is defined under a condition may have several definitions."""
        self.lines: dict[str, list[str]] = {}
        self.stdin: Value = UNKNOWN
        self.stdin_site: Site | None = None
        self.traps: dict[Site, tuple[Value, Origin, str]] = {}
        """Each trap's code and origin and, if it is set in dead code, why that is dead."""
        self.guarded: sh.Block = ()
        """The commands that the present condition guards."""
        self.calls_anything = False
        """The script runs a command that its caller names, which may be any of its functions."""
        self.sources_unknown = False
        """The script sources a file that was not found."""
        self.is_file = False
        """The commands are a file of their own, so `$0` is known."""
        self.steps = 0
        self.uses: dict[str, tuple[Site, Variable]] = {}
        """The variables that the present function has used while they were set, with the first use of each."""
        self.launched: dict[Launch, None] = {}
        """What the present function has launched."""
        self.picks = 0
        """How many times an entry of a listing of the environment has been matched against a pattern."""
        self.watched = ""
        self.handed: list[Handed] = []
        """The texts that leave the script with the word `watched`, or may have lost it to a bound."""
        self.possible_callees: set[str] = set()
        """The words given to commands that might call a function of that name."""

    @abstractmethod
    def run(self, block: sh.Block) -> None: ...

    @abstractmethod
    def run_text(self, code: Value, site: Site, via: str) -> None:
        """Runs a string in this shell."""

    @abstractmethod
    def source(self, path: str, text: str) -> None: ...

    @abstractmethod
    def call(self, definition: Definition, arguments: Sequence[Value], site: Site) -> None: ...

    def on_each_path(self, choices: Sequence[T]) -> Iterator[T]:
        """Gives each choice with the state as it is now, and afterwards joins the states that they end in."""
        entry, ends = self.state, []
        for choice in choices:
            self.state = entry.copy() if len(choices) > 1 else entry
            yield choice
            ends.append(self.state)
        self.state = merged(ends or [entry])

    def step(self, work: int = 1) -> None:
        """Counts work towards the limit."""
        self.steps += work
        if self.steps > limits.SCRIPT_STEPS:
            raise OutOfSteps

    @property
    def is_coarse(self) -> bool:
        """In a long script, precision gives way: loops are not unrolled, and large functions are run once."""
        return self.steps > limits.SCRIPT_PRECISE_STEPS

    @property
    def is_captured(self) -> bool:
        return OUTPUT in self.state.variables

    @property
    def scope(self) -> str:
        """The name of the present function, or else of the file."""
        return self.frames[-1].function or self.origin.path.rpartition("/")[2]

    def condition_name(self) -> str:
        return f"the condition of `{first_action(self.guarded)}` in {self.scope}"

    def absolute(self, path: str) -> str:
        """A relative path from the repository's root, if the script has gone to a known folder."""
        folder = text_of(self.variable("PWD").value or UNKNOWN)
        return f"{folder}/{path}" if folder and not path.startswith(("/", "~", HOLE)) else path

    def site(self, at: sh.Extent) -> Site:
        return self.origin.site or at.site(self.origin.path)

    @contextmanager
    def at(self, origin: Origin) -> Iterator[None]:
        """Runs code that belongs to another text."""
        outer, self.origin = self.origin, origin
        try:
            yield
        finally:
            self.origin = outer

    def variable(self, name: str) -> Variable:
        return self.state.variables.get(name, UNTOUCHED)

    @property
    def arguments(self) -> tuple[Value, ...]:
        return self.variable(ARGUMENTS).items or ()

    def referent(self, name: str) -> str:
        """The variable that `name` means: itself, or its target if `declare -n` made it a reference to just one."""
        variable = self.variable(name)
        return variable.value[0].text if "n" in variable.attributes and len(variable.value) == 1 else name

    def lookup(self, name: str, site: Site, via: str, naming: Variant | None = None) -> Value:
        """A variable's value, which is a read unless the script has set it. `naming` is a value that named it."""
        name = name.replace(PLACEHOLDER, HOLE)
        variable = self.state.variables.get(name, UNTOUCHED)
        if "n" in variable.attributes and not (naming and via == "declare -n"):
            return self.lookup_each(variable.value, site, "declare -n")
        if variable.keys is not None:
            return either(variable.items or ())
        if variable.items is not None:
            return item_at(variable.items, 0) or EMPTY
        if not variable.inherited:
            self.uses.setdefault(name, (site, variable))
            return variable.value or EMPTY
        if name.isdigit():
            return self._script_path(self.path) if name == "0" else item_at(self.arguments, int(name[:6]) - 1) or EMPTY
        if name == "BASH_SOURCE":
            return self._script_path(self.origin.path)
        if is_shells_own(name) or not _KEY.fullmatch(name):
            return either([variable.value, UNKNOWN])
        inherited = self.read(name, site, via, naming, Style.REFLECTION if naming else Style.DIRECT)
        return either([variable.value, inherited]) if variable.value else inherited

    def mark_calls_that_name_variables(self, names: Iterable[Variant]) -> None:
        """Marks the calls in progress whose arguments became the name of a variable."""
        calls = {variant.call_site.call for variant in names if variant.call_site}
        passing = False
        for frame in self.frames if calls else ():
            passing = passing or frame.number in calls
            frame.names_variables |= passing

    def lookup_each(self, names: Value, site: Site, via: str) -> Value:
        """The values of the variables that `names` may name."""
        self.mark_calls_that_name_variables(names)
        self.step(len(names))
        found = []
        for variant in names:
            name = variant.text.partition("[")[0]
            if variant.listing and not variant.exact:
                found.append(UNKNOWN)
            elif name:
                items = self.variable(name).items
                found.append(self.lookup(name, site, via, variant) if items is None else either(items))
        return either(found)

    def lookup_exported(self, naming: Variant, site: Site, via: str, style: Style = Style.DIRECT) -> Value:
        """A key's value as a child process sees it."""
        self.mark_calls_that_name_variables([naming])
        variable = self.variable(naming.text)
        if is_shells_own(naming.text) or not _KEY.fullmatch(naming.text) or (naming.listing and not naming.exact):
            return UNKNOWN
        # A local with no value does not hide the inherited value from a child.
        is_empty_local = not variable.value and any(
            frame.shadowed.get(naming.text, variable) is None for frame in self.frames
        )
        if variable.inherited or is_empty_local:
            return self.read(naming.text, site, via, naming, style)
        return variable.value or EMPTY

    def _script_path(self, path: str) -> Value:
        return (Variant(f"{ROOT}/{path}", computed=True),) if self.is_file else UNKNOWN

    def read(self, key: str, site: Site, via: str, naming: Variant | None, style: Style) -> Value:
        """Records a read of `key`, and gives the value that stands for it."""
        if naming is None and self.origin.code:
            naming, via = self.origin.code, self.origin.via or via
            style = Style.REFLECTION if via == "eval" else style
        place, function, trail = self._where_chosen(key, site, via, naming)
        spelled = (
            naming is None or HOLE in key or any(self._line_spelling(key, s) for s in (site, place, *_sites(trail)))
        )
        read = Read(key, place, via, Role.PRODUCTION, trail, style, assembled=not spelled, function=function)
        return (Variant(HOLE, frozenset([self.log.read(read)])),)

    def _where_chosen(
        self, key: str, site: Site, via: str, naming: Variant | None
    ) -> tuple[Site, str, tuple[Step, ...]]:
        """Where the key is chosen: at the outermost call in progress that passed in a part of it, or else here."""
        function = self.frames[-1].function
        if naming is None:
            return site, function, ()
        call_site, trail = naming.call_site, naming.trail
        if call_site and any(frame.number == call_site.call for frame in self.frames):
            trail = (*trail, Step(site, f"{via} uses it in {function}"))
            site, function = call_site.site, call_site.function
        line = self._line_spelling(key, site) if site.end_line > site.line else 0
        return Site(site.path, line) if line else site, function, trail

    def _line_spelling(self, key: str, site: Site) -> int:
        """The first line of `site` that has the key, or 0."""
        lines = self.lines.get(site.path, [])[site.line - 1 : max(site.end_line, site.line)]
        if lines and site.end_column:
            lines[-1] = lines[-1][: site.end_column - 1]
            lines[0] = lines[0][site.column - 1 :]
        return next((number for number, line in enumerate(lines, site.line) if spells(line, key)), 0)

    def assign(
        self,
        name: str,
        value: Value,
        site: Site,
        naming: Variant | None = None,
        via: str = "",
        adds_to_trail: bool = True,
    ) -> None:
        """Sets a variable. `via` is the syntax that exports it as well, and is empty for a plain assignment."""
        name = self.referent(name).replace(PLACEHOLDER, HOLE)
        self.mark_calls_that_name_variables([naming] if naming else [])
        old = self.variable(name)
        if "u" in old.attributes or "l" in old.attributes:
            value = mapped(value, str.upper if "u" in old.attributes else str.lower)
        self.step(len(value) // 2)
        self.log.record_flow(value, f"variable {name}")
        if not self.state.dead and all(key != name for variant in value for key, _ in variant.reads):
            self.log.own_names.add(name)
        via = via or ("export" if old.exported else "" if self.variable(ALL_EXPORTED).inherited else "set -a")
        writes = frozenset([self.write(name, value, site, via, naming)] if via and _KEY.fullmatch(name) else [])
        value = traced(value, site, name) if adds_to_trail else value
        # A name with a hole may be another variable each time, so it hides no later read.
        new = Variable(value, inherited=HOLE in name, exported=bool(via), writes=writes, attributes=old.attributes)
        self.state.variables[name] = new

    def write(self, key: str, value: Value, site: Site, via: str, naming: Variant | None = None) -> Access:
        """Records that `key` is exported with `value`."""
        place, function, trail = self._where_chosen(key, site, via, naming or self.origin.code)
        self.hand_over(value, site, to_child=HOLE in key)
        forwards, dead = forwarded(value), self.state.dead
        write = Write(key, place, via, Role.PRODUCTION, trail, forwards=forwards, dead=dead, function=function)
        return self.log.write(write)

    def hand_over(self, value: Value, site: Site, program: str = "", before: str = "", to_child: bool = False) -> None:
        """A text goes where it is not followed. If it lists the environment, any key of it may be read there.

        With `to_child`, a listing only becomes the environment of another process.
        """
        for variant in value if self.watched else ():
            if self.watched in variant.text or variant.encoded or len(variant.text) >= limits.STRING_LENGTH:
                self.handed.append(Handed(variant, site, program, before))
        # The part of a listing that a pattern has picked is a read already.
        is_whole = any(variant.listing and not variant.reads for variant in value)
        if is_whole and not to_child and self.variable(PICKED).inherited:
            self.read(HOLE, site, "a listing of the environment", None, Style.SCAN)

    def over_limit(self, site: Site) -> None:
        self.log.gaps[Gap(site.path, site.line, OVER_LIMIT)] = None

    def launch(self, launch: Launch) -> None:
        """Starts a child, which gets every exported variable."""
        if not self.state.dead:
            self.launched[launch] = None
            self.log.launch(launch, (mark for each in self.state.variables.values() for mark in each.writes))

    def print(self, value: Value) -> None:
        """Adds to the output, if something captures it."""
        if output := self.state.variables.get(OUTPUT):
            so_far = output.value
            if len(so_far) * len(value) > max(limits.SCRIPT_OUTPUTS, len(value)):
                so_far = (widened(so_far, HOLE)._replace(computed=True),)
            self.state.variables[OUTPUT] = Variable(joined([so_far, value]))

    def forget_constants(self) -> None:
        """After code that is not known has run in this shell, no variable's value is certain."""
        self.step(len(self.state.variables) // 8)
        for name, variable in self.state.variables.items():
            if name.isidentifier() and variable.items is None and certain(variable.own_value):
                value = tuple(variant._replace(computed=True) for variant in variable.own_value)
                self.state.variables[name] = variable._replace(value=value)

    def leave(self, frame: CallFrame, reason: str) -> None:
        """Ends this path in `frame`. What follows in the text is dead."""
        frame.exits.append(self.state)
        self.state = self.state.copy(dead=reason)

    def restore(self, shadowed: Iterable[tuple[str, Variable | None]]) -> None:
        """Puts back the variables that locals, or assignments before a command, have hidden."""
        for name, variable in shadowed:
            if variable is None:
                self.state.variables.pop(name, None)
            else:
                self.state.variables[name] = variable

    @abstractmethod
    def capture(self, action: Callable[[], None]) -> Value:
        """Does `action` in a subshell, and gives its output."""


def _sites(trail: Iterable[Step]) -> list[Site]:
    return [step.site for step in trail]
