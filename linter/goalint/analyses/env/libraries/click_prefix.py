"""`auto_envvar_prefix` in click and typer: each option is read under the prefix and the names of its commands.

    @click.group(context_settings={"auto_envvar_prefix": "APP"})
    def cli(): ...
    @cli.command()
    @click.option("--port")      # reads APP_SERVE_PORT
    def serve(port): ...

The tree of commands is built from decorators and `add_command` calls, and is then walked from each that has a prefix.
A command or an option that has no place in that tree is read with a hole for its place: `APP_{?}PORT`.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from goalint.analyses.env.effects import Effect
from goalint.analyses.env.libraries.annotations import metadata
from goalint.analyses.env.libraries.arguments import UNKNOWN_TEXT, made_by, sole_text, texts, values
from goalint.analyses.env.libraries.click import option_read, parameter_name
from goalint.analyses.env.libraries.rows import Makes, Row, Searches
from goalint.base import limits
from goalint.base.places import Role
from goalint.engine.facts.nodes import Assign, Call, Const, Expr, Field, Function, Name, Record, walk
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition
from goalint.engine.link.names import Variable
from goalint.engine.solve import containers
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import (
    FALSE,
    HOLE_MARK,
    NIL,
    Code,
    Made,
    Place,
    Scope,
    Table,
    Term,
    Text,
    alternatives,
    either,
)

_PREFIX_KEYWORD = "auto_envvar_prefix"
_DECORATORS = ("command", "group", "callback")
_ADDERS = ("add_command", "add_typer")
_OPTIONS = ("option", "Option")


@dataclass(eq=False)
class _Command:
    name: str = HOLE_MARK
    is_app: bool = False
    """It is a `typer.Typer`."""
    is_group: bool = False
    options: list[tuple[str, Place]] = field(default_factory=list)
    prefixes: list[Text] = field(default_factory=list)
    children: list[tuple[_Command, str | None]] = field(default_factory=list)
    """Each with the name under which it was added, if that is not its own."""


class _CommandTree:
    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self.commands: dict[Hashable, _Command] = {}
        self._accounted: set[Place] = set()

    def _commands_of(self, where: Definition, expr: Expr) -> list[_Command]:
        """The commands that a value may be."""
        found = []
        for term in values(self._solver, self._solver.value(where, expr)):
            if isinstance(term, Code):
                found.append(self.commands.setdefault(term.scope, _Command()))
            elif isinstance(term, Made) and (given := made_by(term, "Typer", "Group")):
                if term not in self.commands:
                    is_app = bool(made_by(term, "Typer"))
                    self.commands[term] = _Command(self._name(given, 0) or "", is_app=is_app, is_group=not is_app)
                    self._configure(self.commands[term], given)
                found.append(self.commands[term])
        return found

    def _name(self, given: Arguments, position: int | None) -> str | None:
        name = given.get(self._solver, position, "name", NIL)
        return None if name == NIL else sole_text(self._solver, name)

    def _configure(self, command: _Command, given: Arguments) -> None:
        solver = self._solver
        stated = [given.get(solver, None, _PREFIX_KEYWORD, NIL)]
        for settings in values(solver, given.get(solver, None, "context_settings", NIL)):
            stated += (
                [containers.lookup(solver, settings, Text(_PREFIX_KEYWORD), NIL)] if isinstance(settings, Table) else []
            )
        command.prefixes += (each for each in texts(solver, either(stated)) if each.head)

    def add(self, where: Definition) -> None:
        """Adds the commands that a definition declares, links with `add_command`, or calls with a prefix."""
        for at, function in where.flow.scopes.items():
            for decorator in function.decorators:
                self._decorated(Scope(where, at), where, decorator)
        for call in (event.node for event in where.flow.events if isinstance(event.node, Call)):
            callee = call.callee
            if isinstance(callee, Field) and callee.name in _ADDERS and call.args:
                name = self._name(self._solver.arguments(where, call), 1)
                for group in self._commands_of(where, callee.owner):
                    group.is_group = True
                    group.children += ((child, name) for child in self._commands_of(where, call.args[0]))
            elif isinstance(callee, Call) and _last_word(callee) in _DECORATORS and len(call.args) == 1:
                functions = values(self._solver, self._solver.value(where, call.args[0]))
                for scope in (each.scope for each in functions if isinstance(each, Code)):
                    self._decorated(scope, where, callee)
            elif _PREFIX_KEYWORD in dict(call.keywords):
                is_main = isinstance(callee, Field) and callee.name == "main"
                for command in self._commands_of(where, callee) or (
                    self._commands_of(where, callee[0]) if is_main else []
                ):
                    self._configure(command, self._solver.arguments(where, call))

    def _decorated(self, scope: Scope, where: Definition, decorator: Expr) -> None:
        """Adds the command that `x.command`, `x.group` or typer's `x.callback`, in `where`, makes of a function."""
        solver, home, word = self._solver, scope.definition, _last_word(decorator)
        function = home.flow.scopes.get(scope.at)
        if word not in _DECORATORS or function is None:
            return
        callee = decorator.callee if isinstance(decorator, Call) else decorator
        given = (
            solver.arguments(where, decorator) if isinstance(decorator, Call) else Arguments(Place(where, callee.at))
        )
        parents = self._commands_of(where, callee.owner) if isinstance(callee, Field) else []
        is_typer = word == "callback" or any(parent.is_app for parent in parents)
        command = parents[0] if word == "callback" and parents else self.commands.setdefault(scope, _Command())
        command.is_group = word != "command" or given.get(solver, None, "cls", NIL) != NIL
        command.options += self._typer_options(home, function) if is_typer else self._click_options(home, function)
        self._configure(command, given)
        if word != "callback":
            own = function.name.lower().replace("_", "-")
            command.name = self._name(given, 0) or (own if is_typer else re.sub("-(command|cmd|group|grp)$", "", own))
            for parent in parents:
                parent.children.append((command, None))

    def _click_options(self, where: Definition, function: Function) -> Iterator[tuple[str, Place]]:
        for decorator in function.decorators:
            for term in self._options_in(where, decorator, limits.SHARED_OPTION_DEPTH):
                if term is None:
                    yield HOLE_MARK, Place(where, decorator.at)
                else:
                    self._accounted.add(Arguments.of(term).place)
                    yield from self._named(term)

    def _named(self, option: Made) -> Iterator[tuple[str, Place]]:
        """The name of one of click's options, unless it refuses a key."""
        solver, given = self._solver, Arguments.of(option)
        if given.get(solver, None, "allow_from_autoenv") != FALSE:
            declarations = given.rest(solver) if made_by(option, "option") else given.get(solver, 0, "param_decls", NIL)
            yield parameter_name(solver, declarations), given.place

    def strays(self, where: Definition) -> Iterator[tuple[str, Place]]:
        """The options of click that a definition makes, and that no command was seen to have."""
        for call in (each for each in walk(where.flow.node) if isinstance(each, Call) and _last_word(each) in _OPTIONS):
            for term in alternatives(self._solver.value(where, call)):
                given = made_by(term, *_OPTIONS)
                if isinstance(term, Made) and given and not term.head.name.startswith("typer."):
                    yield from self._named(term) if given.place not in self._accounted else ()

    def _options_in(self, where: Definition, expr: Expr, depth: int) -> Iterator[Made | None]:
        """The option that a decorator is, or else those in the lists and functions that it names.

        None stands for those that may lie deeper than `depth`.
        """
        solver, names = self._solver, self._solver.program.names
        if isinstance(expr, Call) and isinstance(expr.callee, Field) and expr.callee.name in _DECORATORS:
            return
        options = [each for each in alternatives(solver.value(where, expr)) if made_by(each, "option")]
        yield from (each for each in options if isinstance(each, Made))
        for node in walk(expr) if not options else ():
            for symbol in names.resolve(where.file, node) if isinstance(node, Name | Field) else ():
                if isinstance(symbol, Variable) and (value := symbol.file.module.flow.final.get(symbol.name)):
                    home, inner = symbol.file.module, [each for each in walk(value) if isinstance(each, Call)]
                elif isinstance(symbol, Definition) and not symbol.is_class:
                    home, inner = symbol, [each for each in walk(symbol.flow.node) if isinstance(each, Call)]
                else:
                    continue
                if not depth and inner and b"option" in home.file.data:
                    yield None
                for part in inner if depth else ():
                    yield from self._options_in(home, part, depth - 1)

    def _typer_options(self, where: Definition, function: Function) -> Iterator[tuple[str, Place]]:
        for param in function.params:
            place = Place(where, param.at)
            described: list[Term] = metadata(self._solver, place, param.type)
            described += [self._solver.value(where, param.default)] if param.default else []
            options = [given for each in described if (given := made_by(each, "Option"))]
            is_option = options or (param.default and not any(made_by(each, "Argument") for each in described))
            refuses = any(given.get(self._solver, None, "allow_from_autoenv") == FALSE for given in options)
            if is_option and not refuses and not param.type.endswith("Context"):
                yield param.name, place


def _last_word(expr: Expr) -> str:
    """`command` for `cli.command` and `command("serve")`."""
    callee = expr.callee if isinstance(expr, Call) else expr
    return callee.name if isinstance(callee, Field) else callee.id if isinstance(callee, Name) else ""


def _reads(command: _Command, prefix: Text, above: tuple[_Command, ...]) -> Iterator[Effect]:
    """The reads of a command's options and of its subcommands'. `above` are the commands on the way to it."""
    for name, place in dict.fromkeys(command.options):
        key = f"{prefix.head}_{name}".upper().replace("-", "_")
        yield option_read(Text(key, prefix.origins), name, place, _PREFIX_KEYWORD)
    # An app with one command and nothing else is that command.
    is_lone = command.is_app and not above and not command.is_group and len(command.children) == 1
    for child, added_as in command.children:
        name = "" if is_lone else child.name if added_as is None else added_as
        if child not in above and not child.prefixes:
            yield from _reads(child, Text(prefix.head + (name and f"_{name}"), prefix.origins), (*above, command))


def _given_prefixes(solver: Solver, where: Definition) -> Iterator[tuple[Text, Place]]:
    """The prefixes that a definition gives, wherever they go."""
    for node in walk(where.flow.node):
        value = None
        if isinstance(node, Call):
            value = dict(node.keywords).get(_PREFIX_KEYWORD)
        elif isinstance(node, Record):
            value = dict(
                zip((isinstance(key, Const) and key.value for key in node.keys), node.values, strict=False)
            ).get(_PREFIX_KEYWORD)
        elif (
            isinstance(node, Assign) and isinstance(node.targets[0], Field) and node.targets[0].name == _PREFIX_KEYWORD
        ):
            value = node.value
        for prefix in texts(solver, solver.value(where, value)) if value else ():
            yield from [(prefix, Place(where, node.at))] if prefix.head else ()


def _search(solver: Solver, roles: tuple[Role, ...]) -> Iterator[Effect]:
    program, tree = solver.program, _CommandTree(solver)
    found = (
        each
        for word in (*_DECORATORS, *_ADDERS, _PREFIX_KEYWORD)
        for each in program.mentioning(word, Language.PYTHON, roles)
    )
    for where in solver.searching(dict.fromkeys(found)):
        tree.add(where)
    commands = list(tree.commands.values())
    roots = [(command, prefix) for command in commands for prefix in dict.fromkeys(command.prefixes)]
    placed = {child for command in commands for child, _ in command.children}
    makers = dict.fromkeys(each for word in _OPTIONS for each in program.mentioning(word, Language.PYTHON, roles))
    strays = [option for where in solver.searching(makers if roots else ()) for option in tree.strays(where)]
    for root, prefix in roots:
        yield from _reads(root, prefix, ())
        for name, place in strays:
            key = f"{prefix.head}_{HOLE_MARK}{name.removeprefix(HOLE_MARK)}".upper().replace("-", "_")
            yield option_read(Text(key, prefix.origins), name, place, _PREFIX_KEYWORD)
        # A command whose group is not known may be added to this one, under any name.
        for command in commands if root.is_group else ():
            if command not in placed and not command.prefixes:
                yield from _reads(command, Text(f"{prefix.head}_{HOLE_MARK}", prefix.origins), (root,))
    # A prefix that reaches no known command may still be read with any name after it.
    used = {prefix for root, prefix in roots if root.options or root.children}
    for where in program.mentioning(_PREFIX_KEYWORD, Language.PYTHON, roles):
        for prefix, place in _given_prefixes(solver, where):
            if prefix not in used:
                yield option_read(
                    UNKNOWN_TEXT if prefix == UNKNOWN_TEXT else Text(f"{prefix.head.upper()}_{HOLE_MARK}"),
                    "",
                    place,
                    _PREFIX_KEYWORD,
                )


ROWS: list[Row] = [Makes("typer.Typer"), Makes("click.Group"), Searches(_PREFIX_KEYWORD, _search)]
SEEDS = ()
