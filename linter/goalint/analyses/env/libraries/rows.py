"""The kinds of row that say what a library's function does with the environment.

    Reads("os.Getenv")                       # its first argument is a key that it reads
    Writes("os.Setenv", key=0, value=1)
    Launches("subprocess.run")

A row answers two questions about a call: `result` is what it returns, and `effects` is what it does to the environment
(`effects.py`). In the call's arguments, `given`, a method's receiver is at position 0.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from goalint.analyses.env.effects import CallContext, Effect, EffectKind
from goalint.analyses.env.libraries.key_terms import DOLLAR_NAME, comparison_reads, lookup_reads, names_in_template
from goalint.base.places import Role
from goalint.engine.link.files import Definition
from goalint.engine.solve import containers, strings
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import NIL, UNKNOWN, Items, Term, Text, either
from goalint.engine.solve.types import made


class Seed(NamedTuple):
    """The tracker starts at each definition that spells one of `words`, in a file that also spells one of `beside`."""

    words: tuple[str, ...]
    beside: tuple[str, ...] = ()
    returns_taint: bool = False
    """Calling one may return the environment, or an object of the library."""
    anywhere: bool = False
    """One file with a word of `beside` is enough for all files to be searched."""
    production_only: bool = False
    """Tests and examples are not searched."""


class EnvironmentField(NamedTuple):
    """The field of a library's command object that holds the child's environment."""

    owner: str
    name: str
    via: str


class Specification(NamedTuple):
    """All that one tracker is told about libraries."""

    rows: Mapping[str, Row]
    follows_writes: bool
    """It looks for writes and launches. Otherwise it looks for reads."""
    evaluators: Mapping[str, bool]
    """The functions that run a string as code, and whether each returns the code's value."""
    environment_field: EnvironmentField | None


@dataclass(frozen=True)
class Row:
    """`name` is the function's full name; a method's is its type's name, a dot and its own."""

    name: str

    @property
    def via(self) -> str:
        """Its name in a report."""
        return self.name.rpartition("/")[2]

    def result(self, solver: Solver, given: Arguments) -> Term | None:
        """What the call returns, if that matters."""
        return None

    def effects(self, context: CallContext, given: Arguments) -> Iterable[Effect]:
        return ()


@dataclass(frozen=True)
class Declares(Row):
    """A base class whose subclasses read the environment by declaring fields."""

    def declared(self, solver: Solver, kind: Definition) -> Iterable[Effect]:
        raise NotImplementedError


@dataclass(frozen=True)
class Searches(Row):
    """Stands for reads that no call shows. `find` searches the files of some roles, and gives each read a place."""

    find: Callable[[Solver, tuple[Role, ...]], Iterable[Effect]]


@dataclass(frozen=True)
class Reads(Row):
    """Reads the key in the argument at the position `key` or named `keyword`, with `prefix` before it."""

    key: int | None = 0
    keyword: str = "key"
    prefix: str = ""

    def key_of(self, solver: Solver, given: Arguments) -> Term:
        key = given.get(solver, self.key, self.keyword, UNKNOWN)
        return strings.CONCATENATE(solver, Text(self.prefix), key) if self.prefix else key

    def result(self, solver: Solver, given: Arguments) -> Term:
        default = given.get(solver, None if self.key is None else self.key + 1, "default")
        return either([solver.setting(self.key_of(solver, given)), default])

    def effects(self, context: CallContext, given: Arguments) -> Iterable[Effect]:
        yield Effect(EffectKind.READ, (self.key_of(context.solver, given),), self.via)


@dataclass(frozen=True)
class WholeEnvironment(Row):
    """Is or returns the whole environment. That is no read; looking a key up in it is."""


@dataclass(frozen=True)
class Makes(Row):
    """Returns an object whose methods have rows under the name `kind`, or else under the row's own name."""

    kind: str = ""

    def result(self, solver: Solver, given: Arguments) -> Term:
        return made(self.kind or self.name, given)


@dataclass(frozen=True)
class ReturnsReceiver(Row):
    """A method that returns its object, or another that stands for the same settings."""

    def result(self, solver: Solver, given: Arguments) -> Term:
        return given.get(solver, 0)


@dataclass(frozen=True)
class LooksUp(Row):
    """A map's method that looks a key up."""

    def effects(self, context: CallContext, given: Arguments) -> Iterable[Effect]:
        return lookup_reads(context, given.get(context.solver, 0), given.get(context.solver, 1, "key", UNKNOWN))


@dataclass(frozen=True)
class Expands(Row):
    """Replaces `$KEY` in a string, from the environment or by calling the argument at the position `through`."""

    through: int | None = None

    def effects(self, context: CallContext, given: Arguments) -> Iterable[Effect]:
        keys = names_in_template(context.solver, given.get(context.solver, 0, "path", UNKNOWN))
        if self.through is None:
            yield Effect(EffectKind.READ, (keys,), self.via)
        else:
            context.invoke(given.get(context.solver, self.through), Arguments(given.place, (keys,)))


@dataclass(frozen=True)
class FillsTemplate(Row):
    """Fills the names that `pattern` finds in a template from a map, as `Template.substitute(os.environ)` does."""

    pattern: str = DOLLAR_NAME

    def effects(self, context: CallContext, given: Arguments) -> Iterable[Effect]:
        solver = context.solver
        for source in (given.get(solver, 1), *(solver.force(value) for name, value in given.keywords if name == "**")):
            if context.names_in(source):
                yield from lookup_reads(context, source, names_in_template(solver, given.get(solver, 0), self.pattern))


@dataclass(frozen=True)
class CallsOnEach(Row):
    """Calls the argument at the position `function` on each element of the one at `over`."""

    function: int = 0
    over: int = 1

    def effects(self, context: CallContext, given: Arguments) -> Iterable[Effect]:
        element = containers.visiting(given.place, given.get(context.solver, self.over, "", UNKNOWN))
        context.invoke(given.get(context.solver, self.function), Arguments(given.place, (element,)))
        return ()


@dataclass(frozen=True)
class Compares(Row):
    """Compares the string or list at the position `subject` with `operand`. `how` is as in `comparison_reads`."""

    how: str = "starts"
    subject: int = 0
    operand: int = 1

    def effects(self, context: CallContext, given: Arguments) -> Iterable[Effect]:
        subject, operand = (given.get(context.solver, at, "", UNKNOWN) for at in (self.subject, self.operand))
        yield from comparison_reads(context, self.how, context.parts(subject) + context.elements(subject), operand)
        if self.how in ("equals", "folded"):
            yield from comparison_reads(context, self.how, context.parts(operand), subject)


@dataclass(frozen=True)
class Writes(Row):
    """Sets a key in this process."""

    key: int = 0
    value: int = 1

    def effects(self, context: CallContext, given: Arguments) -> Iterable[Effect]:
        key, value = (given.get(context.solver, at, "", UNKNOWN) for at in (self.key, self.value))
        yield Effect(EffectKind.WRITE, (key, value), self.via)


@dataclass(frozen=True)
class Launches(Row):
    """Starts a process. `argv` is the position of its command, or with `spread`, of the first of its words."""

    argv: int = 0
    env: int | None = None
    env_field: str = ""
    """When set, the environment is this field of the argument at `env`."""
    spread: bool = False
    shell: bool = False
    """The command is one line for a shell."""

    def effects(self, context: CallContext, given: Arguments) -> Iterable[Effect]:
        solver = context.solver
        argv = given.rest(solver, self.argv) if self.spread else given.get(solver, self.argv, "args", UNKNOWN)
        if self.shell or strings.truth_of(given.get(solver, None, "shell", NIL)):
            argv = Items(None, (Text("sh"), Text("-c"), argv))
        env = given.get(solver, self.env, "env", NIL)
        if self.env_field:
            env = solver.objects.member(env, self.env_field)
        yield Effect(EffectKind.LAUNCH, (argv, env), self.via)
