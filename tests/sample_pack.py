"""A small rule pack, so that the gate is tested apart from what any built-in rule finds."""

import sys

import pytest

PACK = '''
"""Marks: words that a file must not have."""
from goalint.api import Finding, Level, Site, Step, rule


def marked(change, word):
    for file in (file for file in change.files if not file.path.endswith(".json")):
        for number, line in enumerate((file.new_text or "").split("\\n"), 1):
            if number in file.added_lines and word in line:
                column = line.index(word) + 1
                yield Site(file.path, number, column, number, column + len(word)), line.strip()


@rule("Z001", "bad-word", level=Level.ERROR, compares=False)
def bad_word(change):
    """A line says BAD.

    Say something else.
    """
    for site, line in marked(change, "BAD"):
        yield Finding(site, f"found {line}", [Step(Site(site.path), "the file")], label="here", help="say less")


@rule("Z002", "dull-word", level=Level.WARNING, compares=False)
def dull_word(change):
    """A line says MEH."""
    for site, line in marked(change, "MEH"):
        yield Finding(site, f"found {line}")
    for site, line in marked(change, "MAYBE"):
        yield Finding(site, f"found {line}", level=Level.NOTE)


@rule("Z003", "crash", level=Level.NOTE)
def crash(change):
    """Fails on some words."""
    if any(marked(change, "BOOM")):
        raise KeyError("boom")
    if any(marked(change, "QUIT")):
        raise SystemExit(0)
    if any(marked(change, "JUNK")):
        yield "junk"
'''


@pytest.fixture
def pack(tmp_path, monkeypatch):
    """Installs the rules Z001 (an error on BAD), Z002 (a warning on MEH, a note on MAYBE) and Z003 (crashes)."""
    site = tmp_path / "site"
    (site / "marks-1.dist-info").mkdir(parents=True)
    (site / "marks-1.dist-info/entry_points.txt").write_text("[goalint.rules]\nmarks = marks_pack\n")
    (site / "marks_pack.py").write_text(PACK)
    monkeypatch.syspath_prepend(site)
    yield site
    sys.modules.pop("marks_pack", None)
