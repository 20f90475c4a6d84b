"""An answer that is carried over from a similar tree must be the one that a fresh analysis gives."""

import random

import pytest

from analyses.env.disguises.composer import samples
from analyses.env.disguises.in_go import GO
from analyses.env.disguises.in_python import PYTHON
from goalint.analyses.env.incremental import answers
from goalint.analyses.env.readset import Extent, read_set
from goalint.engine.link.program import Program
from goalint.engine.link.workspace import Workspace
from goalint.repo.snapshot.trees import Memory

ADDITIONS = {
    ".go": ["// a remark\n", "func added() int { return 1 }\n", 'func added() string { return os.Getenv("NEW") }\n'],
    ".py": ["# a remark\n", "def added():\n    return 1\n", 'def added():\n    return os.getenv("NEW")\n'],
}


def edited(files, chance):
    path = chance.choice([path for path in files if path[-3:] in ADDITIONS and files[path]])
    lines = files[path].splitlines(keepends=True)
    starts = [number for number, line in enumerate(lines) if line.startswith(("func ", "def ", "class ", "type "))]
    place, kind = chance.randrange(len(lines)), chance.randrange(5)
    if kind == 0:
        lines.insert(place, "\n")
    elif kind == 1:
        lines[place] = lines[place].replace("_", "_X", 1)
    elif kind == 2:
        del lines[place]
    elif kind == 3:
        return {name: text for name, text in files.items() if name != path}
    else:
        lines.insert(chance.choice(starts or [len(lines)]), chance.choice(ADDITIONS[path[-3:]]))
    return files | {path: "".join(lines)}


def answer(files, workspace):
    found = read_set(
        Program(Memory({path: text.encode() for path, text in files.items()}), workspace), (), Extent.WRITERS
    )
    return found.reads, found.writes, found.launches, found.gaps


@pytest.mark.parametrize("dialect", [GO, PYTHON], ids=["go", "python"])
def test_random_edits(dialect, monkeypatch):
    chance, analysed, analyse = random.Random(3), [], answers._analysed
    monkeypatch.setattr(answers, "_analysed", lambda *given: analysed.append(given) or analyse(*given))
    carried = 0
    for sample in samples(dialect, 3, 60):
        workspace = Workspace(jobs=1)
        answer(sample.files, workspace)
        for _ in range(3):
            files, before = edited(sample.files, chance), len(analysed)
            found = answer(files, workspace)
            carried += len(analysed) == before
            assert found == answer(files, Workspace(jobs=1)), files
    assert 20 < carried < 160


@pytest.mark.parametrize("command", [("check", "--staged"), ("audit", "--staged"), ("reads",)], ids=" ".join)
def test_cold_warm_uncached_and_any_jobs_give_the_same_bytes(repo, tmp_path, monkeypatch, command):
    # Small trees are otherwise never shared between processes.
    monkeypatch.setattr(answers, "_LARGE_TREE", 1)
    monkeypatch.setattr("goalint.engine.link.workspace._POOL_BYTES", 1)
    files = {
        path: text for each in (GO, PYTHON) for sample in samples(each, 5, 12) for path, text in sample.files.items()
    }
    keys = sorted(key for sample in samples(PYTHON, 5, 12) for key in sample.keys)
    cache = {"GOALINT_CACHE_DIR": str(tmp_path / "cache")}
    repo.commit(files | {".env.example": "".join(f"{key}=\n" for key in keys)})
    repo.goalint("reads", env=cache)
    repo.stage({".env.example": "", **{path: f"\n\n{text}" for path, text in files.items() if path.endswith(".py")}})

    ways = [("--jobs=2",), ("--jobs=2",), ("--no-cache", "--jobs=1"), ("--no-cache", "--jobs=3")]
    first, *others = (repo.goalint(*command, "--format=json", *way, env=cache) for way in ways)
    assert keys[0] in first.out
    assert others == [first] * 3
