"""The shell front end gives the structure that bash gives, also where its grammar does not."""

import pytest

from goalint.api.shell import assignment_in, condition_in, parse_shell, walk
from goalint.api.shell import syntax as sh


def shape(node):
    """A script's structure, with simple commands as their names and redirects."""
    if type(node) is tuple:
        return "; ".join(shape(item) for item in node)
    if isinstance(node, sh.Simple):
        return (node.name or "") + "".join(redirect.operator for redirect in node.redirects)
    inside = [shape(field) for field in node if isinstance(field, tuple) and field and _has_command(field)]
    return f"{type(node).__name__}({', '.join(inside)})"


def _has_command(node):
    return any(isinstance(item, sh.Command) for item in walk(node))


def only(text, kind):
    (found,) = [node for node in walk(parse_shell(text).body) if isinstance(node, kind)]
    return found


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a && b > f", "AndOr(a; b>)"),
        ("a | b 2>&1 && c | d || e", "AndOr(Pipeline(a; b>&); Pipeline(c; d); e)"),
        ("! a | b && ! { c; }", "AndOr(Not(Pipeline(a; b)); Not(Group(c)))"),
        ("! ! a", "a"),
        ("a &&\n  # why\n  b", "AndOr(a; b)"),
        ("a && b & c", "Background(AndOr(a; b)); c"),
        ("a <<E; b\nx\nE\nc", "a<<; b; c"),
        ("a <<E 2>&1 | b\nx\nE", "Pipeline(a<<>&; b)"),
        ("while a; do b; done < f | c", "Pipeline(Redirected(While(a, b)); c)"),
        ("if a; then b; elif c; d; then e; else f; fi", "If(Branch(a, b); Branch(c; d, e), f)"),
        ("{ if a; then b; fi }", "Group(If(Branch(a, b)))"),
        ("case x in (a|b) c;; d) ;& *) e & esac", "Case(Arm(c); Arm(); Arm(Background(e)))"),
        ("case x in esac", "Case()"),
        ("f() ( a ) > x; function g { b; }", "Function(Redirected(Subshell(a))); Function(Group(b))"),
        ("f()\n{\n a\n}; g() [[ x ]]", "Function(Group(a)); Function(Conditional())"),
        ("f() for x; do a; done", "Function(For(a))"),
        ("for x do a; done; for ((;;)) { b; }", "For(a); CountedFor(b)"),
        ("((a); b); ((x++))", "Subshell(Subshell(a); b); Arithmetic()"),
        ('@test "it works" {\n a\n}', "Function(Group(a))"),
        ("time -p a | b", "Pipeline(a; b)"),
        ("echo if fi } done", "echo"),
        ("a\nfi\nb", "a; Unparsed(); b"),
        ("a\nif b; then c", "a; Unparsed(b; c)"),
        ("a\necho 'open\nb", "a; Unparsed()"),
        ("a\nb &&", "a; Unparsed(b)"),
    ],
)
def test_structure(text, expected):
    assert shape(parse_shell(text).body) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"""a'b c'"d\"\e"\ f$'\x41\101\n'""", 'ab cd"\\e fAA\n'),
        ("a\\\nb", "ab"),
        ("a#b", "a#b"),
        ('""', ""),
        ("@(a|b)$", "@(a|b)$"),
    ],
)
def test_literal_words(text, expected):
    assert only(f"echo {text}", sh.Simple).words[1].literal == expected


@pytest.mark.parametrize(
    ("text", "name", "operator", "operands"),
    [
        ("${K:-a b}", "K", ":-", ["a b"]),
        ("\"${K:-'}'}\"", "K", ":-", ["'}'"]),
        ('"${K:-"x"}"', "K", ":-", ["x"]),
        (r"${K//\//-}", "K", "//", ["/", "-"]),
        ("${K: -2:1}", "K", ":", [" -2", "1"]),
        ("${!APP_@}", "APP_", "names", []),
        ("${!list[@]}", "list", "keys", []),
        ("${#}", "#", "", []),
        ("${K@Q}", "K", "@", ["Q"]),
        ("$10", "1", "", []),
    ],
)
def test_parameters(text, name, operator, operands):
    found = only(f"echo {text}", sh.Parameter)
    assert (found.name, found.operator, [word.literal for word in found.operands]) == (name, operator, operands)


@pytest.mark.parametrize(
    "text",
    [
        "é=1\necho 'é' $K",
        "echo `a \\`b $K\\``",
        'x="$(case a in a) echo "$K";; esac)"',
        "x=$(cat <<E\n) it's $K\nE\n)",
        "cat <<A <<-'B'\n$K\nA\n\t$L\n\tB",
        "[[ a =~ ^(b| c)$K ]]",
        "declare -A m=([a]=1 # it's\n [b]=$K)",
        "diff <(echo $K) f",
        "echo $((a) | b $K)",
    ],
)
def test_a_parameter_is_found_at_its_place(text):
    script = parse_shell(text)
    assert not script.unparsed
    assert script.source(only(text, sh.Parameter).at) == "$K"


def test_here_document_loses_its_tabs():
    assert only("cat <<-E\n\ta\n\t\tb\n\tE\n", sh.Redirect).target.literal == "a\nb\n"


def test_assignments():
    command = only("A=1 b[2]+=x export C=3", sh.Simple)
    assert [(a.name, a.value.literal, a.append) for a in command.assignments] == [("A", "1", False), ("b", "x", True)]
    assert assignment_in(command.words[1]).name == "C"


def test_conditions():
    keyword = only("[[ ! -f a || ( b == c && d ) ]]", sh.Conditional).expression
    command = condition_in(only(r"test ! -f a -o \( b == c -a d \)", sh.Simple).words[1:])
    for condition in (keyword, command):
        operators = [node.operator for node in walk(condition) if isinstance(node, sh.Test | sh.Logic)]
        assert operators == ["||", "!", "-f", "&&", "==", "-n"]


def test_comments():
    assert [c.text for c in parse_shell("# a\nb '#' # c\ncat <<E\n# d\nE").comments] == ["# a", "# c"]


@pytest.mark.parametrize("opener", ["( ", "$(", "${a:-", "$((", "{ ", "a=(", '"$(', "if ", "<("])
def test_deep_nesting_is_refused(opener):
    (refused,) = parse_shell(opener * 100_000).unparsed
    assert "nests" in refused.reason
