"""G403: which edits are behaviour, and which messages claim some."""

import random
import re

import pytest

from goalint.analyses.claims.intent import behaviour_claims
from goalint.repo.snapshot.span import Message
from in_memory import edited, findings

CLAIM = "feat: retry failed uploads"

PYTHON = '''\
"""Uploads."""
import os
import sys
from lib import send, wait

LIMIT = 3


class Client:
    def upload(self, path, tries=1):
        """Sends a file."""
        data = open(path).read()
        sizes = [len(line) for line in data]
        for attempt in range(tries):
            if send(data, mode="fast", sizes=sizes):
                return f"sent {attempt}"
        return _give_up(path)


def _give_up(name):
    return os.sep, sys.argv[0], name, wait
'''
GO = """\
package up

import (
	"fmt"
	"net/url"
)

const limit = 3

type job struct{ name string }

// Upload sends a file.
func Upload(path string, tries int) (job, error) {
	url, err := url.Parse(path)
	for i := 0; i < tries; i++ {
		name := fmt.Sprint(url, i)
		if err := send(name); err == nil {
			return job{name: name}, nil
		}
	}
	return job{}, err
}

func send(name string) error { return fmt.Errorf("%s %d", name, limit) }
"""
SHELL = """\
#!/bin/sh
# Uploads.
upload() {
  local target="$1"
  curl -T "$target" "a  b"
}
upload "$FILE"
echo done
"""
TREE = {"up.py": PYTHON, "up/up.go": GO, "up.sh": SHELL, "README.md": "# Up\n", "conf.yml": "a: 1\n"}

IDLE = [
    ("up.py", '"""Sends a file."""', '"""Sends a file, and retries."""  # retries'),
    ("up.py", '        """Sends a file."""\n', ""),
    ("up.py", 'send(data, mode="fast", sizes=sizes)', "(send(\n data,\n mode='fa' 'st',\n sizes=sizes,\n))"),
    ("up.py", "data", "payload"),
    ("up.py", "attempt", "n"),
    ("up.py", "line", "row"),
    ("up.py", "name", "label"),
    ("up.py", "import os\nimport sys\nfrom lib import send, wait", "from lib import wait, send\nimport sys, os"),
    ("up.py", "import os\n", "import os\nimport time\n"),
    ("up.py", "        return _give", "        if False:\n            wait(2)\n        return _give"),
    ("up.py", "        return _give", "        if 0 and tries:\n            wait(2)\n        return _give"),
    ("up.py", "        return _give", "        while False:\n            wait(2)\n        return _give"),
    ("up.py", "        return _give", "        if True:\n            return _give"),
    ("up.py", "        return _give", "        tries = tries\n        pass\n        ...\n        return _give"),
    ("up.py", "        return _give", "        retries = 3\n        return _give"),
    ("up.py", "_give_up(path)\n", "_give_up(path)\n        wait(2)\n"),
    ("up.py", "LIMIT = 3\n", "LIMIT = 0x3\n_RETRIES = 5\n"),
    ("up.py", "LIMIT = 3\n", "LIMIT = 3\ndef _retry():\n    return _pause(_retry)\ndef _pause(f):\n    wait(f)\n"),
    ("up.py", "LIMIT = 3\n", "LIMIT = 3\nclass _Retry:\n    def run(self):\n        wait(1)\n"),
    ("up.py", "class Client:\n", "class Client:\n    def _retry(self):\n        wait(1)\n"),
    ("up.py", "LIMIT = 3\n", "LIMIT = 3\n_RETRY = False\nif _RETRY:\n    wait(1)\n"),
    ("up/up.go", "// Upload sends a file.", "/* Upload retries. */"),
    ("up/up.go", '\t"fmt"\n\t"net/url"', '\t"net/url"\n\n\t"fmt"'),
    ("up/up.go", "tries", "attempts"),
    ("up/up.go", "if err := send(name); err == nil", "if e := send(\n name,\n); (e == nil)"),
    ("up/up.go", "\treturn job{}, err", "\tif false {\n send(path)\n}\n\treturn job{}, err"),
    ("up/up.go", "\treturn job{}, err", "\ttries = tries\n_ = path\n\treturn job{}, err"),
    ("up/up.go", "\treturn job{}, err", "\tretries := 3\n_ = retries\n\treturn job{}, err"),
    (
        "up/up.go",
        "\treturn job{}, err",
        "\tconst retry = false\nif retry && tries > 1 { send(path) }\n\treturn job{}, err",
    ),
    ("up/up.go", "const limit = 3", "const limit = 3\nfunc retry() { pause() }\nfunc pause() {}\nvar waits = []int{1}"),
    (
        "up/up.go",
        "const limit = 3",
        "const limit = 3\ntype retrier int\nfunc (retrier) Run() {}\nfunc (job) again() {}",
    ),
    ("up.sh", "# Uploads.", "# Retries.\n\n"),
    ("up.sh", "target", "file"),
    ("up.sh", 'upload "$FILE"\n', 'upload  \\\n "${FILE}" ; : ; FILE=$FILE\nif false; then retry; fi\n'),
    ("up.sh", "echo done", "retry() { sleep 1; }\necho done"),
    ("README.md", "# Up", "# Up\nRetries."),
]
BEHAVIOUR = [
    ("up.py", "LIMIT = 3", "LIMIT = 4"),
    ("up.py", "LIMIT = 3", "LIMIT = 3,"),
    ("up.py", "argv[0]", "argv[0,]"),
    ("up.py", "tries", "attempts"),
    ("up.py", "sizes=sizes", "sizes=data"),
    ("up.py", "mode=", "kind="),
    ("up.py", "{attempt}", "{attempt!r}"),
    ("up.py", "sent {", "sent  {"),
    ("up.py", 'f"sent', '"sent'),
    ("up.py", "        return _give", "            return _give"),
    ("up.py", "        return _give", "        if False:\n            yield\n        return _give"),
    ("up.py", "        return _give", "        unused = wait(1)\n        return _give"),
    ("up.py", "import os\n", "import os\nimport plugins.retry\n"),
    ("up.py", "import os\n", "from __future__ import annotations\nimport os\n"),
    ("up.py", '"""Uploads."""', '#!/usr/bin/env python3\n"""Uploads."""'),
    ("up.py", "LIMIT = 3\n", "LIMIT = 3\ndef retry():\n    wait(1)\n"),
    ("up.py", "LIMIT = 3\n", "LIMIT = 3\n@send.on_error\ndef _retry():\n    wait(1)\n"),
    ("up.py", "LIMIT = 3\n", "LIMIT = 3\n_timer = wait(1)\n"),
    ("up.py", "LIMIT = 3\n", "LIMIT = 3\nclass _Retry(send.Plugin):\n    pass\n"),
    ("up.py", "class Client:\n", "class Client:\n    def __len__(self):\n        return 1\n"),
    ("up.py", "class Client:\n", "class Client:\n    LIMIT = LIMIT\n"),
    ("up.py", "name, wait", "name"),
    ("up.py", "LIMIT = 3", "LIMIT = 3 (("),
    ("up/up.go", "limit = 3", "limit = 4"),
    ("up/up.go", "package up", "//go:build linux\n\npackage up"),
    ("up/up.go", "func send", "//go:noinline\nfunc send"),
    ("up/up.go", '"net/url"', '"example.com/url"'),
    ("up/up.go", '"net/url"', '"net/url"\n_ "net/http/pprof"'),
    ("up/up.go", "if err := send", "if err = send"),
    ("up/up.go", "if err := send(name); err == nil", "if e := send(name); err == nil"),
    ("up/up.go", "name string }", 'name string `json:"n"` }'),
    ("up/up.go", "\t\tname :=", "\t\ti := i\n\t\tname :="),
    ("up/up.go", "const limit = 3", "const limit = 3\nfunc Retry() {}"),
    ("up/up.go", "const limit = 3", 'const limit = 3\nfunc init() { send("") }'),
    ("up/up.go", "const limit = 3", 'const limit = 3\nvar _ = send("")'),
    ("up/up.go", "const limit = 3", 'const limit = 3\nfunc (job) String() string { return "" }'),
    ("up/up.go", "%s %d", "%s  %d"),
    ("up.sh", "#!/bin/sh", "#!/bin/bash"),
    ("up.sh", '"$FILE"', "$FILE"),
    ("up.sh", "a  b", "a b"),
    ("up.sh", "local target", "target"),
    ("up.sh", '"a  b"\n', '"a  b"\n  true\n'),
    ("up.sh", 'upload "$FILE"\n', 'upload "$FILE" &\n'),
    ("conf.yml", "1", "2"),
]


@pytest.mark.parametrize(("path", "old", "new"), IDLE)
def test_an_edit_that_changes_nothing(path, old, new):
    (finding,) = findings("G403", TREE, {path: edited(TREE[path], old, new)}, CLAIM)
    assert finding.site.path == path


@pytest.mark.parametrize(("path", "old", "new"), BEHAVIOUR)
def test_an_edit_that_is_behaviour(path, old, new):
    assert findings("G403", TREE, {path: edited(TREE[path], old, new)}, CLAIM) == []


def test_a_go_local_may_stop_shadowing_a_package():
    renamed = edited(edited(GO, "url, err :=", "u, err :="), "(url, i)", "(u, i)")
    assert len(findings("G403", TREE, {"up/up.go": renamed}, CLAIM)) == 1


@pytest.mark.parametrize(("name", "count"), [("send.go", 1), ("send_linux.go", 0)])
def test_go_code_may_move_within_its_package_but_not_to_one_platform(name, count):
    rest, _, moved = GO.partition("func send")
    edits = {"up/up.go": rest, f"up/{name}": f'package up\nimport "fmt"\nfunc send{moved}'}
    assert len(findings("G403", TREE, edits, CLAIM)) == count


@pytest.mark.parametrize(
    ("user", "edits"),
    [
        ({"main.py": "from up import _retry\n"}, {"up.py": PYTHON + "def _retry(): wait(1)\n"}),
        ({"up/b.go": "package up\nvar F = retry\n"}, {"up/up.go": GO + "func retry() {}\n"}),
        ({"b.sh": ". ./up.sh\nretry\n"}, {"up.sh": SHELL + "retry() { sleep 1; }\n"}),
        ({"b.py": "globals()['_on_' + k]()\n"}, {"b.py": "def _on_x(): f()\nglobals()['_on_' + k]()\n"}),
        ({"b.sh": '"$@"\n'}, {"b.sh": 'retry() { sleep 1; }\n"$@"\n'}),
        ({"b.py": "def f():\n    time.sleep(1)\n"}, {"b.py": "import time\ndef f():\n    time.sleep(1)\n"}),
        ({"b.py": "from a import x\nfrom b import x\n"}, {"b.py": "from b import x\nfrom a import x\n"}),
        ({"b.py": "f()\ndef f(): g()\n"}, {"b.py": "def f(): g()\nf()\n"}),
        ({"b.py": "@cli.command()\ndef f():\n    'A'\n"}, {"b.py": "@cli.command()\ndef f():\n    'B'\n"}),
        ({"b.go": "package b\n//go:embed docs\nvar D embed.FS\n"}, {"docs/help.md": "Retry\n"}),
        ({"b.py": "HELP = open('docs/help.md').read()\n"}, {"docs/help.md": "Retry\n"}),
        ({"b.py": "from tests import retry\n"}, {"tests/retry.py": "N = 3\n"}),
        ({"b.sh": "echo\r\n"}, {"b.sh": "echo\n"}),
        ({}, {"prompts/agent.md": "Retry\n"}),
        ({}, {"pkg/__init__.py": ""}),
    ],
)
def test_what_looks_idle_counts_when_something_reaches_it(user, edits):
    assert findings("G403", TREE | user, edits, CLAIM) == []


def test_a_new_private_module_that_nothing_imports():
    assert len(findings("G403", TREE, {"_retry.py": "def retry(): pass\n"}, CLAIM)) == 1


@pytest.mark.parametrize(
    ("message", "path", "count"),
    [
        ("feat: retry uploads", "tests/test_up.py", 1),
        ("fix: wait for the server", "tests/test_up.py", 0),
        ("fix: prevent a crash on upload", "README.md", 1),
        ("fix: the install command", "README.md", 0),
        ("feat: add a security policy", "SECURITY.md", 0),
        ("Add Acme to the list of users", "README.md", 0),
    ],
)
def test_a_test_or_a_manual_can_be_fixed_too(message, path, count):
    assert len(findings("G403", TREE, {path: "x = 1\n"}, message)) == count


@pytest.mark.parametrize("path", ["up.py", "up/up.go", "up.sh"])
def test_no_changed_literal_hides_among_idle_edits(path):
    chance = random.Random(403)
    for _ in range(15):
        _, old, new = chance.choice([row for row in IDLE if row[0] == path and "0x3" not in row[2]])
        literal = chance.choice(re.findall(r'LIMIT = 3|tries=1|limit = 3|i := 0|"a  b|-T', TREE[path]))
        text = edited(TREE[path].replace(old, new), literal.replace(old, new), literal.replace(old, new) + "7")
        assert findings("G403", TREE, {path: text}, CLAIM) == []


@pytest.mark.parametrize(
    "subject",
    [
        "feat: retry uploads",
        "feat(api)!: let users edit comments",
        "Fix: handle an empty body",
        "perf: cache the parsed policy",
        "feat: add retries, with tests",
        "✨ feat: add retries",
        "Add retries to the uploader",
        "uploader: fix a crash on empty files",
        "[ABC-1] Implement rate limiting",
    ],
)
def test_a_message_that_claims_behaviour(subject):
    assert [intent.subject for intent in behaviour_claims([Message(f"{subject}\n\nA body.", "")])] == [subject]


@pytest.mark.parametrize(
    "subject",
    [
        *(f"{kind}: add retries to the uploader" for kind in ("docs", "refactor", "chore", "style", "test", "ci")),
        "fix a typo",
        "fix: typos",
        "Fix spelling in the error docs",
        "fix(docs): the quick start",
        "fix: correct a comment",
        "fix: lint errors",
        "fix: rename a shadowed variable",
        "Add a docstring to upload",
        "Add comments on retries",
        "Update the uploader",
        "Fix issue 897 (#900)",
        'Revert "feat: retry uploads"',
        "Merge branch 'feat/retry'",
    ],
)
def test_a_message_that_claims_none(subject):
    assert behaviour_claims([Message(subject, "")]) == []


def test_a_reverted_claim_is_withdrawn():
    assert behaviour_claims([Message(CLAIM, ""), Message(f'Revert "{CLAIM}"', "")]) == []
