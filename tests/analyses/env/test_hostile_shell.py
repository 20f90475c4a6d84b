"""Scripts that are built to exhaust the analysis end in an answer that does not hide the key."""

import pytest

from goalint.analyses.env.model import fits
from goalint.analyses.env.shell import shell_usage
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Memory


def chain(length, body):
    return "".join(f"f{n}() {{ {body.replace('NEXT', f'f{n + 1}')}; }}\n" for n in range(length))


SCRIPTS = {
    "nesting": "( " * 100_000 + "echo $APP_X" + " )" * 100_000,
    "doubling": "a=xx\n" + "a=$a$a\n" * 60 + "echo $APP_X",
    "doubling list": "a=(x)\n" + 'a=("${a[@]}" "${a[@]}")\n' * 60 + "echo $APP_X",
    "doubling arguments": "set -- x\n" + 'set -- "$@" "$@"\n' * 60 + "echo $APP_X",
    "call chain": chain(3000, 'NEXT "$1"') + "f3000() { echo ${!1}; }\nf0 APP_X",
    "call tree": chain(60, 'NEXT "a$1"; NEXT "b$1"') + "f60() { echo $1; }\nf0\necho $APP_X",
    "recursion": 'f() { f "$1"; f "$1"; echo ${!1}; }; f APP_X',
    "alternatives": "n=\n" + "if t; then n=${n}A; else n=${n}B; fi\n" * 60 + "echo ${!n} $APP_X",
    "loops": "for a in 1 2 3 4 5 6; do n=$n$a; " * 40 + "echo $APP_X" + "; done" * 40,
    "braces": "echo " + "{a,b}" * 60 + " $APP_X",
    "eval of itself": "a='eval $a; eval $a'; eval $a; echo $APP_X",
    "references": "declare -n a=b b=a; echo $a $APP_X",
    "arithmetic": "A=B; B=A; echo $((A)) $APP_X",
    "pattern": f"a={'a' * 190}; echo ${{a//*a*a*a*a*a*a*a*b/c}} ${{a##*a*a*b}} $APP_X",
    "operands with no operator": 'echo "${@APP_Y:auto}" $APP_X',
    "long list": "t && " * 5000 + "echo $APP_X",
    "long word": "echo " + "a'b'" * 50_000 + "$APP_X",
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_key_is_found_or_the_script_is_a_gap(name):
    usage = shell_usage(Program(Memory({"run.sh": SCRIPTS[name].encode()})), ["run.sh"])
    assert usage.gaps or any(fits(read.key, "APP_X") for read in usage.reads)
