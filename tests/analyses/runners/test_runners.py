"""The test runners by themselves: on a plain comparison, with no review around them and no mutant."""

import sys
from contextlib import closing

import pytest

from goalint.analyses.runners.command import CommandSuite
from goalint.analyses.runners.copies import Copies, scratch
from goalint.analyses.runners.model import RunStatus, SuiteBroken, Timeouts
from goalint.analyses.runners.projects import PROJECTS, projects_of
from goalint.analyses.sandbox.sandbox import choose
from goalint.base.places import Side
from goalint.check.opening import Request, open_change
from goalint.engine.facts.outline import Language
from review_projects import changed

GO_TESTS = """\
package shop

import "testing"

func TestFee(t *testing.T) {
	if Fee() != 5 {
		t.Fatal("wrong")
	}
}

func TestOther(t *testing.T) {}
"""
GO = {"go.mod": "module example.invalid/shop\n", "shop.go": "package shop\n\nfunc Fee() int { return 4 }\n"}
GO |= {"shop_test.go": GO_TESTS}
PYTHON = {"shop.py": "def fee(): return 4\n"}
PYTHON |= {"test_shop.py": "import shop\ndef test_fee(): assert shop.fee() == 5\ndef test_other(): pass\n"}
TIMEOUTS = Timeouts(60)


@pytest.fixture
def opened(repo):
    changes = []

    def open_(base, head):
        changes.append(open_change(Request(str(changed(repo, base, head).path), jobs=1)))
        return changes[-1]

    yield open_
    for change in changes:
        change.workspace.close()


@pytest.mark.usefixtures("warm_go")
@pytest.mark.parametrize(
    ("language", "files", "source", "fixed"),
    [(Language.PYTHON, PYTHON, "shop.py", "test_shop.py::test_fee"), (Language.GO, GO, "shop.go", ".::TestFee")],
    ids=["python", "go"],
)
def test_a_test_fails_on_the_base_and_passes_on_the_head(opened, language, files, source, fixed):
    change = opened(files, {source: files[source].replace("4", "5")})
    project = PROJECTS[language](change.head_program, "", python=sys.executable)
    with scratch() as folder, choose() as sandbox:
        copies, suite = Copies(change, folder), project.native_suite(sandbox, TIMEOUTS)
        for side, failures, status in ((Side.BASE, [fixed], RunStatus.FAILED), (Side.HEAD, [], RunStatus.PASSED)):
            with closing(suite.runner(copies.new(side))) as runner:
                full = runner.run_all()
                assert (len(full.seconds), list(full.failures)) == (2, failures)
                assert runner.run(None, {fixed: 5}).status is status


def test_a_suite_that_cannot_be_collected_is_broken_and_its_plain_command_fails(opened):
    change = opened(PYTHON, {"test_shop.py": "import no_such_module\n"})
    project = PROJECTS[Language.PYTHON](change.head_program, "", python=sys.executable)
    with scratch() as folder, choose() as sandbox:
        copy = Copies(change, folder).new()
        native = closing(project.native_suite(sandbox, TIMEOUTS).runner(copy))
        with native as runner, pytest.raises(SuiteBroken, match="no_such_module"):
            runner.run_all()
        (output,) = CommandSuite(project, sandbox, TIMEOUTS).runner(copy).run_all().failures.values()
        assert "no_such_module" in output


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (None, [("api", "go test ./..."), ("jobs", "python -m pytest")]),
        ("go test ./api", [("", "go test ./api"), ("jobs", "python -m pytest")]),
        ("pytest -q", [("api", "go test ./..."), ("", "pytest -q")]),
        ("make test", [("", "make test"), ("", "make test")]),
    ],
)
def test_a_given_command_runs_at_the_root_and_only_for_its_own_language(opened, command, expected):
    files = {f"api/{path}": text for path, text in GO.items()} | {f"jobs/{path}": text for path, text in PYTHON.items()}
    program = opened({}, files | {"jobs/setup.cfg": ""}).head_program
    functions = [program.file(path).definitions[1] for path in ("api/shop.go", "jobs/shop.py")]
    projects = projects_of(program, functions, command, sys.executable)
    assert [(project.folder, project.command) for project in projects] == expected
