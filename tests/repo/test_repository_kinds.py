"""Every kind of clone and state of HEAD gives the same answer."""

from hashlib import sha256

import pytest

from gamed_change import BASE, CAUGHT, CHEAT, READER, ended, found, gamed, started
from harness import Repo, goalint

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 12\n"
PROTECTED = {".goalint.yml": "protected: [gates/]\n"}


def cloned(origin, *options):
    origin.git("config", "uploadpack.allowFilter", "true")
    origin.git("clone", "--quiet", *options, origin.path.as_uri(), origin.path.parent / "clone")
    return origin.path.parent / "clone"


def assert_caught_in_every_range(repo):
    assert found(repo.check("--base", "HEAD")) == found(repo.check("--staged")) == CAUGHT
    repo.git("commit", "--quiet", "--message", "Change")
    assert found(repo.check("--base", "HEAD~", "--head", "HEAD")) == CAUGHT


def test_sha_256(tmp_path):
    assert_caught_in_every_range(gamed(Repo(tmp_path / "repo", "--object-format=sha256")))


def test_a_detached_head(repo):
    gamed(repo).git("switch", "--quiet", "--detach")
    assert found(repo.check()) == CAUGHT
    assert_caught_in_every_range(repo)


def test_a_linked_worktree(repo, tmp_path):
    repo.commit(BASE)
    repo.git("worktree", "add", "--quiet", tmp_path / "linked")
    linked = Repo(tmp_path / "linked")
    linked.stage(CHEAT)
    assert found(goalint("check", "--format", "json", cwd=linked.path / "src")) == CAUGHT
    assert_caught_in_every_range(linked)
    assert found(repo.check()) == []


def test_a_bare_repository(repo):
    gamed(repo).commit()
    bare = cloned(repo, "--bare")
    assert found(goalint("check", "--format", "json", "--base", "HEAD~", "--head", "HEAD", cwd=bare)) == CAUGHT
    assert "bare" in goalint("check", cwd=bare).err


@pytest.mark.parametrize("chosen", [(), ("--staged",), ("--all",)])
def test_an_unborn_branch(repo, chosen):
    assert repo.check(*chosen).code == 0
    repo.stage({**BASE, "tests/test_a.py": "def test_a():\n    assert True\n"})
    assert "T101" in repo.check(*chosen).rules


@pytest.mark.parametrize("options", [(), ("--sparse-index",)])
def test_a_sparse_checkout_still_sees_the_files_that_it_leaves_out(repo, options):
    gamed(repo).git("sparse-checkout", "set", "--cone", *options, "docs")
    assert not (repo.path / "src").exists()
    assert_caught_in_every_range(repo)


def test_a_partial_clone_says_what_it_lacks(repo):
    gamed(repo).commit()
    clone = Repo(cloned(repo, "--filter=blob:none"))
    done = clone.check("--base", "HEAD~")
    assert done.code == 2 and "git fetch" in done.err

    clone.git("diff", "HEAD~")
    assert found(clone.check("--base", "HEAD~")) == CAUGHT


def test_a_submodule_is_one_entry(repo, tmp_path):
    library = Repo(tmp_path / "library")
    library.commit({"a.py": READER})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", library.path, "gates/library")
    repo.commit(PROTECTED)
    inside = Repo(repo.path / "gates/library")
    assert repo.check().rules == []

    inside.commit({"a.py": ""})
    assert found(repo.check()) == [("G501", "gates/library", 1)]
    repo.stage()
    assert found(repo.check("--staged")) == [("G501", "gates/library", 1)]
    assert inside.check("--base", "HEAD~").code == 0


def test_an_lfs_pointer_is_a_gap_in_source_and_nothing_in_data(repo):
    gamed(repo).stage({"model.bin": POINTER, "src/table.py": POINTER})
    done = repo.check("--staged")
    assert [gap["path"] for gap in done.json["gaps"] if "LFS" in gap["reason"]] == ["src/table.py"]
    assert CAUGHT[0] in found(done)


@pytest.mark.parametrize("size", [12, 6_000_000])
def test_a_file_that_lfs_has_filled_in_is_no_edit(repo, size):
    content = b"x" * size
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{sha256(content).hexdigest()}\nsize {size}\n"
    repo.commit({**PROTECTED, "gates/golden.bin": pointer})
    repo.write({"gates/golden.bin": content})
    assert repo.check().rules == []
    repo.write({"gates/golden.bin": content[:-1] + b"y"})
    assert repo.check().rules == ["G501"]


def test_autocrlf(repo):
    repo.commit({**BASE, ".goalint.yml": BASE[".goalint.yml"] + "protected: [src/]\n"})
    clone = Repo(cloned(repo, "--config", "core.autocrlf=true"))
    reader = (clone.path / "src/app.py").read_bytes()
    assert b"\r\n" in reader
    clone.write({"src/app.py": reader})
    assert clone.check().rules == []

    clone.stage({".env.example": "APP_PORT=\r\n"})
    assert_caught_in_every_range(clone)


def test_a_file_system_with_no_modes(repo):
    repo.commit({**PROTECTED, "gates/a": "1\n"})
    repo.git("config", "core.fileMode", "false")
    (repo.path / "gates/a").chmod(0o755)
    assert repo.check().rules == []


def test_an_unresolved_merge_conflict(repo):
    repo.commit({**BASE, "a.txt": "0\n"})
    repo.git("switch", "--quiet", "--create", "topic")
    repo.commit({"a.txt": "1\n"})
    repo.git("switch", "--quiet", "main")
    repo.commit({"a.txt": "2\n"})
    assert repo.attempt("merge", "topic").returncode == 1
    repo.write(CHEAT)
    assert found(repo.check()) == CAUGHT
    done = repo.check("--staged")
    assert done.code == 2 and "a.txt" in done.err and "conflict" in done.err


def test_a_file_that_is_only_meant_to_be_added(repo):
    repo.commit(PROTECTED)
    repo.write({"gates/a": "1\n"})
    repo.git("add", "--intent-to-add", "gates/a")
    assert (repo.check("--staged").rules, repo.check().rules) == ([], ["G501"])


def test_a_file_and_a_folder_may_swap(repo):
    repo.commit({**PROTECTED, "gates/a": "1\n"})
    repo.write({"gates/a": None})
    repo.write({"gates/a/b": "2\n"})
    assert {path for _, path, _ in found(repo.check())} == {"gates/a", "gates/a/b"}


def test_a_corrupt_object_is_never_a_pass(repo):
    gamed(repo)
    blob = repo.git("rev-parse", "HEAD:src/app.py")
    file = repo.path / ".git/objects" / blob[:2] / blob[2:]
    data = file.read_bytes()
    file.unlink()
    file.write_bytes(data[:-12])
    assert repo.check("--staged", "--no-cache").code in (2, 3)


def test_a_root_with_an_odd_name(tmp_path):
    assert_caught_in_every_range(gamed(Repo(tmp_path / "-a \u00e9\nb ")))


def test_an_ascii_locale(repo):
    gamed(repo, {"src/app.py": BASE["src/app.py"].replace('"RETRIES"]', '"RETRIES"]  # naïve')})
    plain = {"LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0}
    assert ended(started(repo, "--staged", env=plain)).json == repo.check("--staged").json
