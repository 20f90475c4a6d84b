"""Reduces a script to the outline that tree-sitter-bash is given: keywords, operators and one letter a command.

    for f in *.go; do vet "$f" > log; done      # for v in c ; do c ; done

A `c` stands for a simple command or for words, which its `Token` holds. The grammar is sound on how commands
nest, and unsound on much inside them: here-documents, trailing redirects, patterns, backquotes and many expansions. So
those are read here, with the scanner of `words`.
"""

from __future__ import annotations

import re
from abc import abstractmethod

from goalint.base import limits
from goalint.engine.facts import shell as sh
from goalint.engine.shell.conditions import condition_in
from goalint.languages.shell.words import METACHARACTERS, Malformed, TooDeep, WordReader

# Matches at the end of a word.
_END = r"(?![^ \t\n;&|()<>])"
_BLANKS = re.compile(r"(?:[ \t]|\\\n)*+")
_COMMENT = re.compile(r"#.*")
# Matches `&&`, `|&` and `;;`, but not the `&` of `&>`.
_OPERATOR = re.compile(r";;&|;;|;&|&&|\|\||\|&|[;|]|&(?!>)")
# Matches `2>&`, `<<-`, `{fd}>` and `&>>`.
_REDIRECT = re.compile(r"([0-9]+|\{\w+\})?(<<<|<<-?|>>|[<>]&|<>|>\||[<>](?!\())|(&>>?)")
_KEYWORD = re.compile(
    rf"(?:if|then|elif|else|fi|while|until|do|done|for|select|case|esac|function|time|coproc|[{{}}!]|\[\[){_END}"
)
# Matches `name ()`.
_FUNCTION = re.compile(r"([^\s;&|()<>=$`'\"\\]++)[ \t]*\([ \t]*\)")
_BATS_TEST = re.compile(r"@test[ \t]+")
_PARENTHESES = re.compile(r"[ \t]*\([ \t]*\)")
# Matches the ` name` of `coproc name {`.
_COPROCESS_NAME = re.compile(r"[ \t]+\w+(?=[ \t]+[{(])")
_TIME_FORMAT = re.compile(rf"[ \t]+-p{_END}")
_IN = re.compile(f"in{_END}")
_ESAC = re.compile(f"esac{_END}")
_TEST_END = re.compile(rf"\]\]{_END}")
# Matches `&&`, `(` and `<` inside `[[ … ]]`.
_TEST_OPERATOR = re.compile(r"&&|\|\||[()]|[<>](?!\()")
_OPENERS = {"if": "fi", "while": "done", "until": "done", "{": "}"}
_COMMAND_ENDS = ("c", "fi", "done", "esac", "}", ")")


class Token:
    """One token of the outline, with what it stands for."""

    __slots__ = ("at", "command", "defines", "name", "negated", "redirects", "text", "words")

    def __init__(self, text: str, at: sh.Extent, negated: bool, defines: tuple[str, sh.Extent] | None) -> None:
        self.text = text
        self.at = at
        self.negated = negated
        self.defines = defines
        """The name and place of the function whose body starts here."""
        self.command: sh.Command | None = None
        self.name = ""
        """A loop's variable, or the terminator that a `;;` stands for."""
        self.words: tuple[sh.Word, ...] | None = None
        """A loop's items, or the subject or the patterns of a `case`."""
        self.redirects: list[sh.Redirect] = []


class Outline:
    """The tokens of one block, while they are being read."""

    def __init__(self) -> None:
        self.tokens: list[Token] = []
        self.closers: list[str] = []
        """The keywords that will end the open compound commands, innermost last."""
        self.negated = False
        self.defines: tuple[str, sh.Extent] | None = None

    def add(self, text: str, at: sh.Extent, closer: str = "") -> Token:
        self.tokens.append(Token(text, at, self.negated, self.defines))
        self.negated, self.defines = False, None
        if closer:
            self.closers.append(closer)
        return self.tokens[-1]

    def end_command(self, at: sh.Extent) -> None:
        """Ends the command before, if there is one. The grammar wants that in places where bash does not."""
        if self.tokens and self.tokens[-1].text in _COMMAND_ENDS:
            self.add(";", at)


class OutlineReader(WordReader):
    """Reads a script's text into the tokens of its outline."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.comments: dict[sh.Extent, sh.Comment] = {}
        self._awaiting_body: list[tuple[list[sh.Redirect], int]] = []
        """The here-documents whose bodies start after this line, each as a list of redirects and an index in it."""
        self._in_substitution = False

    @abstractmethod
    def structure(self, tokens: list[Token]) -> sh.Block:
        """The commands that the tokens make up."""

    def block(self, closed: bool) -> sh.Block:
        outline = Outline()
        outer = self._awaiting_body, self._in_substitution
        self._awaiting_body, self._in_substitution = [], closed
        try:
            with self.nested():
                self._tokens(outline, closed)
        finally:
            self._awaiting_body, self._in_substitution = outer[0] + self._awaiting_body, outer[1]
        return self.structure(outline.tokens)

    def _tokens(self, outline: Outline, closed: bool) -> None:
        while True:
            self.skip_space()
            start = self.position
            if closed and ")" not in outline.closers and self.take(")"):
                return
            if not self.peek():
                if closed:
                    raise Malformed("a closing ) is missing")
                return
            try:
                self._token(outline)
            except Malformed as error:
                if closed:
                    raise
                # With a quote left open, there is no telling what the rest means.
                self.position = len(self.text)
                at = self.extent(start)
                outline.add("c", at).command = sh.Unparsed(str(error), at)
            if self.depth + len(outline.closers) > limits.NESTING:
                raise TooDeep

    def skip_space(self, lines: bool = False) -> None:
        while True:
            self.match(_BLANKS)
            if found := self.match(_COMMENT):
                at = self.extent(found.start())
                self.comments[at] = sh.Comment(found.group(), at)
            if not lines or not self.take("\n"):
                return
            self._here_documents()

    def _token(self, outline: Outline) -> None:
        start = self.position
        if self.peek() == "\n":
            outline.end_command(self.extent(start))
            self.skip_space(lines=True)
        elif found := self.match(_OPERATOR):
            self._operator(outline, found.group(), self.extent(start))
        elif arithmetic := self.arithmetic("(("):
            self._compound_leaf(outline, arithmetic)
        elif self.take("("):
            outline.add("(", self.extent(start), ")")
        elif self.take(")"):
            self._close(outline, ")", start)
        elif found := self.match(_KEYWORD):
            self._keyword(outline, found.group(), start)
        elif found := self.match(_FUNCTION):
            outline.defines = found.group(1), self.extent(start)
        elif self.match(_BATS_TEST):
            outline.defines = self.word().literal or "", self.extent(start)
        else:
            self._simple(outline)

    def _operator(self, outline: Outline, operator: str, at: sh.Extent) -> None:
        if operator not in (";;", ";&", ";;&"):
            outline.add(operator, at)
        elif outline.closers[-1:] == ["esac"]:
            outline.add(";;", at).name = operator
            self._patterns(outline)
        else:
            outline.add("c", at).command = sh.Unparsed(f"{operator} is outside a case", at)

    def _keyword(self, outline: Outline, keyword: str, start: int) -> None:
        at = self.extent(start)
        if keyword == "!":
            outline.negated = not outline.negated
        elif keyword in ("time", "coproc"):
            self.match(_TIME_FORMAT if keyword == "time" else _COPROCESS_NAME)
        elif keyword == "[[":
            self._compound_leaf(outline, self._conditional(start))
        elif keyword == "function":
            self.skip_space()
            name = self.finish(self.parts(METACHARACTERS), start).literal or ""
            self.match(_PARENTHESES)
            outline.defines = name, at
        elif keyword in ("for", "select"):
            self._loop_header(outline, at)
        elif keyword == "case":
            self._case_header(outline, at)
        elif keyword in _OPENERS:
            outline.add(keyword, at, _OPENERS[keyword])
        elif keyword in ("fi", "done", "esac", "}"):
            self._close(outline, keyword, start)
        else:
            outline.end_command(at)
            outline.add(keyword, at)

    def _close(self, outline: Outline, closer: str, start: int) -> None:
        """Ends a compound command. `done}` among the closers is a loop whose body is in braces."""
        at = self.extent(start)
        outline.end_command(at)
        if outline.closers[-1:] == [closer]:
            outline.closers.pop()
        elif outline.closers[-1:] == [f"done{closer}"]:
            outline.closers.pop()
            closer = "done"
        else:
            outline.add("c", at).command = sh.Unparsed(f"{closer} closes nothing", at)
            return
        self._redirects(outline.add(closer, at))

    def _compound_leaf(self, outline: Outline, command: sh.Command) -> None:
        token = outline.add("c", command.at)
        token.command = command
        self._redirects(token)

    def _loop_header(self, outline: Outline, at: sh.Extent) -> None:
        token = outline.add("for v in c", at, "done")
        self.skip_space()
        token.command = self.arithmetic("((")
        if token.command is None:
            token.name = self.word().literal or ""
            self.skip_space(lines=True)
            if self.match(_IN):
                words = []
                self.skip_space()
                while self.at_word():
                    words.append(self.word())
                    self.skip_space()
                token.words = tuple(words)
        self.skip_space()
        self.take(";")
        self.skip_space(lines=True)
        outline.add(";", at)
        if self.take("{"):
            outline.add("do", at)
            outline.closers[-1] = "done}"

    def _case_header(self, outline: Outline, at: sh.Extent) -> None:
        self.skip_space()
        subject = self.word()
        self.skip_space(lines=True)
        if not self.match(_IN):
            raise Malformed("a case has no `in`")
        outline.add("case c in", at, "esac").words = (subject,)
        self._patterns(outline)

    def _patterns(self, outline: Outline) -> None:
        self.skip_space(lines=True)
        start = self.position
        if _ESAC.match(self.text, start):
            return
        self.take("(")
        patterns: list[sh.Word] = []
        while not patterns or self.take("|"):
            self.skip_space()
            patterns.append(self.word())
            self.skip_space()
        self.expect(")")
        outline.add("c )", self.extent(start)).words = tuple(patterns)

    def _conditional(self, start: int) -> sh.Command:
        words: list[sh.Word] = []
        self.skip_space(lines=True)
        while not self.match(_TEST_END):
            here = self.position
            if words and words[-1].bare == "=~":
                words.append(self._regular_expression())
            elif found := self.match(_TEST_OPERATOR):
                words.append(sh.Word((sh.Text(found.group()),), self.extent(here)))
            elif self.at_word():
                words.append(self.word())
            else:
                raise Malformed("a closing ]] is missing")
            self.skip_space(lines=True)
        at = self.extent(start)
        condition = condition_in(words, keyword=True)
        return sh.Conditional(condition, at) if condition else sh.Unparsed("[[ … ]] holds no valid test", at)

    def _regular_expression(self) -> sh.Word:
        start = self.position
        parts = self.parts(" \t\n()")
        while self.take("("):
            parts += [sh.Text("("), *self.balanced("(", ")"), sh.Text(")"), *self.parts(" \t\n()")]
        return self.finish(parts, start)

    def _simple(self, outline: Outline) -> None:
        start = end = self.position
        assignments: list[sh.Assignment] = []
        words: list[sh.Word] = []
        redirects: list[sh.Redirect] = []
        while True:
            if not self._redirect(redirects):
                if not self.at_word():
                    break
                word = self.word()
                assignment = None if words else sh.assignment_in(word)
                if assignment and assignment.name:
                    assignments.append(assignment)
                else:
                    words.append(word)
            end = self.position
            self.skip_space()
        if end == start:
            raise Malformed(f"{self.peek()} is out of place")
        token = outline.add("c", self.extent(start, end))
        token.command = sh.Simple(tuple(assignments), tuple(words), (), token.at)
        token.redirects = redirects

    def _redirects(self, token: Token) -> None:
        self.skip_space()
        while self._redirect(token.redirects):
            self.skip_space()

    def _redirect(self, redirects: list[sh.Redirect]) -> bool:
        found = self.match(_REDIRECT)
        if not found:
            return False
        operator = found.group(2) or found.group(3)
        self.match(_BLANKS)
        if not self.at_word():
            raise Malformed(f"{operator} has no target")
        start = self.position
        target = self.word()
        if operator in ("<<", "<<-"):
            written = self.text[start : self.position]
            delimiter = re.sub(r"""['"\\]""", "", written) if target.literal is None else target.literal
            target = sh.Word((sh.Text(delimiter, delimiter != written),), target.at)
            self._awaiting_body.append((redirects, len(redirects)))
        redirects.append(sh.Redirect(operator, target, self.extent(found.start()), found.group(1) or ""))
        return True

    def _here_documents(self) -> None:
        """Reads the here-documents that the line just ended has opened."""
        awaiting, self._awaiting_body = self._awaiting_body, []
        for redirects, place in awaiting:
            redirect = redirects[place]
            redirects[place] = redirect._replace(
                target=self._here_document(redirect.target, redirect.operator == "<<-")
            )

    def _here_document(self, delimiter: sh.Word, strip_tabs: bool) -> sh.Word:
        """Reads a here-document's body. It has expansions unless the delimiter is quoted."""
        start = self.position
        tabs = "\t*" * strip_tabs
        after = r"(?:\n|\Z|(?=\)))" if self._in_substitution else r"(?:\n|\Z)"
        last = re.compile(f"^{tabs}{re.escape(delimiter.literal or '')}{after}", re.MULTILINE).search(self.text, start)
        end, self.position = last.span() if last else (len(self.text), len(self.text))
        body = self.text[start:end]
        parts: list[sh.Part] = [sh.Text(body, quoted=True)]
        with self.reading(body, lambda offset: start + offset):
            if delimiter.bare is not None:
                try:
                    parts = self.string("")
                except Malformed as error:
                    at = self.extent(0, len(body))
                    parts.append(sh.Substitution((sh.Unparsed(str(error), at),), at, True))
            self.position = len(body)
            word = self.finish(parts, 0)
        return _without_tabs(word) if strip_tabs else word


def _without_tabs(body: sh.Word) -> sh.Word:
    parts = [
        sh.Text(re.sub(r"(?<=\n)\t+" if place else r"(?m)^\t+", "", part.value), quoted=True)
        if isinstance(part, sh.Text)
        else part
        for place, part in enumerate(body.parts)
    ]
    return body._replace(parts=tuple(parts))
