"""Generated programs are run for real, and every key that they read must be in the static read-set."""

from typing import NamedTuple

import pytest

from analyses.env.disguises.composer import Sample, samples, write
from analyses.env.disguises.in_go import GO, run_go
from analyses.env.disguises.in_python import PYTHON, run_python
from goalint.analyses.env.readset import ReadSet, read_set
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Memory

SEED = 1
PROGRAMS = 200
LANGUAGES = {"go": (GO, run_go), "python": (PYTHON, run_python)}


class Outcome(NamedTuple):
    sample: Sample
    real: set[str]
    static: ReadSet

    @property
    def inexact(self):
        return self.real - self.static.keys.keys()

    @property
    def lost(self):
        return {key for key in self.inexact if not self.static.templates(key)}

    @property
    def invented(self):
        return self.static.keys.keys() - self.real

    def __str__(self):
        files = "".join(f"-- {path} --\n{text}" for path, text in self.sample.files.items())
        return f"reads {sorted(self.real)}, found {[read.key for read in self.static.reads]}\n{files}"


def compare(language, folder, seed=SEED, count=PROGRAMS):
    """Each program is analysed alone, so that one's template cannot cover another's key."""
    dialect, run = LANGUAGES[language]
    programs = samples(dialect, seed, count)
    write(folder, *(sample.files for sample in programs))
    return [
        Outcome(sample, real, read_set(Program(Memory({path: text.encode() for path, text in sample.files.items()}))))
        for sample, real in zip(programs, run(folder, programs), strict=True)
    ]


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_key_really_read_is_found(language, tmp_path):
    outcomes = compare(language, tmp_path)
    *tables, scan, _ = LANGUAGES[language][0]

    used = {name for each in outcomes for name in each.sample.used}
    assert used == {disguise.name for table in (*tables, [scan]) for disguise in table}
    assert [each.real for each in outcomes] == [each.sample.keys for each in outcomes]

    keys = sum(len(each.real) for each in outcomes)
    assert not (wrong := [each for each in outcomes if each.lost]), str(wrong[0])
    assert sum(len(each.inexact) for each in outcomes) <= 0.05 * keys
    assert sum(len(each.invented) for each in outcomes) <= 0.05 * keys
