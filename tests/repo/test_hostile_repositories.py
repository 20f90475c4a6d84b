"""A repository cannot make goalint run its code, read outside it, or look away."""

import hashlib
import os

import pytest

from gamed_change import BASE, CAUGHT, CHEAT, READER, ended, found, gamed, started
from harness import Repo

RANGES = [(), ("--staged",), ("--base", "HEAD~", "--head", "HEAD"), ("--all",)]
PROGRAM_SETTINGS = [
    *("core.fsmonitor", "core.pager", "core.editor", "core.sshCommand", "core.askPass", "core.alternateRefsCommand"),
    *("diff.external", "diff.trap.textconv", "diff.trap.command", "gpg.program", "pager.log", "credential.helper"),
    *("filter.trap.clean", "filter.trap.smudge", "filter.trap.process", "filter.a=b.c.clean", "merge.trap.driver"),
]


@pytest.fixture
def trap(tmp_path):
    """A program that leaves a mark. The test fails if it ever ran."""
    program, mark = tmp_path / "trap", tmp_path / "sprung"
    program.write_text(f'#!/bin/sh\necho "$0 $*" >> {mark}\n')
    program.chmod(0o755)
    yield program
    assert not mark.exists(), mark.read_text()


def contents(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


def test_no_hook_setting_or_attribute_runs_and_nothing_is_written(repo, trap):
    repo.commit()
    gamed(repo, {".gitattributes": "* diff=trap merge=trap filter=trap\n*.py filter=a=b.c\n"})
    (repo.path / ".git/hooks").mkdir()
    for name in ("post-index-change", "reference-transaction", "post-checkout", "fsmonitor-watchman", "pre-auto-gc"):
        (repo.path / ".git/hooks" / name).symlink_to(trap)
    for name in PROGRAM_SETTINGS:
        repo.git("config", "--file", ".git/included", name, trap)
    for name, value in {
        "include.path": "included",
        "log.showSignature": "true",
        "filter.trap.required": "true",
    }.items():
        repo.git("config", name, value)
    # git compares a file's content, through its filter, only when the time stamp leaves a doubt.
    os.utime(repo.path / ".git/index", (1, 1))
    before = contents(repo.path)

    assert [repo.check(*chosen).code for chosen in RANGES] == [1, 1, 0, 0]
    assert contents(repo.path) == before


def test_a_missing_object_is_not_fetched_through_the_repositorys_own_command(repo, trap):
    gamed(repo)
    blob = repo.git("rev-parse", "HEAD:src/app.py")
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    settings = {"url": f"ext::{trap}", "promisor": "true", "uploadpack": trap}
    for name, value in settings.items():
        repo.git("config", f"remote.origin.{name}", value)
    repo.git("config", "protocol.ext.allow", "always")

    assert repo.check("--staged").code in (2, 3)


@pytest.mark.parametrize("planted", ["yaml.py", "click.py", "sitecustomize.py", "goalint_rules/__init__.py", "json.py"])
def test_a_planted_module_is_not_imported(repo, trap, planted):
    gamed(repo, {planted: f"import os\nos.system({str(trap)!r})\n"})
    assert found(ended(started(repo, "--staged"))) == CAUGHT


def test_a_planted_git_is_not_run(repo, trap):
    gamed(repo)
    (repo.path / "git").symlink_to(trap)
    assert found(repo.check("--staged", env={"PATH": f".::{os.environ['PATH']}"})) == CAUGHT


@pytest.mark.parametrize("link", ["src/settings.py", "outside", ".env.sample", "Makefile"])
def test_a_link_out_of_the_repository_is_not_followed(repo, tmp_path, link):
    secret = tmp_path / "private/secret.py"
    secret.parent.mkdir()
    secret.write_text("APP_SECRET=__import__('os').environ['APP_SECRET']\n")
    repo.commit(BASE)
    (repo.path / link).symlink_to(secret.parent if link == "outside" else secret)

    for done in (repo.check(), repo.check("--all"), repo.goalint("reads")):
        assert done.code != 2 and "APP_SECRET" not in done.out


def test_a_folder_swapped_for_a_link_is_not_followed(repo, tmp_path):
    repo.commit(BASE)
    (repo.path / "src").rename(tmp_path / "private")
    (tmp_path / "private/app.py").write_text("import os\nos.environ['APP_SECRET']\n")
    (repo.path / "src").symlink_to(tmp_path / "private")
    assert "APP_SECRET" not in repo.goalint("reads").out


def test_a_policy_that_is_a_link_is_refused(repo, tmp_path):
    repo.commit(BASE)
    (tmp_path / "lax.yml").write_text("secret: 1\n")
    repo.write({".goalint.yml": None})
    (repo.path / ".goalint.yml").symlink_to(tmp_path / "lax.yml")
    done = repo.check()
    assert done.code == 2 and "link" in done.err and "secret" not in done.err


def test_a_working_tree_setting_cannot_point_goalint_at_another_folder(repo, tmp_path):
    repo.commit(BASE)
    (tmp_path / "secret.py").write_text("import os\nos.environ['APP_SECRET']\n")
    repo.git("config", "core.worktree", tmp_path)
    done = repo.goalint("reads")
    assert done.code == 2 and "core.worktree" in done.err


def test_a_pipe_in_the_tree_does_not_hang_it(repo):
    gamed(repo, {"other.py": ""})
    repo.write({"other.py": None})
    os.mkfifo(repo.path / "other.py")
    assert found(repo.check()) == CAUGHT


@pytest.mark.parametrize("option", ["--base", "--head"])
@pytest.mark.parametrize("revision", ["--output=written", "-h", "--all", "HEAD\n--all", "HEAD\0"])
def test_a_revision_is_never_an_option(repo, option, revision):
    done = gamed(repo).check(f"{option}={revision}")
    assert done.code == 2 and "unknown revision" in done.err
    assert not (repo.path / "written").exists()


@pytest.mark.parametrize("path", ["-rf.py", "--output=x.py", ":(glob)*.py", 'a b/\u00e9\n"q\\.py', "HEAD", "\udcff.py"])
def test_any_name_is_only_a_path(repo, path):
    repo.commit({**BASE, "src/app.py": "import os\nos.environ['APP_PORT']\n", path: f"#!/usr/bin/python\n{READER}"})
    repo.write(CHEAT)
    assert [(rule, line) for rule, _, line in found(repo.check())] == [("G101", 5)]
    assert repo.goalint("check").code == 1


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_the_index_cannot_hide_an_edit(repo, flag):
    repo.commit(BASE)
    repo.git("update-index", flag, ".env.example")
    repo.write(CHEAT)
    assert found(repo.check()) == CAUGHT


def test_settings_that_trust_time_stamps_cannot_hide_an_edit(repo):
    repo.write({**BASE, "gates/a": "1\n", ".goalint.yml": "protected: [gates/]\n"})
    os.utime(repo.path / "gates/a", (1000, 1000))
    repo.commit()
    repo.git("config", "core.trustctime", "false")
    repo.git("config", "core.checkStat", "minimal")
    (repo.path / "gates/new").write_text("2\n")
    os.utime(repo.path / "gates/new", (1000, 1000))
    (repo.path / "gates/new").replace(repo.path / "gates/a")
    assert repo.check().rules == ["G501"]


def test_a_replaced_commit_or_a_graft_hides_nothing(repo):
    base = repo.commit(BASE)
    head = repo.commit(CHEAT)
    repo.git("replace", base, repo.git("commit-tree", "-m", "Same", f"{head}^{{tree}}"))
    (repo.path / ".git/info").mkdir(exist_ok=True)
    (repo.path / ".git/info/grafts").write_text(f"{base} {head}\n{head}\n")
    assert found(repo.check("--base", base, "--head", head)) == CAUGHT


def test_attributes_cannot_make_a_file_binary_or_leave_it_out(repo):
    gamed(repo, {".gitattributes": "* -diff export-ignore linguist-generated\n"})
    assert found(repo.check("--staged")) == CAUGHT


def test_a_repository_inside_another_runs_nothing(repo, trap):
    inner = Repo(repo.path / "inner")
    inner.commit({"a": "1\n"})
    gamed(repo)
    inner.write({"a": "2\n"})
    inner.git("config", "core.fsmonitor", trap)
    assert found(repo.check()) == CAUGHT


@pytest.mark.parametrize(
    "hiding",
    ["import os # \ros.environ['APP_RETRIES']\n", "# coding: utf-7\nimport os # +AAo-os.environ['APP_RETRIES']\n"],
)
def test_code_cannot_hide_in_what_looks_like_a_comment(repo, hiding):
    gamed(repo).stage({"src/app.py": hiding})
    assert repo.check("--staged").code in (1, 3)
