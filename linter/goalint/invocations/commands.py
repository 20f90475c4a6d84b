"""Reads shell text for the commands in it, and tells what each one starts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from goalint.facts import shell as sh
from goalint.frontends.shell import parse_shell
from goalint.invocations.model import APPROVED_VARIABLE, Argument
from goalint.places import Site
from goalint.surfaces.model import Snippet

Environment = Mapping[str, Argument]

_ONLY_MENTION = frozenset(
    {"echo", "printf", ":", "true", "false", "cat", "grep", "which", "type", "test", "[", "git", "export", "alias"}
)
_DECLARING = ("export", "declare", "readonly", "local", "env")


class Call(NamedTuple):
    """One command, with its variables filled in where the file gives their values."""

    words: Sequence[Argument]
    environment: Environment
    disarmed: Argument | None

    def after(self, pattern: str) -> Iterator[Sequence[Argument]]:
        """The words that follow each one naming a program that matches, whichever launcher comes before it."""
        if self.words[0].text not in _ONLY_MENTION:
            for place, word in enumerate(self.words):
                if re.fullmatch(pattern, word.text.rpartition("/")[2], re.IGNORECASE):
                    yield self.words[place + 1 :]


def calls_in(path: str, snippet: Snippet, environment: Environment, *, errexit: bool, pipefail: bool) -> Iterator[Call]:
    """The commands of a script, in the order of its text."""
    script = parse_shell(snippet.text)
    known = dict(environment)
    for node in sh.walk(script.body):
        if not isinstance(node, sh.Simple):
            continue

        def site(at: sh.Extent) -> Site:
            return Site(path, snippet.line_of(at.line))

        declared = map(sh.assignment_in, node.words[1:]) if node.name in _DECLARING else ()
        own = {
            each.name: Argument(_text(each.value, known), site(each.at))
            for each in (*node.assignments, *filter(None, declared))
        }
        words = [
            Argument(text, _origin(word, known) or site(word.at)) for word in node.words for text in _split(word, known)
        ]
        if not words or node.name in _DECLARING[:-1]:
            known |= own
        if words:
            why = _why_harmless(script, node, errexit=errexit, pipefail=pipefail)
            yield Call(words, known | own, Argument(why, site(node.at)) if why else None)


def approvals_in(path: str, text: str) -> Iterator[Argument]:
    """Each line that sets the approval variable, in whatever syntax, with the value that it gives."""
    setting = rf"""(?<![\w${{.]){APPROVED_VARIABLE}["']?\]?\s*(?:[:?+]?=|:(?![-+?])|<<|$)(.*)"""
    for number, line in enumerate(text.split("\n") if APPROVED_VARIABLE in text else (), 1):
        found = re.search(setting, re.sub(r"(^|\s)(#|//).*", "", line).rstrip())
        if found and not re.search(r"\bunset\b|\s-u\s", line) and not re.match(r"""\s*(""|'')(\s|$)""", found[1]):
            yield Argument(found[1].strip(), Site(path, number))


def _text(word: sh.Word, known: Environment) -> str:
    return "".join(_part_text(part, known) for part in word.parts)


def _part_text(part: sh.Part, known: Environment) -> str:
    if isinstance(part, sh.Text):
        return part.value
    if isinstance(part, sh.Array):
        return " ".join(_text(item, known) for item in part.items)
    if not isinstance(part, sh.Parameter):
        return "$(…)"
    if part.name in known:
        return known[part.name].text[:1000]
    if part.operator in (":-", "-", ":=") and part.operands:
        return _text(part.operands[0], known)
    return f"${part.name if part.name.strip('_') else '…'}"


def _split(word: sh.Word, known: Environment) -> list[str]:
    """A word's text; several words when it is an unquoted variable or an array."""
    spreads = any(isinstance(part, sh.Parameter) and (part.index or not part.quoted) for part in word.parts)
    return _text(word, known).split() if spreads else [_text(word, known)]


def _origin(word: sh.Word, known: Environment) -> Site | None:
    """Where the variable that a word consists of was set."""
    part = word.parts[0] if len(word.parts) == 1 else None
    return known[part.name].site if isinstance(part, sh.Parameter) and part.name in known else None


def _why_harmless(script: sh.Script, command: sh.Simple, *, errexit: bool, pipefail: bool) -> str:
    return ""
