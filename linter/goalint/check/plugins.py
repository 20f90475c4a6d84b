"""Finds the installed rule packs through the `goalint.rules` entry point, and the rules and metrics in them.

    [goalint.rules]                # in a distribution's entry_points.txt
    shop = shop_rules              # a *target*: every rule in this module and the public modules below it
    more = other.checks:RULES      # a target that names one rule, or a list of them

A *family* is a package of rules within a pack. The caller can turn one down before its modules are imported.
"""

from __future__ import annotations

import importlib
import os
import pkgutil
import sys
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING, TypeGuard

from goalint.base.errors import GoalintError
from goalint.base.spelling import nearest
from goalint.check.rule import Rule
from goalint.repo.policy.model import rule_matches

if TYPE_CHECKING:
    from goalint.analyses.metrics.model import Metric

GROUP = "goalint.rules"
BUILTIN = "goalint_rules"

_FAMILY_ORDER = "GETCX"
"""The first letters of the built-in rules' ids."""

Wanted = Callable[[ModuleType], bool]


class Catalog:
    """The installed rules. No pack is loaded from `analysed`, the folder that is being checked."""

    def __init__(self, analysed: str | None = None) -> None:
        self._analysed = os.path.realpath(analysed) if analysed else None
        self._packs = [BUILTIN]
        self.refused: dict[str, str] = {}
        """The packs that are installed from inside the analysed folder, each with its path there."""
        for target in dict.fromkeys(self._targets()):
            if target == BUILTIN:
                continue
            origin = _origin(target)
            if self._analysed and self._is_analysed(origin):
                self.refused[target] = os.path.relpath(os.path.realpath(origin), self._analysed)
            else:
                self._packs.append(target)

    def rules(self, wanted: Wanted = lambda family: True) -> list[Rule]:
        """The rules in order of id. The modules of a package that is not `wanted` are not imported."""
        found: dict[str, Rule] = {}
        for rule in self._discover(wanted):
            if found.setdefault(rule.id, rule) is not rule:
                homes = f"{found[rule.id].run.__module__} and {rule.run.__module__}"
                raise GoalintError(f"two rules have the id {rule.id}, in {homes}; uninstall one of the packs")
        return sorted(found.values(), key=order)

    def require(self, selector: str, where: str, loaded: Iterable[Rule] = ()) -> None:
        """Raises unless `selector` names some rule. It imports no more than it takes to find one."""
        for rules in (loaded, self._discover(lambda family: True)):
            if any(rule_matches(selector, rule.id, rule.name) for rule in rules):
                return
        close = nearest(selector, (word for rule in self.rules() for word in (rule.id, rule.name)))
        raise GoalintError(f"{where}: unknown rule {selector!r}; did you mean {close!r}? `goalint rules` lists them")

    def matching(self, selector: str) -> list[Rule]:
        """The rules that an id, a prefix or a name selects. Raises when there is none."""
        rules = self.rules()
        self.require(selector, "explain", rules)
        return [rule for rule in rules if rule_matches(selector, rule.id, rule.name)]

    def _discover(self, wanted: Wanted) -> Iterator[Rule]:
        return (each for each in _declared_by(self._packs, wanted) if isinstance(each, Rule))

    def metrics(self) -> list[Metric]:
        """The metrics that the installed packs add."""
        return [each for each in _declared_by(self._packs[1:], lambda family: True) if _is_metric(each)]

    def _targets(self) -> Iterator[str]:
        # importlib.metadata would do this, but importing it costs a third of a warm check.
        for folder in sys.path:
            if folder and os.path.isdir(folder) and not self._is_analysed(folder):
                for name in sorted(os.listdir(folder)) if os.access(folder, os.R_OK) else ():
                    if name.endswith((".dist-info", ".egg-info")):
                        yield from _declared_targets(os.path.join(folder, name, "entry_points.txt"))

    def _is_analysed(self, path: str) -> bool:
        """Whether `path` belongs to the analysed folder. goalint's own virtual environment does not, if it is there."""
        if self._analysed is None:
            return False
        real = os.path.realpath(path)
        if not _inside(real, self._analysed):
            return False
        own = (os.path.realpath(prefix) for prefix in (sys.prefix, sys.base_prefix))
        return not any(_inside(real, prefix) and _inside(prefix, self._analysed) for prefix in own)


def installed_catalog() -> Catalog:
    """The installed rules, apart from any that would load from the repository around the current folder."""
    folder = os.getcwd()
    while not os.path.lexists(os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return Catalog()
        folder = os.path.dirname(folder)
    return Catalog(folder)


def order(rule: Rule) -> tuple[int, str]:
    """Sorts the built-in families as the manual does, and other packs after them."""
    builtin = rule.run.__module__.partition(".")[0] == BUILTIN
    return (_FAMILY_ORDER.find(rule.id[0]) if builtin else len(_FAMILY_ORDER), rule.id)


def _inside(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def _declared_targets(file: str) -> Iterator[str]:
    try:
        with open(file, encoding="utf-8", errors="replace") as stream:
            text = stream.read()
    except OSError:
        return
    for line in map(str.strip, text.partition(f"[{GROUP}]")[2].splitlines()):
        if line.startswith("["):
            break
        if "=" in line and not line.startswith(("#", ";")):
            yield line.partition("=")[2].partition("[")[0].replace(" ", "")


def _origin(target: str) -> str:
    """Where a pack's top package is, found without running it."""
    top = target.partition(":")[0].partition(".")[0]
    spec = find_spec(top) if top.isidentifier() else None
    if spec is None:
        raise GoalintError(f"cannot load the rule pack {target}: there is no module {top}; reinstall or remove it")
    return spec.origin or next(iter(spec.submodule_search_locations or ()), os.sep)


def _import(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        raise GoalintError(f"cannot load the rules in {name}: {type(error).__name__}: {error}") from error


def _declared_by(targets: Iterable[str], wanted: Wanted) -> Iterator[object]:
    for target in targets:
        name, _, attribute = target.partition(":")
        module = _import(name)
        if not attribute:
            yield from _values_under(module, wanted)
        elif wanted(module):
            yield from _values_named(module, attribute)


def _values_under(module: ModuleType, wanted: Wanted) -> Iterator[object]:
    if wanted(module):
        yield from list(vars(module).values())
        for child in pkgutil.iter_modules(getattr(module, "__path__", [])):
            if not child.name.startswith("_"):
                yield from _values_under(_import(f"{module.__name__}.{child.name}"), wanted)


def _values_named(module: ModuleType, attribute: str) -> list[object]:
    value = getattr(module, attribute, None)
    values = list(value) if isinstance(value, list | tuple) and not isinstance(value, Rule) else [value]
    if not all(isinstance(each, Rule) or _is_metric(each) for each in values):
        raise GoalintError(f"the entry point {module.__name__}:{attribute} is not a rule or a list of rules")
    return values


def _is_metric(value: object) -> TypeGuard[Metric]:
    from goalint.analyses.metrics.model import Metric

    return isinstance(value, Metric)
