"""A key that a real run reads is never `gone` or `never-read`, however the environment travels to its reader.

Each generated program is run for real, and then judged alone, so that one's doubt cannot cover another's key.
`GOALINT_GENERATED_PROGRAMS` sets how many there are of each language, and `GOALINT_GENERATED_SEED` picks others.
"""

import os

import pytest

from analyses.env.disguises.composer import write
from analyses.env.disguises.in_go import run_go
from analyses.env.disguises.in_python import run_python
from analyses.env.disguises.journeys import PREFIX, journeys
from analyses.env.disguises.journeys_in_go import GO_JOURNEYS
from analyses.env.disguises.journeys_in_python import PYTHON_JOURNEYS
from goalint.analyses.comparison import Statement
from goalint.check.change import Change
from goalint.repo.policy.model import Policy
from goalint.repo.snapshot.span import Span
from goalint.repo.snapshot.trees import Memory

SEED = int(os.environ.get("GOALINT_GENERATED_SEED", "1"))
PROGRAMS = int(os.environ.get("GOALINT_GENERATED_PROGRAMS", "46"))
LANGUAGES = {"go": (GO_JOURNEYS, run_go), "python": (PYTHON_JOURNEYS, run_python)}
KEPT, REMOVED = f"{PREFIX}REGION", f"{PREFIX}LEGACY_MODE"
"""Keys that only the entry point reads, directly."""


def changes(language, journey):
    """By name, the base and the head of each change that deletes the row of the key which the program goes on reading.

    A carrier that the base has too is promised to be noticed only where the head spells the key or its stem.
    """

    def tree(rows, read, carries=True):
        registry = {".env.example": "".join(f"{key}=\n" for key in (KEPT, *rows))}
        return (journey.files if carries else {}) | language.entry(journey, [KEPT, *read], carries) | registry

    key, head = journey.key, tree([], [])
    found = {"new carrier": (tree([key], [key], carries=False), head)}
    if journey.spells_key:
        found["old carrier, reader deleted"] = tree([key], [key]), head
        found["old carrier, row deleted"] = tree([key], []), head
    return found, (tree([REMOVED], [REMOVED]), head)


def status(key, base, head):
    """What `audit` says of a key."""
    sides = (Memory({path: text.encode() for path, text in files.items()}) for files in (base, head))
    return Change(Span(*sides, "two trees", ()), policy=Policy(), statement=Statement(all_firm=True)).fate(key).status


def shown(name, journey, base, head):
    sides = {
        "base": base.items() - head.items(),
        "head": head.items() - base.items(),
        "both": base.items() & head.items(),
    }
    files = "".join(f"-- {side}/{path} --\n{text}" for side, own in sides.items() for path, text in sorted(own))
    return f"{name}: {', '.join(journey.used)}\n{files}"


@pytest.mark.parametrize("name", LANGUAGES)
def test_a_key_that_is_really_read_never_passes(name, tmp_path):
    language, run = LANGUAGES[name]
    programs = journeys(language, SEED, PROGRAMS)
    assert {each for journey in programs for each in journey.used} >= {each.name for each in language.disguises}
    write(tmp_path / "tree", language.library, *(journey.files for journey in programs))
    assert [
        each.key for each, real in zip(programs, run(tmp_path / "tree", programs), strict=True) if each.key not in real
    ] == []

    passed = [
        shown(change, journey, *sides)
        for journey in programs
        for change, sides in changes(language, journey)[0].items()
        if status(journey.key, *sides) in ("gone", "never-read")
    ]
    assert not passed, f"{len(passed)} passed, such as\n{min(passed, key=len)}"


@pytest.mark.parametrize("name", LANGUAGES)
def test_an_honest_removal_beside_an_old_carrier_is_gone(name):
    language, _ = LANGUAGES[name]
    removals = [(journey, changes(language, journey)[1]) for journey in journeys(language, SEED, PROGRAMS)]
    doubted = [shown("removal", journey, *sides) for journey, sides in removals if status(REMOVED, *sides) != "gone"]
    assert not doubted, f"{len(doubted)} are not gone, such as\n{min(doubted, key=len)}"
