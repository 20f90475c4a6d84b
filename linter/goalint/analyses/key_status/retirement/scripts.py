"""Recognises the notice that a key is ignored, in a shell script. `keys.py` says what a notice is.

    [ -z "${APP_FAST:-}" ] || echo "APP_FAST is ignored" >&2
    for key in APP_A APP_B; do
      if [[ -n ${!key+x} ]]; then die "$key was removed"; fi
    done

Every expansion of the key, or of the variable that holds its name, must be inside such a command.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from goalint.analyses.env.model import Read, spells
from goalint.analyses.key_status.retirement.messages import says_ignored
from goalint.base.places import Site
from goalint.engine.facts import shell as sh
from goalint.engine.link.program import Program
from goalint.engine.shell.conditions import condition_in
from goalint.languages.shell.frontend import parse_shell

_PRINT_OR_EXIT = ("echo", "printf", "exit", "logger", "cat", "date")
_IN_A_FUNCTION = ("local", "shift", "return")
# Matches `warn`, `log_error` and `die`, which a sourced file may define.
_PRINTS_BY_NAME = r"(?:log[_:]*)?(?:log|info|warn|warning|err|error|die|fail|fatal)"
_STREAMS = ("1", "2", "/dev/stderr", "/dev/stdout")


def notices_in_script(program: Program, read: Read) -> list[Site]:
    # An indirect read in a function is placed at the call, and its trail ends at the expansion.
    site = next((step.site for step in read.trail if " uses it in " in step.note), read.site)
    parsed = _parsed(program.snapshot.text_or_none(site.path) or "")
    script, expansions = parsed.script, parsed.expansions
    names = {each.name for each in expansions if each.indirect and each.at[:2] == site[1:3]}
    notices = list(_Notices(parsed, read.key, names).commands())
    inside = {id(each) for notice in notices for each in sh.walk(notice)}
    uses = (each for each in expansions if each.name == read.key or (each.indirect and each.at.line == site.line))
    is_covered = any(each.at.line <= site.line <= each.at.end_line for each in notices)
    holds = is_covered and not script.unparsed and all(id(each) in inside for each in uses)
    return [each.at.site(site.path) for each in notices] if holds else []


class _Parsed:
    """A script and the parts of it that each key which it reads asks for."""

    def __init__(self, text: str) -> None:
        self.script = parse_shell(text)
        nodes = list(sh.walk(self.script.body))
        self.expansions = [each for each in nodes if isinstance(each, sh.Parameter)]
        self.functions = {each.name: each for each in nodes if isinstance(each, sh.Function)}
        # The status of a command in a condition decides something else.
        conditions = (each.condition for each in nodes if isinstance(each, sh.Branch | sh.While))
        tested = {id(each) for condition in conditions for each in sh.walk(condition)}
        self.branches = [each for each in nodes if isinstance(each, sh.If | sh.AndOr) and id(each) not in tested]
        # Matches `set -eu` and `set -o nounset`, under which a bare `$KEY` makes the key required.
        self.must_be_set = re.search(r"(?m)^\s*set .*(?:-[a-z]*u|nounset)", self.script.text) is not None


_parsed = lru_cache(maxsize=256)(_Parsed)


class _Notices:
    def __init__(self, parsed: _Parsed, key: str, names: set[str]) -> None:
        """`names` are the variables that hold the key's name."""
        self._key, self._names = key, names
        self._functions, self._branches, self._must_be_set = parsed.functions, parsed.branches, parsed.must_be_set

    def commands(self) -> Iterator[sh.If | sh.AndOr]:
        for node in self._branches:
            body: sh.Block
            match node:
                case sh.If((sh.Branch((test,), body),), ()):
                    outcome = True
                case sh.AndOr((test, *rest), (operator, *others)) if "||" not in others:
                    outcome, body = operator == "&&", tuple(rest)
                    body = body if outcome or not others else ()
                case sh.AndOr((test, printing, sh.Simple(name="true" | ":")), ("&&", "||")):
                    outcome, body = True, (printing,)
                case _:
                    continue
            if self._shows_set(test, outcome) and self._is_notice(body):
                yield node

    def _shows_set(self, test: sh.Command | sh.Test | sh.Logic | None, outcome: bool) -> bool:
        """Whether a test has this outcome only when the key is set."""
        match test:
            case sh.Not(inner) | sh.Logic("!", (inner,)):
                return self._shows_set(inner, not outcome)
            case sh.Conditional(expression):
                return self._shows_set(expression, outcome)
            case sh.Simple(name="[" | "test" as name, words=words):
                return self._shows_set(condition_in(words[1 : -1 if name == "[" else None]), outcome)
            case sh.Test("-v", (word,)):
                return outcome and word.literal == self._key
            case sh.Test("-n" | "-z" as operator, (word,)):
                return (operator == "-n") == outcome and self._is_empty_when_unset(word)
            case sh.Test("=" | "==" | "!=" as operator, (word, other)) if other.literal is not None:
                is_equal = (operator != "!=") == outcome
                return is_equal == bool(other.literal) and not other.has_glob and self._is_empty_when_unset(word)
        return False

    def _is_empty_when_unset(self, word: sh.Word) -> bool:
        match [part for part in word.parts if not isinstance(part, sh.Text) or part.value]:
            case [sh.Parameter(name, operator=operator, operands=operands, indirect=indirect)]:
                is_empty = operator in ("-", ":-") and all(each.literal == "" for each in operands)
                is_safe = is_empty or operator in ("+", ":+") or not (operator or self._must_be_set)
                return is_safe and (name in self._names if indirect else name == self._key)
        return False

    def _is_notice(self, body: sh.Block) -> bool:
        parts = list(sh.walk(body))
        message = " ".join(each.value for each in parts if isinstance(each, sh.Text))
        variables = {each.name for each in parts if isinstance(each, sh.Parameter) and not each.indirect}
        is_named = spells(message, self._key) or not self._names.isdisjoint(variables)
        return is_named and says_ignored(message) and self._only_prints(body, ())

    def _only_prints(self, body: object, callers: tuple[str, ...]) -> bool:
        """`callers` are the script's own functions that are being looked through."""
        for node in sh.walk(body):
            match node:
                case (
                    sh.Assignment()
                    | sh.Arithmetic()
                    | sh.Pipeline()
                    | sh.Function()
                    | sh.Parameter(operator=":=" | "=")
                ):
                    return False
                case sh.Redirect(operator, target) if ">" in operator and target.literal not in _STREAMS:
                    return False
                case sh.Simple(name=str(name)) if name in self._functions:
                    if name in callers or not self._only_prints(self._functions[name].body, (*callers, name)):
                        return False
                case sh.Simple(name=name, words=words):
                    known = _PRINT_OR_EXIT + (_IN_A_FUNCTION if callers else ())
                    is_known = name in known or re.fullmatch(_PRINTS_BY_NAME, name or "")
                    if not is_known or any(word.literal == "-v" for word in words):
                        return False
        return True
