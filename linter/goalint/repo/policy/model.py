"""A policy, as the rest of goalint sees it."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from goalint.base.findings import Level, RuleLabel
from goalint.base.places import Site

FILE_NAMES = (".goalint.yml", ".goalint.yaml")
DEFAULT_EVALS = ("evals/", ".evolve/evals/", "acs/")
OFF = "off"
FULL_NAME = r"(?:[\w.~-]+/)*(?:[\w~-]+\.)*\w+"
"""Matches a function's name as it is imported, such as `net/http.Client.Get`."""
ENV = "env"
BUILT_IN_METRICS = (ENV, "suppressions", "skips", "todos", "dependencies", "symbols", "coverage")
REVIEW_DEFAULTS = {
    "mutation_kill_threshold": 80,
    "mutation_timeout": 30,
    "max_mutations_per_function": 10,
    "max_adversarial_tests": 20,
    "p1_threshold": 3,
}


class RegistrySource(NamedTuple):
    """A file, or a gitignore pattern for files, where keys are declared."""

    path: str
    pattern: str | None = None
    site: Site | None = None
    """Where the policy says so."""


class LoaderRow(NamedTuple):
    """A user's own function that reads the key in its argument `key`, after putting `prefix` before it."""

    function: str
    key: int | str = 0
    prefix: str = ""


class EnvPolicy(NamedTuple):
    """The `env` section: which keys are counted, and where they are declared."""

    prefixes: tuple[str, ...] = ()
    registry: tuple[RegistrySource, ...] = ()
    """The files that list the project's keys. Empty means `.env.example` and its usual spellings."""
    ipc_markers: tuple[str, ...] = ()
    """Texts that, in a comment, declare a key a hand-off: a value that a parent process sets for its child."""
    ipc_keys: tuple[str, ...] = ()
    """The keys that the policy itself declares to be hand-offs."""
    allow: tuple[str, ...] = ()
    loaders: tuple[LoaderRow, ...] = ()
    usual_registry: bool = False
    """Read `.env.example` and its usual spellings beside `registry`, because one side of the change names none."""


class MetricPolicy(NamedTuple):
    """One entry of the `metrics` section. With `calls` or `keys` it defines a metric."""

    ratchet: bool = False
    calls: tuple[str, ...] = ()
    keys: tuple[LoaderRow, ...] = ()
    registry: tuple[RegistrySource, ...] = ()


class Policy(NamedTuple):
    """The settings of one policy file, or of two joined."""

    path: str | None = None
    """The file that it came from; None for the defaults."""
    env: EnvPolicy | None = None
    """None when there is no `env` section."""
    protected: tuple[str, ...] | None = None
    evals: tuple[str, ...] = DEFAULT_EVALS
    exclude: tuple[str, ...] = ()
    rules: Mapping[str, str] = MappingProxyType({})
    """A level or `off`, by a rule's id, name or prefix."""
    review: Mapping[str, object] = MappingProxyType({})
    base_rules: Mapping[str, str] | None = None
    """In a joined policy, the base's `rules`. The higher of the two levels holds."""
    lines: Mapping[tuple[str, ...], int] = MappingProxyType({})
    """The line of each setting and list entry, by its keys."""
    metrics: Mapping[str, MetricPolicy] = MappingProxyType({})
    plans: tuple[str, ...] = ()
    """Where plans are kept, besides the usual places."""

    @property
    def loaders(self) -> tuple[LoaderRow, ...]:
        return self.env.loaders if self.env else ()

    def site(self, *keys: str) -> Site:
        """Where the file says something, as in `site("env", "ipc", "keys", "APP_ID")`, or the nearest place above."""
        while keys and keys not in self.lines:
            keys = keys[:-1]
        return Site(self.path or FILE_NAMES[0], self.lines.get(keys, 1))

    def level_of(self, rule: RuleLabel) -> Level | None:
        """The level of the rule's proved findings; None when it is off."""
        names = (table.get(entry_for(rule, table), rule.level) for table in self._tables)
        return max((Level(name) for name in names if name != OFF), key=lambda level: level.rank, default=None)

    def site_of_level(self, rule: RuleLabel) -> Site:
        """Where the file gives the rule its level."""
        return self.site("rules", entry_for(rule, self.rules))

    def demands_error(self, rule: RuleLabel) -> bool:
        """Whether `rules` says `error` for the rule in so many words."""
        return any(table.get(entry_for(rule, table)) == Level.ERROR for table in self._tables)

    @property
    def _tables(self) -> tuple[Mapping[str, str], ...]:
        return (self.rules,) if self.base_rules is None else (self.rules, self.base_rules)


def entry_for(rule: RuleLabel, table: Mapping[str, str]) -> str:
    """The key of a `rules` table that speaks of `rule` most exactly; empty when none does."""
    return max((key for key in table if rule_matches(key, rule.id, rule.name)), key=len, default="")


def rule_matches(selector: str, rule_id: str, name: str) -> bool:
    """Whether `selector` is the rule's name, its id or the start of its id, in any letter case."""
    return rule_id.upper().startswith(selector.upper()) or selector.lower() == name
