"""The bounds on work are in `base/limits.py`, and each one there is explained and used."""

import ast
import re
from itertools import pairwise
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "linter" / "goalint"
# Matches `_MAX_DEPTH`, `_MOST_STATES`, `_FRAMES_KEPT` and `_STEPS`, but not `_STEPS_SHOWN`.
BOUND = r"(?:^|_)(?:MAX|MOST|LIMIT|BOUND|(?:LONG|LARG|DEEP|WID)EST|DEPTH|NESTING|KEPT|TRIED)(?:_|$)|STEPS$"
# These run programs, and have no analysis to cut short.
RUNNING = (PACKAGE / "analyses" / "runners", PACKAGE / "analyses" / "sandbox")


def is_number(node: ast.expr | None) -> bool:
    if isinstance(node, ast.BinOp):
        return is_number(node.left) or is_number(node.right)
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)


def bounds_in(source: str) -> list[str]:
    """The numbers at a module's top level that are named like bounds."""
    assignments = (node for node in ast.parse(source).body if isinstance(node, ast.Assign | ast.AnnAssign))
    targets = (
        node.targets[0] if isinstance(node, ast.Assign) else node.target
        for node in assignments
        if is_number(node.value)
    )
    return [name for name in map(ast.unparse, targets) if re.search(BOUND, name)]


@pytest.mark.parametrize("wing", ["formats", "engine", "languages", "analyses"])
def test_no_module_has_a_bound_of_its_own(wing):
    paths = [path for path in (PACKAGE / wing).rglob("*.py") if not any(map(path.is_relative_to, RUNNING))]

    assert paths
    assert [f"{path.relative_to(PACKAGE)}: {name}" for path in paths for name in bounds_in(path.read_text())] == []


def test_a_bound_is_known_by_its_name():
    source = "_MAX_DEPTH = 4\nFRAMES_KEPT: int = 1 << 4\n_STEPS_SHOWN = 3\n_MOST_WANTED = 'text'"

    assert bounds_in(source) == ["_MAX_DEPTH", "FRAMES_KEPT"]


def test_each_bound_is_explained_and_used():
    body = ast.parse((PACKAGE / "base" / "limits.py").read_text()).body
    names = [ast.unparse(node.targets[0]) for node in body if isinstance(node, ast.Assign)]
    explained = [
        ast.unparse(node.targets[0])
        for node, following in pairwise(body)
        if isinstance(node, ast.Assign) and isinstance(following, ast.Expr)
    ]
    used = {name for path in PACKAGE.rglob("*.py") for name in re.findall(r"\blimits\.([A-Z_]+)", path.read_text())}

    assert sorted(set(names)) == sorted(explained)
    assert set(names) <= used
