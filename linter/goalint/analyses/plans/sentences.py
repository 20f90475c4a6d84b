"""Reads the promises in one sentence of a plan.

Add `net_price()` to `cart.py`      create the definition net_price in cart.py, and change that file
Add tests for rounding              test something that has no name yet
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from goalint.analyses.plans.document import Passage
from goalint.analyses.plans.edits import EditKind, PlannedEdit
from goalint.analyses.plans.mentions import Action, Mention, mentions_in
from goalint.analyses.plans.model import Promise, Thing, Verb
from goalint.analyses.plans.negation import denied
from goalint.analyses.plans.purposes import Purpose
from goalint.analyses.plans.work import is_code_file, is_joined, is_prose, is_test_name

NUMBERING = r"(?:\W|T?\d|P\b|US\d|step\b|task\b)*+"
"""Matches `T004 [P] ` and `Step 2: `, before a step's first word."""
# Matches `Run the tests`, which builds nothing.
_RUNS = re.compile(rf"(?i){NUMBERING}(?:run|verify|confirm|commit|read|review|expected|see|check)\b")
# Matches `Add unit tests` and `Contract test for`.
_PROMISES_TESTS = re.compile(
    r"(?i)\b(?:add|write|create|extend|update)\w* (?:[\w/-]+ ){0,4}tests?\b(?! (?:helper|data|plan|fixture))"
    rf"|^{NUMBERING}(?:\w+ )?tests? for\b"
)
# Matches `Test:` and `File:`, which name a file without a verb.
_FILE_LABEL = re.compile(r"(?i)\W*(?:(?P<test>tests?(?: files?)?)|files?|location|path)\W*$|<files>[^<]*$")
# Matches `in the new file `, before a file that is to be edited.
_DESTINATION = re.compile(r"(?i)\b(to|in|into|from) (?:the )?(?:new |existing )?(?:file )?$")
# Matches `function`, beside a name.
_DEFINITION_WORD = r"(?:function|func|method|class|struct|type|interface|helper|field|constant|enum|model|dataclass)"
# Matches `--dry-run`, and the route of `GET /api/orders`.
_LITERAL = re.compile(r"(?<![\w/-])--[a-z][\w-]{2,}|(?<=[A-Z] )/[\w/-]{3,}")
# Matches `add` and `register`.
_OFFERS = re.compile(r"(?i)\b(?:add|implement|creat|support|expos|regist)")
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
# Matches `optional` in `add optional field`, which is not the field's name.
_DESCRIBES_A_MEMBER = r"the|new|one|private|public|static|optional|required|missing|extra|another|convenience|utility"
# Matches `HTTPServer`, and `speed` in `add a speed field`, or skips a span.
_BARE_NAME = re.compile(
    r"`[^`]*`|(?<![\w/.-])([A-Z]{2,}[a-z]{3,}\w*"
    rf"|(?<=[Aa]dd )(?!(?:{_DEFINITION_WORD}|{_DESCRIBES_A_MEMBER}) )\w{{3,}}(?= (?:field|method|column)\b))"
    r"(?![\w/.(-])"
)
_VERB_OF_EDIT = {EditKind.RENAME: Verb.RENAME, EditKind.REMOVE: Verb.REMOVE, EditKind.SIGNATURE: Verb.CHANGE}
_VERB_OF_ACTION: dict[Action | None, Verb] = {
    Action.CREATE: Verb.CREATE,
    Action.EDIT: Verb.CHANGE,
    Action.REMOVE: Verb.REMOVE,
}


def only_runs(passage: Passage) -> bool:
    """Whether it says to run or to look at something. A criterion may do that and still name what must be there."""
    return passage.purpose is not Purpose.ACCEPTANCE and _RUNS.match(passage.words) is not None


def places_in(passage: Passage) -> list[str]:
    """The files that a sentence names, but for those that are only models to follow."""
    files = (each for each in mentions_in(passage) if each.is_path and "." in each.name.rpartition("/")[2])
    return [each.name for each in files if not _MODEL.search(each.before)]


def promises_in(passage: Passage, near: tuple[str, ...], edits: list[PlannedEdit]) -> Iterator[Promise]:
    """`near` are the files that it is about when it names none, and `edits` its renamings and removals."""
    if only_runs(passage):
        return
    mentions = list(mentions_in(_with_names_marked(passage)))
    files, places = [each for each in mentions if each.is_path], tuple(places_in(passage)) or near
    paths = {name for each in files for name in (each.name, each.name.rpartition("/")[2])}
    edits = [each for each in edits if not each.ambiguous and each.kind in _VERB_OF_EDIT and each.name not in paths]
    yield from (Promise(passage, _VERB_OF_EDIT[e.kind], Thing.NAME, e.name, places, e.successor) for e in edits)
    yield from _of_files(passage, files)
    tests = _PROMISES_TESTS.search(passage.words)
    is_about_tests = bool(tests and not denied(passage.words, *tests.span()))
    if is_about_tests:
        yield Promise(passage, Verb.TEST, Thing.TESTS, passage.words, places)
    edited = {name for each in edits for name in (each.name, each.successor)}
    for mention in (each for each in mentions if not each.is_path and each.name not in edited):
        if not _is_a_proper_noun(mention, passage) and not denied(mention.passage.marked, mention.start, mention.end):
            yield _of_name(mention, passage, places, is_about_tests)
    yield from _of_literals(passage, places)


def _with_names_marked(passage: Passage) -> Passage:
    """Puts backticks around names that have none, and cuts a declaration such as `Retries int` down to its name."""
    text = _NAME_IN_SPAN.sub(lambda span: f"`{span[1]}`" if span[1] else span[0], passage.text)
    return replace(passage, text=_BARE_NAME.sub(lambda word: f"`{word[1]}`" if word[1] else word[0], text))


def _of_literals(passage: Passage, places: tuple[str, ...]) -> Iterator[Promise]:
    """The flags, routes and commands that it adds."""
    first = _LITERAL.search(passage.words)
    literals = _LITERAL.findall(passage.words) if first and _OFFERS.search(passage.words[: first.start()]) else []
    for literal in (*literals, *_COMMAND.findall(passage.marked)):
        # In "create it using `tool --fast`", the flag is another program's.
        yield Promise(passage, Verb.CREATE, Thing.NAME, literal, places, is_hedged=" using " in passage.words)


def _of_files(passage: Passage, files: list[Mention]) -> Iterator[Promise]:
    if len(files) == 2 and re.search(r"(?i)\b(?:rename|move)\W+(?:the |file )*$", files[0].before):
        yield Promise(passage, Verb.RENAME, Thing.FILE, files[0].name, successor=files[1].name)
        return
    for file in files:
        verb = _VERB_OF_ACTION.get(file.action)
        if verb and file.is_direct_object:
            yield Promise(passage, verb, Thing.FILE, file.name, is_hedged=" or " in passage.words)
        elif label := _FILE_LABEL.match(file.before or passage.lead):
            yield Promise(passage, Verb.TEST if label["test"] else Verb.CHANGE, Thing.FILE, file.name)
        elif passage.purpose is Purpose.ACCEPTANCE:
            yield Promise(passage, Verb.USE, Thing.FILE, file.name)
        elif _is_where_the_work_goes(file):
            yield Promise(
                passage, Verb.CHANGE, Thing.FILE, file.name, is_firm=bool(verb), is_hedged=" or " in file.after
            )


def _is_where_the_work_goes(file: Mention) -> bool:
    """As in "add a check to `cart.py`", and not in "read it from `cart.py`" or "add the prices in `list.json`"."""
    before = file.before
    found = _DESTINATION.search(before)
    if not found or _MODEL.search(before) or file.action is Action.USE or before.count("(") > before.count(")"):
        return False
    preposition = found[1].lower()
    if preposition == "from" and file.action is not Action.REMOVE:
        return False
    return is_code_file(file.name) or (file.action is not None and (is_prose(file.name) or preposition != "in"))


def _is_a_proper_noun(mention: Mention, written: Passage) -> bool:
    """Whether a name with no backticks only describes the next word, as in "TypeScript types", or is in a heading."""
    name = mention.name
    if f"`{name}" in written.text or mention.is_called or name.isupper() or not name[0].isupper() or is_test_name(name):
        return False
    ends = rf"(?i)$|\s*[^\w\s]|\s+(?:{_DEFINITION_WORD}|to|in|with|and|for|that|from|on|as|using)\b"
    return (written.heading and "_" in name) or not re.match(ends, mention.after)


def _of_name(mention: Mention, passage: Passage, places: tuple[str, ...], is_about_tests: bool) -> Promise:
    name = mention.name
    if is_test_name(mention.last_name):
        return Promise(passage, Verb.TEST, Thing.DEFINITION, name, places)
    is_definition = mention.is_called or re.search(rf"(?i)\b{_DEFINITION_WORD}s? $", mention.before)
    is_definition = is_definition or re.match(rf"(?i)(?: \w+)? {_DEFINITION_WORD}s?\b", mention.after)
    thing = Thing.DEFINITION if is_definition else Thing.NAME
    if is_about_tests or not mention.is_direct_object or mention.action not in (Action.CREATE, Action.EDIT):
        is_changed = mention.is_added_to and not is_about_tests
        return Promise(passage, Verb.CHANGE if is_changed else Verb.USE, thing, name, places, is_firm=is_changed)
    is_code = is_joined(name) or mention.is_called or name in passage.marked.split("`")
    return Promise(passage, _VERB_OF_ACTION[mention.action], thing, name, places, is_firm=is_code)
