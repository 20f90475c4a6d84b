"""How the builtins take their arguments."""

import pytest

from goalint.engine.shell.builtins import BuiltinSyntax, declaration_in
from goalint.languages.shell.frontend import parse_shell

SYNTAX = BuiltinSyntax(text=str, value=str)


@pytest.mark.parametrize(
    ("line", "output"),
    [("a b", "a b\n"), ("-n a", "a"), ("-nE -nn a", "a"), (r"-e a\tb", "a\tb\n"), ("-- a", "-- a\n")],
)
def test_echo(line, output):
    echo = SYNTAX.echo(line.split())
    assert echo.output(" ".join(echo.operands)) == output


@pytest.mark.parametrize(
    ("method", "line", "expected"),
    [
        ("printf", "-v x %s a", ("%s", ["a"], "x")),
        ("printf", "-vx -- -a", ("-a", [], "x")),
        ("printf", "--- a", None),
        ("printf", "-v x", None),
        ("set", "-eo pipefail +u", ([("errexit", True), ("pipefail", True), ("nounset", False)], None)),
        ("set", "-a x -e", ([("allexport", True)], ["x", "-e"])),
        ("set", "--", ([], [])),
        ("set", "-", ([], None)),
        ("set", "- x", ([], ["x"])),
        ("trap", "-- bye 0 err", ("bye", ["EXIT", "ERR"])),
        ("trap", "- EXIT", (None, ["EXIT"])),
        ("trap", "EXIT", (None, ["EXIT"])),
        ("trap", "-p EXIT", (None, [])),
        ("cd", "-P -- docs", "docs"),
        ("cd", "-", None),
        ("cd", "", None),
    ],
)
def test_arguments(method, line, expected):
    assert getattr(SYNTAX, method)(line.split()) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("read -rp Name: a b", (["a", "b"], False, "rp")),
        ("read -t 1", (["REPLY"], False, "t")),
        ("read -ra list", (["list"], True, "ra")),
        ("mapfile -t -c 1 list", (["list"], True, "tc")),
        ("readarray", (["MAPFILE"], True, "")),
    ],
)
def test_read(line, expected):
    name, *arguments = line.split()
    assert SYNTAX.read(name, arguments) == expected


def test_values_of_another_kind_are_handed_back():
    syntax = BuiltinSyntax(text=lambda value: value if isinstance(value, str) else "", value=str)
    unknown = object()
    assert syntax.printf(["-v", unknown, "%s", unknown]) == ("%s", [unknown], unknown)


def test_a_declaration():
    def declared(text):
        return declaration_in(parse_shell(text).body[0])

    found = declared('typeset -rx +i A=1 B "$c"')
    assert (found.letters, found.removed, len(found.operands)) == ({"r", "x"}, {"i"}, 3)
    assert (found.exports, found.makes_locals, [each.name for each in found.assignments]) == (True, True, ["A"])
    assert not declared("declare -g A").makes_locals
    assert declared("echo A=1") is None
