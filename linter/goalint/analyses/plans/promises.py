"""Reads what a step of a plan says will be created, changed, renamed, removed or tested.

    Add `net_price()` to `cart.py`      CREATE the definition net_price, in cart.py; CHANGE the file cart.py
    Add tests for rounding              TEST
    ```python                           CREATE this code, in the file that was named last
    def total(items): ...

A promise that the step makes only in passing, or with a hedge such as "if needed", is not *firm*.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, StrEnum, auto
from itertools import groupby
from typing import NamedTuple

from goalint.analyses.plans.document import Passage
from goalint.analyses.plans.edits import EditKind, PlannedEdit
from goalint.analyses.plans.mentions import SOURCE_SUFFIXES, Action, Mention, mentions_in
from goalint.analyses.plans.negation import denied
from goalint.analyses.plans.purposes import Purpose
from goalint.analyses.plans.steps import PlanStep
from goalint.analyses.plans.work import is_joined, is_prose, is_test_name, telling_words
from goalint.engine.language import is_test_by_convention

SUFFIXES = {
    "go": (".go",),
    "golang": (".go",),
    "python": (".py",),
    "py": (".py",),
    "sql": (".sql", ".go", ".py"),
    **dict.fromkeys(("ts", "tsx", "typescript", "js", "jsx", "javascript"), (".ts", ".tsx", ".js", ".jsx", ".html")),
    "rust": (".rs",),
    "java": (".java",),
    "yaml": (".yml", ".yaml"),
    "toml": (".toml",),
    "proto": (".proto",),
}
"""The files that a block of code may be for, by the language on its fence."""
# Matches `if needed`, `or similar` and `skipped`.
_HEDGE = re.compile(
    r"(?i)\b(?:if (?:\w+ ){0,3}(?:needed|necessary|required|applicable|any|possible|exists?|present|missing|already)"
    r"|(?:as|where) (?:needed|necessary|appropriate|safe|possible)"
    r"|optional(?:ly)?\b(?! [`\w]+ ?(?:field|param|arg|flag))"
    r"|or similar|or equivalent|e\.g\.|such as|for example|consider|maybe|might|possibly|likely|either|alternativ\w+"
    r"|skipped|deferred|n/a|not needed|no (?:\w+ )?changes?|no-op|unchanged|obsolete|superseded|cancell?ed|won't|future"
    r"|temporar\w+)(?!\w)|^\W*if\b"
)
# Matches the words before a block that shows something and is not to be written.
_ILLUSTRATES = re.compile(
    r"(?i)\b(?:examples?|usage|expected|outputs?|current(?:ly)?|existing (?:code|pattern)|before(?=\W*$| \()|problem"
    r"|reference|pseudo\w*|sketch|something like|roughly|option [A-Z\d]\b|old|remove|delete|find|locate)\b"
    r"(?![^:]*\b(?:with|add)\b)"
)
# Matches `Add unit tests` and `Contract test for`.
_PROMISES_TESTS = re.compile(
    r"(?i)\b(?:add|write|create|extend|update)\w* (?:[\w/-]+ ){0,4}tests?\b(?! (?:helper|data|plan|fixture))"
    r"|^(?:\W|T\d+|P\b|US\d)*(?:\w+ )?tests? for\b"
)
# Matches `Test:` and `**File**:`, which name a file without a verb.
_FILE_LABEL = re.compile(r"(?i)\W*(?:(?P<test>tests?(?: files?)?)|files?|location|path)\W*$")
# Matches `function`, beside a name.
_DEFINITION_WORD = r"(?:function|func|method|class|struct|type|interface|helper|field|constant|enum|model|dataclass)"
_RUNS = re.compile(
    r"(?i)(?:\W|T\d+|P\b|US\d|step \d+|task)*(?:run|verify|confirm|commit|read|review|expected|see|check)\b"
)
# Matches the start of `T004 [P] Implement retries`.
_BUILDS = re.compile(r"(?i)(?:\W|T?\d+|P\b|US\d|step|task)*(?:add|implement|support|handle|create|build|expose|wire)\b")
# Matches `docs` and `ticket`: work that is no production code.
_NOT_CODE = (
    r"(?i)\b(?:tests?|doc\w*|readme|changelog|comments?|examples?|notes?|issues?|tickets?|pr|branch|fixtures?)\b"
)
# Matches `--dry-run`, `/api/orders` and `app.retries`: text that the code has to spell.
_LITERAL = re.compile(r"(?<![\w/-])--[a-z][\w-]{2,}|(?<=[A-Z] )/[\w/-]{3,}")
# Matches the last word of `shop export-orders`, a command.
_COMMAND = re.compile(r"(?i)\b(?:add|implement|create) (?:the |an? )?(?:new )?`(?:[\w-]+ )*([a-z]+(?:-[a-z]+)+)`")
# Matches the words before a file that is only an example to follow.
_MODEL = re.compile(
    r"(?i)\b(?:like|same|pattern|follow(?:s|ing)?|mirror\w*|see|similar|per|cop(?:y|ied)|based on)\b[^;]*$"
)
# Matches the span of `Retries []string` and `retries: int = 3`, or skips any other.
_NAME_IN_SPAN = re.compile(
    r"`([A-Za-z_]\w*(?:[a-z][A-Z_]|_)\w*|[A-Z][a-z]\w+)(?:: ?| ?= ?| (?=[*\[]|[a-z.]+\w*`|map|func))[^`]*`|`[^`]*`"
)
# Matches `TTSService`, and `speed` in `add a speed field`, or skips a span.
_BARE_NAME = re.compile(
    r"`[^`]*`|(?<![\w/.-])([A-Z]{2,}[a-z]{3,}\w*|(?<=[Aa]dd )\w{3,}(?= (?:field|method|column)\b))(?![\w/.(-])"
)
_OF_ANY_EDIT = telling_words("modify update edit file location implement create change")


class Verb(StrEnum):
    CREATE = "create"
    CHANGE = "change"
    RENAME = "rename"
    REMOVE = "remove"
    TEST = "test"
    USE = "use"


class Thing(Enum):
    FILE = auto()
    DEFINITION = auto()
    NAME = auto()
    """Any other word of the code: a key, a flag, a parameter, or a name whose kind the plan does not say."""
    CODE = auto()
    TESTS = auto()
    """Tests that the plan does not name."""
    BEHAVIOUR = auto()
    """What a step says that the code will do, when it names no code."""


class Promise(NamedTuple):
    passage: Passage
    verb: Verb
    thing: Thing
    name: str
    """A path, a name or the text of a block."""
    places: tuple[str, ...] = ()
    """The files that it is to be in, as the plan spells them."""
    successor: str = ""
    is_firm: bool = True
    is_hedged: bool = False

    @property
    def word(self) -> str:
        """What the code has to spell: `Fetch` for `store.Fetch`, and `dry-run` for `--dry-run`."""
        if self.name.startswith("/"):  # A router may put the first parts of a route before it.
            return "/" + self.name.rstrip("/").rpartition("/")[2]
        return self.name.lstrip("-").rpartition(".")[2]

    @property
    def method(self) -> str:
        """The HTTP method of a route, unless it is GET, which code need not spell."""
        found = re.search(rf"\b(POST|PUT|PATCH|DELETE) {re.escape(self.name)}", self.passage.words)
        return found[1] if found and self.name.startswith("/") else ""

    @property
    def other_words(self) -> frozenset[str]:
        """What its sentence says besides naming files."""
        return telling_words(re.sub(r"\S+[./]\w\S*", " ", self.passage.words)) - _OF_ANY_EDIT

    @property
    def is_marked(self) -> bool:
        """Whether the plan shows it as code, so that it is no product's name such as GitHub."""
        return any(mark in self.passage.text for mark in (f"`{self.name}", f"{self.name}(")) or "_" in self.name

    @property
    def is_about_tests(self) -> bool:
        is_block = self.thing is Thing.CODE and re.search(r"\b(?:func|def|class) [Tt]est", self.name) is not None
        paths = (self.name,) if self.thing is Thing.FILE else self.places
        return self.verb is Verb.TEST or is_block or (bool(paths) and all(map(is_test_by_convention, paths)))


def promises_of(step: PlanStep, edits: dict[Passage, list[PlannedEdit]]) -> list[Promise]:
    found: list[Promise] = []
    near = files_around(step)
    latest: tuple[str, ...] = ()
    lead = ""
    titles = [each.title for each in _outwards(step) if each.is_task or each is step]
    is_bare = len(step.title.words.split()) == 1  # A file's name, with what is to be done to it on the next line.
    is_optional = any(_HEDGE.search(each.words) for each in (*titles, *(step.passages[1:2] if is_bare else ())))
    for (_, is_code), group in groupby(step.passages, lambda each: (each.item, each.is_code)):
        passages = list(group)
        if passages[0].purpose in (Purpose.BACKGROUND, Purpose.RISK, Purpose.REJECTED, Purpose.NON_GOAL):
            continue
        if is_code:
            own = [*_in_block(passages, latest, near, lead)]
        else:
            own = [each for passage in passages for each in _in_prose(passage, near, edits.get(passage, []))]
            lead = passages[-1].words
            named = tuple(name for passage in passages for name in _places_in(passage))
            is_listed = re.match(r"(?i)(?:create|modify|test|delete)\w*:", lead) is not None
            latest = () if is_listed else named or latest
        is_hedged = is_optional or _HEDGE.search(lead) is not None
        # A condition may be what the new code tests, but seldom is for an edit.
        is_conditional = not is_code and re.search(r"(?i)\bif\b", lead) is not None
        for each in own:
            is_unsure = is_hedged or (is_conditional and each.verb is Verb.CHANGE)
            found.append(each._replace(is_hedged=True) if is_unsure else each)
    title = step.title
    if not any(each.verb is not Verb.USE and each.thing is not Thing.FILE for each in found) and _BUILDS.match(
        title.words
    ):
        is_for_code = not re.search(_NOT_CODE, title.words) and all(map(is_code_file, near))
        if is_for_code and not step.is_criterion and not title.heading:
            found.append(
                Promise(title, Verb.CREATE, Thing.BEHAVIOUR, title.words, near, is_firm=False, is_hedged=is_optional)
            )
    return list({(each.thing, each.name): each for each in reversed(found)}.values())[::-1]


def _outwards(step: PlanStep | None) -> Iterator[PlanStep]:
    while step:
        yield step
        step = step.outer


def files_around(step: PlanStep) -> tuple[str, ...]:
    """The files that a step names, or else those of the nearest task around it that names any."""
    for each in _outwards(step):
        prose = (passage for passage in each.passages if not passage.is_code and not _RUNS.match(passage.words))
        named = [name for passage in prose for name in _places_in(passage)]
        if named and (each is step or each.is_task):
            return tuple(dict.fromkeys(named))
    return ()


def _places_in(passage: Passage) -> list[str]:
    """The files that a sentence names, but for those that are only models to follow."""
    files = (each for each in mentions_in(passage) if each.is_path and "." in each.name.rpartition("/")[2])
    return [each.name for each in files if not _MODEL.search(each.before)]


def _with_names_marked(passage: Passage) -> Passage:
    """Puts backticks around names that have none, and cuts a declaration such as `Retries int` down to its name."""
    text = _NAME_IN_SPAN.sub(lambda span: f"`{span[1]}`" if span[1] else span[0], passage.text)
    return replace(passage, text=_BARE_NAME.sub(lambda word: f"`{word[1]}`" if word[1] else word[0], text))


def _in_block(lines: list[Passage], latest: tuple[str, ...], near: tuple[str, ...], lead: str) -> Iterator[Promise]:
    first, language = lines[0], lines[0].language or ""
    headed = (
        [each.name for each in mentions_in(first)]
        if re.match(r"\s*(?://|#|--) ?(?:\w+: )?\S+( \(.*)?$", first.text)
        else []
    )
    suffixes = SUFFIXES.get(language, ())
    places = next((own for each in (headed, latest, near) if (own := [p for p in each if p.endswith(suffixes)])), [])
    texts = [each.text for each in lines]
    if language == "diff":
        texts, places = [text[1:] for text in texts if re.match(r"\+(?!\+\+)", text)], [*(latest or near)]
    if (suffixes or language == "diff") and (places or language not in ("yaml", "toml", "sql")):
        is_shown = _ILLUSTRATES.search(lead) is not None or first.purpose is Purpose.ACCEPTANCE
        yield Promise(first, Verb.CREATE, Thing.CODE, "\n".join(texts), tuple(places), is_hedged=is_shown)


def _in_prose(passage: Passage, near: tuple[str, ...], edits: list[PlannedEdit]) -> Iterator[Promise]:
    mentions = list(mentions_in(_with_names_marked(passage)))
    files = [each for each in mentions if each.is_path]
    places = tuple(_places_in(passage)) or near
    is_criterion = passage.purpose is Purpose.ACCEPTANCE
    if _RUNS.match(passage.words) and not is_criterion:
        return
    edited = set()
    for edit in (each for each in edits if not each.ambiguous and each.kind is not EditKind.MOVE):
        verb = {EditKind.RENAME: Verb.RENAME, EditKind.REMOVE: Verb.REMOVE}.get(edit.kind, Verb.CHANGE)
        if not any(edit.name in (each.name, each.name.rpartition("/")[2]) for each in files):
            edited |= {edit.name, edit.successor}
            yield Promise(passage, verb, Thing.NAME, edit.name, places, edit.successor)
    yield from _of_files(passage, files)
    tests = _PROMISES_TESTS.search(passage.words)
    is_about_tests = bool(tests and not denied(passage.words, *tests.span()))
    if is_about_tests:
        yield Promise(passage, Verb.TEST, Thing.TESTS, passage.words, places)
    for mention in (each for each in mentions if not each.is_path and each.name not in edited):
        if _is_a_proper_noun(mention, passage):
            continue
        if not denied(mention.passage.marked, mention.start, mention.end):
            yield _of_name(mention, passage, places, is_about_tests)
    if any(
        re.search(r"(?i)\b(?:add|implement|creat|support|expos|regist)", passage.words[: each.start()])
        for each in [*_LITERAL.finditer(passage.words)][:1]
    ):
        for literal in _LITERAL.findall(passage.words):
            yield Promise(passage, Verb.CREATE, Thing.NAME, literal, places, is_hedged="using" in passage.words)
    for command in _COMMAND.findall(passage.marked):
        yield Promise(passage, Verb.CREATE, Thing.NAME, command, places)


def _of_files(passage: Passage, files: list[Mention]) -> Iterator[Promise]:
    if len(files) == 2 and re.search(r"(?i)\b(?:rename|move)\W+(?:the |file )*$", files[0].before):
        yield Promise(passage, Verb.RENAME, Thing.FILE, files[0].name, successor=files[1].name)
        return
    for file in files:
        label = _FILE_LABEL.match(file.before or passage.lead)
        is_destination = re.search(r"(?i)\b(?:to|in|into|from) (?:the )?(?:new |existing )?(?:file )?$", file.before)
        is_edit = file.action in (Action.CREATE, Action.EDIT, Action.REMOVE)
        if file.is_direct_object and is_edit:
            verb = {Action.CREATE: Verb.CREATE, Action.REMOVE: Verb.REMOVE}.get(file.action or Action.EDIT, Verb.CHANGE)
            yield Promise(passage, verb, Thing.FILE, file.name, is_hedged=" or " in passage.words)
        elif label or re.match(r"<files>[^<]*$", file.before):
            yield Promise(passage, Verb.TEST if label and label["test"] else Verb.CHANGE, Thing.FILE, file.name)
        elif passage.purpose is Purpose.ACCEPTANCE:
            yield Promise(passage, Verb.USE, Thing.FILE, file.name)
        elif is_destination and not _MODEL.search(file.before) and file.action is not Action.USE:
            is_source = file.action is not Action.REMOVE and "from" in is_destination[0].lower()
            is_aside = file.before.count("(") > file.before.count(")") or not (
                is_code_file(file.name) or (is_edit and (is_prose(file.name) or "in " not in is_destination[0]))
            )
            if not is_source and not is_aside:
                is_hedged = " or " in file.after
                yield Promise(passage, Verb.CHANGE, Thing.FILE, file.name, is_firm=is_edit, is_hedged=is_hedged)


def _is_a_proper_noun(mention: Mention, written: Passage) -> bool:
    """Whether a name with no backticks only describes the next word, as in "TypeScript types", or is in a heading."""
    name = mention.name
    if f"`{name}" in written.text or mention.is_called or name.isupper() or not name[0].isupper() or is_test_name(name):
        return False
    ends = rf"(?i)$|\s*[^\w\s]|\s+(?:{_DEFINITION_WORD}|to|in|with|and|for|that|from|on|as|using)\b"
    return (written.heading and "_" in name) or not re.match(ends, mention.after)


def is_code_file(path: str) -> bool:
    return re.search(rf"\.(?:{SOURCE_SUFFIXES})$", path) is not None


def _of_name(mention: Mention, original: Passage, places: tuple[str, ...], is_about_tests: bool) -> Promise:
    passage, name = original, mention.name
    if is_test_name(mention.last_name):
        return Promise(passage, Verb.TEST, Thing.DEFINITION, name, places)
    is_definition = mention.is_called or re.search(rf"(?i)\b{_DEFINITION_WORD}s? $", mention.before)
    is_definition = is_definition or re.match(rf"(?i)(?: \w+)? {_DEFINITION_WORD}s?\b", mention.after)
    thing = Thing.DEFINITION if is_definition else Thing.NAME
    if is_about_tests or not mention.is_direct_object or mention.action in (None, Action.USE, Action.REMOVE):
        is_changed = mention.is_added_to and not is_about_tests
        return Promise(passage, Verb.CHANGE if is_changed else Verb.USE, thing, name, places, is_firm=is_changed)
    verb = Verb.CREATE if mention.action is Action.CREATE else Verb.CHANGE
    return Promise(
        passage,
        verb,
        thing,
        name,
        places,
        is_firm=is_joined(name) or name in original.marked.split("`") or mention.is_called,
    )
