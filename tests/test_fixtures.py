"""Runs the built-in rules' fixtures through `goalint.testing`. docs/api.md describes their format."""

from pathlib import Path

import pytest

from goalint.check.plugins import Catalog
from goalint.testing import Fixture, fixture_tests
from goalint.testing.fixtures import mismatches

FIXTURES = Path(__file__).parents[1] / "fixtures"

test_fixture = fixture_tests(FIXTURES)


@pytest.mark.parametrize("kind", ["guilty", "innocent"])
def test_every_rule_has_fixtures(kind):
    covered = {file.parent.name for file in FIXTURES.glob(f"*/{kind}_*.txt")}
    assert covered == {rule.id for rule in Catalog().rules()}


def test_a_finding_needs_a_mark_and_a_mark_a_finding():
    fixture = Fixture("A story.\n-- head/a.py --\nfirst\nsecond  # want T101:error\n")
    finding = {"rule": "T101", "level": "error", "key": None, "path": "a.py", "line": 2, "side": "head", "message": "m"}

    assert fixture.trees == {"base": {}, "head": {"a.py": ("100644", "first\nsecond\n")}}
    assert mismatches(fixture.wants, [finding]) == []
    assert mismatches(fixture.wants, []) == ["missing T101:error at a.py:2"]
    assert mismatches([], [finding]) == ["unwanted T101:error at a.py:2 (head): m"]
    assert len(mismatches(fixture.wants, [finding | {"level": "warning"}])) == 2
