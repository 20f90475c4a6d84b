"""`goalint.testing`, as the author of a pack meets it."""

import os
import sys

import pytest

from goalint.testing import Fixture, MalformedFixture, check_fixture, fixture_tests

PACK = '''
from goalint.api import Finding, Level, Site, rule

@rule("ACME1", "new-file", level=Level.ERROR)
def new_file(change):
    """A file is added."""
    for file in change.files:
        yield Finding(Site(file.path), f"{file.path} is new", help=str(1 / len(file.new_text)))
'''
GUILTY = "A file is added.\nsays: a.txt is new\n-- head/a.txt --\nhello # want ACME1:error\n"


@pytest.fixture
def uninstalled(tmp_path, monkeypatch):
    (tmp_path / "loose_pack.py").write_text(PACK)
    monkeypatch.syspath_prepend(tmp_path)
    yield "loose_pack"
    sys.modules.pop("loose_pack", None)


def test_a_pack_need_not_be_installed_and_is_gone_afterwards(uninstalled):
    before = dict(os.environ), list(sys.path), os.getcwd(), sys.getrecursionlimit()
    check_fixture(Fixture(GUILTY), uninstalled)

    assert (dict(os.environ), sys.path, os.getcwd(), sys.getrecursionlimit()) == before
    with pytest.raises(AssertionError, match=r"missing ACME1:error at a\.txt:1"):
        check_fixture(Fixture(GUILTY))


def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path, uninstalled):
    saved = "\ufeff" + GUILTY.replace("\n", "\r\n")
    (tmp_path / "guilty.txt").write_bytes(saved.encode())

    assert vars(Fixture(saved)) == vars(Fixture(GUILTY))
    check_fixture(tmp_path / "guilty.txt", uninstalled)


def test_the_users_git_settings_and_cache_are_left_out(tmp_path, monkeypatch, uninstalled):
    (tmp_path / "gitconfig").write_text("not a git setting")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    monkeypatch.setenv("GOALINT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("GOALINT_APPROVED", "by the user's shell")

    check_fixture(Fixture(GUILTY.replace("a.txt", "a.py")), uninstalled)

    assert not (tmp_path / "cache").exists() and not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (" # want ACME1:error", "", "unwanted ACME1:error at a.txt:1"),
        ("is new", "is old", "no finding says 'a.txt is old'"),
        ("says:", "exit: 0\nsays:", "the exit code is 1, and not 0"),
        ("says:", "status: APP_X gone\nsays:", "APP_X is not gone"),
        ("says:", "waived: ACME1\nsays:", "among the waived: missing ACME1"),
        ("hello # want ACME1:error\n", "", "ACME1.*ZeroDivisionError"),
    ],
)
def test_a_failure_says_what_differs(uninstalled, old, new, said):
    with pytest.raises(AssertionError, match=said):
        check_fixture(Fixture(GUILTY.replace(old, new)), uninstalled)


def test_a_pack_that_cannot_be_imported_is_named():
    with pytest.raises(AssertionError, match="there is no module no_such_pack"):
        check_fixture(Fixture(GUILTY), "no_such_pack")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "f:1: a fixture opens with a sentence"),
        ("A story.\n", "f:1: there is no file"),
        ("A story.\n-- main.py --\n", "f:2: a file starts with"),
        ("A story.\n-- head/a.py --\n-- head/b.py\n", "f:3: a file starts with"),
        ("A story.\n-- head/a.py --\n-- head/a.py --\n", "f:3: head/a.py is given twice"),
        ("A story.\n-- head/../a.py --\n", "f:2: head/../a.py is not a plain path"),
        ("A story.\narg: --all\n-- head/a --\n", "f:2: there is no header `arg`; did you mean `args`"),
        ("A story.\nexit: one\n-- head/a --\n", "f:2: .* like `exit: 3`"),
        ("A story.\nargs: 'open\n-- head/a --\n", "f:2: cannot read this header"),
        ("A story.\nenv: NAME\n-- head/a --\n", "f:2: .* like `env: NAME=value`"),
        ("A story.\nmode: head/b 755\n-- head/a --\n", "`mode` names head/b"),
    ],
)
def test_a_malformed_fixture_is_refused_with_its_line(text, said):
    with pytest.raises(MalformedFixture, match=said):
        Fixture(text, "f")


def test_a_missing_misplaced_or_misnamed_fixture_is_no_pass(tmp_path):
    with pytest.raises(MalformedFixture, match="there is no fixture in"):
        fixture_tests(tmp_path)
    (tmp_path / "ACME1").mkdir()
    (file := tmp_path / "ACME1" / "innocent_a.txt").write_text(GUILTY)
    with pytest.raises(MalformedFixture, match="name it guilty_"):
        fixture_tests(tmp_path)(file)
    file.write_text(GUILTY, encoding="utf-16")
    with pytest.raises(MalformedFixture, match="as UTF-8"):
        fixture_tests(tmp_path)(file)
    (tmp_path / "guilty_b.txt").write_text(GUILTY)
    with pytest.raises(MalformedFixture, match="is in no rule's folder"):
        fixture_tests(tmp_path)
