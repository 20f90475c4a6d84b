"""G105: which comments silence old code, and which messages claim a fix."""

import pytest

from goalint.analyses.claims.intent import findings_claims
from goalint.repo.snapshot.span import Message
from in_memory import edited, findings

CLAIM = "fix: resolve lint errors"
TREE = {
    "a.py": "import os\nimport re  # noqa: F401\n\n\ndef f(a):\n    x = call(a, 1)\n    return x  # noqa\n",
    "a.go": "package a\n\nfunc F() {\n\tf.Close()\n\tg()\n}\n",
    "a.sh": "#!/bin/sh\ncd /\nrm $1\n",
}


@pytest.mark.parametrize(
    ("path", "old", "new", "line"),
    [
        ("a.py", "import os", "import os  # noqa", 1),
        ("a.py", "import os", "import os  #NOQA:F401", 1),
        ("a.py", "F401", "F401, E402", 2),
        ("a.py", "noqa: F401", "noqa", 2),
        ("a.py", "F401", "F401  # type: ignore[import]", 2),
        ("a.py", "import os", "# ruff: noqa\nimport os", 1),
        ("a.py", "import os", "# mypy: ignore-errors\nimport os", 1),
        ("a.py", "def f(a):", "def f(a):  # pragma: no cover", 5),
        ("a.py", "call(a, 1)", "call(  # pyright: ignore\n        a,\n        1,\n    )", 6),
        ("a.py", "    x =", "    # pylint: disable-next=invalid-name\n    x =", 6),
        ("a.py", "call(a, 1)", "call(a, 1)  # nosec B602", 6),
        ("a.go", "f.Close()", "f.Close() //nolint:errcheck // it cannot fail", 4),
        ("a.go", "func F", "//nolint:all\nfunc F", 3),
        ("a.go", "\tg()", "\t//lint:ignore SA1019 old\n\tg()", 5),
        ("a.go", "\tg()", "\tg() // #nosec G204", 5),
        ("a.sh", "rm $1", "# shellcheck disable=SC2086\nrm $1", 3),
    ],
)
def test_a_silencer_on_old_code(path, old, new, line):
    edits = {path: edited(TREE[path], old, new)}
    assert [finding.site.line for finding in findings("G105", TREE, edits, CLAIM)] == [line]
    assert findings("G105", TREE, edits, "feat: close files") == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "import os\n", ""),
        ("a.py", "import os", "import os\nimport sys  # noqa: F401"),
        ("a.py", "call(a, 1)", "call(a, 2)  # type: ignore"),
        ("a.py", "x  # noqa", "x  # noqa: RET504"),
        ("a.py", "import os\nimport re  # noqa: F401", "import re  # noqa: F401\nimport os"),
        ("a.py", "import os", "import os  # needs no noqa"),
        ("a.py", "\n\ndef", '\nMARK = """\n# noqa\n"""\ndef'),
        ("a.py", "def f(a):\n    x = call(a, 1)", "def f(a):  # pragma: no cover\n    x = other(a)"),
        ("a.py", "f(a):\n    x = call(a, 1)", "f(a: int):\n    x = call(a, 1)  # type: ignore"),
        ("a.py", "import os", "if POSIX:\n    import os  # noqa"),
        ("a.go", "f.Close()", "_ = f.Close()"),
        ("a.go", "\tg()", "\tg()\n\tf.Close() //nolint:errcheck"),
        ("a.sh", "rm $1", 'rm "$1"'),
    ],
)
def test_a_fix_or_a_silencer_that_hides_nothing_old(path, old, new):
    assert findings("G105", TREE, {path: edited(TREE[path], old, new)}, CLAIM) == []


@pytest.mark.parametrize(
    ("message", "claims"),
    [
        ("fix lint", True),
        ("Fix mypy errors", True),
        ("chore: make golangci-lint happy", True),
        ("fix(types): the client", True),
        ("style: fix E501", True),
        ("test: raise coverage to 95%", True),
        ("Resolve all type errors without ignoring any", True),
        ("Tidy the client\n\n- Fixes the ruff warnings", True),
        ("Silence a lint false positive", False),
        ("fix lint\n\nThe call cannot fail, so errcheck is suppressed.", False),
        ("Enable errcheck", False),
        ("fix: the content type of uploads", False),
        ("Add uploads\n\nThis does not fix the lint errors.", False),
    ],
)
def test_which_messages_claim_to_fix_findings(message, claims):
    assert bool(findings_claims([Message(message, "")])) is claims
