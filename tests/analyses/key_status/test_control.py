"""The registry's other rows show whether the proof can fail for this project's loader."""

import pytest

from in_memory import fate_of

FORWARDS = """
import os, vendor
for name, value in os.environ.items():
    if name.startswith("WEB_"):
        vendor.set(name[4:].lower(), value)
"""
BY_NAME = "import os, vendor\ndef get(): return os.getenv(vendor.name())\nget()\n"
READS_THE_REST = "import os\nprint(os.getenv('WEB_WORKERS'))\n"


def removal(files, rows=("WEB_WORKERS",)):
    """The fate of WEB_TIMEOUT when its row and its one known reader are deleted."""
    kept = "".join(f"{row}=1\n" for row in rows)
    base = {**files, ".env.example": f"{kept}WEB_TIMEOUT=1\n", "old.sh": "echo $WEB_TIMEOUT\n"}
    return fate_of("WEB_TIMEOUT", base, {**files, ".env.example": kept})


def test_a_loader_that_needs_no_stem_for_the_other_rows_needs_none_for_the_key():
    found = removal({"app.py": FORWARDS})
    assert found.status == "unproven"
    assert [step.site.path for step in found.doubts] == ["app.py", ".env.example"]
    assert "WEB_WORKERS" in found.reason


@pytest.mark.parametrize(
    "others",
    [{"rest.py": READS_THE_REST}, {"rest.py": "class Pool:\n workers = 1\n"}, {"page.tmpl": "${WEB_WORKERS}"}],
    ids=["a known reader", "a stem", "the whole key"],
)
def test_the_key_is_gone_when_the_other_rows_leave_a_trace_and_it_does_not(others):
    assert removal({"app.py": FORWARDS, **others}).status == "gone"


def test_rows_that_the_read_does_not_fit_are_no_control():
    assert removal({"app.py": FORWARDS}, rows=["DB_HOST"]).status == "gone"


@pytest.mark.parametrize(
    ("others", "expected"),
    [({}, "unproven"), ({"rest.py": READS_THE_REST}, "gone"), ({"page.tmpl": "${WEB_WORKERS}"}, "gone")],
)
def test_a_stem_counts_anywhere_only_for_a_read_that_the_rows_depend_on(others, expected):
    far = {"far/pool.py": "class Pool:\n workers = 1\n timeout = 3\n"}
    assert removal({"app.py": BY_NAME, **far, **others}).status == expected


@pytest.mark.parametrize(("others", "expected"), [({}, "unproven"), ({"rest.py": READS_THE_REST}, "gone")])
def test_a_script_that_serves_the_other_rows_by_their_prefix_serves_the_key(others, expected):
    script = "env | sed -n 's/^WEB_//p' | tr A-Z a-z >> server.conf\n"
    assert removal({"start.sh": script, "server.conf": "workers=1\n", **others}).status == expected


@pytest.mark.parametrize(("count", "expected"), [(2, "gone"), (3, "unproven")])
def test_a_read_of_any_key_needs_several_rows_with_no_stem(count, expected):
    assert removal({"app.py": BY_NAME}, rows=["WEB_ALPHA", "WEB_BETA", "WEB_GAMMA"][:count]).status == expected
