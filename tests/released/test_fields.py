"""No JSON field that the last release writes may go or change its type, and no exit code may change."""

import sys
from pathlib import Path

import pytest

from released.scenarios import SCENARIOS, fields, observe

RELEASED = {file.stem: file.read_text().splitlines() for file in (Path(__file__).parent / "fields").glob("*.txt")}


def lost(released, written):
    """A field that was null may gain a value."""
    kept = {*written, *(f"{line.rpartition(' ')[0]} null" for line in written)}
    return [line for line in released if line not in kept]


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.__name__)
def test_every_released_field_and_exit_code_is_kept(scenario, repo, monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)

    assert lost(RELEASED[scenario.__name__], observe(scenario, repo)) == []


def test_every_recording_has_its_scenario():
    assert set(RELEASED) == {scenario.__name__ for scenario in SCENARIOS}


def test_the_scenarios_fill_every_list_and_every_field_that_may_be_null():
    rows = [line.split()[-2:] for lines in RELEASED.values() for line in lines if not line.startswith("exit ")]
    filled = {path for path, kind in rows if kind != "null"}

    assert {f"{path}[]" if kind == "array" else path for path, kind in rows} - filled == set()


def test_a_lost_field_and_a_changed_type_are_caught():
    released = [" ".join(field) for field in fields({"gone": 1, "rows": [{"line": 1}], "key": None})]
    written = [" ".join(field) for field in fields({"rows": [{"line": "1"}], "key": "A", "new": 1})]

    assert lost(released, written) == ["$.gone number", "$.rows[].line number"]
