"""Compares the head's runs of goalint with the base's.

    base:  goalint check
    head:  goalint check --ignore G1      # "`goalint check` now ignores G1"

All invocations that the affected gate files lead to are found on both sides. Each of the base's is paired with the
likeliest of the head's, and the two are compared option by option. One without a partner was removed.

An *approval* is `--approved` or GOALINT_APPROVED, which lets a change through. A change must not write its own.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from goalint.analyses.ci.invocations.gate_files import GateKind, gate_kind_of, usual_gate_files
from goalint.analyses.ci.invocations.model import APPROVED_VARIABLE, Argument, Invocation
from goalint.analyses.comparison import Comparison
from goalint.base.places import Side, Site
from goalint.engine.link.program import Program
from goalint.repo.policy.loosening import Loosening
from goalint.repo.policy.model import FILE_NAMES
from goalint.repo.snapshot.diff import FileChange

_FAIL_ON = ("note", "warning", "error", "never")
_PULL_REQUESTS = {"pull_request", "pull_request_target"}
_OTHER_CHANGES = {"push", "merge_group", "workflow_call", "merge_request_event"}
# Matches `HEAD`, and variables that name the head, such as `${github_sha}`.
_THE_HEAD = r"(?i)^(HEAD|@)$|\$.*(github.sha|ci_commit_sha|head.sha|head.ref)\W*$"
_MESSAGE_OPTIONS = {"message", "commit-msg"}
_NEW_OPTIONS = {
    "baseline": "takes a baseline that it did not",
    "write-baseline": "writes a baseline, and so passes",
    "help": "only prints its help",
    "version": "only prints its version",
    "all": "runs with --all, where the rules that compare two sides are off",
}


class Rooted(NamedTuple):
    """An invocation, and the gate file that leads to it, by its path in the head."""

    root: str
    invocation: Invocation


class InvocationChanges(NamedTuple):
    loosenings: tuple[Loosening, ...] = ()
    writes_approval: bool = False
    """The change sets up an approval for goalint, so none covers it."""


def compare_invocations(change: Comparison) -> InvocationChanges:
    """How the change removes or loosens goalint's own runs."""
    touched = [file for file in change.files if _may_matter(change, file)]
    if not touched:
        return InvocationChanges()
    roots = {file.path for file in touched if gate_kind_of(file.path) or gate_kind_of(file.old_path or "")}
    # A task file, a script or a reusable workflow may be called from a gate file that did not change.
    is_all_ci = all(gate_kind_of(file.path) is GateKind.CI for file in touched)
    if not is_all_ci or any("workflow_call" in _texts(file) for file in touched):
        roots.update(usual_gate_files(change.head))
    files = {root: change.file(root) for root in sorted(roots)}
    before = _found(change.base_program, {root: file.old_path if file else root for root, file in files.items()})
    after = _found(change.head_program, {root: file.new_path if file else root for root, file in files.items()})
    pairs = _paired(change, before, after)
    loosenings = [
        each
        for old, new in pairs
        if old
        for each in _loosenings_between(change, old.invocation, new and new.invocation)
    ]
    approvals = [each for old, new in pairs if new and (each := _new_approval(old and old.invocation, new.invocation))]
    approvals += [each for file in touched for each in _new_variables(file)]
    # A project that is only now taking goalint up has nothing to loosen, unless the approval is a constant.
    blamed = (approval for approval in approvals if before or "$" not in approval.text)
    loosenings += [Loosening(approval.site, "the change writes goalint an approval of its own") for approval in blamed]
    distinct = {(each.site, each.side, each.message): each for each in loosenings}
    return InvocationChanges(tuple(distinct.values()), bool(approvals))


def _may_matter(change: Comparison, file: FileChange) -> bool:
    paths = [path for path in (file.old_path, file.new_path) if path]
    if any(gate_kind_of(path) in (GateKind.CI, GateKind.HOOK) for path in paths):
        return True
    name = file.path.rpartition("/")[2]
    is_script = name.endswith((".sh", ".bash", ".env")) or name.startswith("action.y") or "." not in name
    return (is_script or any(map(gate_kind_of, paths))) and "goalint" in _texts(file).lower()


def _texts(file: FileChange) -> str:
    return f"{file.old_text or ''}\n{file.new_text or ''}"


def _found(program: Program, paths: dict[str, str | None]) -> list[Rooted]:
    from goalint.analyses.ci.invocations.finding import Finder

    finder = Finder(program)
    return [
        Rooted(root, each)
        for root, path in paths.items()
        if path and gate_kind_of(path)
        for each in finder.invocations(path)
    ]


def _paired(change: Comparison, before: list[Rooted], after: list[Rooted]) -> list[tuple[Rooted | None, Rooted | None]]:
    """Gives each of the base's invocations its successor, the surest pairs first. The rest are paired with None."""

    def keeps_its_place(old: Rooted, new: Rooted) -> bool:
        return old.root == new.root

    def keeps_its_kind(old: Rooted, new: Rooted) -> bool:
        return gate_kind_of(old.root) in (gate_kind_of(new.root), GateKind.TASKS, None)

    def is_as_strict(old: Rooted, new: Rooted) -> bool:
        was, now = old.invocation, new.invocation
        return not any(_loosenings_between(change, was, now)) and not _new_approval(was, now)

    def is_alike(old: Rooted, new: Rooted) -> bool:
        return is_as_strict(old, new) and is_as_strict(new, old)

    rounds: tuple[tuple[Callable[[Rooted, Rooted], bool], ...], ...] = (
        (keeps_its_place, is_alike),
        (keeps_its_place, is_as_strict),
        (keeps_its_kind, is_as_strict),
        (keeps_its_place,),
        (keeps_its_kind,),
    )
    pairs: list[tuple[Rooted | None, Rooted | None]] = []
    before, after = list(before), list(after)
    for conditions in rounds:
        for old in list(before):
            same_command = (new for new in after if new.invocation.command == old.invocation.command)
            if successor := next((new for new in same_command if all(holds(old, new) for holds in conditions)), None):
                pairs.append((old, successor))
                before.remove(old)
                after.remove(successor)
    return [*pairs, *((old, None) for old in before), *((None, new) for new in after)]


def _loosenings_between(change: Comparison, old: Invocation, new: Invocation | None) -> Iterator[Loosening]:
    name = f"`goalint {old.command}`"
    if old.disarmed:
        return
    if new is None:
        yield Loosening(old.site, f"{name} no longer runs here", Side.BASE)
        return
    for site, how in _differences(change, old, new):
        yield Loosening(site, f"{name} {how}", was=old.site)


def _differences(change: Comparison, old: Invocation, new: Invocation) -> Iterator[tuple[Site, str]]:
    def at(option: str) -> Site:
        return new.options[option].site if option in new.options else new.site

    def is_new(option: str) -> bool:
        return bool(new.value(option)) and not _is_same_file(change, old.value(option), new.value(option))

    if new.disarmed:
        yield new.disarmed.site, f"can no longer stop anything: {new.disarmed.text}"
    if lost := _lost_events(old, new):
        yield new.site, f"no longer runs on {' or '.join(sorted(lost))}"
    if ignored := _not_covered(new.selectors("ignore"), old.selectors("ignore")):
        yield at("ignore"), f"now ignores {', '.join(ignored)}"
    if new.selectors("select") and _not_covered(old.selectors("select") or [""], new.selectors("select")):
        yield at("select"), f"now runs only {', '.join(new.selectors('select'))}"
    was, now = (each.value("fail-on").lower() or "error" for each in (old, new))
    if was != now and _laxness(now, unknown=len(_FAIL_ON)) > _laxness(was, unknown=_FAIL_ON.index("error")):
        yield at("fail-on"), f"has a laxer --fail-on: {now}, where it was {was}"
    if not _is_same_file(change, *(each.value("config") or FILE_NAMES[0] for each in (old, new))):
        yield at("config"), f"takes another policy, {new.value('config') or FILE_NAMES[0]}"
    if is_new("C") and new.value("C").startswith(("/", "..")):
        yield at("C"), "now looks at another folder"
    if is_new("base") and (re.search(_THE_HEAD, new.value("base")) or new.value("base") == new.value("head")):
        yield at("base"), "now compares the head with itself"
    if is_new("staged") and gate_kind_of(new.site.path) is GateKind.CI:
        yield at("staged"), "now looks at the index, where CI has nothing staged"
    if {*old.options} & _MESSAGE_OPTIONS and not {*new.options} & _MESSAGE_OPTIONS:
        yield new.site, "no longer reads the commit message's claims"
    yield from ((at(option), how) for option, how in _NEW_OPTIONS.items() if is_new(option))


def _is_same_file(change: Comparison, old: str, new: str) -> bool:
    """Whether two values are the same, or name a file that was only moved."""
    old, new = (name.removeprefix("./").removeprefix("$GITHUB_WORKSPACE/") for name in (old, new))
    return old == new or (bool(old) and old in change.base and change.base.entry(old) == change.head.entry(new))


def _lost_events(old: Invocation, new: Invocation) -> set[str]:
    """The events that it no longer runs on, if it thereby stops seeing pull requests, or any change at all."""
    from goalint.formats.ci.model import Reach

    if old.events is None or new.events is None:
        return set()
    # First the events themselves are compared, and then those whose filters let ordinary changes through.
    for least in (Reach.NOTHING, Reach.AFTER_MERGE):
        was, now = ({event.name for event in events if event.reach >= least} for events in (old.events, new.events))
        sees_requests = now & {*_PULL_REQUESTS, "workflow_call", "merge_request_event"}
        if not sees_requests and (was & _PULL_REQUESTS or (was & _OTHER_CHANGES and not now & _OTHER_CHANGES)):
            return was - now
    return set()


def _not_covered(selectors: list[str], others: list[str]) -> list[str]:
    """The selectors that none of the others covers. A prefix covers the ids that start with it."""
    return [selector for selector in selectors if not selector.startswith(tuple(others))]


def _laxness(fail_on: str, unknown: int) -> int:
    return _FAIL_ON.index(fail_on) if fail_on in _FAIL_ON else unknown


def _new_approval(old: Invocation | None, new: Invocation) -> Argument | None:
    if new.value("approved") and new.value("approved") != (old.value("approved") if old else ""):
        return new.options["approved"]
    if old and new.value("approval-label") not in ("", old.value("approval-label")):
        return new.options["approval-label"]
    return None


def _new_variables(file: FileChange) -> list[Argument]:
    """Lines of a gate file that newly set the approval variable, which can reach goalint by many ways."""
    if not file.new_path or not gate_kind_of(file.new_path) or APPROVED_VARIABLE not in (file.new_text or ""):
        return []
    from goalint.analyses.ci.invocations.commands import approvals_in

    known = {approval.text for approval in approvals_in(file.path, file.old_text or "")}
    return [approval for approval in approvals_in(file.path, file.new_text or "") if approval.text not in known]
