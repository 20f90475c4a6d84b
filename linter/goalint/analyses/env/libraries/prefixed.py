"""The Python libraries that load every variable under a prefix: Dynaconf, and Flask's `from_prefixed_env`.

    settings = Dynaconf(envvar_prefix="APP")    # reads APP_{?}
    settings.db.port                            # reads APP_DB__PORT

The template is all that the call may read. The exact keys are those that production asks of a *holder*: an expression
that ends in the name under which the settings are kept, such as `settings` or `app.config`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from goalint.analyses.env.effects import TracedEffect
from goalint.analyses.env.libraries.arguments import texts, values
from goalint.analyses.env.libraries.by_name import Unfollowed, by_name, last_name
from goalint.analyses.env.libraries.config_calls import ConfigCall, Configures, ConfiguresAndMakes, TakesKey
from goalint.analyses.env.libraries.rows import Row, Searches, Seed
from goalint.analyses.env.model import Style
from goalint.engine.facts.nodes import Assign, Call, Expr, Field, Index, Node, walk
from goalint.engine.link.files import Definition
from goalint.engine.link.names import External
from goalint.engine.link.words import EXTENDED, IMPORTED
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import FALSE, HOLE_MARK, NIL, Made, Module, Place, Text

_GETTERS = frozenset({"get", "get_fresh", "exists", "as_bool", "as_int", "as_float", "as_json", "pop", "setdefault"})
_DYNACONF_MEMBERS = frozenset({"environ", "validators", "store", "loaded_envs", "current_env", "settings_module"})


class _Step(NamedTuple):
    """`owner.key`, `owner[key]`, `owner.get(key)` or `owner(key)`."""

    owner: Expr
    key: Expr | str


@dataclass(frozen=True)
class LoadsPrefix:
    """Reads each variable under the prefix in any recorded argument, or else `default`. `__` divides a nested key."""

    default: str
    holder: str = ""
    """The attribute of the application that gets the settings. Without one, the call returns them."""
    loose: bool = False
    """As in Dynaconf: letter case does not matter, attributes and dots select keys, and commas divide prefixes."""

    def __call__(self, solver: Solver, configs: list[ConfigCall]) -> Iterator[TracedEffect]:
        for config in configs:
            prefixes = list(self._prefixes(solver, config))
            yield from (config.read(Text(each.head + HOLE_MARK, each.origins), style=Style.SCAN) for each in prefixes)
            for key, place in self._asked(solver, config):
                whole = (Text(each.head + key.head, each.origins + key.origins) for each in prefixes)
                yield from (config.read(each, f"setting {key.head}", place) for each in whole if each.exact)

    def _prefixes(self, solver: Solver, config: ConfigCall) -> Iterator[Text]:
        for given in [each for each in config.arguments if each != NIL] or [Text(self.default)]:
            for text in [] if given == FALSE else texts(solver, given):
                names = text.head.upper().split(",") if self.loose else [text.head]
                # A prefix that is not known may be False, which stands for none.
                yield from (Text(name if name == HOLE_MARK else f"{name}_", text.origins) for name in names)
            if given == FALSE:
                yield Text("")

    def _asked(self, solver: Solver, config: ConfigCall) -> Iterator[tuple[Text, Place]]:
        """The keys that are asked of a holder. Of `settings.db.port`, only the whole path counts."""
        holders = {self.holder} if self.holder else _holders(config)
        found = (solver.program.mentioning(word, solver.language, solver.stores.roles) for word in sorted(holders))
        for where in dict.fromkeys(each for definitions in found for each in definitions):
            nodes = [node for node in walk(tuple(_values_used(where))) if isinstance(node, Field | Index | Call)]
            called = {node.callee.at for node in nodes if isinstance(node, Call)}
            steps = {node.at: step for node in nodes if (step := self._step(node, node.at in called))}
            paths = {at: path for at in steps if (path := self._path(solver, config, where, steps, at, holders))}
            inner = {steps[at].owner.at for at in paths}
            yield from ((key, Place(where, at)) for at, path in paths.items() if at not in inner for key in path)

    def _step(self, node: Node, is_called: bool) -> _Step | None:
        if isinstance(node, Index):
            return _Step(node.owner, node.key)
        if isinstance(node, Call) and node.args and last_name(node) in _GETTERS and isinstance(node.callee, Field):
            return _Step(node.callee.owner, node.args[0])
        if isinstance(node, Call) and node.args and self.loose:
            return _Step(node.callee, node.args[0])
        is_setting = isinstance(node, Field) and self.loose and not is_called and node.name not in _DYNACONF_MEMBERS
        return _Step(node.owner, node.name) if is_setting and isinstance(node, Field) and node.name[0] != "_" else None

    def _path(
        self, solver: Solver, config: ConfigCall, where: Definition, steps: dict[int, _Step], at: int, holders: set[str]
    ) -> list[Text]:
        """The keys that the step at `at` selects, if its chain of owners starts at the settings."""
        owner, key = steps[at]
        solver.begin()
        if last_name(owner) in holders and self._is_settings(solver, config, where, owner):
            starts = [""]
        elif owner.at in steps and owner.at != at:
            starts = [f"{each.head}__" for each in self._path(solver, config, where, steps, owner.at, holders)]
        else:
            return []
        names = [Text(key)] if isinstance(key, str) else values(solver, solver.value(where, key)) if starts else []
        return [
            Text(start + (name.head.upper().replace(".", "__") if self.loose else name.head), name.origins)
            for start in starts
            for name in names
            if isinstance(name, Text) and name.exact and (start or self.loose or name.head.isupper())
        ]

    def _is_settings(self, solver: Solver, config: ConfigCall, where: Definition, holder: Expr) -> bool:
        if self.holder:
            # An application is rarely known, so the attribute counts unless its owner is wholly of this tree.
            owner = solver.value(where, holder.owner) if isinstance(holder, Field) else NIL
            kind = solver.objects.type_of(owner)
            if isinstance(kind, Definition):
                return any(isinstance(each, External) for each in solver.program.names.lineage(kind))
            return owner != NIL and not isinstance(owner, Module)
        options = values(solver, solver.value(where, holder))
        return any(isinstance(each, Made) and each.head.place == config.traced.frames[0].place for each in options)


def _values_used(where: Definition) -> Iterator[Node]:
    """The events and conditions of a definition, without the targets of its assignments."""
    for event in where.flow.events:
        yield from (test for test, _ in event.guards)
        if node := event.node.value if isinstance(event.node, Assign) else event.node:
            yield node


def _holders(config: ConfigCall) -> set[str]:
    """The names of the class, of the functions through which the call is made, and of what they assign it to."""
    found = set()
    for where, event in config.traced.frames:
        stores = (each.node for each in where.flow.events if isinstance(each.node, Assign))
        found |= {last_name(each.targets[0]) for each in stores if each.value and each.value.at == event.node.at}
        found |= {last_name(event.node), "" if where.is_module else where.name}
    return found - {""}


_CLASSES = ("Dynaconf", "LazySettings")
_PREFIX_KEYWORDS = ("envvar_prefix", "ENVVAR_PREFIX", "ENVVAR_PREFIX_FOR_DYNACONF", "GLOBAL_ENV_FOR_DYNACONF")
_UNFOLLOWED = ("DjangoDynaconf", "sysenv_fallback", *(EXTENDED + name for name in _CLASSES))
_KEY_KEYWORDS = ("env_switcher", "ENV_SWITCHER", "ENV_SWITCHER_FOR_DYNACONF", "ENVVAR_FOR_DYNACONF")

ROWS: list[Row] = [
    by_name(
        "flask",
        Configures("flask.Config.from_prefixed_env", LoadsPrefix("FLASK", "config"), count=1, keywords=("prefix",)),
        Configures("flask.Config.from_envvar", TakesKey(), count=1, keywords=("variable_name",)),
    ),
    *(
        ConfiguresAndMakes(f"{home}.{name}", LoadsPrefix("DYNACONF", loose=True), keywords=_PREFIX_KEYWORDS)
        for home in ("dynaconf", "dynaconf.base")
        for name in _CLASSES
    ),
    *(
        Configures(f"{home}.FlaskDynaconf", LoadsPrefix("FLASK", "config", loose=True), keywords=_PREFIX_KEYWORDS)
        for home in ("dynaconf", "dynaconf.contrib", "dynaconf.contrib.flask_dynaconf")
    ),
    by_name(
        "dynaconf",
        *(
            Configures(f"dynaconf.Dynaconf.{name}", TakesKey(str.upper), count=1, keywords=("key",))
            for name in ("get_environ", "exists_in_environ")
        ),
        *(Configures(f"dynaconf.{name}", TakesKey(), keywords=(name,)) for name in _KEY_KEYWORDS),
        *(Configures(f"dynaconf.{name}", TakesKey(), keywords=("envvar",)) for name in _CLASSES),
        only_with="dynaconf",
    ),
    # Each settings object also loads this prefix, and the package makes one of its own.
    Searches("dynaconf.settings", Unfollowed((f"{IMPORTED}dynaconf",), beside="dynaconf", prefix="DYNACONF_")),
    Searches("dynaconf.Settings", Unfollowed(_UNFOLLOWED, beside="dynaconf")),
    Searches("dynaconf.Dynaconf.configure", Unfollowed(("configure",), beside="envvar_prefix")),
]
SEEDS = [Seed((*_CLASSES, "FlaskDynaconf"), beside=("dynaconf",))]
