"""Writes a probe's case, or a call that a search found, as a Go test that runs without goalint."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import resources

from goalint.tools.review.go.stand_ins import PARTS
from goalint.tools.review.go.terms import GoSource, quoted
from goalint.tools.review.probes.cases import CallResult, Case, Probe, SwallowCheck, slug, stamp
from goalint.tools.review.results import KeptTest, Oracle
from goalint.tools.review.search.model import Aspect

_SHARED = {
    "standInDescribe(": "describe.go",
    "standInText(": "describe.go",
    "standInRequest(": "http.go",
    "standInHolding(": "terms.go",
    "standInTime(": "terms.go",
}
"""The functions that a test shares with `runners/go/inside`, and their files there."""


def case_test(probe: Probe, case: Case, oracle: Oracle | None, results: int) -> KeptTest:
    """`results` is how many the function has."""
    setup = [line for line in case.setup if oracle is Oracle.LEAK or not line.startswith("openFiles")]
    checks = {
        Oracle.LEAK: (case.leaked, "a resource was left open"),
        Oracle.INJECTION: (case.injected, "the input ran as code"),
        Oracle.SWALLOWED: (case.fault_reached, "the failure was swallowed: the function has no error result"),
    }
    lines = [_within(case.call), *(_fail_if(*checks[oracle]) if oracle in checks else ())]
    if oracle is Oracle.SWALLOWED and probe.swallow_check is SwallowCheck.ANY_RESULT:
        call = _within(f"{'_, ' * (results - 1)}err = {case.call}")
        lines = ["var err error", call, *_fail_if("err == nil", "the failure was swallowed")]
    words = [*slug(probe.function.name), *slug(case.label), *slug(oracle or "holds")]
    return _kept(probe.test_file, words, [*setup, *lines], probe.preamble)


def search_test(
    function: str, file: str, preamble: Sequence[str], source: GoSource, wanted: CallResult, about: Oracle | Aspect
) -> KeptTest:
    lines = [_within(source.call)]
    if isinstance(about, Aspect) and wanted.error:
        lines = ["defer func() { recover() }()", source.call, 't.Fatal("the base panicked")']
    elif isinstance(about, Aspect):
        is_effect = about is Aspect.EFFECT
        values, text = (", ".join(source.watched), wanted.effect) if is_effect else (source.call, wanted.result)
        check = f'if got, want := fmt.Sprintf("%.4000s", standInDescribe({values})), {quoted(text)}; got != want {{'
        lines = [*[source.call] * is_effect, check, '\tt.Fatalf("got %s; the base gave %s", got, want)', "}"]
    words = [*slug(function), *slug(about), stamp(*source.setup, source.call)]
    return _kept(file, words, [*source.setup, *lines], preamble)


def _kept(file: str, words: Sequence[str], lines: Sequence[str], preamble: Sequence[str]) -> KeptTest:
    name = "TestAdversarial" + "".join(word[0].upper() + word[1:] for word in words)
    code = go_test(name, lines)
    return KeptTest(file, name, code, with_stand_ins(preamble, code))


def _within(call: str) -> str:
    return f"standInWithin(t, func() {{ {call} }})"


def _fail_if(condition: str, complaint: str) -> list[str]:
    return [f"if {condition} {{", f"\tt.Fatal({json.dumps(complaint)})", "}"]


def go_test(name: str, lines: Iterable[str]) -> str:
    body = textwrap.indent("\n".join(lines), "\t")
    return f"func {name}(t *testing.T) {{\n{body}\n}}"


def with_stand_ins(preamble: Sequence[str], code: str) -> tuple[str, ...]:
    found = list(preamble)
    for word, part in (PARTS | _shared_functions()).items():
        found += [part] if word in "\n".join([*found, code]) else []
    return tuple(found)


@cache
def _shared_functions() -> dict[str, str]:
    inside = resources.files("goalint.analyses.runners.go").joinpath("inside")
    texts = {word: inside.joinpath(name).read_text(encoding="utf-8") for word, name in _SHARED.items()}
    return {
        word: re.findall(rf"(?ms)^(?://[^\n]*\n)*func {re.escape(word)}.*?^}}", text)[0] for word, text in texts.items()
    }
