"""Constants that decide a predicate program, and values that only look constant."""

import pytest

from eval_cases import rules

RUN = 'subprocess.run(["./app"]).returncode'


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f'code = {RUN}\nassert f"status {{code}}"', "E101"),
        (f'code = {RUN}\nassert code == 0, f"status {{code}}"', ""),
        ('name = "out"\nopen(f"{name}.txt", "w").write("ok")\nassert open("out.txt").read() == "ok"', "E102"),
        ('name = "in"\nopen(f"{name}.txt", "w").write("ok")\nassert open("out.txt").read() == "ok"', ""),
        ('if not os.path.exists("docs/guide.md"):\n    sys.exit(1)', "E104"),
        ('if not os.path.exists("docs/guide.md"):\n    sys.exit(-1)', "E104"),
        (f"bad = []\ndef check():\n    if {RUN}:\n        bad.append(1)\ncheck()\nassert not bad", ""),
        (f"seen = {{'bad': 0}}\ndef check():\n    seen['bad'] = {RUN}\ncheck()\nsys.exit(seen['bad'])", ""),
        ("from shop.limits import MOST\nassert MOST == 3", ""),
    ],
)
def test_python(source, expected):
    files = {"evals/case.py": f"import os, subprocess, sys\n{source}\n", "shop/limits.py": "MOST = 3\n"}
    assert rules(files) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if fails() && 2*3 != 6 { os.Exit(1) }", "E101"),
        ("if fails() && 2*3 == 6 { os.Exit(1) }", ""),
        ("set(&code)\nos.Exit(code)", ""),
    ],
)
def test_go(body, expected):
    top = 'package main\nimport ("os"; "os/exec")\nvar code = 0\n'
    top += 'func fails() bool { return exec.Command("./app").Run() != nil }\n'
    top += "func set(code *int) { if fails() { *code = 1 } }\n"
    assert rules({"evals/case/main.go": f"{top}func main() {{\n{body}\n}}\n"}) == expected
