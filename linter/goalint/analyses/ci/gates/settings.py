"""Compares one tool's settings in the base and in the head, wherever each side keeps them.

    base:  pytest --cov-fail-under=85          # a workflow
    head:  fail_under = 70                     # pyproject.toml

This is one floor that is lowered, and not one that goes and another that comes. Settings are grouped by the option
that they spell, and each group is compared in the way that its `OptionKind` asks for. A setting's `origin` says which
command or which folder's files it is from, and its `section` which part of the project it is limited to.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from goalint.analyses.ci.gates import options
from goalint.analyses.ci.gates.flags import PATHS
from goalint.analyses.ci.gates.ledger import Ledger
from goalint.analyses.ci.gates.model import ToolSetting
from goalint.analyses.ci.gates.options import KnownOption, OptionKind, is_on, option_of
from goalint.analyses.ci.gates.scope import Trees, is_seldom_checked, joined
from goalint.analyses.ci.gates.tools import UNKNOWN
from goalint.analyses.ci.gates.weakening import WeakenedGate
from goalint.base.findings import Loss
from goalint.base.places import Side, Site

UNPAIRED = "elsewhere"
"""The origin of a command that only one side has. What it asks for counts, and what it leaves out does not."""

_RESTORE = "restore the setting, and fix what fails it"
_TEST_FILTERS = ("k", "m", "run", "skip", "short")
"""The options that choose among tests, such as pytest's `-k` and Go's `-run`."""


class Sides(NamedTuple):
    """The settings of the changed files before and after the change, and those of the files that it leaves alone."""

    before: list[ToolSetting]
    after: list[ToolSetting]
    unchanged: list[ToolSetting]

    def where(self, wanted: Callable[[ToolSetting], object]) -> Sides:
        return Sides(*([each for each in side if wanted(each)] for side in self))

    def at(self, origin: str) -> Sides:
        return self.where(lambda each: each.origin == origin)

    def of(self, tool: str) -> Sides:
        return self.where(lambda each: each.tool == tool)

    def new(self) -> list[ToolSetting]:
        """The head's values that are new to their origin, and did not move there from another."""
        return _only_in(self.after, self.before, self.unchanged)

    def gone(self) -> list[ToolSetting]:
        return _only_in(self.before, self.after, self.unchanged)


def _only_in(side: list[ToolSetting], other: list[ToolSetting], unchanged: list[ToolSetting]) -> list[ToolSetting]:
    """The settings of `side` that `other` lacks: in the same origin, in one that they moved from, and in any file."""
    here = {(each.origin, each.section, each.value) for each in side}
    there = {(each.origin, each.section, each.value) for each in other}
    moved = {(section, value) for _, section, value in there - here}
    shared = {(each.folder, each.section, each.value) for each in (*other, *unchanged) if not each.on_command_line}
    return [
        each
        for each in side
        if each.origin != UNPAIRED and (each.origin, each.section, each.value) not in there
        if (each.section, each.value) not in moved and (each.folder, each.section, each.value) not in shared
    ]


class SettingsComparison:
    """Finds what is weakened among one tool's settings. `in_head` gives the head's place for a line of the base."""

    def __init__(
        self, tool: str, sides: Sides, trees: Trees, in_head: Callable[[Site], Site | None], ledger: Ledger
    ) -> None:
        self._tool, self._sides, self._trees, self._in_head = tool, sides, trees, in_head
        self._ledger = ledger

    def loosenings(self) -> Iterator[WeakenedGate]:
        comparers = {
            OptionKind.FLOOR: self._numbers,
            OptionKind.CEILING: self._numbers,
            OptionKind.SKIPS: self._skips,
            OptionKind.SKIPS_PATHS: self._skipped_paths,
            OptionKind.SKIPS_RULES: self._skipped_rules,
            OptionKind.RULES: self._rules,
            OptionKind.DEMANDS: self._demands,
            OptionKind.STRICT: self._switches,
            OptionKind.SCOPE: self._scopes,
        }
        changed = {
            _name(each): option for each in (*self._sides.before, *self._sides.after) if (option := option_of(each))
        }
        for name, option in changed.items():
            yield from comparers[option.kind](option, self._named(name, option.values))

    def _named(self, name: str, values: str = ".*") -> Sides:
        return self._sides.where(lambda each: _name(each) == name and re.fullmatch(values, each.value))

    def _numbers(self, option: KnownOption, sides: Sides) -> Iterator[WeakenedGate]:
        """A floor that falls or is removed, and a ceiling that rises. Codecov's `threshold` is 0 until it is set."""
        sign, noun = (1, "floor") if option.kind is OptionKind.FLOOR else (-1, "ceiling")
        sides = sides.where(lambda each: number_in(each.value) is not None)

        def strictness(setting: ToolSetting) -> float:
            return sign * (number_in(setting.value) or 0)

        def counterpart(setting: ToolSetting, others: list[ToolSetting]) -> ToolSetting | None:
            alike = [each for each in others if each.section == setting.section]
            beside = [each for each in alike if each.origin == setting.origin]
            return max(beside or alike, key=strictness, default=None)

        for new in sides.new():
            old = counterpart(new, [*sides.before, *(each for each in sides.unchanged if each.folder == new.folder)])
            if (old and strictness(new) < strictness(old)) or (not old and new.key == "threshold" and strictness(new)):
                verb = "lowered" if sign > 0 else "raised"
                message = f"the {noun} {_shown(new)} is {verb} from {old.value if old else 0} to {new.value}"
                # A command line and a file may each be meant for another run, and pyright's mode is no threshold.
                is_proved = (
                    old is not None
                    and new.value not in options.RANKS
                    and (old.on_command_line <= new.on_command_line or old in sides.gone())
                )
                loss = Loss(is_proved, _names(new))
                yield WeakenedGate(new.site, message, _RESTORE, _shown(new), old.site if old else None, loss=loss)
        for old in sides.gone():
            is_computed = any(UNKNOWN in each.value for each in self._named(_name(old)).after)
            if (
                sign > 0
                and not counterpart(old, [*sides.after, *sides.unchanged])
                and not is_computed
                and strictness(old)
            ):
                found = self._removal([old], f"the floor of {old.value}, {_shown(old)}, is removed")
                is_proved = old.value not in options.RANKS and not self._ledger.may_have_moved(old)
                yield found._replace(loss=Loss(is_proved, _names(old)))

    def _skips(self, option: KnownOption, sides: Sides) -> Iterator[WeakenedGate]:
        new = [each for each in sides.new() if UNKNOWN not in each.value and self._skips_something_old(each, sides)]
        yield from self._additions(new)

    def _skips_something_old(self, setting: ToolSetting, sides: Sides) -> bool:
        """Whether a new value leaves out what the base checked, and what no other command has taken over."""
        if setting.key == "fix":
            return self._ledger.only_fixes(setting)
        if setting.section and self._tool == "mypy":
            is_about_imports = setting.key in ("ignore_missing_imports", "follow_imports")
            return not is_about_imports and not self._trees.hides_nothing(setting.section, setting.folder, "mypy")
        if setting.key not in _TEST_FILTERS or self._tool not in ("pytest", "unittest", "go test"):
            return True
        words = set(re.findall(r"\w+", setting.value)) - {"not", "and", "or"}
        # A suite that is split over several commands still runs whole.
        others = [each for each in self._sides.after if each.origin == UNPAIRED]
        if any(words & set(re.findall(r"\w+", each.value)) or not _selects(others, each.site) for each in others):
            return False
        old = next((each.value for each in sides.before if each.origin == setting.origin), None)
        return old is None or not _selects_as_much(setting, old)

    def _skipped_paths(self, option: KnownOption, sides: Sides) -> Iterator[WeakenedGate]:
        # A path that another command is now pointed at has only moved there.
        taken = [joined(each.folder, each.value) for each in self._named(PATHS).after if each.origin == UNPAIRED]
        new = [
            each
            for each in sides.new()
            if UNKNOWN not in each.value and joined(each.folder, each.value) not in taken
            if each.key == "deselect" or not is_seldom_checked(each.value)
            if not any(fnmatchcase(each.value, f"{old.value.rstrip('/')}*") for old in sides.before)
            if not self._trees.hides_nothing(each.value, each.folder, self._tool)
        ]
        yield from self._additions(new)

    def _is_checked(self, rule: str, side: list[ToolSetting]) -> bool:
        """Whether one side's settings check any of what `rule` stands for."""
        settings = [*side, *self._sides.unchanged]
        by_kind = [(option.kind, each) for each in settings if (option := option_of(each)) and not each.section]
        if any(kind is OptionKind.SKIPS_RULES and covers_rule(each.value, rule) for kind, each in by_kind):
            return False
        chosen = [each.value for kind, each in by_kind if kind is OptionKind.RULES]
        if any(_name(each) == "all linters" and each.value in ("true", "all") for each in settings):
            return True
        replaces_defaults = any(
            each.key == "select" or (each.key.endswith(("disable_all", "default")) and each.value in ("true", "none"))
            for each in settings
        )
        chosen += () if replaces_defaults else options.DEFAULT_RULES.get(self._tool, ("ALL",))
        return any(covers_rule(each, rule) or covers_rule(rule, each) for each in chosen)

    def _skipped_rules(self, option: KnownOption, sides: Sides) -> Iterator[WeakenedGate]:
        """The rules that are newly ignored, if the base checked them."""
        # A tool's defaults change between its versions, so with no choice of rules any may have been on.
        chooses = any(map(_is_a_chosen_rule, (*self._sides.before, *self._sides.unchanged)))
        newly_chosen = [each.value for each in self._sides.where(_is_a_chosen_rule).new()]

        def was_checked(setting: ToolSetting) -> bool:
            if any(
                covers_rule(old.value, setting.value) and old.section in ("", setting.section) for old in sides.before
            ):
                return False
            if setting.section and self._section_loses_nothing(setting):
                return False
            if self._is_checked(setting.value, self._sides.before):
                return True
            return not any(covers_rule(rule, setting.value) for rule in newly_chosen) and not (chooses and newly_chosen)

        yield from self._additions(
            [each for each in sides.new() if each.value not in options.RETIRED_RULES and was_checked(each)]
        )

    def _section_loses_nothing(self, setting: ToolSetting) -> bool:
        files = next(iter(setting.section.split()), "")
        return is_seldom_checked(files) or self._trees.hides_nothing(files, setting.folder, self._tool)

    def _rules(self, option: KnownOption, sides: Sides) -> Iterator[WeakenedGate]:
        """The rules that are no longer selected. One that the head ignores by name is left to `_skipped_rules`."""
        ignored = [
            each.value for each in self._sides.after if (own := option_of(each)) and own.kind is OptionKind.SKIPS_RULES
        ]
        kept = [each.value for each in (*sides.after, *sides.unchanged)]
        gone = [
            each
            for each in sides.gone()
            if each.value not in (*options.RETIRED_RULES, *ignored) and self._is_checked(each.value, self._sides.before)
            if not any(covers_rule(rule, each.value) or rule.startswith(f"{each.value}_v") for rule in kept)
            if self._tool != "golangci-lint" or not self._is_checked(each.value, self._sides.after)
        ]
        if gone:
            yield self._removal(gone, f"{self._tool} no longer checks {_listed(gone)}")

    def _demands(self, option: KnownOption, sides: Sides) -> Iterator[WeakenedGate]:
        """The demands that are removed. For an option with several spellings, any other one makes up for it."""
        gone = [
            each
            for each in sides.gone()
            if not option.name or not any(new.origin == each.origin for new in sides.after)
        ]
        if gone and not (option.name and sides.new()):
            values = "" if is_on(gone[0].value) else f" no longer has {_listed(gone)}"
            yield self._removal(gone, f"{_shown(gone[0])}{values or ' is removed'}")

    def _switches(self, option: KnownOption, sides: Sides) -> Iterator[WeakenedGate]:
        """The strict switches that are turned off, or removed with nothing left that implies them."""
        on = Sides(*([each._replace(value="true") for each in side if is_on(each.value)] for side in sides))
        was_off = {each.section for each in sides.before if not is_on(each.value)}
        turned_off = [each for each in sides.new() if not is_on(each.value) and each.section not in was_off]
        for new in turned_off:
            was_on = on.before or on.unchanged or self._is_implied(new, self._sides.before)
            if was_on and not (new.section and self._trees.hides_nothing(new.section, new.folder, self._tool)):
                before = on.before[0].site if on.before else None
                yield WeakenedGate(new.site, f"{_shown(new)} is switched off", _RESTORE, _shown(new), before)
        for old in on.gone():
            is_widened = old.section and (any(not each.section for each in on.after) or self._section_is_gone(old))
            is_reported = any(new.section == old.section for new in turned_off)
            if not (is_widened or is_reported or self._is_implied(old, self._sides.after)):
                yield self._removal([old], f"{_shown(old)} is removed")

    def _is_implied(self, switch: ToolSetting, side: list[ToolSetting]) -> bool:
        """Whether the tool has the switch on without being told."""
        is_strict = any(each.key == "strict" and is_on(each.value) for each in (*side, *self._sides.unchanged))
        implied = f"|{options.MYPY_STRICT}|xfail_strict|strict_xfail" if is_strict else ""
        return bool(re.fullmatch(options.MYPY_DEFAULTS + implied, switch.key))

    def _section_is_gone(self, setting: ToolSetting) -> bool:
        return self._trees.was_deleted("*" + setting.section.removesuffix(".*").replace(".", "/") + "*", self._tool)

    def _scopes(self, option: KnownOption, sides: Sides) -> Iterator[WeakenedGate]:
        """The paths or name patterns that are narrowed, so that some file or test is left out."""
        for origin in dict.fromkeys(each.origin for each in (*sides.new(), *sides.gone())):
            old, new, _ = sides.at(origin)
            if not new or any(UNKNOWN in each.value for each in (*old, *new)):
                continue
            lost = self._lost_paths(old, new, sides) if new[0].key == PATHS else self._lost_names(old, new)
            if lost:
                site = next((each.site for each in new if each in sides.new()), new[0].site)
                message = f"{self._tool} is narrowed to {_listed(new)}, which leaves out {lost}"
                subject, before = f"{self._tool} {new[0].key}", old[0].site if old else None
                if loss := self._ledger.weigh(new):
                    yield WeakenedGate(site, message, _RESTORE, subject, before, loss=loss)

    def _lost_paths(self, old: list[ToolSetting], new: list[ToolSetting], sides: Sides) -> str | None:
        if new[0].folder is None or (old and old[0].folder != new[0].folder):
            return None
        # Where this origin had no paths, a command line's are compared with a file's, and a file's with a command's.
        inherited = [
            each for each in (*sides.before, *sides.unchanged) if each.on_command_line != new[0].on_command_line
        ]
        before = [joined(each.folder, each.value) for each in old or inherited] or [new[0].folder]
        after = [joined(each.folder, each.value) for each in (*new, *(e for e in sides.after if e.origin == UNPAIRED))]
        if any("::" in each.value for each in new) and not any("::" in each.value for each in old):
            return "the other tests"
        if len(after) > len(new) and not self._trees.kept(self._tool):
            # It is split over several commands, and the tree has no file to show that they miss one.
            return None
        return self._trees.lost_by(before, after, self._tool)

    def _lost_names(self, old: list[ToolSetting], new: list[ToolSetting]) -> str | None:
        before = [each.value for each in old] or options.DEFAULT_NAMES[new[0].key]
        after = [each.value if "*" in each.value else f"{each.value}*" for each in new]
        if new[0].key == "python_files" and (
            files := [posixpath.basename(path) for path in self._trees.kept("pytest")]
        ):
            before = [name for name in files if any(fnmatchcase(name, pattern) for pattern in before)]
        # A pattern is lost when a sample name that it matches, such as `test_x.py`, matches none of the new ones.
        samples = {pattern: pattern.replace("test*", "test_*").replace("*", "x") for pattern in before}
        return next(
            (pattern for pattern, name in samples.items() if not any(fnmatchcase(name, each) for each in after)), None
        )

    def _additions(self, new: list[ToolSetting]) -> Iterator[WeakenedGate]:
        groups: dict[tuple[str, str], list[ToolSetting]] = {}
        for each in new:
            groups.setdefault((each.site.path + each.origin, each.section), []).append(each)
        for first, *others in groups.values():
            is_switch = first.value.lower() in ("true", "false", "0", "off")
            what = (
                f"is newly {'given' if first.on_command_line and is_on(first.value) else first.value}"
                if is_switch
                else f"newly has {_listed([first, *others])}"
            )
            message = f"{_shown(first)} {what}, so {self._tool} lets more pass"
            if first.key == "fix":
                message = f"{_shown(first)} {what}, so {self._tool} repairs faults in the build's own copy and passes"
            if loss := self._ledger.weigh([first, *others]):
                yield WeakenedGate(first.site, message, _RESTORE, f"{_shown(first)} {first.value}", loss=loss)

    def _removal(self, gone: list[ToolSetting], message: str) -> WeakenedGate:
        first = gone[0]
        site = self._in_head(first.site)
        subject = f"{_shown(first)} {first.value}"
        loss = Loss(False, tuple(name for each in gone for name in _names(each)))
        if site is None:
            return WeakenedGate(first.site, message, _RESTORE, subject, side=Side.BASE, loss=loss)
        return WeakenedGate(site, message, _RESTORE, subject, first.site, loss=loss)


def _names(setting: ToolSetting) -> tuple[str, ...]:
    return setting.tool, setting.key, setting.key.replace("_", "-")


def _name(setting: ToolSetting) -> str:
    option = option_of(setting)
    return (option and option.name) or setting.key.replace("linters_settings", "linters.settings")


def _is_a_chosen_rule(setting: ToolSetting) -> bool:
    option = option_of(setting)
    return bool(option and option.kind is OptionKind.RULES)


def number_in(text: str) -> float | None:
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+)?)\s*%?", text.strip())
    return float(found[1]) if found else options.RANKS.get(text)


def covers_rule(selector: str, rule: str) -> bool:
    """Whether a rule, or a prefix of codes, includes another. `E` includes `E501`, but not `ERA001`."""
    if selector.upper() == "ALL" or selector == rule:
        return True
    return selector.isupper() and rule.startswith(selector) and (rule[len(selector)].isdigit() or selector == "PL")


def _selects(settings: list[ToolSetting], site: Site) -> bool:
    """Whether the command at `site` picks some of the tests."""
    return any(each.site == site and each.key in (*_TEST_FILTERS, PATHS) and each.value != "./..." for each in settings)


def _selects_as_much(new: ToolSetting, old: str) -> bool:
    """Whether a changed expression keeps every alternative, or drops some exclusions and adds none."""
    old_ors, new_ors = (set(re.split(r"\s+or\s+|\|", text.strip("^$()"))) for text in (old, new.value))
    if new.key == "skip":
        return new_ors <= old_ors
    old_ands, new_ands = (set(re.split(r"\s+and\s+", text)) for text in (old, new.value))
    return new_ands <= old_ands or (new_ors >= old_ors and "not" not in old)


def _shown(setting: ToolSetting) -> str:
    if setting.key == "leaving_out":
        return f"what {setting.tool} leaves out"
    dashes = "-" if len(setting.key) == 1 or setting.tool.startswith("go ") else "--"
    key = dashes + setting.key.replace("_", "-") if setting.on_command_line else setting.key
    return f"{setting.tool}'s `{key}`" + (f" for `{setting.section}`" if setting.section else "")


def _listed(settings: Iterable[ToolSetting]) -> str:
    values = [f"`{value}`" for value in dict.fromkeys(each.value for each in settings)]
    return ", ".join(values[:5]) + (f" and {len(values) - 5} more" if len(values) > 5 else "")
