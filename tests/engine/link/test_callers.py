"""The references to a definition."""

import pytest

from goalint.engine.link.callers import references
from goalint.engine.link.liveness import is_reachable
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Memory

DEFINITION = "def start(name):\n    pass\n"


def program_and_target(files):
    program = Program(Memory({path: text.encode() for path, text in files.items()}))
    return program, program.file("app.py").named("start")[0]


@pytest.mark.parametrize(
    ("code", "calls", "values"),
    [
        ("", [], 0),
        ("start(1)\n", [3], 0),
        ("start(1)\nif __name__ == '__main__':\n    start(2)\n", [3, 5], 0),
        ("register(start)\n", [], 1),
        ("start(1)\nregister(start)\n", [3], 1),
        ("def main():\n    start(1)\n    start(2)\n", [4, 5], 0),
    ],
)
def test_uses_in_the_file_of_the_definition(code, calls, values):
    found = references(*program_and_target({"app.py": DEFINITION + code}))
    assert [use.site.line for use in found if use.call] == calls
    assert sum(use.call is None for use in found) == values


def test_each_top_level_call_of_an_imported_function():
    files = {"app.py": DEFINITION, "run.py": "from app import start\nstart(1)\nstart(2)\n"}
    assert [use.site[:2] for use in references(*program_and_target(files))] == [("run.py", 2), ("run.py", 3)]


@pytest.mark.parametrize(("code", "reachable"), [("", False), ("start(1)\n", True)])
def test_a_call_from_the_top_level_keeps_a_function_alive(code, reachable):
    assert is_reachable(*program_and_target({"app.py": DEFINITION + code})) is reachable
