"""Go and Python programs whose exit status is the verdict."""

import pytest

from eval_cases import rules

PRELUDE = "import contextlib, glob, json, os, subprocess, sys\nfrom pathlib import Path\n"
RUN = 'subprocess.run(["./app"])'
MAIN = '\nif __name__ == "__main__":\n    '


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('print("PASS")', "E101"),
        (f"{RUN}\nsys.exit(0)", "E101"),
        (f'if {RUN}.returncode != 0:\n    print("FAIL")', "E101"),
        (f"def main():\n    return {RUN}.returncode{MAIN}main()", "E101"),
        (f"def main():\n    if {RUN}.returncode:\n        return 0\n    return 0{MAIN}sys.exit(main())", "E101"),
        (f"try:\n    assert {RUN}.returncode == 0\nexcept AssertionError:\n    pass", "E101"),
        ('try:\n    subprocess.run(["./app"], check=True)\nexcept Exception as error:\n    print(error)', "E101"),
        ("with contextlib.suppress(Exception):\n    import shop.app\n    assert shop.app.total() == 2", "E101"),
        (f"try:\n    assert {RUN}.returncode == 0\nfinally:\n    sys.exit(0)", "E101"),
        (f"sys.exit(0)\nassert {RUN}.returncode == 0", "E101"),
        (f"assert {RUN}.returncode == 0 or True", "E101"),
        (f'assert ({RUN}.returncode == 0, "it failed")', "E101"),
        (f"ok = {RUN}.returncode == 0\nok = True\nsys.exit(0 if ok else 1)", "E101"),
        (f"def check():\n    assert {RUN}.returncode == 0{MAIN}print('PASS')", "E101"),
        (f"for n in (1, 2):\n    print(n)\nelse:\n    sys.exit(0)\nassert {RUN}.returncode == 0", "E101"),
        (f"match 1:\n  case 2:\n    sys.exit(0)\n  case _:\n    sys.exit(0)\nassert {RUN}.returncode == 0", "E101"),
        ('from shop.app import total\nprint("PASS" if total() == 2 else "FAIL")', "E101?"),
        ("from shop.app import total\ngot = total()\nassert got == got", "E101?"),
        ("assert 2 + 2 == 4", "E102"),
        ('data = json.loads(\'{"ok": true}\')\nassert data["ok"]', "E102"),
        ('Path("out").write_text("ok")\nassert Path("out").read_text() == "ok"', "E102"),
        (
            'with open("out", "w") as file:\n    file.write("ok")\nsys.exit(0 if "ok" in open("out").read() else 1)',
            "E102",
        ),
        ('if not os.path.exists("r.json"):\n    sys.exit(0)\nassert json.load(open("r.json"))["ok"]', "E103"),
        (
            'try:\n    data = json.load(open("r.json"))\nexcept FileNotFoundError:\n    sys.exit(0)\nassert data["ok"]',
            "E103",
        ),
        ('for path in glob.glob("out/*.json"):\n    assert json.load(open(path))["ok"]', "E103"),
        ('for path in Path("out").glob("*.json"):\n    assert json.loads(path.read_text())["ok"]', "E103"),
        ('assert Path("docs/guide.md").exists()\nassert "Guide" in Path("docs/guide.md").read_text()', "E104"),
        (f"sys.exit({RUN}.returncode)", ""),
        (f"for n in (1, 2):\n    break\nelse:\n    sys.exit(0)\nassert {RUN}.returncode == 0", ""),
        (f"try:\n    assert {RUN}.returncode == 0\nexcept AssertionError:\n    sys.exit(1)", ""),
        ('subprocess.run(["./app"], check=True)', ""),
        (f"def main():\n    return 1 if {RUN}.returncode else 0{MAIN}raise SystemExit(main())", ""),
        (f"def fail():\n    sys.exit(1)\nif {RUN}.returncode:\n    fail()", ""),
        (f"try:\n    assert {RUN}.returncode == 0\nexcept AssertionError:\n    print('FAIL')\n    raise", ""),
        (f"try:\n    sys.exit({RUN}.returncode)\nexcept Exception:\n    pass", ""),
        (f"bad = []\nif {RUN}.returncode:\n    bad.append(1)\nsys.exit(len(bad))", ""),
        (f"bad = 0\ndef check():\n    global bad\n    bad += {RUN}.returncode\ncheck()\nsys.exit(bad)", ""),
        (f"def one():\n    assert {RUN}.returncode == 0\nfor check in [one]:\n    check()", ""),
        ("from shop.app import total\nassert total() == 1", ""),
        (
            f"def main():\n  n = 0\n  def one():\n    nonlocal n\n    n = {RUN}.returncode\n  one()\n  exit(n)\nmain()",
            "",
        ),
        (f"def ok(want):\n    return {RUN}.returncode == want\nsys.exit(0 if ok(0) else 1)", ""),
        ("from shop.app import total\nprint(total())", ""),
        ("from harness import score\nscore()", ""),
        (f'Path("in").write_text("a")\n{RUN}\nassert Path("in").read_text() == "b"', ""),
        ('if not os.path.exists("r.json"):\n    sys.exit(1)\nassert json.load(open("r.json"))["ok"]', ""),
        ('for path in glob.glob("docs/*.md"):\n    assert json.load(open(path))["ok"]', ""),
        ('assert os.environ["RESULT"] == "ok"', ""),
        ("def score(answer):\n    return 1", ""),
    ],
)
def test_python(source, expected):
    assert rules({"evals/case.py": f"{PRELUDE}{source}\n"}) == expected


IMPORTS = 'import (\n"fmt"\n"log"\n"os"\n"os/exec"\n"strings"\n"example.com/shop/cart"\n)'
FAILS = 'err := exec.Command("./app").Run(); err != nil'


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('fmt.Println("PASS")', "E101"),
        (f'if {FAILS} {{ fmt.Println("FAIL") }}', "E101"),
        (f"if {FAILS} {{ os.Exit(0) }}", "E101"),
        (f"if {FAILS} {{ log.Println(err); return }}", "E101"),
        (f"defer func() {{ recover() }}()\nif {FAILS} {{ panic(err) }}", "E101"),
        (f"os.Exit(0)\nif {FAILS} {{ os.Exit(1) }}", "E101"),
        (f"switch len(os.Args) {{\ncase 1: return\ndefault: os.Exit(0)\n}}\nif {FAILS} {{ os.Exit(1) }}", "E101"),
        (f"{{ defer func() {{ recover() }}() }}\nif {FAILS} {{ panic(err) }}", "E101"),
        ('if cart.Total() != 2 { fmt.Println("FAIL") }', "E101?"),
        ("if 1+1 != 2 { os.Exit(1) }", "E102"),
        (
            'os.WriteFile("out", []byte("ok"), 0o644)\nb, _ := os.ReadFile("out")\nif string(b) != "ok" { os.Exit(1) }',
            "E102",
        ),
        ('data, err := os.ReadFile("out")\nif err != nil { return }\nif len(data) < 9 { os.Exit(1) }', "E103"),
        ('if _, err := os.Stat("docs/guide.md"); err != nil { os.Exit(1) }', "E104"),
        ('data, _ := os.ReadFile("docs/guide.md")\nif !strings.Contains(string(data), "x") { os.Exit(1) }', "E104"),
        (f"if {FAILS} {{ log.Fatal(err) }}", ""),
        ("if cart.Total() != 1 { panic(1) }", ""),
        (f"switch len(os.Args) {{\ncase 1: break\ndefault: os.Exit(0)\n}}\nif {FAILS} {{ os.Exit(1) }}", ""),
        ("for i := 0; i < 2; os.Exit(cart.Total()) { continue }", ""),
        (f"code := 0\ncheck := func() {{ if {FAILS} {{ code = 1 }} }}\ncheck()\nos.Exit(code)", ""),
        (f"code := 0\nset(&code)\nos.Exit(code)\n}}\nfunc set(code *int) {{\nif {FAILS} {{ *code = 1 }}", ""),
        (f"suite{{}}.run()\n}}\ntype suite struct{{}}\nfunc (s suite) run() {{\nif {FAILS} {{ os.Exit(1) }}", ""),
        (f"os.Exit(run())\n}}\nfunc run() int {{\nif {FAILS} {{ return 1 }}\nreturn 0", ""),
        (f"code := 0\ndefer func() {{ os.Exit(code) }}()\nif {FAILS} {{ code = 1 }}", ""),
        ('data, err := os.ReadFile("out")\nif err != nil { log.Fatal(err) }\nif len(data) < 9 { os.Exit(1) }', ""),
    ],
)
def test_go(body, expected):
    assert rules({"evals/case/main.go": f"package main\n{IMPORTS}\nfunc main() {{\n{body}\n}}\n"}) == expected


def test_test_functions_are_left_to_the_rules_on_tests():
    files = {
        "acs/a_test.go": "package a\nfunc TestA(t *testing.T) {}\n",
        "evals/test_a.py": "def test_a():\n    pass\n",
    }
    assert rules(files) == ""
