"""Whatever happens to the cache or the disk, the answer is the same."""

import os
import random
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from unittest import mock

import pytest

from gamed_change import CAUGHT, ended, found, gamed, started
from goalint.base.cache import Cache

MODULES = {f"src/m{number}.py": f"import os\nVALUE = os.getenv('HOME', '{number}')\n" for number in range(30)}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GOALINT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache/cache.sqlite3"


@pytest.fixture
def answer(repo, cache):
    done = gamed(repo, MODULES).check("--staged", "--no-cache")
    assert found(done) == CAUGHT and not cache.exists()
    return done


def entries(cache):
    with closing(sqlite3.connect(cache)) as connection:
        return connection.execute("SELECT count(*) FROM entries").fetchone()[0]


def files_up_to(size):
    """A full disk, as a process meets it: writes fail once a file has `size` bytes."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_eight_runs_at_once(repo, cache, answer):
    processes = [started(repo, "--staged") for _ in range(8)]
    assert [ended(process) for process in processes] == [answer] * 8
    assert entries(cache) > 0
    assert repo.check("--staged") == answer


def test_a_run_that_is_killed(repo, cache, answer, tmp_path):
    output, chance = tmp_path / "report.json", random.Random(5)
    for _ in range(5):
        cache.unlink(missing_ok=True)
        process = started(repo, "--staged", "--output", output)
        while not cache.exists() and process.poll() is None:
            time.sleep(0.002)
        time.sleep(chance.random() * 0.2)
        process.send_signal(signal.SIGKILL)
        ended(process)
        assert not output.exists() or output.read_text() == answer.out
        assert repo.check("--staged") == answer


def _scrambled(data, chance):
    for _ in range(40):
        data[chance.randrange(100, len(data))] = chance.randrange(256)
    return data


@pytest.mark.parametrize(
    "damage",
    [
        lambda data, chance: b"not a database" * 500,
        lambda data, chance: data[: len(data) // 2 + 1],
        lambda data, chance: data.replace(b"APP_", b"XYZ_"),
        lambda data, chance: data.replace(b"checksum", b"chucksum"),
        _scrambled,
    ],
    ids=["garbage", "cut short", "edited", "another schema", "scrambled"],
)
def test_a_corrupt_cache_is_rebuilt(repo, cache, answer, damage):
    repo.check("--staged")
    cache.write_bytes(damage(bytearray(cache.read_bytes()), random.Random(7)))
    assert [repo.check("--staged") for _ in range(2)] == [answer] * 2
    assert entries(cache) > 0


def test_a_cache_that_cannot_be_written(repo, cache, answer):
    repo.check("--staged")
    # Permissions do not bind root. SQLite will not write to a file with a newer write version, whoever asks.
    data = bytearray(cache.read_bytes())
    data[18] = 3
    cache.write_bytes(data)
    repo.stage({"src/new.py": "import os\n"})
    assert found(repo.check("--staged")) == CAUGHT
    assert cache.read_bytes() == data


@pytest.mark.parametrize("obstacle", ["a file for the folder", "a folder for the file", "a lock"])
def test_a_cache_that_cannot_be_opened(repo, cache, answer, obstacle):
    if obstacle == "a file for the folder":
        cache.parent.write_text("")
    else:
        (cache.parent if obstacle == "a lock" else cache).mkdir(parents=True)
    with closing(sqlite3.connect(cache if obstacle == "a lock" else ":memory:")) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        assert repo.check("--staged") == answer


@pytest.mark.parametrize("room", [0, 13_000])
def test_a_full_disk(repo, cache, answer, room):
    assert ended(started(repo, "--staged", preexec_fn=files_up_to(room))) == answer
    assert repo.check("--staged") == answer


def test_a_report_that_does_not_fit_leaves_the_old_one(repo, answer, tmp_path):
    output = tmp_path / "reports/report.json"
    output.parent.mkdir()
    output.write_text("old")
    done = ended(started(repo, "--staged", "--output", output, preexec_fn=files_up_to(100)))
    assert done.code == 2 and "cannot write" in done.err
    assert [(file, file.read_text()) for file in output.parent.iterdir()] == [(output, "old")]


def test_the_cache_keeps_within_its_bound_and_keeps_the_newest(cache):
    bound, chance = 200_000, random.Random(3)
    store = Cache(str(cache.parent), bound)
    for number in range(300):
        store.put("facts", str(number), chance.randbytes(5000))
    store.put_many("facts", {f"batch {number}": chance.randbytes(5000) for number in range(300)})
    store.put("facts", "last", b"kept")

    assert cache.stat().st_size <= bound * 1.1
    assert (store.get("facts", "last"), store.get("facts", "0")) == (b"kept", None)
    store.close()


def test_a_cache_inside_the_checkout_is_no_change(repo, answer):
    repo.check(env={"GOALINT_CACHE_DIR": str(repo.path / "cache")})
    assert (repo.path / "cache/cache.sqlite3").exists()
    assert repo.git("status", "--short") == "M  .env.example"


@pytest.mark.parametrize(
    ("platform", "variables", "folder"),
    [
        ("linux", {}, "/home/ann/.cache/goalint"),
        ("darwin", {}, "/home/ann/Library/Caches/goalint"),
        ("linux", {"XDG_CACHE_HOME": "/fast"}, "/fast/goalint"),
        ("darwin", {"XDG_CACHE_HOME": "/fast"}, "/fast/goalint"),
        ("linux", {"XDG_CACHE_HOME": "/fast", "GOALINT_CACHE_DIR": "/own"}, "/own"),
    ],
)
def test_the_folder_stays_where_the_hooks_left_their_memory(platform, variables, folder):
    program = f"import sys, goalint.base.cache as own; sys.platform = {platform!r}; print(own.default_folder())"
    variables = {"HOME": "/home/ann", "PYTHONPATH": os.pathsep.join(sys.path), **variables}

    assert subprocess.check_output([sys.executable, "-c", program], env=variables, text=True) == f"{folder}\n"


def test_a_user_with_no_home_folder_gets_the_answer_and_no_folder_in_the_tree(repo, answer, monkeypatch):
    for name in ("GOALINT_CACHE_DIR", "XDG_CACHE_HOME", "HOME"):
        monkeypatch.delenv(name, raising=False)

    with mock.patch("pwd.getpwuid", side_effect=KeyError):
        assert repo.check("--staged") == answer
    assert not (repo.path / "~").exists()
