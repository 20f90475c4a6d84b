"""The kinds of row that say what a library's function does with the environment."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple, Protocol

from goalint.analyses.env.model import Style
from goalint.base.places import Role
from goalint.engine.link.files import Definition
from goalint.engine.link.flow import Event
from goalint.engine.solve import containers, strings
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import (
    GAP,
    NIL,
    NOTHING,
    UNKNOWN,
    Ambient,
    Items,
    Operation,
    Place,
    Term,
    Text,
    either,
    unwrapped,
)
from goalint.engine.solve.types import made

_DOLLAR = r"\$(?:\{([\w\ue000]+)|([A-Za-z_\ue000][\w\ue000]*))"


class Act(Enum):
    READ = "read"
    """terms: the key"""
    WRITE = "write"
    """terms: the key and the value, set in this process"""
    PREPARE = "prepare"
    """terms: an environment made for a child"""
    LAUNCH = "launch"
    """terms: the argument list and the environment, or nil for this process's own"""
    NOTE = "note"
    """terms: the arguments and the receiver of a call whose reads are derived once every such call is known"""


class Deed(NamedTuple):
    """Something that a call does with the environment. Its terms may still wait on parameters."""

    act: Act
    terms: tuple[Term, ...]
    via: str
    style: Style = Style.DIRECT
    any_case: bool = False
    copies: bool = False
    place: Place | None = None
    """Where the key is chosen, when that is not the call."""
    feeds: frozenset[str] = frozenset()
    """The field or option that a library puts the value in."""
    row: Row | None = None
    """For a note, the row that makes sense of it."""


class Seed(NamedTuple):
    """Words from which the search for a library's calls starts, in the files that also have one of `beside`."""

    words: tuple[str, ...]
    beside: tuple[str, ...]
    gives: bool = False
    """Calling one may return an object of the library."""
    anywhere: bool = False
    """One file with `beside` is enough for all files to be searched."""


class Scene(Protocol):
    """What a row can ask about the call that it describes."""

    solver: Solver

    @property
    def frame(self) -> tuple[Definition, Event]:
        """The event that is being looked at."""

    def names_in(self, term: Term) -> list[Ambient]:
        """How the environment's names appear as keys in a map, if it is the environment or a copy."""

    def parts(self, term: Term) -> list[Ambient]:
        """Which parts of an environment entry a string may be."""

    def elements(self, term: Term) -> list[Ambient]:
        """Which parts of an environment entry a list may hold."""

    def invoke(self, callee: Term, given: Arguments) -> None:
        """Calls a function that the library was given."""

    def scanned(self, key: Term, via: str) -> Iterator[Deed]:
        """The read that a test on an entry amounts to. A test that only drops entries is none."""


@dataclass(frozen=True)
class Row:
    """`name` is the function's full name; a method's is its type's name, a dot and its own."""

    name: str

    @property
    def via(self) -> str:
        return self.name.rpartition("/")[2]

    def result(self, solver: Solver, given: Arguments) -> Term | None:
        """What the call returns, if that matters."""
        return None

    def deeds(self, scene: Scene, given: Arguments) -> Iterable[Deed]:
        return ()


@dataclass(frozen=True)
class Declares(Row):
    """A base class whose subclasses read the environment by declaring fields."""

    def declared(self, solver: Solver, kind: Definition) -> Iterable[Deed]:
        raise NotImplementedError


@dataclass(frozen=True)
class Surveys(Row):
    """Reads that no call of the library shows. `find` searches the files of some roles, and gives each a place."""

    find: Callable[[Solver, tuple[Role, ...]], Iterable[Deed]]


@dataclass(frozen=True)
class Reads(Row):
    key: int | None = 0
    keyword: str = "key"
    prefix: str = ""

    def key_of(self, solver: Solver, given: Arguments) -> Term:
        key = given.get(solver, self.key, self.keyword, UNKNOWN)
        return strings.CONCATENATE(solver, Text(self.prefix), key) if self.prefix else key

    def result(self, solver: Solver, given: Arguments) -> Term:
        default = given.get(solver, None if self.key is None else self.key + 1, "default")
        return either([solver.setting(self.key_of(solver, given)), default])

    def deeds(self, scene: Scene, given: Arguments) -> Iterable[Deed]:
        yield Deed(Act.READ, (self.key_of(scene.solver, given),), self.via)


@dataclass(frozen=True)
class Snapshot(Row):
    """Gives the whole environment. That is no read; looking a key up in the result is."""


@dataclass(frozen=True)
class Makes(Row):
    """Returns an object whose methods have rows under the name `kind`."""

    kind: str = ""

    def result(self, solver: Solver, given: Arguments) -> Term:
        return made(self.kind or self.name, given)


def looked_up(scene: Scene, owner: Term, key: Term) -> Iterator[Deed]:
    """The read in `owner[key]`, if `owner` is the environment or a copy of it."""
    for name in scene.names_in(owner):
        live = unwrapped(owner).head in containers.LIVE_ENVIRON
        reflected = getattr(owner, "reflected", False)
        style = Style.REFLECTION if reflected else Style.DIRECT if live or owner.waits else Style.SCAN
        own = Operation(_key_for, name, partial=True)(scene.solver, key)
        yield Deed(Act.READ, (own,), "os.environ" if live else "a copy of the environment", style, name.head.folded)


def _key_for(solver: Solver, name: Ambient, key: Term) -> Term:
    key = unwrapped(key)
    if isinstance(key, Ambient):
        return NOTHING
    return containers.key_for(name, key if isinstance(key, Text) else Text(GAP))


@dataclass(frozen=True)
class Looks(Row):
    """A map's method that looks a key up."""

    def deeds(self, scene: Scene, given: Arguments) -> Iterable[Deed]:
        return looked_up(scene, given.get(scene.solver, 0), given.get(scene.solver, 1, "key", UNKNOWN))


def _named_in(solver: Solver, pattern: str, text: Term) -> Term:
    if not isinstance(text, Text):
        return UNKNOWN
    names = [next(filter(None, found.groups())) for found in re.finditer(pattern, text.head)]
    whole = [GAP] if GAP in re.sub(pattern, "", text.head) and not names else []
    return either(Text(name, text.origins) for name in (*names, *whole))


def named_in(solver: Solver, text: Term, pattern: str = _DOLLAR) -> Term:
    """The variables that a template mentions."""
    return Operation(_named_in, pattern, partial=True)(solver, text)


@dataclass(frozen=True)
class Expands(Row):
    """Replaces `$KEY` in a string, by the environment or by the function in the argument `through`."""

    through: int | None = None

    def deeds(self, scene: Scene, given: Arguments) -> Iterable[Deed]:
        keys = named_in(scene.solver, given.get(scene.solver, 0, "path", UNKNOWN))
        if self.through is None:
            yield Deed(Act.READ, (keys,), self.via)
        else:
            scene.invoke(given.get(scene.solver, self.through), Arguments(given.place, (keys,)))


@dataclass(frozen=True)
class Fills(Row):
    """Fills a template's named fields from a map."""

    pattern: str = _DOLLAR

    def deeds(self, scene: Scene, given: Arguments) -> Iterable[Deed]:
        solver = scene.solver
        for source in (given.get(solver, 1), *(solver.force(value) for name, value in given.keywords if name == "**")):
            if scene.names_in(source):
                yield from looked_up(scene, source, named_in(solver, given.get(solver, 0), self.pattern))


@dataclass(frozen=True)
class Maps(Row):
    """Calls a function on each element of a list."""

    function: int = 0
    over: int = 1

    def deeds(self, scene: Scene, given: Arguments) -> Iterable[Deed]:
        element = containers.visiting(given.place, given.get(scene.solver, self.over, "", UNKNOWN))
        scene.invoke(given.get(scene.solver, self.function), Arguments(given.place, (element,)))
        return ()


def _tested_key(solver: Solver, detail: tuple[str, Ambient], operand: Term) -> Term:
    """The key, or the template of keys, that a test on an entry or a name looks for."""
    how, subject = detail
    operand = unwrapped(operand)
    if isinstance(operand, Items):
        return either(
            Operation(_tested_key, detail, partial=True)(solver, each) for each in containers.elements(operand)
        )
    if operand == NIL or isinstance(operand, Ambient):
        return NOTHING
    text = strings.text_of(operand)
    if how == "pattern":
        start = re.match(r"\^?\(?([\w=]*)(\)?\$?\Z)?", text)
        how, text = ("equals" if start and start.group(2) else "starts"), (start.group(1) if start else "")
        text = text[:-1] if how == "starts" and strings.text_of(operand).partition(text)[2][:1] in "?{" else text
    name, complete, _ = text.partition("=")
    if not name or (how == "ends" and subject.head.part == "entry"):
        return NOTHING if how != "starts" or complete else Text(GAP)
    start_gap = GAP if how == "ends" or (how == "contains" and not complete) else ""
    end_gap = "" if complete or how in ("equals", "ends") else GAP
    return containers.key_for(subject, Text(start_gap + name + end_gap, getattr(operand, "origins", ())))


def tested(scene: Scene, how: str, subjects: list[Ambient], operand: Term) -> Iterator[Deed]:
    """The read in a test on each entry. `how` is `equals`, `starts`, `ends`, `contains` or `pattern`."""
    for subject in subjects:
        if subject.head.part != "value":
            key = Operation(_tested_key, (how, subject), partial=True)(scene.solver, operand)
            yield from scene.scanned(key, "a scan of the environment")


@dataclass(frozen=True)
class Tests(Row):
    """Compares the string in the argument `subject` with the one in `operand`."""

    how: str = "starts"
    subject: int = 0
    operand: int = 1

    def deeds(self, scene: Scene, given: Arguments) -> Iterable[Deed]:
        subject, operand = (given.get(scene.solver, at, "", UNKNOWN) for at in (self.subject, self.operand))
        yield from tested(scene, self.how, scene.parts(subject) + scene.elements(subject), operand)
        if self.how == "equals":
            yield from tested(scene, self.how, scene.parts(operand), subject)


@dataclass(frozen=True)
class Writes(Row):
    key: int = 0
    value: int = 1

    def deeds(self, scene: Scene, given: Arguments) -> Iterable[Deed]:
        key, value = (given.get(scene.solver, at, "", UNKNOWN) for at in (self.key, self.value))
        yield Deed(Act.WRITE, (key, value), self.via)


@dataclass(frozen=True)
class Launches(Row):
    """Starts a process. `argv` is the argument with its command, or with `spread`, the first of several."""

    argv: int = 0
    env: int | None = None
    spread: bool = False
    shell: bool = False

    def deeds(self, scene: Scene, given: Arguments) -> Iterable[Deed]:
        solver = scene.solver
        argv = given.rest(solver, self.argv) if self.spread else given.get(solver, self.argv, "args", UNKNOWN)
        if self.shell or strings.truth_of(given.get(solver, None, "shell", NIL)):
            argv = Items(None, (Text("sh"), Text("-c"), argv))
        env = given.get(solver, self.env, "env", NIL)
        if self.name == "os.StartProcess":
            env = solver.objects.member(env, "Env")
        yield Deed(Act.LAUNCH, (argv, env), self.via)
