"""Finds the callers, tests and importers that a plan breaks and does not mention.

For "Rename `fetch` to `load`", it lists the uses of `fetch` in other files. A use is accounted for when the plan names
its file, its function or its folder, or promises an alias. Any other use is a challenge.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from goalint.analyses.plans.document import Passage
from goalint.analyses.plans.edits import EditKind, PlannedEdit
from goalint.analyses.plans.mentions import Action, Mention
from goalint.base.places import Gap, Role, Step
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition
from goalint.tools.plan.answers import non_goal, promises
from goalint.tools.plan.codebase import Declared, Use, site_of
from goalint.tools.plan.grounding import Grounding
from goalint.tools.plan.model import Challenge, Dimension, Observation, Severity, Strength
from goalint.tools.plan.subjects import places

_KIND = "unmentioned-dependents"
_UPDATES_ALL_USES = (
    r"\b(?:updat|fix|chang|migrat|adjust|replac|switch|renam|convert|port|adapt|mov|remov)\w* (?:\S+ ){0,4}?"
    r"(?:callers?|call[- ]?sites?|references|usages?|uses|imports|importers|consumers|calls|occurrences)\b"
    r"|\b(?:callers?|call[- ]?sites?|references|usages) (?:\S+ ){0,4}?(?:updated|changed|migrated)|\beverywhere\b"
    r"|\b(?:across|throughout) the (?:codebase|repo\w*|project)"
)
"""A promise to change every use: `update all callers`."""
_UPDATES_TESTS = r"\b(?:updat|fix|chang|migrat|adjust|adapt|remov|delet|rewrit)\w* (?:\S+ ){0,5}?tests?\b"
"""Matches `fix the tests`."""
_EVERY = re.compile(r"(?i)\b(?:all|every\w*|any|others?|remaining|across|throughout)\b")
"""Matches `remaining`."""
_KEEPS_ALIAS = (
    r"\b(?:keep|leav|retain|stay|remain)\w* .{0,80}\b(?:alias|shim|wrapper|working|re-export)|\bre-export\w*"
    r"|\b(?:deprecated|compat\w*|backwards?-compatible) (?:alias|shim|wrapper)"
)
"""Matches `keep the old name as an alias`."""
_MOVED = re.compile(r"(?i)\b(?:renam|mov)\w+:? (?:the )?(?:module |file |package )?$")
"""Matches `rename the module` just before a path."""
_PART_OF_FILE = re.compile(r"(?i)'s| (?:imports?|references?|usages?|tests?|dependency|from)\b")
"""Matches `import` just after a path."""


def broken_dependents(grounding: Grounding) -> Iterator[Observation]:
    """One observation for each definition or file that the plan changes and that other code uses."""
    seen: set[object] = set()
    for edit in sorted(grounding.edits, key=lambda edit: (edit.ambiguous, edit.passage.heading)):
        targets = [] if edit.passage.done else grounding.target(edit)
        if not targets or targets[0] in seen or not _breaks_uses(grounding, edit, targets[0]):
            continue
        if len({(each.file.folder, getattr(each, "owner", "")) for each in targets}) > 1:
            reason = f"`{edit.name}` could be any of {len(targets)} definitions, so its callers were not checked"
            grounding.code.gaps.add(Gap(edit.passage.path, edit.passage.line, reason))
            continue
        seen.update(targets)
        uses = [use for target in targets for use in grounding.code.uses(target)]
        yield from _judge(grounding, edit, targets[0], uses)
    for mention in grounding.mentions:
        if (kind := _edit_to_path(grounding, mention)) and mention.name not in seen:
            seen.add(mention.name)
            yield from _judge_path(grounding, mention, kind)


def _breaks_uses(grounding: Grounding, edit: PlannedEdit, target: Declared) -> bool:
    successor = edit.successor.rpartition(".")[2]
    if edit.kind is EditKind.MOVE:
        # A Go package's files share their names, so only a move to another folder shows.
        within_package = "/" not in edit.successor or edit.successor.rpartition("/")[0] == target.file.folder
        return not (target.file.language is Language.GO and within_package and edit.successor.endswith(".go"))
    if edit.kind is EditKind.SIGNATURE:
        return isinstance(target, Definition)
    # Two names in a table's row are as often a mapping as a rename.
    return not edit.ambiguous or not (" | " in edit.passage.text or grounding.code.spells(successor))


def _edit_to_path(grounding: Grounding, mention: Mention) -> EditKind | None:
    whole = (
        mention.is_path
        or re.match(r" (?:package|module)\b", mention.after)
        or mention.before.endswith(("package ", "module "))
    )
    # `a.py::f` and `a.py:12` name a part of the file, and so does "the `a.py` import".
    part = ":" in mention.passage.marked[mention.start : mention.end] or _PART_OF_FILE.match(mention.after)
    if not whole or part or not mention.is_direct_object or not grounding.planned(mention):
        return None
    if mention.action is Action.REMOVE:
        return EditKind.REMOVE
    return EditKind.MOVE if not mention.name.endswith(".go") and _MOVED.search(mention.before) else None


def _judge_path(grounding: Grounding, mention: Mention, kind: EditKind) -> Iterator[Observation]:
    code = grounding.code
    name = mention.name if mention.is_path else mention.name.replace(".", "/")
    paths = code.paths_named(name) or code.paths_named(f"{name}.py")
    inside = [path for folder in paths for path in code.tree.listdir(folder)]
    files = code.program.files([*paths, *inside]) if len(paths) == 1 else []
    if not files:
        return
    if "/" not in name and _is_among_absent_files(grounding, mention):
        reason = f"`{name}` is listed with files that do not exist, so it may not mean {paths[0]}"
        code.gaps.add(Gap(mention.passage.path, mention.passage.line, reason))
        return
    if paths[0].endswith(".go"):
        # What the plan names may be moving to another file, and is judged by its own edit.
        lost = [
            each for each in files[0].definitions[1:] if not each.owner and each.name not in grounding.named_symbols
        ]
        uses = [use for definition in lost for use in code.uses(definition)]
    else:
        uses = code.importers(paths[0])
    yield from _judge(
        grounding, PlannedEdit(mention.passage, kind, paths[0], "", ambiguous=False), files[0].module, uses
    )


def _is_among_absent_files(grounding: Grounding, mention: Mention) -> bool:
    beside = (each for each in grounding.mentions if each.passage == mention.passage and each.is_path)
    return any(each.action is mention.action and not grounding.code.exists(each.name) for each in beside)


def _judge(grounding: Grounding, edit: PlannedEdit, target: Declared, uses: Sequence[Use]) -> Iterator[Observation]:
    outside = [use for use in uses if use.site.path != target.file.path]
    if edit.kind is EditKind.REMOVE and not _is_whole_file(target) and _said_unused(edit.passage):
        outside = list(uses)
    missed = [use for use in outside if not _accounted(grounding, use, target)]
    if _promise_about(grounding, edit, _UPDATES_TESTS):
        missed = [use for use in missed if use.role is not Role.TEST]
    excuse = _promise_about(grounding, edit, _KEEPS_ALIAS) or non_goal(grounding.plan, r"\b(?:callers|call sites)\b")
    if missed and not excuse:
        yield _challenge(
            grounding,
            edit,
            target,
            sorted(missed, key=lambda use: use.role is not Role.PRODUCTION),
            lists_some=len(missed) < len(outside),
        )
    elif outside:
        note = f"The plan accounts for each use of `{edit.name}` in another file ({len(outside)})."
        yield Strength(_KIND, Dimension.INTEGRATION, excuse or edit.passage, note)


def _is_whole_file(target: Declared) -> bool:
    return target is target.file.module


def _said_unused(passage: Passage) -> bool:
    return (
        re.search(r"(?i)\b(?:unused|dead|no callers|nothing (?:calls|uses))\b", passage.words) is not None
        and "now" not in passage.words
    )


def _accounted(grounding: Grounding, use: Use, target: Declared) -> bool:
    if use.site.path == target.file.path:
        return use.function in grounding.named_symbols or use.function == target.name
    function = "" if use.function == target.name else use.function
    return grounding.accounts_for(use.site.path, function, target.file.folder)


def _promise_about(grounding: Grounding, edit: PlannedEdit, words: str) -> Passage | None:
    """A promise in the edit's own section, or one elsewhere that names what is edited."""
    names = [name.rpartition(".")[2] for name in (edit.name, edit.successor) if name and "/" not in name]
    for passage in promises(grounding.plan, words):
        if passage.section == edit.passage.section or any(name in passage.words for name in names):
            return passage
    return None


def _will_update_all(grounding: Grounding, edit: PlannedEdit, target: Declared, lists_some: bool) -> bool:
    """Whether the plan will update whatever a search finds. A list of callers claims instead to be whole."""
    sweep = _promise_about(grounding, edit, _UPDATES_ALL_USES)
    if sweep is None or not lists_some:
        return sweep is not None
    enumerates = sweep.words.endswith(":") or set(grounding.files_beside(sweep)) - {target.file.path}
    return _EVERY.search(sweep.words) is not None and not enumerates


def _may_stay_compatible(grounding: Grounding, edit: PlannedEdit, target: Declared) -> bool:
    """Whether words announce a new Python signature that the task's code then shows, perhaps with defaults."""
    if edit.kind is not EditKind.SIGNATURE or edit.passage.is_code or target.file.language is not Language.PYTHON:
        return False
    return any(each.is_code and each.section == edit.passage.section for each in grounding.plan.passages)


def _challenge(
    grounding: Grounding, edit: PlannedEdit, target: Declared, missed: Sequence[Use], lists_some: bool
) -> Challenge:
    name = edit.name.rpartition(".")[2]
    updates_all = _will_update_all(grounding, edit, target, lists_some)
    aliased = [use for use in missed if name not in use.spelling and not _is_whole_file(target)]
    production = missed[0].role is Role.PRODUCTION
    is_certain = not edit.ambiguous and not _may_stay_compatible(grounding, edit, target)
    # A broken test shows at its first run, and so does a caller that the plan's own search will find.
    severity = Severity.HIGH if production and is_certain and (aliased or not updates_all) else Severity.LOW
    outcome = "no longer compiles" if target.file.language is Language.GO else "fails when it is imported or run"
    alias = (
        f" {places([aliased[0].site])} calls it as `{aliased[0].spelling}`, which a search for the name misses."
        if aliased
        else ""
    )
    attack = (
        f"The plan {edit.kind} `{edit.name}` and does not name {places([use.site for use in missed])}, "
        f"which still {'uses' if len(missed) == 1 else 'use'} it. That "
        f"{'code' if production else 'test code'} {outcome}.{alias}"
    )
    evidence = [
        Step(use.site, f"{'a test ' if use.role is Role.TEST else ''}uses it as `{use.spelling}`") for use in missed
    ]
    remedy = f"Add a step for each of these uses, or keep `{edit.name}` working until they have moved."
    return Challenge(
        _KIND,
        Dimension.INTEGRATION,
        severity,
        edit.passage,
        attack,
        remedy,
        (*evidence, Step(site_of(target), "the definition")),
    )
