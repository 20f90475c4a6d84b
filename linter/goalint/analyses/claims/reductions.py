"""Reads what a message says in plain words about a metric other than environment keys.

Cut type: ignore comments from 3 to 0       suppressions of one kind, with a count
No skipped tests are left                   skips, with a count of 0
Drop the requests dependency                dependencies, by name
Move the noqa comments to per-file-ignores  nothing, since it says where they went
Reduce lint warnings from 120 to 80         a count of something that goalint has no metric for
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from goalint.analyses.claims.prose import REMOVE, in_digits, is_done, sentences


class Reduction(NamedTuple):
    """What one source says of one metric."""

    metric: str
    """Empty for a count of something else."""
    said: str
    before: float | None = None
    after: float | None = None
    fall: int | None = None
    kind: str = ""
    """The part of the metric that it is limited to, such as `noqa`."""
    names: tuple[str, ...] = ()
    place: str = ""
    """The part of the project that it is limited to, in the message's own words."""
    is_plain: bool = True
    """False for a name that may be of something else. It is a claim only if such an item left."""

    @property
    def has_numbers(self) -> bool:
        return (self.before, self.after, self.fall) != (None, None, None)


_COMMENTS = r"(?:[- ](?:comment|directive|annotation|pragma|suppression|marker|note|item|mark|decorator)s?)?"
# A metric, a kind of its items, and a pattern for what people call those.
_NOUNS = (
    ("suppressions", "type: ignore", r"type:? ?-?ignores?|(?:mypy|typing) ignores?"),
    ("suppressions", "pyright: ignore", r"pyright:? ?ignores?"),
    ("suppressions", "noqa", r"noqa(?:'?s)?"),
    ("suppressions", "nolint", r"nolints?"),
    ("suppressions", "nosec", r"nosecs?"),
    ("suppressions", "no cover", r"(?:pragma:? ?)?no[- ]?covers?|coverage pragmas?"),
    ("suppressions", "pylint: disable", r"pylint:? ?disables?"),
    ("suppressions", "shellcheck disable", r"shellcheck disables?"),
    ("suppressions", "lint:ignore", r"lint:ignores?"),
    ("suppressions", "baseline", r"baseline(?:d)? (?:entries|errors|findings)"),
    (
        "suppressions",
        "",
        r"(?:lint(?:er)? |inline |type )?suppressions|ignores|ignore comments|(?:lint(?:er)?) suppression",
    ),
    ("skips", "xfail", r"xfails?(?:ed|ing)?(?: tests?)?|expected failures"),
    ("skips", "", r"skipped tests?|test skips|skips|skip(?= (?:mark|decorator))|t\.Skip(?: calls?)?"),
    ("todos", "", r"(?:(?-i:TODO|FIXME|XXX|HACK)s?|todos|fixmes)(?:(?:/|,? and |, )(?:TODO|FIXME|XXX|HACK)s?){0,3}"),
    ("dependencies", "", r"(?:dependencies|deps)(?! (?!and|from|to|in|that|by|we|count|down|left|are|went)[a-z])"),
)
_FIX = (
    rf"{REMOVE}|(?:cut|trim|clear|clean|burn|address|lower|shrink|fix)(?:s|es|ed|ned|med|ting|ing)?(?: up| out| down)?"
    r"|(?:reduc|resolv|complet|clos)(?:e[sd]?|ing)|implement(?:s|ed)?|finish(?:e[sd])?|bring down|brought down|cleanup"
)
_SOME = r"unused|unneeded|unnecessary|needless|useless|redundant|stale|obsolete|outdated|old|dead|bogus|blanket|bare"
# Matches `the 3 remaining ` and `all unused # `.
_BEFORE_A_NOUN = (
    rf"(?P<amount>(?:(?:{_SOME}|the|an?|all|of|every|both|some|several|few|many|most|more|last|remaining|outstanding|open"
    r"|now|no longer needed|direct|runtime|inline|number|count|total|our|and|mypy|ruff|flake8"
    r"|\d{1,6})[ ,-]+){0,6})(?:# ?|// ?)?"
)
_NUMBER = r"(?<![\w.#/])(\d{1,6})(?![\w%]|\.\d)"
_TO = r" ?(?:→|⟶|➜|⇒|-{1,2}>|=>|(?:down )?to) ?"
_PERCENT = r"(?<![\w.])(\d{1,3}(?:\.\d{1,4})?) ?%"
# Matches the words by which a sentence says where the items went.
_ADMITS = (
    r"(?i)\b(?:per[- ]file|file[- ](?:level|wide)|global(?:ly)?"
    r"|as an? (?:hard|test|dev|required) dependency"
    r"|(?:in)?to (?:the |a )?(?:baseline|config\w*|issues?|tracker)"
    r"|vendor\w*|inlin(?:e[sd]|ing)|optional|extras?|renam\w+|alias\w*|in favou?r of|replac\w+|mov(?:e[sd]?|ing))\b"
)
# Matches the words by which a message says that code goes on in another shape.
_MOVES_CODE = r"(?i)\b(?:renam|mov(?:e|ing)|extract|unexport|privat)|\bfrom the (?:\w+ )?(?:interface|api)\b"
# Matches ` in cart.py` and ` from the parser`.
_PLACE = (
    r"(?i)\b(?:in|from|for|of|on|under|within|across) (?:the )?"
    r"(?!\d|code ?base|repo|project|tree|total|all\b)([\w./-]+)"
)
_SYMBOL_NOUN = r"(?:function|func|method|class(?:e(?=s))?|api|helper|type|wrapper|alias(?:e(?=s))?|struct|shim)s?"
_NAME = r"[A-Za-z_][\w./@-]*\w(?:\(\))?"
_NAMES = rf"(?P<names>{_NAME}(?:(?:,? and |, ?| & ){_NAME})*)"
_NAME_END = r"(?= ?(?:$|[^\w\s'\u2019]|(?:as|because|since|which|now|entirely|completely|and|from|in favou?r)\b))"
_ADJECTIVES = rf"the|an?|now|long|previously|deprecated|legacy|direct|runtime|hard|duplicate|{_SOME}"
# Matches after a noun that ends its phrase, which `dependency` in "dependency pins" does not.
_NOUN_END = r"(?![.-]?\w| (?!and|from|as|by|in|to|with|for|at|since|now|because|entirely)[a-z])"
_DEPENDENCY = r"(?:dependenc(?:y|ies)|deps?|requirements?)"


def reductions(text: str, own_nouns: Iterable[tuple[str, str]] = ()) -> Iterator[Reduction]:
    """`own_nouns` are more metrics, each with a pattern for its items."""
    nouns = (*((name, "", pattern) for name, pattern in own_nouns), *_NOUNS)
    # Matches the scope of `fix(parser): …` and of `parser: …`.
    scope = re.match(
        r"\w+\(([^)]+)\)!?:|(?!(?:fix|chore|refactor|style|tests?|lint|feat|type|deps|ci)\b)([\w./-]+): ", text
    )
    part = re.sub(r"(?i)^(?:deps?|dependencies|lint|types?|tests?|build)$", "", scope[1] or scope[2]) if scope else ""
    for written in sentences(text, every_scope=True):
        sentence = re.sub(r"(?i)\bzero\b", "0", in_digits(written))
        found = [each for metric, kind, noun in nouns for each in _counts(sentence, metric, kind, noun)][:4]
        found = [each for each in found if each.kind or not any(other.kind for other in found)]
        found += [*_unskips(sentence), *_named(written), *_coverage(sentence)]
        for each in [*_unnamed_symbols(sentence)] or found or _other_counts(sentence):
            is_admitted = re.search(_ADMITS, sentence) or (each.metric == "symbols" and re.search(_MOVES_CODE, text))
            if each.has_numbers or not is_admitted:
                # One package may do without a dependency that the project keeps.
                is_plain = each.is_plain and not (part and each.metric == "dependencies")
                yield each._replace(said=written, place=each.place or part, is_plain=is_plain)


def _counts(sentence: str, metric: str, kind: str, noun: str) -> Iterator[Reduction]:
    noun = rf"(?<![\w.-])(?:{noun})(?![\w-]|\.\w| (?:list|file|app|command|table|item list|when|if)\b){_COMMENTS}"
    named = re.search(noun, sentence, re.IGNORECASE)
    if not named:
        return
    rest = sentence[named.end() :]
    place = found[1] if (found := re.search(_PLACE, rest)) else ""
    claim = Reduction(metric, sentence, kind=kind, place=place)
    if metric == "todos" and len(markers := set(re.findall("FIXME|XXX|HACK", named[0].upper()))) == 1:
        claim = claim._replace(kind="" if "TODO" in named[0].upper() else markers.pop())
    for pattern in (
        rf"{noun}(?:[ :(,]+[\w./-]+){{0,5}}?[ :(,]+{_NUMBER}{_TO}{_NUMBER}",  # "ignores went from 3 to 0"
        rf"{_NUMBER}{_TO}{_NUMBER} {_BEFORE_A_NOUN}{noun}",  # "3 -> 0 ignores"
        rf"{_NUMBER} {_BEFORE_A_NOUN}{noun}{_TO}{_NUMBER}",  # "3 ignores down to 0"
    ):
        if (found := re.search(pattern, sentence, re.IGNORECASE)) and is_done(sentence, found):
            before, after = [int(each) for each in found.groups() if each and each.isdecimal()][:2]
            yield from [claim._replace(before=before, after=after)] if after < before else ()
            return
    # "no skipped tests are left", "fix the skipped tests, none is left" and "ignores are down to 4"
    none_left = rf"\b(?:no|0) (?:more )?{noun}(?: (?:is|are))? (?:left|remain\w*|any ?more)"
    none_left += rf"|\bno more {noun}|{noun},? (?:none|0) (?:is |are )?(?:left|remain)"
    down_to = rf"{noun}(?: count)?(?: (?:is|are))?(?: now| down to| to) {_NUMBER}"
    if (found := re.search(f"{none_left}|{down_to}", sentence, re.IGNORECASE)) and is_done(sentence, found):
        yield claim._replace(after=int(found[1] or 0))
        return
    done = r"(?: (?:is|are|were|have been))?(?: now)? (?:removed|resolved|fixed|gone|eliminated|dropped|cleared)\b"
    found = re.search(rf"\b(?P<verb>{_FIX}):? {_BEFORE_A_NOUN}{noun}", sentence, re.IGNORECASE) or re.search(
        rf"(?P<verb>)(?:^|[:,(] ?){_BEFORE_A_NOUN}{noun}{done}|(?P<fewer>\b\d+) fewer {noun}", sentence, re.IGNORECASE
    )
    if found and is_done(sentence, found):
        amount = (found["amount"] or found.groupdict().get("fewer") or "").lower()
        number = re.search(r"\d+", amount)
        is_all = re.search(r"\b(?:all|every|last|remaining)\b", amount) and not re.search(_SOME, amount)
        claim = claim._replace(fall=int(number[0]) if number else None, after=0 if is_all else None)
        # "Remove the skipped tests" says that they are deleted, and "fix dependencies" says nothing of their number.
        is_removal = re.fullmatch(REMOVE, found["verb"] or "", re.IGNORECASE)
        is_deletion = metric == "skips" and is_removal and re.search("(?i)tests?$", named[0]) and not is_all
        is_upkeep = (
            metric == "dependencies" and not is_removal and not re.match("(?i)cut|reduc|trim", found["verb"] or "")
        )
        yield from () if is_deletion or is_upkeep else [claim]


def _unskips(sentence: str) -> Iterator[Reduction]:
    found = re.search(
        r"(?i)\bun-?(?:skip|xfail)\w*|\bre-?enabl\w+ (?:[\w.-]+ ){0,4}(?:tests?\b|test_|(?-i:Test[A-Z]))", sentence
    )
    if found and is_done(sentence, found):
        yield Reduction("skips", sentence)


def _named(sentence: str) -> Iterator[Reduction]:
    """The dependencies and symbols that are said to go."""
    start = rf"\b(?:{REMOVE}):? (?P<amount>(?:(?:{_ADJECTIVES}) )*)"
    for pattern, metrics in (
        (rf"{start}(?:{_DEPENDENCY}(?: on| to|:)|dependency) {_NAMES}{_NAME_END}", ("dependencies",)),
        (
            rf"{start}{_NAMES} (?:as an? |from (?:the )?)?(?:direct |runtime |dev |test )?{_DEPENDENCY}{_NOUN_END}",
            ("dependencies",),
        ),
        (rf"{start}{_SYMBOL_NOUN}:? {_NAMES}{_NAME_END}", ("symbols",)),
        (rf"{start}{_NAMES} {_SYMBOL_NOUN}{_NAME_END}", ("symbols",)),
        (rf"{start}{_NAMES}{_NAME_END}", ("dependencies", "symbols")),
        (
            rf"(?:^|: )(?P<amount>(?:the |deprecated )*){_NAMES}(?: {_SYMBOL_NOUN})? (?:is|are) (?:gone|removed)\b",
            ("dependencies", "symbols"),
        ),
    ):
        if (found := re.search(pattern, sentence, re.IGNORECASE)) and is_done(sentence, found):
            names = [each.removesuffix("()") for each in re.split(r",? and |, ?| & ", found["names"])]
            names = [
                each for each in names if not re.fullmatch(rf"(?i){_ADJECTIVES}|all|some|more|this|{_DEPENDENCY}", each)
            ]
            place = re.match(r" (?:from|in) (?!favou?r)", sentence[found.end() :])
            for metric in metrics:
                is_code = all(re.search(r"\w[_.]\w|[a-z][A-Z]|\(\)|^_", each) for each in names)
                is_plain = not place and (len(metrics) == 1 or bool(re.search("(?i)deprecated", found["amount"])))
                if names and not all(map(str.isupper, names)):
                    is_plain = is_plain and (is_code if metric == "symbols" else len(metrics) == 1)
                    yield Reduction(metric, sentence, names=tuple(names), is_plain=is_plain)
            return


def _unnamed_symbols(sentence: str) -> Iterator[Reduction]:
    what = r"(?:the |all )*(?:previously )?deprecated (?:apis?|code|functions|methods|classes)"
    found = re.search(rf"(?i)\b(?:{REMOVE}) {what}\W*$|\b{what} (?:is|are) (?:gone|removed)\W*$", sentence)
    if found and is_done(sentence, found):
        yield Reduction("symbols", sentence)


def _coverage(sentence: str) -> Iterator[Reduction]:
    found = re.search(rf"(?i)\bcoverage\b[^%]{{0,60}}?{_PERCENT}|{_PERCENT} (?:\w+ )?coverage\b", sentence)
    if (
        found
        and is_done(sentence, found)
        and not re.search(r"(?i)threshold|floor|minimum|fail.under|target|gate", sentence)
    ):
        ends = re.search(rf"(?<![\w.])(\d{{1,3}}(?:\.\d{{1,4}})?) ?%?{_TO}{_PERCENT}", sentence)
        is_a_bound = re.search(r"(?i)\b(?:by|above|over|at least|past)\b|\+\d", found[0])
        numbers = (
            (float(ends[1]), float(ends[2])) if ends else (None, None if is_a_bound else float(found[1] or found[2]))
        )
        place = re.search(_PLACE, sentence[found.start() :])
        yield Reduction("coverage", sentence, numbers[0], numbers[1], place=place[1] if place else "")


def _other_counts(sentence: str) -> Iterator[Reduction]:
    verbs = r"(?:reduc(?:e[sd]?|ing)|cuts?|lower(?:s|ed)?|shrinks?|brings?|brought)"
    for pattern in (
        rf"\b{verbs} (?:[\w-]+ ){{0,5}}?(?:[\w-]+s|count) (?:down )?from {_NUMBER}{_TO}{_NUMBER}",
        rf"\b(?:warning|error|violation|finding|issue|failure|count)s?[ :(]+(?:\w+ ){{0,3}}?{_NUMBER}{_TO}{_NUMBER}",
        rf"{_NUMBER} (?:[\w-]+ ){{0,2}}[\w-]+s down to {_NUMBER}",
    ):
        if (found := re.search(pattern, sentence, re.IGNORECASE)) and is_done(sentence, found):
            yield from [Reduction("", sentence, int(found[1]), int(found[2]))] if int(found[2]) < int(found[1]) else ()
            return
