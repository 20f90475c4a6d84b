"""Words, patterns, operators and `printf` give what real bash gives, or say that they do not know."""

import itertools
import math
import shlex
import subprocess

import pytest

from goalint.engine.facts import shell as sh
from goalint.engine.shell import patterns
from goalint.engine.shell.arithmetic import ANY, TRUE, calculate, integer, variables_in
from goalint.engine.shell.parameters import edit
from goalint.engine.shell.printf import formatted, numeric_arguments
from goalint.engine.shell.static_words import StaticExpander
from goalint.engine.shell.unknowns import UNKNOWN
from goalint.engine.shell.words import Segment, expand_braces, fields, split_text
from goalint.languages.shell.frontend import parse_shell


def printed_by_bash(commands):
    script = "".join(f"{command}\nprintf '\\0'\n" for command in commands)
    done = subprocess.run(["bash", "-f"], input=script, capture_output=True, text=True, env={"LC_ALL": "C"})
    assert not done.stderr
    return done.stdout.split("\0")[:-1]


def word_of(text):
    return parse_shell(f": {text}").body[0].words[1]


TEXTS = ("", "a", "a/b.c.d", "a-b-a", "*", "]", "x(1)", "A b\nc", "\\")
PATTERNS = ("a", "*", "?", "*.*", "*/", "a*a", "*-*-*", "**a", "[a-c]*", "[!a]", "[]a]", "[[:upper:]]*", r"\*", r"*\(*")
PATTERNS += (r"[\]]", r"[\\/]", "[z-a]")


def test_patterns_match_as_in_bash():
    cases = list(itertools.product(TEXTS, PATTERNS))
    real = printed_by_bash(f"case {shlex.quote(text)} in {pattern}) printf y;; esac" for text, pattern in cases)
    assert {case: patterns.matches(*case) for case in cases} == dict(zip(cases, map(bool, real), strict=True))


def test_a_quoted_text_matches_only_itself():
    for text, other in itertools.product((*TEXTS, *PATTERNS, "@(a)"), repeat=2):
        assert patterns.matches(other, patterns.quote(text)) is (text == other)


@pytest.mark.parametrize("pattern", ["@(a|b)", "[[:punct:]]", "a" + UNKNOWN])
def test_a_pattern_that_is_not_followed_has_no_answer(pattern):
    assert patterns.matches("a", pattern) is None


def test_many_stars_do_not_backtrack():
    assert patterns.matches("a" * 4000, "*a" * 40 + "*b") is False


def test_operators_edit_as_in_bash():
    edits = [(operator, [pattern]) for operator in ("#", "##", "%", "%%") for pattern in PATTERNS]
    edits += [(operator, [pattern, "_"]) for operator in ("/", "//", "/#", "/%") for pattern in ("a", "[a-c]", "-*")]
    edits += [(operator, []) for operator in ("^", "^^", ",", ",,")]
    edits += [(":", operands) for operands in (["1"], [" -2"], [" -20"], ["0", "2"], ["20", "1"])]
    cases = [(text, operator, operands) for text in TEXTS for operator, operands in edits]
    real = printed_by_bash(
        f'v={shlex.quote(text)}; v=${{v{operator}{operator[0].join(operands)}}}; printf %s "$v"'
        for text, operator, operands in cases
    )
    assert [(case, edit(*case)) for case in cases] == list(zip(cases, real, strict=True))


def test_an_edit_keeps_what_is_unknown():
    assert edit(f"APP_{UNKNOWN}.sh", "%", [".sh"]) == f"APP_{UNKNOWN}"
    assert edit(f"app-{UNKNOWN}", "//", ["-", "_"]) == f"app_{UNKNOWN}"
    assert edit(f"a{UNKNOWN}", ":", ["1"]) is None
    assert edit("a", "/", ["a", "&"]) is None


VARIABLES = {"x": ["1 2"], "e": [""], "s": [" p "], "b": ["{c,d}"], "@": ["u v", "", "w"]}
WORDS = (
    *("$x", '"$x"', "a$x", "a${s}b", "$e", '"$e"', "$e$s", '""$s', '"$@"', 'a"$@"b', "$@", "$b", '{a,b}$x"*"'),
    *("{a,b}{1..2}", "{a,{b,c}}", '{a,"b c"}', "{$x,y}", "{,a}", "{a}", "{}", "{a,b", "x{{a,b}}", '"{a,b}"', r"{a\,b}"),
    *("HEAD@{1}..HEAD", "{1..$x}"),
)


def fields_of(text):
    def segment(part):
        return Segment(part, [part.value] if isinstance(part, sh.Text) else VARIABLES[part.name])

    return "".join(
        "<" + "".join(chunk.value for chunk in chunks) + ">"
        for word in expand_braces(word_of(text))
        for chunks in fields(map(segment, word.parts), lambda value: [each or None for each in split_text(value)])
    )


def test_words_give_the_fields_that_bash_gives():
    setting = "x='1 2' e= s=' p ' b='{c,d}'; set -- 'u v' '' w"
    real = printed_by_bash(f'{setting}; for f in {word}; do printf "<%s>" "$f"; done' for word in WORDS)
    assert {word: fields_of(word) for word in WORDS} == dict(zip(WORDS, real, strict=True))


@pytest.mark.parametrize("text", ["{1..500}", "{01..03}", "{3..1}", "{a..c}", "{1..9..2}", "{a,b}" * 9])
def test_braces_that_are_not_followed(text):
    assert expand_braces(word_of(text)) is None


def test_printf_prints_as_in_bash():
    cases = [("%s=%03d\\n", ["a", "7", "b", "8"]), ("%-4s|%3s|%.1s", ["a", "b", "cd"]), ("100%%", ["unused"])]
    cases += [("%x %o %d", ["255", "8", "'A"]), ("%b%c%q", ["a\\tb", "xyz", "a/b"]), ("<%s%s>", ["a"]), ("\\x41", [])]
    real = printed_by_bash(shlex.join(["printf", form, *arguments]) for form, arguments in cases)
    assert [formatted(*case) for case in cases] == real


def test_what_printf_does_not_follow_is_unknown():
    assert formatted("%'d %.2f %x %5s", ["1000", "1", "-1", f"a{UNKNOWN}"]) == " ".join([UNKNOWN] * 4)
    assert formatted("%s!", [f"a{UNKNOWN}"]) == f"a{UNKNOWN}!"
    assert formatted("%s", ["a" * 3000] * 3).endswith(UNKNOWN)
    assert numeric_arguments("%s%% %d\\n", ["a", "1", "b", "x"]) == ["1", "x"]


def number(text):
    value = integer(text)
    return None if value is None else (value, value)


def test_arithmetic_is_that_of_bash():
    texts = ("1 + 2 * 3", "-7 / 2", "-7 % 2", "(1 + 2) * 3 >= 9 && !0", "n = 2, n *= 4, n++ + n")
    real = printed_by_bash(f"printf %s $(({text}))" for text in texts)
    assert [calculate(text, lambda _: ANY, number)[0] for text in texts] == list(map(number, real))


def test_arithmetic_on_a_count():
    assert calculate("n += 1, n > 0", lambda _: (0, math.inf), number) == (TRUE, {"n": (1, math.inf)})
    assert calculate("n << 1", lambda _: (1, 1), number) == (ANY, {})
    uses = [("a", False, True), ("b", True, True), ("c", True, False), ("d", True, True)]
    assert list(variables_in("a = ++b + c[16#f], d -= 1")) == uses


def test_a_word_is_guessed_from_its_text():
    expander = StaticExpander(lambda part: {"ARGS": "-x -q"}.get(part.name), lambda _: "…")
    written = ("$ARGS", '"$ARGS"', '"${DIR:-tests}"', "${DIR:=a}/$(date)")
    assert [expander.fields(word_of(text)) for text in written] == [["-x", "-q"], ["-x -q"], ["tests"], ["a/…"]]
