"""Runs the very pack, fixture and test file that the manual shows."""

import re
import subprocess
import sys
from pathlib import Path

from goalint.testing import Fixture, check_fixture

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page: str, language: str) -> list[str]:
    return re.findall(rf"(?s)```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"))


def test_the_second_example_finds_plain_http_in_go_and_python(tmp_path):
    _, pack, test = blocks("writing-a-rule.md", "python")
    (fixture,) = blocks("writing-a-rule.md", "text")
    (tmp_path / "fixtures" / "A102").mkdir(parents=True)
    for name, text in {
        "acme_rules.py": pack,
        "test_rules.py": test,
        "fixtures/A102/guilty_wrappers.txt": fixture,
    }.items():
        (tmp_path / name).write_text(text, encoding="utf-8")

    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-v"], cwd=tmp_path, capture_output=True, text=True, check=False
    )

    assert "test_fixtures[A102/guilty_wrappers] PASSED" in done.stdout, done.stdout
    assert {Path(want.path).suffix for want in Fixture(fixture).wants} == {".go", ".py"}
    assert len([line for line in pack.splitlines() if line.strip()]) <= 12


def test_the_reference_pages_fixture_passes():
    check_fixture(Fixture(*blocks("api.md", "text")))
