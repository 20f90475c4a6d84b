"""Finds the predicates of a Markdown eval: in fences, bullets, tables and front matter.

    ## Graders
    - [code] `pytest -q`         # a predicate, which must exit 0
    - [code] `grep -c TODO a.py`
    Expected: `0`                # what the predicate before it must print

The blocks are read in order. The headings above a command say whether it is set-up, an illustration or a regression
guard, and the prose around it gives its expectation.
"""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

from goalint.analyses.evals.commands import looks_like_command
from goalint.analyses.evals.expectations import INTRODUCTION, both, in_comments, read_expectation, read_trailer
from goalint.analyses.evals.model import Eval, ExpectedResult, Form, Predicate
from goalint.base import limits
from goalint.base.errors import Unreadable
from goalint.base.places import Gap
from goalint.base.yamlfile import Node, parse_yaml

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_SHELLS = ("bash", "sh", "shell", "zsh", "ksh", "shellscript")
_SESSIONS = ("console", "shell-session", "shellsession", "terminal")

# The comment above each pattern is a text that it matches.
# 1. Set-up
_SETUP = r"(?i)^\W*(?:\d+\W+)?(?:set-? ?up|clean-? ?up|tear-? ?down|prepar|prerequisite|precondition|arrange|install)"
# Bad example:
_ILLUSTRATION = (
    r"(?i)^\W*(?:(?:an? |for )?examples?|usage|anti-?patterns?|bad|wrong|do not|don't|never|avoid|background)"
    r"\s*(?:$|[:(—])"
    r"|^\W*(?:do not|don't|never|avoid) (?:write|use|do)\b|^\W*(?:bad|weak) (?:example|eval)"
)
# You should see:
_SHOWS_OUTPUT = (
    r"(?i)\b(?:output|stdout|prints?|results?|expect\w*|should (?:see|show|look like))\b[^.:`]{0,25}[:*_\s]*$"
)
# Acceptance criteria
_GRADERS = r"(?i)grader|check|criteri|eval|accept|verif|test|regression|case|command|predicate|assert|valid"
# Expected output:
_BARE_LABEL = r"(?i)\W*expect(?:s|ed)?(?: output| results?)?[:*_\s]*$"
# All commands must print PASS
_FOR_ALL_COMMANDS = (
    r"(?i)\b(?:all|each|every) (?:\w+ )?(?:command|check|grader|block|script|criteri)\w* "
    r"(?=(?:must|should) (?:print|output))"
)
# Notes
_REMARKS = r"(?i)\bnotes?\W*$|rationale|gaming|cheat"
# Old carts still load [guard]
_REGRESSION_GUARD = r"(?i)regression|\[guard\]"
# type: regression
_ALL_GUARDS = (
    r"(?i)\A(?:(?!##).*\n)*?(?:# .*\bregression\b.*|.*regression[-_ ]guard\b(?!\W*(?:false|no)\b).*"
    r"|\W*(?:type|kind)\W+regression\W*)(?:\n|\Z)"
)
"""A mark in the title, or anywhere else above the first section, makes the whole eval a regression guard."""
# Rejects an empty name
_NEGATIVE = r"(?i)\bnegative\b|\bNEG\b|\breject|\brefus|\bmust (?:not|fail)\b"
# [x] AC1: `[code]`
_TAG = (
    r"(?i)^\s*(?:\[[ x]\]\s+)?(?:[*_]{0,2}[\w .-]{1,12}[:.)][*_]{0,2}\s+)?"
    r"[`*]{0,2}\[(code|model|human|manual)\][`*]{0,2}:?\s*"
)
# `go test ./...`
_SPAN = r"(`+)(?!`)((?:\\`(?=.*`)|.)+?)(?<!`)\1(?!`)"


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable("inline")


def parse_markdown(path: str, text: str) -> Eval:
    # Pasting from a web page brings no-break spaces.
    text = text.replace("\xa0", " ")
    reader = _Reader(path, all_guards="regression" in path.lower() or bool(re.search(_ALL_GUARDS, text)))
    # Matches YAML front matter, between two lines of `---`.
    front = re.match(r"\s*---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|$)", text, re.DOTALL)
    if front and front[1]:
        reader.front_matter("\n" * text[: front.start(1)].count("\n") + front[1])
        text = "\n" * front.group().count("\n") + text[front.end() :]
    reader.body(_parser().parse(text))
    predicates = (each._replace(expectation=both(each.expectation, reader.for_all)) for each in reader.predicates)
    return Eval(path, Form.MARKDOWN, tuple(map(_with_printed_status, predicates)), tuple(reader.gaps))


def _with_printed_status(predicate: Predicate) -> Predicate:
    """Beside `cmd; echo "exit: $?"`, "Expected: exit 1" speaks of what is printed."""
    expectation = predicate.expectation
    if expectation.on_status and re.search(r"\b(?:echo|printf) [^\n]*\$(?:\?|\{?(?:rc|status|code)\b)", predicate.text):
        return predicate._replace(expectation=expectation._replace(fails=False, on_output=True))
    return predicate


class _Reader:
    """Collects predicates from a document's blocks, and remembers what the blocks before each one said."""

    def __init__(self, path: str, all_guards: bool) -> None:
        self.predicates: list[Predicate] = []
        self.gaps: list[Gap] = []
        self.for_all = ExpectedResult()
        """What the eval asks of every command."""
        self._path = path
        self._headings: dict[int, str] = {}
        self._label = ""
        """The paragraph just before this block."""
        self._prose_follows_command = False
        """Whether prose at this point can still speak of the last predicate."""
        self._expected_next = ExpectedResult()
        """What was asked for before the command was given."""
        self._all_guards = all_guards

    def front_matter(self, text: str) -> None:
        try:
            root = parse_yaml(text)
        except Unreadable as error:
            self.gaps.append(Gap(self._path, error.line, f"its front matter cannot be read: {error.reason}"))
            return
        self._all_guards |= _marks_guard(root)
        for node in root.walk():
            for key, evidence in node.items():
                if key.lower() == "evidence":
                    self._evidence(evidence, node)
        self._prose_follows_command = False

    def _evidence(self, evidence: Node, row: Node) -> None:
        """The commands under an `evidence:` key of the front matter."""
        title = next((node.text for key in ("criterion", "name") if (node := row.get(key)) and node.text), "")
        for item in evidence.elements() or [evidence]:
            holder = item if item.items() else row
            command = next((node for key in ("command", "cmd", "run") if (node := item.get(key))), item)
            text = command.text or ""
            if not text or (not looks_like_command(text) and re.match(r"[A-Z]\w*(?: |$)|(?:manual|none|n/a)\b", text)):
                continue
            self._add(text, command.text_line, title, _expected_in(holder))
            if _marks_guard(holder):
                self.predicates[-1] = self.predicates[-1]._replace(is_guard=True)

    def body(self, tokens: list[Token]) -> None:
        header: list[str] = []
        row: list[str] = []
        for place, token in enumerate(tokens):
            line = token.map[0] + 1 if token.map else 1
            opener = tokens[place - 1].type
            if token.type in ("fence", "code_block"):
                self._fence(token, line + (token.type == "fence"))
            elif token.type == "thead_open":
                header = []
            elif token.type == "tr_close" and row:
                self._row(header, row, next(each.map[0] + 1 for each in reversed(tokens[:place]) if each.map))
                row = []
            elif token.type != "inline":
                continue
            elif opener == "heading_open":
                self._heading(int(tokens[place - 1].tag[1]), token.content)
            elif opener in ("th_open", "td_open"):
                (header if opener == "th_open" else row).append(token.content)
            else:
                self._paragraph(token.content, line)

    def _heading(self, level: int, text: str) -> None:
        self._label, self._expected_next = "", ExpectedResult()
        if self._prose_follows_command and re.match(
            r"(?i)\W*(?:expected|sample|example)(?: output| results?)?\W*$", text
        ):
            self._label = "Expected output:"
        else:
            self._headings = {depth: each for depth, each in self._headings.items() if depth < level} | {level: text}
            self._prose_follows_command = False

    @property
    def _sections(self) -> list[str]:
        return [text for level, text in self._headings.items() if level > 1]

    @property
    def _among_graders(self) -> bool:
        sections = self._sections or ["eval"]
        return any(re.search(_GRADERS, each) for each in sections) and not re.search(_REMARKS, sections[-1])

    def _paragraph(self, text: str, line: int) -> None:
        label, self._label = self._label, text[-2000:]
        tagged = False
        for offset, part in enumerate(text.split("\n")):
            tag = re.match(_TAG, part)
            if tag and tag[1].lower() == "code":
                tagged |= self._tagged_command(
                    text.split("\n", offset)[-1][tag.end() :][: limits.EVAL_COMMAND_LENGTH], line + offset
                )
        if tagged or self._untagged_command(text[: limits.EVAL_COMMAND_LENGTH], line):
            self._label = ""
            return
        self._prose(text[:4000], follows_label=bool(re.match(_BARE_LABEL, label)))

    def _prose(self, text: str, follows_label: bool) -> None:
        """Applies what a paragraph expects to the command before it, the one after it, or all of them."""
        if for_all := re.search(_FOR_ALL_COMMANDS, text):
            self.for_all = both(self.for_all, read_expectation(text[for_all.end() :].partition("\n")[0]))
            return
        # A statement may start at a line, a sentence or an "Expected:".
        starts = (found.end() for found in re.finditer(r"^|\n|[.;] +|\s(?=[*_]*Expect(?:ed|s)?\b[\w *_]*:)", text))
        statement = next((text[start:] for start in starts if re.match(INTRODUCTION, text[start : start + 99])), None)
        statement = statement or (text if follows_label else None)
        if statement is None or re.match(_BARE_LABEL, statement):
            return
        expectation = read_expectation(statement)
        if self._prose_follows_command:
            self._expect(expectation)
        if re.search(r"(?i)^\W*expect|\b(?:prints?|outputs?|exits?)\b", statement) and (
            not self._prose_follows_command or text.endswith(":")
        ):
            self._expected_next = expectation

    def _tagged_command(self, rest: str, line: int) -> bool:
        """A `[code]` grader, whose command is a code span or else the rest of the line."""
        spans = list(re.finditer(_SPAN, rest, re.DOTALL))
        first = rest.partition("\n")[0]
        if looks_like_command(first) and not (
            spans and spans[0].start() < len(first) and first.endswith("`") and ":" in first[: spans[0].start()]
        ):
            self._add(first, line)
            return True
        span = next((each for each in spans if each.start() == 0 or looks_like_command(each[2])), None)
        if span:
            self._add_span(span, rest, line)
        return span is not None

    def _untagged_command(self, text: str, line: int) -> bool:
        """A bullet or a paragraph that is a command and a remark, in a section of graders."""
        text = re.sub(r"(?i)^\[[ x]\]\s+|^[*_]{0,2}(?:command|run|check|evidence|verify)[*_:]{1,3}\s+", "", text)
        span = re.match(_SPAN, text, re.DOTALL)
        if not span or not looks_like_command(span[2]) or not self._among_graders:
            return False
        if not re.match(
            r"(?i)\s*(?:$|[—\u2013→(:#⇒-]|=>|exits?\b|must\b|should\b|expect|prints\b|outputs\b|passes\b)",
            text[span.end() :],
        ):
            return False
        self._add_span(span, text, line)
        return True

    def _add_span(self, span: re.Match[str], text: str, line: int) -> None:
        remark = re.split(r"\n\s*`?\[code\]", text[span.end() :])[0]
        self._add(span[2].replace("\n", " ").strip(), line, remark, read_trailer(remark) or ExpectedResult())

    def _row(self, header: list[str], cells: list[str], line: int) -> None:
        """A table's row, with a command in one column and perhaps its expected result in another."""
        columns = list(zip(header, cells, strict=False))
        expected = next((cell for name, cell in columns if re.search(r"(?i)expect|result|output", name)), "")
        for name, cell in columns:
            span = re.fullmatch(_SPAN, cell[: limits.EVAL_COMMAND_LENGTH])
            if span and re.search(r"(?i)command|cmd|check|grader|verif", name) and looks_like_command(span[2]):
                self._add(span[2], line, "", read_expectation(expected) if expected else ExpectedResult())
                self._prose_follows_command = False

    def _fence(self, token: Token, line: int) -> None:
        """A code block is a terminal session, the output of the last command, or a command."""
        label, self._label = self._label, ""
        language = "".join(re.findall(r"^[{.\s]*([\w-]*)", token.info.lower()))
        text, last = re.sub(r"\A\[code\][ \t]*\n", "\n", token.content), label.rpartition("\n")[2]
        tags = f"{token.info} {self._sections[-1:]}"
        shows_output = re.search(_SHOWS_OUTPUT, last)
        if re.search(r"(?i)\[(?:model|human|manual)\]", tags) and "[code]" not in tags + label:
            self._prose_follows_command = False
        elif re.search(r"(?m)^\$ ", text) and language in (*_SHELLS, *_SESSIONS, "", "text"):
            if not shows_output:
                self._session(text, line, label)
        elif _is_output(text, language, last):
            if (
                self._prose_follows_command
                and (shows_output or not label)
                and not re.search(r"(?i)sample|example", last)
            ):
                lines = text.strip().split("\n")
                self._expect(ExpectedResult(on_output=True, literal=lines[0] if len(lines) == 1 else None))
        elif language in (*_SHELLS, *_SESSIONS, "") and _has_command(text) and not re.search(_ILLUSTRATION, last):
            self._add(text, line, label)

    def _session(self, text: str, line: int, label: str) -> None:
        """Commands after a `$` prompt, with what they should print."""
        commands, printed, continued = [], [], False
        for part in text.split("\n"):
            is_command = continued or part.startswith("$ ")
            commands.append(part.removeprefix("$ ").removeprefix("> ") if is_command else "")
            printed += [part] if part.strip() and not is_command and not part.startswith("#") else []
            continued = is_command and part.endswith(("\\", "|", "&&"))
        literal = printed[0].strip() if len(printed) == 1 else None
        self._add("\n".join(commands), line, label, ExpectedResult(on_output=bool(printed), literal=literal))

    def _add(self, text: str, line: int, label: str = "", expectation: ExpectedResult = ExpectedResult()) -> None:  # noqa: B008
        sections = self._sections
        if any(re.search(_ILLUSTRATION, section) for section in sections):
            return
        about = " ".join([*sections, label, *re.findall(r"(?m)(?:^|\s)#(.*)$", text)])
        expectation = both(both(expectation, self._expected_next), in_comments(text))
        in_heading = re.search(
            r"(?i)\(?\b(?:must|should|expect\w*):? (?:fail\W*$|exit (?:non-?zero|[1-9]))", "".join(sections[-1:])
        )
        is_setup = any(
            re.search(_SETUP, each) and not re.search(_GRADERS + r"|\[code\]", each) for each in (*sections, label[:80])
        )
        predicate = Predicate(
            text,
            self._path,
            line,
            expectation._replace(negative=expectation.negative or bool(in_heading or re.search(_NEGATIVE, about))),
            title=(sections or [label])[-1],
            is_setup=is_setup,
            is_guard=self._all_guards or bool(re.search(_REGRESSION_GUARD, about)),
        )
        self.predicates.append(predicate)
        self._prose_follows_command, self._expected_next = True, ExpectedResult()

    def _expect(self, expectation: ExpectedResult) -> None:
        last = self.predicates[-1]
        self.predicates[-1] = last._replace(expectation=both(last.expectation, expectation))


def _has_command(text: str) -> bool:
    return any(line.strip()[:1] not in ("", "#") for line in text.split("\n"))


def _is_output(text: str, language: str, label: str) -> bool:
    """Whether a fence shows what a command prints, and is no command itself."""
    if language not in (*_SHELLS, *_SESSIONS):
        return language in ("text", "txt", "output", "plain", "json") or (
            not language and (bool(re.search(_SHOWS_OUTPUT, label)) or not looks_like_command(text))
        )
    if looks_like_command(text):
        return bool(re.match(r"(?i)\W*(?:sample|example|expected) output\W*$", label))
    printed = re.match(r"\s*(?:ok\s|PASS\b|FAIL\b|OK\b|--- |=== |\d+ passed)", text)
    return bool(printed or re.search(_SHOWS_OUTPUT, label) or language in _SESSIONS)


def _expected_in(row: Node) -> ExpectedResult:
    """What the keys of a front matter row ask for, as in `expected_exit: 1`."""
    found = ExpectedResult()
    for key, value in row.items():
        if value.text is None or not re.match(r"(?i)expect|exit|output|stdout", key):
            continue
        if "exit" in key.lower() or "status" in key.lower():
            found = both(found, read_expectation(f"exit {value.text}"))
        else:
            stated = read_expectation(value.text)
            plain = stated.on_output and stated.literal is None and " " not in value.text.strip()
            found = both(found, stated._replace(literal=value.text.strip()) if plain else stated)
    return found


def _marks_guard(row: Node) -> bool:
    """Whether a front matter row says `regression: true`, or has that word as its kind or a tag."""
    for key, value in row.items():
        if re.fullmatch(r"(?i)regression(?:[-_ ]guard)?|guard", key) and value.boolean:
            return True
        if key in ("kind", "type", "tags") and any("regression" in (each.text or "").lower() for each in value.walk()):
            return True
    return False
