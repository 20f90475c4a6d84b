"""Which two trees each set of options compares."""

import pytest

from goalint.repo.snapshot.ranges import Range, open_span
from harness import Repo

pytestmark = pytest.mark.usefixtures("pack")


def flagged(done) -> list[str]:
    return [finding["path"] for finding in done.json["findings"]]


@pytest.fixture
def branch(repo):
    """A feature branch with committed, staged, unstaged, untracked and ignored work, behind a main that moved on."""
    repo.commit({"old": "BAD old\n", "unstaged": "fine\n", ".gitignore": "ignored\n"})
    repo.git("switch", "-qc", "feature")
    repo.commit({"committed": "BAD 1\n"})
    repo.git("switch", "-q", "main")
    repo.commit({"old": "fine\n", "later": "BAD 2\n"})
    repo.git("switch", "-q", "feature")
    repo.stage({"staged": "BAD 3\n"})
    repo.write(
        {"staged": "fine again\n", "unstaged": "BAD 4\n", "sub dir/untracked é\n": "BAD 5\n", "ignored": "BAD\n"}
    )
    return repo


def clone(origin: Repo, path, *options) -> Repo:
    origin.git("clone", "-q", *options, f"file://{origin.path}", path)
    return Repo(path)


def test_each_range(branch):
    working = ["committed", "sub dir/untracked é\n", "unstaged"]

    assert flagged(branch.check()) == flagged(branch.check("--base", "main")) == working
    assert flagged(branch.check("--staged")) == ["staged"]
    assert flagged(branch.check("--base", "HEAD")) == working[1:]
    assert flagged(branch.check("--base", "main", "--head", "feature")) == ["committed"]
    assert flagged(branch.check("--head", "feature")) == ["committed"]
    assert flagged(branch.check("--all")) == sorted([*working, "old"])
    assert flagged(branch.check("--all", "--head", "main")) == ["later"]
    assert "(the merge base with main)" in branch.goalint("check").out


def test_any_folder_a_linked_worktree_and_a_detached_head(branch, tmp_path, cli):
    assert cli("-C", branch.path / "sub dir", "check", "--format=json").json == branch.check().json

    branch.git("worktree", "add", "-q", "--detach", tmp_path / "linked", "feature")
    assert flagged(Repo(tmp_path / "linked").check()) == ["committed"]


def test_a_bare_repository_needs_revisions(branch, tmp_path, cli):
    bare = tmp_path / "bare.git"
    branch.git("clone", "-q", "--bare", ".", bare)

    assert flagged(cli("check", "--format=json", "--base=main", "--head=feature", cwd=bare)) == ["committed"]
    assert "pass --base and --head" in cli("check", cwd=bare).err


@pytest.mark.parametrize("init", [(), ("--object-format=sha256",)])
def test_an_unborn_branch_is_compared_with_nothing(tmp_path, init):
    repo = Repo(tmp_path / "new", *init)
    repo.stage({"first": "BAD\n"})

    assert flagged(repo.check()) == flagged(repo.check("--staged")) == ["first"]
    repo.commit()
    empty_tree = repo.git("hash-object", "-t", "tree", "/dev/null")
    assert flagged(repo.check("--base", empty_tree, "--head", "HEAD")) == ["first"]


def test_a_plain_folder_is_only_checked_whole(tmp_path, cli):
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain/a").write_text("BAD\n")

    assert flagged(cli("check", "--all", "--format=json", cwd=tmp_path / "plain")) == ["a"]
    assert "is not a git repository" in cli("check", cwd=tmp_path / "plain").err


@pytest.mark.parametrize("format", ["text", "json", "sarif", "markdown", "github"])
def test_an_empty_range_says_nothing_compared(repo, format):
    repo.commit({"old": "BAD\n"})

    done = repo.goalint("check", "--format", format)

    assert (done.code, "nothing compared" in done.out, "passed" in done.out) == (0, True, False)


@pytest.mark.parametrize("name", ["master", "trunk", "odd-name"])
def test_the_default_branch_is_the_remotes(repo, tmp_path, name):
    repo.commit({"old": "BAD\n"})
    repo.git("branch", "-m", name)
    own = clone(repo, tmp_path / "clone")
    own.commit({"unpushed": "BAD\n"})
    own.git("branch", "main")

    assert flagged(own.check()) == ["unpushed"]


def test_with_no_default_branch_it_asks_for_a_base(repo):
    repo.commit({"old": "BAD\n"})
    repo.git("branch", "-m", "odd-name")
    repo.write({"new": "BAD\n"})
    assert flagged(repo.check()) == ["new"]

    repo.git("branch", "another")
    assert "pass --base REV" in repo.check().err
    assert flagged(repo.check(env={"CI_DEFAULT_BRANCH": "another"})) == ["new"]


def test_a_shallow_clone_is_told_what_to_fetch(branch, tmp_path):
    both = clone(branch, tmp_path / "both", "--depth=1", "--no-single-branch")
    one = clone(branch, tmp_path / "one", "--depth=1")

    for done in (both.check("--base", "origin/main"), one.check("--base", "HEAD~1"), one.check("--base=origin/main")):
        assert (done.code, "git fetch --unshallow" in done.err) == (2, True)


def test_a_shallow_clone_of_one_branch_does_not_take_it_for_the_default(branch, tmp_path):
    branch.git("symbolic-ref", "HEAD", "refs/heads/main")

    done = clone(branch, tmp_path / "one", "--depth=1", "--branch=feature").check()

    assert (done.code, "--unshallow" in done.err) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--base", "nope"], "unknown revision 'nope'"),
        (["--base", ""], "unknown revision ''"),
        (["--base=--output=x"], "unknown revision '--output=x'"),
        (["--head", "nope"], "unknown revision 'nope'"),
        (["--base", "main..feature"], "write --base REV --head REV"),
        (["--base", "unrelated"], "the histories are unrelated"),
        (["--staged", "--base", "main"], "does not go with"),
        (["--all", "--base", "main"], "--all has no base"),
        (["--message", "nope.txt"], "nope.txt: cannot read the message"),
        (["some/path"], "not paths"),
    ],
)
def test_a_bad_range_is_exit_2(repo, arguments, said):
    repo.commit({"a": "1\n"})
    repo.git("branch", "unrelated", repo.git("commit-tree", "-m", "Alone", "HEAD^{tree}"))

    done = repo.check(*arguments)

    assert (done.code, done.out) == (2, "")
    assert said in done.err


def test_a_merge_is_blamed_only_for_what_is_new_against_every_parent(repo):
    middle = "".join(f"line {number}\n" for number in range(9))
    repo.commit({".goalint.yml": "protected: [gates/**]\n", "gates/both": f"a\n{middle}z\n", "gates/gone": "x\n"})
    repo.git("switch", "-qc", "side")
    loosened = "protected: [gates/**]\nexclude: [old/]\n"
    repo.commit({"theirs": "BAD 1\n", "gates/both": f"A\n{middle}z\n", "gates/gone": None, ".goalint.yml": loosened})
    repo.git("switch", "-q", "main")
    repo.commit({"ours": "BAD 2\n", "gates/both": f"a\n{middle}Z\n"})
    repo.git("merge", "-q", "--no-commit", "side")
    assert flagged(repo.check("--staged")) == flagged(repo.check()) == []

    repo.stage({"slipped-in": "BAD 3\n", "gates/both": f"A\n{middle}more\nZ\n"})
    assert flagged(repo.check("--staged")) == flagged(repo.check()) == ["gates/both", "slipped-in"]


def test_a_pull_requests_merge_commit_answers_for_its_branch(repo):
    repo.commit({"a": "1\n"})
    repo.git("switch", "-qc", "side")
    repo.commit({"theirs": "BAD\n"})
    repo.git("switch", "-q", "--detach", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge", "side")

    assert flagged(repo.check("--base", "main", "--head", "HEAD")) == ["theirs"]


def test_a_commit_that_the_range_reverts_claims_nothing(repo):
    repo.commit({"a": "1\n"})
    repo.commit({"a": "2\n"}, "Drop it\n\nRemoves-Env: APP_X")
    repo.git("revert", "--no-edit", "HEAD")
    repo.commit({"b": "1\n"}, "Add b")

    def subjects():
        return [message.text.split("\n")[0] for message in open_span(str(repo.path), Range(base="start")).messages]

    repo.git("tag", "start", "HEAD~3")
    assert subjects() == ['Revert "Drop it"', "Add b"]
    repo.git("revert", "--no-edit", "HEAD~1")
    assert subjects()[:2] == ["Drop it", "Add b"]


@pytest.mark.parametrize(("setting", "mark"), [(None, "#"), (";", ";"), ("auto", "@")])
@pytest.mark.parametrize("verbose", [False, True])
def test_a_message_file_loses_its_comments_and_its_diff(repo, setting, mark, verbose):
    if setting:
        repo.git("config", "core.commentChar", setting)
    diff = f"{mark} {'-' * 24} >8 {'-' * 24}\n+Removes-Env: APP_Z\n" if verbose else ""
    repo.write({"MESSAGE": f"Subject\r\n\r\nBody\r\n{mark} remove APP_Y\r\n{diff}"})

    span = open_span(str(repo.path), Range(staged=True, message_file=str(repo.path / "MESSAGE")))

    assert [message.text for message in span.messages] == ["Subject\n\nBody"]
