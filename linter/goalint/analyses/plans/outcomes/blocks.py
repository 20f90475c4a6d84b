"""What became of a block of code in a plan, and of tests that a plan promises and does not name.

A block is judged by the names that it declares. One that declares nothing new is judged by the words and lines that its
file lacked: it is done when the change wrote half of them, and missing when it wrote a quarter or less.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Container

from goalint.analyses.plans.model import Promise
from goalint.analyses.plans.outcomes.model import Outcome, Status, missing_if, unedited_if
from goalint.analyses.plans.work import DECLARATION, Work, is_joined, is_prose, is_test_name, telling_words
from goalint.base.places import Site

# Matches `// a remark` and a docstring.
_REMARK = re.compile(r'(?m)(?:^|(?<=\s))(?://|#|-- ).*|"""(?s:.*?)"""')
# Matches a word of some code, and a string of signs such as `"<=>"`.
_TOKEN = re.compile(r"""[A-Za-z_]\w{3,}|(?<=["'])[^\w\s"',()]{3,}(?=["'])""")
_TELLING_LINE = 12
"""A line with fewer characters, white space aside, is in any code."""
_DONE_SHARE, _MISSING_SHARE = 0.5, 0.25


def block_outcome(work: Work, promise: Promise, earlier: Container[str]) -> Outcome:
    """What an earlier step declares is no sign of this one, which may show it only as the place for its code."""
    code, places = _REMARK.sub("", promise.name), work.in_head(promise.places)
    if promise.is_about_tests or not all(map(work.is_test, places)):
        places = [path for path in places if work.is_test(path) == promise.is_about_tests]
    declared = (name for name in dict.fromkeys(DECLARATION.findall(code)) if name[:2] != "__" and name not in earlier)
    if places:
        new = [name for name in declared if not any(name in work.was_declared(path) for path in places)]
    else:
        new = [name for name in declared if not work.was_spelled(name)]
    if new and (outcome := _by_declarations(work, new, places, promise.is_about_tests)):
        return outcome
    if not places:
        return Outcome(Status.NOT_CHECKABLE, "its code is for no file that is there")
    return _by_text(work, code, places)


def _by_declarations(work: Work, names: list[str], places: list[str], is_test: bool) -> Outcome | None:
    """None when some of them are there and most are not."""
    found: list[tuple[str, Site]] = []
    for name in names:
        paths = (*places, *(work.code_paths if is_joined(name) or not places else work.unplanned))
        sites = (Site(path, work.declared(path)[name]) for path in paths if name in work.declared(path))
        site = next((each for each in sites if each.path in places or name in work.added(each.path)), None)
        if match := (name, site) if site else work.name_like(name, is_test=is_test):
            found.append(match)
    if found:
        return Outcome(Status.DONE, f"`{found[0][0]}` is there", found[0][1]) if 2 * len(found) >= len(names) else None
    others = [work.name_in_place_of(name, places, is_test=is_test) for name in names]
    if 2 * sum(map(bool, others)) >= len(names) and (other := next(filter(None, others))):
        return Outcome(Status.NOT_CHECKABLE, f"there is no `{names[0]}`, but there is `{other[0]}`", other[1])
    more = f" and {len(names) - 1} more" if len(names) > 1 else ""
    return Outcome(Status.MISSING, f"nothing defines `{names[0]}`{more}", Site(places[0]) if places else None)


def _by_text(work: Work, code: str, places: list[str]) -> Outcome:
    before = "\n".join(map(work.base_text, places))
    words = set(_TOKEN.findall(code)).difference(_TOKEN.findall(before))
    lines = {line for line in _flat_lines(code) - _flat_lines(before) if len(line) >= _TELLING_LINE}
    if not lines:
        return Outcome(Status.NOT_CHECKABLE, "its code was there before", Site(places[0]))

    def share(path: str, sought: Collection[str]) -> float:
        text = work.added_text(path)
        by_words = len(set(_TOKEN.findall(text)).intersection(sought)) / len(sought) if sought else 0
        return max(by_words, len(lines & _flat_lines(text)) / len(lines))

    suffix, is_test = places[0].rpartition(".")[2], work.is_test(places[0])
    others = [path for path in work.code_paths if path.endswith(suffix) and work.is_test(path) == is_test]
    shares = {path: share(path, words) for path in places}
    own = max(shares.values())
    # In a file where the plan has other work, the words may come from that, so only whole lines count.
    shares |= {
        path: share(path, words if path in work.unplanned and len(words) > 2 else ())
        for path in others
        if path not in shares
    }
    best = max(shares, key=shares.__getitem__)
    if shares[best] >= _DONE_SHARE:
        sites = filter(None, (work.written_in([best], word) for word in words))
        return Outcome(Status.DONE, "its code is there", min(sites, default=work.first_edit(best)))
    is_sure = own <= _MISSING_SHARE and len(words) + len(lines) > 2 and not any(map(work.changed_earlier, places))
    return missing_if(is_sure, f"its code is not in {places[0]}", Site(places[0]))


def _flat_lines(text: str) -> set[str]:
    return set(re.sub(r"[^\S\n]|[,;]", "", text).replace("'", '"').split("\n"))


def tests_outcome(work: Work, promise: Promise) -> Outcome:
    """Done when a new test, in the file that is named or else beside it, is named after what is to be tested."""
    tests = [path for path in work.code_paths if work.added(path) and work.is_test(path)]
    tests = tests or [path for path in work.code_paths if any(map(is_test_name, work.added(path)))]
    if not tests:
        is_earlier = any(work.changed_earlier(path) for path in work.change.base.entries if work.is_test(path))
        return unedited_if(not is_earlier, "the change writes no test")
    places = work.in_head(promise.places)
    subjects = telling_words(" ".join(path.rpartition("/")[2].partition(".")[0] for path in places))
    near = [path for path in tests if path in places] or [path for path in tests if subjects & telling_words(path)]
    about = telling_words(re.sub(r"\S+[./]\S+", " ", promise.name))
    new = (
        (len(about & telling_words(name)), name, Site(path, line))
        for path in (near if places else tests)
        for name, line in work.declared(path).items()
        if is_test_name(name) and name in work.added(path)
    )
    shared, name, site = max(new, default=(0, "", None))
    if shared and shared >= min(2, len(about)):
        return Outcome(Status.DONE, f"`{name}` is new", site)
    return Outcome(Status.NOT_CHECKABLE, "no new test is named after it")


def behaviour_outcome(work: Work) -> Outcome:
    """A step that names no code is missing only when the change has no production code at all."""
    if any(not is_prose(path) and not work.is_test(path) for path in work.change.changed_paths):
        return Outcome(Status.NOT_CHECKABLE, "it names no code")
    return unedited_if(not work.changed_earlier_at_all, "the change has no production code")
