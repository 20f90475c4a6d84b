"""What became of a file that a plan said it would create, change, rename or remove.

A file that is not there may have been given another place or name, so the changed files that the plan does not name are
tried in its stead.
"""

from __future__ import annotations

import re

from goalint.analyses.plans.model import Promise, Verb
from goalint.analyses.plans.outcomes.model import Outcome, Status, missing_if
from goalint.analyses.plans.stems import stems
from goalint.analyses.plans.work import Work, is_code_file
from goalint.base.places import Site

# Matches `*.py`, and the `XXX` of `migrations/XXX_orders.sql`.
_PATTERN = r"\*|X{3}|x{3}|N{3}|Y{4}"


def file_outcome(work: Work, promise: Promise) -> Outcome:
    name, change = promise.name, work.change
    present = work.in_head([name])
    if promise.verb in (Verb.REMOVE, Verb.RENAME):
        return _removed(work, promise, present)
    if promise.verb is not Verb.USE and (changed := next(filter(change.file, work.files_named(name)), None)):
        how = "edited" if changed in change.base else "new"
        return Outcome(Status.DONE, f"{name} is {how}", work.first_edit(changed))
    if not present:
        return _absent(work, promise)
    is_earlier = any(map(work.changed_earlier, present))
    if promise.verb is Verb.CREATE and is_earlier:
        return Outcome(Status.DONE, f"{name} is there", Site(present[0]))
    if promise.verb in (Verb.CREATE, Verb.USE) or is_earlier:
        return Outcome(Status.NOT_CHECKABLE, f"{name} is there", Site(present[0]))
    if other := _neighbour_with_its_work(work, promise, present[0]):
        return Outcome(Status.NOT_CHECKABLE, f"{name} is unchanged, but {other} is edited", work.first_edit(other))
    return Outcome(Status.MISSING, f"{name} is unchanged", Site(present[0]), rests_on_the_diff=True)


def _neighbour_with_its_work(work: Work, promise: Promise, path: str) -> str | None:
    """A file beside it that the plan does not name, and in which the change wrote half of the sentence's words."""
    words, (folder, _, name) = promise.other_words, path.rpartition("/")
    for other in work.unplanned:
        is_alike = other.endswith(name.rpartition(".")[2]) and work.is_test(other) == work.is_test(path)
        has_words = bool(words) and 2 * len(words & work.stems_written_in(other)) >= len(words)
        if is_alike and other.rpartition("/")[0] == folder and has_words:
            return other
    return None


def _removed(work: Work, promise: Promise, present: list[str]) -> Outcome:
    name, known = promise.name, work.files_named(promise.name)
    if len(present) < len(known):
        moved = work.in_head([promise.successor]) if promise.successor else []
        return Outcome(Status.DONE, f"{name} is gone", Site(moved[0]) if moved else None)
    if not present:
        return Outcome(Status.NOT_CHECKABLE, f"{name} is not in the base")
    # "Remove `cart.py`'s cache" can read like the removal of the file.
    is_edited = promise.verb is Verb.REMOVE and any(map(work.change.file, present))
    is_one = len(present) == 1 or name.endswith("/")
    return missing_if(is_one and not is_edited, f"{name} is still there", Site(present[0]))


def _absent(work: Work, promise: Promise) -> Outcome:
    written, base = promise.name, work.change.base
    folder, _, name = written.rpartition("/")
    words, suffix = _words_of(written), name.rpartition(".")[2]
    rivals = [path for path in work.unplanned if path.endswith(f".{suffix}")]
    rivals = [path for path in rivals if work.is_test(path) == work.is_test(written)]
    moved = (path for path in work.paths if path not in base and len(words) > 1 and path.endswith(f"/{name}"))
    same = (path for path in rivals if f"/{path}".endswith(f"/{name}") or (words and _words_of(path) == words))
    package = (path for path in work.paths if f"/{written.rpartition('.')[0]}/" in f"/{path}" and path not in base)
    if other := next(same, None) or next(moved, None) or next(package, None):
        return Outcome(Status.DONE, f"{written} is there as {other}", work.first_edit(other))
    for path in rivals:
        if words & _words_of(path) or (path not in base and path.rpartition("/")[0] == folder):
            return Outcome(Status.NOT_CHECKABLE, f"there is no {written}, but there is {path}", work.first_edit(path))
    # A file that is to be changed, and that the base lacks too, may be misnamed by the plan.
    beside = (
        path for path in base.listdir(folder) if path.endswith(f".{suffix}") and words and words <= _words_of(path)
    )
    if promise.verb is Verb.CHANGE and (work.began_earlier or any(beside)):
        return Outcome(Status.NOT_CHECKABLE, f"there is no {written}, and was none")
    return missing_if(_belongs_in_the_tree(work, promise), f"there is no {written}")


def _belongs_in_the_tree(work: Work, promise: Promise) -> bool:
    """Whether it is one file, and none that the program makes or reads when it runs."""
    folder, _, name = promise.name.rpartition("/")
    if "." not in name.strip(".") or re.search(_PATTERN, promise.name):
        return False
    if promise.verb is Verb.USE:
        return work.is_test(promise.name) and is_code_file(name)
    is_placed = bool(folder and work.change.head.listdir(folder))
    is_first = promise.verb is Verb.CREATE and promise.name in " ".join(promise.passage.words.split()[:6])
    is_listed = is_first and len(promise.passage.words.split()) <= 3
    return is_code_file(name) or (is_first and is_placed) or is_listed


def _words_of(path: str) -> frozenset[str]:
    return stems(path.rpartition("/")[2].rpartition(".")[0]) - stems("test")
