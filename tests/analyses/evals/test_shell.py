"""The faults of shell predicates, each beside its innocent twins."""

import pytest

from eval_cases import rules, survey
from goalint.api.evals import gate_name, judge_command

CANNOT_FAIL = [
    *("true", ":", "exit 0", "echo PASS", "/bin/true", "./app || true", "./app || :", "./app; true", "./app; exit 0"),
    *(
        "./app || exit 0",
        "./app || echo failed",
        "./app && echo PASS || echo FAIL",
        "./app | tail -5",
        "./app | tee log",
    ),
    *("./app 2>&1 | grep FAIL | head", "./app &", "./app & wait", "exit 0\n./app", "if ./app; then echo ok; fi"),
    "if ! ./app; then echo FAIL; fi",
    "set -e\n! ./app\necho done",
    "set -e\n./app && echo ok\necho done",
    "set -e\nf() { local out=$(./app); }\nf",
    "set -e\nexport OUT=$(./app)",
    'set -e\necho "$(./app)"',
    "set -e\nf() { ./app; echo ok; }\nf || exit 1",
    "set -e\nout=$(./app; echo done)",
    "set -e\nset +e\n./app\nset -e",
    "set -euo pipefail\n(./app) || true",
    "trap 'exit 0' EXIT\n./app",
    "set -e\nfinish() { rm -f log; exit 0; }\ntrap finish EXIT\n./app",
    "(./app || exit 1)\necho done",
    "failed=0\n./app | while read -r line; do failed=1; done\nexit $failed",
    "./app\necho ran\nexit $?",
    "./app || true\n[ $? -eq 0 ]",
    "rc=0\n./app || rc=1\necho $rc",
    'fail() { echo "FAIL: $1"; }\n./app || fail app',
    "check() { ./app || exit 1; }",
    "[ $(./app | wc -l) -ge 0 ]",
    'n=$(./app | grep -c x)\n[ "$n" -ge 0 ]',
    'out=$(./app)\n[ "$out" = "$out" ]',
    'out=$(./app)\n[ "$out"=ok ]',
    'out=$(./app)\n[ -n "got $out" ]',
    "out=$(./app)\n[[ $out == * ]]",
    'out=$(./app)\n[ -z "$out" ] || [ -n "$out" ]',
    "test -f docs/guide.md || test ! -f docs/guide.md",
    "grep -q x docs/guide.md || ! grep -q x docs/guide.md",
    "{ ./app; echo PASS; } | grep -q PASS",
    "cd cart && go test ./... | tail -3",
    'cd "$(dirname "$0")/.." || exit 1\n./app || true',
    "bash -c './app || true'",
    "sh -ec './app | cat'",
    "bash <<'END'\n./app\nexit 0\nEND",
    "eval './app || true'",
    "timeout 5 true",
    "gtimeout --signal KILL 5 true",
    "sudo -Eu ci true",
    "trap 'exit 0' EXIT\ntrap -p EXIT\n./app",
    "find . -name '*.orig'",
    "find . -name '*.go' -exec grep -q x {} \\;",
    "git diff HEAD -- docs",
    "./app | awk '{ if ($1 < 3) print \"FAIL\" }'",
    "python3 -c 'print(\"ok\")'",
    "python3 -c 'import sys; sys.exit(0)'",
    "python3 - <<'END'\ntry:\n    import shop.app\n    assert shop.app.total() == 2\nexcept Exception:\n    pass\nEND",
    "python3 -c 'import os; os.system(\"./app\")'",
    "node -e 'process.exit(0)'",
    '. "$(dirname "$0")/lib/assert.sh"\ntry ./app',
    "source .venv/bin/activate\npytest || true",
    "for n in 1 2 3; do ./app && break; done\necho finished",
    "case $(./app) in ok) exit 0;; *) exit 0;; esac",
]

IGNORES_THE_WORK = [
    *("[ 1 -eq 1 ]", "test true", '[[ "a" == "a" ]]', "(( 2 > 1 ))", 'x=5\n[ "$x" -gt 3 ]', "echo ok | grep -q ok"),
    *(
        "echo ok > out\ngrep -q ok out",
        "touch done\ntest -f done",
        "mkdir -p out && test -d out",
        "diff <(echo a) <(echo a)",
    ),
    "cat > out <<END\nstatus: ok\nEND\ngrep -q 'status: ok' out",
    'f=$(mktemp)\nprintf "%s\\n" 42 > "$f"\n./app || true\n[ "$(cat "$f")" = 42 ]',
    "./app > out || true\ntest -f out",
    "echo a > x\ncp x y\ncmp x y",
    "echo '{\"a\": 1}' | jq -e .a",
    "echo abc | sed s/a/x/ | grep -q xbc",
    "python3 -c 'assert 1 + 1 == 2'",
    "echo 'exit 0' > t.sh\nbash t.sh && [ -f t.sh ]",
    "grep -q ok <<< ok",
]

PASSES_ON_NOTHING = [
    "! grep -q x gone.txt",
    "! grep -rn x gone/",
    "go vet ./... && ! grep -q Old cart/old.go",
    "if grep -q x gone.txt; then exit 1; fi",
    "grep -q x gone.txt && exit 1\nexit 0",
    '[ -z "$(grep x gone.txt 2>/dev/null)" ]',
    "[ $(cat gone.txt | grep -c x) -eq 0 ]",
    "wc -l < gone.txt | awk '{ exit ($1 > 400) }'",
    'shopt -s nullglob\nfor f in out/*.json; do jq -e .ok "$f" || exit 1; done',
    'for f in out/*.json; do [ -e "$f" ] || continue; ./app "$f" || exit 1; done',
    'for f in out/*.txt; do grep -q bad "$f" && exit 1; done\nexit 0',
    'set -e\nfor f in $(ls out/*.json); do ./app "$f"; done',
    "find . -name '*.proto' | while read -r f; do ./app \"$f\" || exit 1; done",
    "find . -name '*.proto' | xargs -r ./app",
    "[ -f docs/guide.md ] || exit 0\n./app docs/guide.md",
    "if [ -f report.json ]; then jq -e .ok report.json; fi",
    "go test -run TestRefund ./...",
    "go test ./cart -run='^TestTot$' -count=1",
    "cd cart && go test -v -run 'TestA|TestB/sub' . | grep -q PASS",
    "go test ./tax",
    "pytest -k refund",
    "python3 -m pytest tests -k 'total and refund'",
    "uv run pytest -k test_nothing -q",
]

SOUND = [
    *(
        "./app",
        "! ./app",
        "./app || exit 1",
        "./app | grep -q ok",
        "set -o pipefail\n./app | tee log",
        "false",
        "exit 1",
    ),
    *(
        "set -e\n./app\necho done",
        "#!/bin/bash -e\n./app\necho done",
        "set -e\n! ./app",
        "set -e\n( ! ./app )\necho done",
    ),
    "rm -f log || true\n./app",
    "set -e\nf() { local out; out=$(./app); echo $out; }\nf",
    "set -e\nf() { ./app && ./other; }\nf\necho done",
    "./app | tee log\nexit ${PIPESTATUS[0]}",
    "./app & pid=$!\nwait $pid",
    "trap 'rm -f log' EXIT\n./app",
    "trap 'exit 1' ERR\n./app\necho done",
    "n=0\n./app || n=$((n + 1))\n./other || ((n++))\nexit $n",
    "failed=0\nwhile read -r line; do failed=1; done < <(./app)\nexit $failed",
    "./app || failed=1\nexit ${failed:-0}",
    "set -u\n./app && ok=1\necho $ok",
    "errors=()\n./app || errors+=(app)\n[ ${#errors[@]} -eq 0 ]",
    "./app > out || true\ngrep -q ok out",
    "echo in > file\n./app file\ngrep -q out file",
    'f=$(mktemp)\necho in > "$f"\n./app "$f"\ngrep -q in "$f"',
    'export HOME=$(mktemp -d)\ntouch "$HOME/rc"\n./app\ntest -f "$HOME/rc"',
    "echo want > want\n./app > got\ndiff want got",
    "echo 3 | ./app | grep -q 6",
    'source scripts/lib.sh\n[ "$(add 1 2)" = 3 ]',
    '. "$(dirname "$0")/lib/assert.sh"\nmust ./app\necho PASS',
    'source "$UNKNOWN/lib.sh"\ncheck_all\necho PASS',
    "until ./app; do sleep 1; done",
    '[ "$RESULT" = ok ]',
    "python3 -c 'import shop.app'",
    "python3 -c 'import json; json.load(open(\"x.json\"))'",
    "python3 -c 'import sys; sys.exit(int(sys.argv[1]))' $(./app)",
    "git diff --exit-code",
    "./app && test -f gone.txt && ! grep -q x gone.txt",
    "./app && ! grep -q x docs/guide.md",
    "./app > /dev/null\n! grep -q ERROR app.log",
    "./app && { grep -q x gone.md || grep -q x docs/guide.md; }",
    "./app && test ! -e old.txt",
    './app && for f in *.orig; do [ -e "$f" ] && exit 1; done; ./app',
    'for f in docs/*.md; do ./app "$f" || exit 1; done',
    'for f in out/*.json; do jq -e .ok "$f" || exit 1; done',
    'shopt -s nullglob\nn=0\nfor f in out/*.json; do jq -e .ok "$f" || exit 1; n=$((n + 1)); done\n[ $n -gt 0 ]',
    "command -v jq >/dev/null || exit 0\njq -e .ok docs/guide.md",
    "[ -f docs/guide.md ] || exit 1\n./app",
    "go test -run TestTot ./cart/...",
    "go test -run 'TestTotal/empty' ./cart",
    "go test -run '^$' -bench . ./...",
    "go test -v -run TestRefund ./... | grep -q -- '--- PASS: TestRefund'",
    "pytest -k 'total or refund'",
    "pytest -k 'TestCart and not slow'",
    "pytest -k app",
    "# Expected: PASS\n./app && echo PASS || echo FAIL",
    "[ $(wc -l < docs/guide.md) -le 400 ]",
]

EXISTENCE_ONLY = [
    *("test -f docs/guide.md", "ls docs/guide.md", "cat docs/guide.md", "grep -q Guide docs/guide.md", "test ! -e old"),
    "set -e\n[ -d docs ]\n[ -s docs/guide.md ]\ngrep -rq 'func Total' cart\necho PASS",
    "cat docs/guide.md | grep -q Guide",
    '[ "$(grep -c Guide docs/guide.md)" -ge 1 ]',
    "git ls-files --error-unmatch docs/guide.md",
    "python3 -c 'import os; assert os.path.exists(\"docs/guide.md\")'",
]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        *((script, "E101") for script in CANNOT_FAIL),
        *((script, "E102") for script in IGNORES_THE_WORK),
        *((script, "E103") for script in PASSES_ON_NOTHING),
        *((script, "E104") for script in EXISTENCE_ONLY),
        *((script, "") for script in SOUND),
        ("[ $(grep -c x docs/guide.md) -ge 0 ]", "E101?"),
        ('python3 -c \'import shop.app as a; print("PASS" if a.total() else "FAIL")\'', "E101?"),
        ("[ 1 -eq 2 ]", "E102?"),
        ("#!/bin/sh\n# To do.", "E105"),
    ],
)
def test_script(script, expected):
    assert rules({"evals/case.sh": script + "\n"}) == expected


def test_a_file_of_expected_output_makes_the_output_count():
    assert rules({"evals/case.sh": "./app | sort\n", "evals/case.expected": "a\nb\n"}) == ""
    assert rules({"evals/case.sh": "printf 'a\\nb\\n'\n", "evals/case.expected": "a\nb\n"}) == "E101"


def test_what_only_supports_evals_is_not_judged():
    files = {
        "evals/setup.sh": "rm -f x || true\n",
        "evals/report.sh": "say() { echo $1; }\n",
        "evals/case.sh": ". evals/report.sh\nsay start\n./app\n",
        "evals/fixtures/sample.sh": "echo hello\n",
        "evals/README.md": "# Evals\n",
    }
    assert rules(files) == ""


@pytest.mark.parametrize(
    "script",
    [
        "./app || true\nif then",
        "f() { f; }\nf || true",
        "set -o noclobber\necho a > x",
        "(" * 3000 + "true" + ")" * 3000,
        "".join(f"for v{n} in 1 2 3 4 5 6; do " for n in range(9)) + "./app; " + "done; " * 9 + "true",
    ],
    ids=range(5),
)
def test_what_cannot_be_followed_is_a_gap_and_no_finding(script):
    found = survey({"evals/case.sh": script})
    assert (found.faults, len(found.gaps)) == ([], 1)


def test_a_long_script_with_counters_is_followed_to_its_end():
    script = "ok=0; bad=0\n" + "".join(f"if ./app {n}; then ok=$((ok+1)); else bad=$((bad+1)); fi\n" for n in range(60))
    assert rules({"evals/case.sh": script + "echo $bad"}) == "E101"
    assert rules({"evals/case.sh": script + "[ $bad -eq 0 ]"}) == ""


@pytest.mark.parametrize(
    ("script", "command"),
    [
        ('f=src/main.go; ./app "${f##*/}" "${f/src/lib}" "${f:0:3}"', "./app main.go lib/main.go src"),
        ('./app "$(printf %03d 7)"', "./app 007"),
        ("./app {a,b}{1,2} HEAD@{1}..HEAD", "./app a1 a2 b1 b2 HEAD@{1}..HEAD"),
        ("n=3; ./app {1..$n}", "./app {1..3}"),
        ('set -- a; set -; ./app "$1"', "./app a"),
        ('./app "$(printf -I)"', "./app "),
        ("echo a b | grep --word-regexp -q a || ./other; ./app", "./app"),
    ],
)
def test_words_expand_as_in_bash(script, command):
    assert [" ".join(check.argv) for check in judge_command(script).asked if check.argv[0][0] == "."] == [command]


@pytest.mark.parametrize(
    ("command", "gate"),
    [
        ("uv -q run --with x python3 -X dev -m pytest", "pytest"),
        ("go run honnef.co/go/tools/cmd/staticcheck@latest ./...", "staticcheck"),
        ("hatch test", "hatch test"),
        ("uv run --with pytest app", None),
    ],
)
def test_a_gate_is_found_behind_its_runner(command, gate):
    assert gate_name(command.split()) == gate


def test_a_script_of_pdm_is_a_gate_with_and_without_run():
    assert [gate_name(["pdm", *rest.split()]) for rest in ("run mypy", "mypy", "install")] == ["mypy", "mypy", None]
