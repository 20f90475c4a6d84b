"""A key that is looked up only to say that it is ignored is `retired`. Each near miss `survives`."""

import pytest

from goalint.analyses.key_status.retirement.messages import TELLING_WORDS, says_ignored

OPENINGS = {
    "app.py": "import logging, os, sys, warnings\nlog = logging.getLogger()\n",
    "main.go": 'package main\nimport ("errors"; "fmt"; "log"; "log/slog"; "os")\n',
    "run.sh": "#!/bin/bash\nset -eu\n",
}
BEFORE = {
    "app.py": 'print(os.getenv("APP_X"))',
    "main.go": 'func main() { println(os.Getenv("APP_X")) }',
    "run.sh": 'echo "$APP_X"',
}
SAY = 'print("APP_X is ignored")'

RETIRED = [
    ("app.py", 'if os.getenv("APP_X"):\n print("APP_X has no "\n  f"effect in {sys.argv[0]}")'),
    ("app.py", 'if "APP_X" in os.environ:\n sys.exit("APP_X was removed; use --fast")'),
    ("app.py", 'if os.environ.get("APP_X") is not None:\n raise RuntimeError("APP_X is no longer supported")'),
    (
        "app.py",
        'def f():\n old = os.getenv("APP_X", "").strip()\n if old:\n  log.warning("APP_X=%s has no effect", old)',
    ),
    ("app.py", 'old = os.getenv("APP_X")\nif old:\n msg = "APP_X is ignored"\n warnings.warn(msg, stacklevel=2)'),
    ("app.py", 'if "APP_X" in os.environ:\n sys.stderr.write(f"ignoring APP_X={os.environ[\'APP_X\']}")'),
    ("app.py", 'if "APP_X" in os.environ:\n print("APP_X is ignored:",\n  os.getenv("APP_X"))'),
    (
        "app.py",
        'OLD = {"APP_X": "a", "APP_Y": "b"}\nfor k, why in OLD.items():\n if k in os.environ:\n'
        '  log.error(f"{k} is ignored: {why}")',
    ),
    ("app.py", 'for k in ("APP_X", "APP_Y"):\n if k not in os.environ:\n  continue\n print("%s is ignored" % k)'),
    (
        "app.py",
        'def f():\n on = [k for k in ("APP_X",) if k in os.environ]\n if on:\n'
        '  sys.exit("removed settings are ignored: " + ", ".join(on))',
    ),
    ("app.py", 'def gone(k):\n if os.getenv("APP_" + k):\n  print(f"APP_{k} is ignored")\ngone("X")'),
    ("app.py", f'def env(k, d=None):\n return os.getenv(k, d)\nif env("APP_X"):\n {SAY}'),
    (
        "app.py",
        'TEXT = "APP_X is ignored"\ndef say(m):\n print(m)\ndef f():\n if os.getenv("APP_X") == "1":\n  say(TEXT)',
    ),
    ("app.py", 'if os.getenv("APP_X") or os.getenv("APP_Y"):\n print("APP_X and APP_Y are ignored")'),
    ("app.py", f'def main():\n if os.getenv("APP_X"):\n  {SAY}\n  return 2\n work()'),
    ("main.go", 'func main() { if _, ok := os.LookupEnv("APP_X"); ok { log.Fatal("APP_X has been removed") } }'),
    (
        "main.go",
        "func load() (int, error) {\n"
        'if v := os.Getenv("APP_X"); v != "" { return 0, fmt.Errorf("APP_X=%s has no effect", v) }\nreturn 1, nil }',
    ),
    (
        "main.go",
        'const old = "APP_X"\n'
        'func main() { if os.Getenv(old) != "" { fmt.Fprintf(os.Stderr, "%s is ignored", old); os.Exit(2) } }',
    ),
    (
        "main.go",
        'var old = []string{"APP_X"}\nfunc main() { for _, k := range old {\n'
        'if _, ok := os.LookupEnv(k); !ok { continue }\nslog.Warn("this variable is ignored", "name", k) } }',
    ),
    (
        "main.go",
        'var old = []struct{ key, why string }{{"APP_X", "a"}}\nfunc main() { for _, o := range old {\n'
        'if os.Getenv(o.key) != "" { log.Printf("%s is ignored: %s", o.key, o.why) } } }',
    ),
    ("run.sh", 'if [ -n "${APP_X:-}" ]; then\n echo "APP_X=$APP_X is ignored" >&2\nfi'),
    ("run.sh", '[[ -z ${APP_X+x} ]] || { echo "APP_X was removed"; exit 1; }'),
    (
        "run.sh",
        'stop() { echo "$*" >&2; exit 1; }\nfor k in APP_X APP_Y; do\n [ -n "${!k:-}" ] && stop "$k is ignored"\ndone',
    ),
    ("run.sh", 'old() {\n if [ -n "${!1:-}" ]; then echo "$1 has no effect"; fi\n}\nold APP_X'),
]
SURVIVING = [
    ("app.py", 'if os.getenv("APP_X"):\n warnings.warn("APP_X is deprecated and will be removed")'),
    ("app.py", 'if os.getenv("APP_X"):\n print("the cache is ignored")'),
    ("app.py", 'if not os.getenv("APP_X"):\n sys.exit("APP_X was removed from the environment")'),
    ("app.py", f'if os.getenv("APP_X", "1"):\n {SAY}'),
    ("app.py", f'if os.getenv("APP_X") != "":\n {SAY}'),
    ("app.py", f'if os.environ["APP_X"]:\n {SAY}'),
    ("app.py", f'if os.getenv("APP_X"):\n {SAY}\nelse:\n work()'),
    ("app.py", f'if os.getenv("APP_X") and work():\n {SAY}'),
    ("app.py", f'if os.getenv("APP_X"):\n {SAY}\n work()'),
    ("app.py", 'if os.getenv("APP_X"):\n print("APP_X is ignored", work())'),
    ("app.py", f'def f():\n if os.getenv("APP_X"):\n  {SAY}\n  return\n work()'),
    ("app.py", f'def f():\n v = os.getenv("APP_X")\n if v:\n  {SAY}\n return v'),
    ("app.py", f'def f():\n v = os.getenv("APP_X")\n if v:\n  {SAY}\n n = work(v)'),
    ("app.py", f'def f():\n def g():\n  return v\n v = os.getenv("APP_X")\n if v:\n  {SAY}\n return g'),
    ("app.py", f'def f():\n global v\n v = os.getenv("APP_X")\n if v:\n  {SAY}'),
    ("app.py", f'def f():\n fast = False\n if os.getenv("APP_X"):\n  {SAY}\n  fast = True\n work(fast)'),
    ("app.py", f'v = os.getenv("APP_X")\nif v:\n {SAY}\ndef f():\n return v'),
    ("app.py", f'if v := os.getenv("APP_X"):\n {SAY}\ndef f():\n return v'),
    ("app.py", f'FAST = os.getenv("APP_X")\nif FAST:\n {SAY}'),
    ("app.py", f'if os.getenv("APP_X"):\n {SAY}\nwork(os.getenv("APP_X"))'),
    ("app.py", 'try:\n if os.getenv("APP_X"):\n  raise KeyError("APP_X is ignored")\nexcept KeyError:\n work()'),
    ("app.py", 'def warn(m):\n global fast\n fast = True\nif os.getenv("APP_X"):\n warn("APP_X is ignored")'),
    ("app.py", 'def f(k):\n if os.getenv(k):\n  print(k, "is ignored")\n return os.getenv(k)\nwork(f("APP_X"))'),
    ("app.py", f'def env(k):\n work(os.getenv(k))\n return os.getenv(k)\nif env("APP_X"):\n {SAY}'),
    ("app.py", f'def f():\n if "APP_X" not in os.environ:\n  return\n {SAY}\n work()'),
    ("main.go", 'func main() { if os.Getenv("APP_X") == "" { log.Fatal("APP_X was removed") } }'),
    (
        "main.go",
        'func load() error {\nif os.Getenv("APP_X") != "" { log.Print("APP_X is ignored"); return nil }\n'
        "return work() }",
    ),
    ("main.go", 'var v string\nfunc main() {\nv = os.Getenv("APP_X")\nif v != "" { log.Print("APP_X is ignored") } }'),
    (
        "main.go",
        'func load() (v string) {\nv = os.Getenv("APP_X")\nif v != "" { log.Print("APP_X is ignored") }\nreturn }',
    ),
    ("run.sh", 'if [ -n "${APP_X:-}" ]; then echo "APP_X is ignored"; fast=1; fi'),
    ("run.sh", 'if [ -n "${APP_X:-}" ]; then echo "APP_X is ignored"; else work; fi'),
    ("run.sh", 'if [ -n "$APP_X" ]; then echo "APP_X is ignored"; fi'),
    ("run.sh", '[ -n "${APP_X:-}" ] && echo "APP_X is ignored" || work'),
    ("run.sh", '[ -n "${APP_X:-}" ] && echo "APP_X is ignored" > fast.flag'),
    ("run.sh", '[ -n "${APP_X:-}" ] && echo "APP_X is ignored"; work "${APP_X:-}"'),
    ("run.sh", '[ -z "${APP_X:-}" ] && echo "APP_X is ignored"'),
]


def commit(repo, path, head):
    base = repo.commit({"go.mod": "module example.com/app\n", path: f"{OPENINGS[path]}{BEFORE[path]}\n"})
    repo.commit({path: f"{OPENINGS[path]}{head}\n"})
    return base


@pytest.mark.parametrize(("path", "head"), RETIRED + SURVIVING)
def test_the_status(repo, path, head):
    done = repo.check("--base", commit(repo, path, head), "--removed", "APP_X")

    expected = ("retired", 0) if (path, head) in RETIRED else ("survives", 1)
    assert (done.json["keys"]["APP_X"]["status"], done.code) == expected


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("APP_X is deprecated and ignored", True),
        ("APP_X ignored since 4.0", True),
        ("APP_X is set but will be ignored", True),
        ("APP_X no longer does anything", True),
        ("APP_X isn't used anymore", True),
        ("APP_X is deprecated", False),
        ("APP_X will be ignored in version 5", False),
        ("APP_X is not ignored", False),
        ("APP_X is ignored when --fast is given", False),
        ("APP_X: removed 3 files", False),
    ],
)
def test_the_message(message, expected):
    assert says_ignored(message) is expected
    assert not expected or TELLING_WORDS.intersection(message.split())


def test_a_retired_key_is_a_removal_in_audit_and_history(repo):
    rows = {".env.example": "APP_X=\nAPP_PORT=\n", "port.py": 'import os\nprint(os.getenv("APP_PORT"))\n'}
    base = repo.commit({**rows, "app.py": OPENINGS["app.py"] + BEFORE["app.py"]})
    repo.commit({".env.example": "APP_PORT=\n", "app.py": f'import os\nif os.getenv("APP_X"):\n {SAY}\n'})

    audit = repo.goalint("audit", "--base", base, "--format=json").json
    last = repo.goalint("history", "--format=json").json["commits"][-1]

    assert (audit["verdict"], audit["summary"], audit["went"]) == ("PASS", "claimed 1: 1 retired", ["APP_X"])
    assert audit["metric"]["read"] == {"from": 2, "to": 1}
    assert (last["keys"], last["read"], last["still_read"]) == ({"APP_X": {"status": "retired"}}, 1, [])


def test_a_notice_does_not_cover_a_rename(repo):
    base = repo.commit({"app.py": 'import os\nTRIES = os.getenv("APP_X")\n'})
    repo.commit({"app.py": f'import os\nTRIES = os.getenv("APP_Y")\nif os.getenv("APP_X"):\n {SAY}\n'})

    assert repo.check("--base", base, "--removed", "APP_X").json["keys"] == {"APP_X": {"status": "renamed"}}


def test_a_notice_for_a_key_that_nobody_had_removes_nothing(repo):
    base = repo.commit({"app.py": "import os\n"})
    repo.commit({"app.py": f'import os\nif os.getenv("APP_X"):\n {SAY}\n'})

    assert repo.check("--base", base, "--removed", "APP_X").rules == ["G401"]
