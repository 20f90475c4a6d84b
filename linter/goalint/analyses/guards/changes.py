"""The weak guards that a change brought about, as against those that it only moved or left.

    base:  def show(name):    if ".." in name: ...
    head:  def display(name): if ".." in name: ...   # the same test in a renamed function, which is not new
           def store(name):   if ".." in name: ...   # a copy, which is

The edited definitions are searched first. Only when they have a weak guard are the changed files searched whole, on
both sides, and the two lists paired off. Most edits have no suspect, so each search is imported only when it is needed.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable

from goalint.analyses.comparison import Comparison, once
from goalint.analyses.difference import difference
from goalint.analyses.guards.model import Denylist, FailOpen
from goalint.analyses.guards.suspects import Suspects, may_fail_open
from goalint.base.places import Role
from goalint.engine.facts.nodes import end_of, start_of
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.program import Program

_CONTEXT_BYTES = 40


def new_denylists(change: Comparison) -> list[Denylist]:
    """One for each guard and kind of target. `is_new_use` marks an old guard that something new relies on."""
    suspects, edited = Suspects(change.head_program), _edited(change)
    if not any(suspects.may_have_denylist(each) or suspects.may_open(each) for each in edited):
        return []
    from goalint.analyses.guards.denylists import Denylists

    head = Denylists(change.head_program, suspects)
    found = head.within(edited) + ([] if change.whole_tree else head.through_callers(edited))
    change.cut_short |= head.gaps
    if not found or change.whole_tree:
        return _one_for_each_guard(found)
    paths = _changed_paths(change) | {each.opener.file.path for each in found}
    found += head.within(_in_head(change, paths))
    after = {(each.test, each.opened, each.call): each for each in found}.values()
    before = Denylists(change.base_program, Suspects(change.base_program)).within(_in_base(change, paths))
    # A denylist of the head is old when one of the base agrees with it on one of these keys, tried in turn.
    identities: list[Callable[[Denylist], Hashable]] = [
        lambda each: (each.opener.qualified_name, each.text),
        lambda each: (each.opener.qualified_name, each.target),
        lambda each: each.text,
    ]
    fresh = difference(reversed(_one_for_each_use(before)), _one_for_each_use(after), *identities).new
    return _one_for_each_guard(each._replace(is_new_use=_is_untouched(change, each.guard)) for each in fresh)


def new_fail_opens(change: Comparison) -> list[FailOpen]:
    """The guards that allow on an error in the head, and had no twin that did in the base."""
    edited = _edited(change)
    if not any(map(may_fail_open, edited)):
        return []
    from goalint.analyses.guards.failures import fail_opens

    found = fail_opens(change.head_program, edited, change.cut_short)
    if not found or change.whole_tree:
        return found
    paths = _changed_paths(change)
    after = fail_opens(change.head_program, _in_head(change, paths), set())
    before = fail_opens(change.base_program, _in_base(change, paths), set())
    identities: list[Callable[[FailOpen], Hashable]] = [
        lambda each: (each.guard.qualified_name, each.text),
        lambda each: each.guard.qualified_name,
        lambda each: each.text,
        lambda each: each.text.partition("(")[0],  # The same callee, with other arguments.
    ]
    return difference(reversed(before), after, *identities).new


def _one_for_each_guard(found: Iterable[Denylist]) -> list[Denylist]:
    return _firsts(found, lambda each: (each.guard, each.target))


def _one_for_each_use(found: Iterable[Denylist]) -> list[Denylist]:
    return _firsts(found, lambda each: (each.guard, each.target, each.opener))


def _firsts(found: Iterable[Denylist], key: Callable[[Denylist], Hashable]) -> list[Denylist]:
    firsts: dict[Hashable, Denylist] = {}
    for each in found:
        firsts.setdefault(key(each), each)
    return list(firsts.values())


def _changed_paths(change: Comparison) -> set[str]:
    return {file.path for file in change.files}


def _production(program: Program, paths: Iterable[str]) -> list[SourceFile]:
    wanted = (path for path in sorted(paths) if program.role(path) is Role.PRODUCTION and not program.excluded(path))
    return [file for file in program.files(wanted) if not file.error_line]


def _in_head(change: Comparison, paths: set[str]) -> list[Definition]:
    return [each for file in _production(change.head_program, paths) for each in file.definitions]


def _in_base(change: Comparison, paths: set[str]) -> list[Definition]:
    """The production definitions that the files at these paths of the head had, under their old names."""
    old_paths = {edit.old_path if (edit := change.file(path)) else path for path in paths}
    return [each for file in _production(change.base_program, filter(None, old_paths)) for each in file.definitions]


@once
def _edited(change: Comparison) -> list[Definition]:
    return [each for each in _in_head(change, _changed_paths(change)) if not _is_untouched(change, each)]


def _is_untouched(change: Comparison, definition: Definition) -> bool:
    """Whether the base has a definition's text, with what follows it, which shows that its end was not cut off."""
    edit = change.file(definition.file.path)
    if edit is None or edit.old_text is None:
        return edit is None
    data, end = definition.file.data, end_of(definition.at) + _CONTEXT_BYTES
    text = data[start_of(definition.at) : end].decode(errors="ignore")
    return text in edit.old_text if end < len(data) else edit.old_text.endswith(text)
