"""The engine and the analyses ask a language's support; they never ask which language they have.

An analysis may name a language in a table about that language's libraries. The engine may not name one at all.
"""

import ast
import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "linter" / "goalint"
# The analysis of tests reads Go and Python with code of its own. A runner is one language's from the start.
EXEMPT = [SOURCE / "analyses" / folder for folder in ("tests", "runners/go", "runners/python")]

MEMBER = r"\bLanguage\.(GO|PYTHON)\b"
SUFFIX = r"(_test)?\.(go|py)"
BOOLEAN = r"_?(is|in)_(go|python)|_?go"


def branches_in(tree: ast.AST) -> list[int]:
    return sorted({node.lineno for node in ast.walk(tree) if is_branch(node)})


def is_branch(node: ast.AST) -> bool:
    match node:
        case ast.Compare(left, _, comparators):
            sides = [each for side in (left, *comparators) for each in getattr(side, "elts", [side])]
            texts = [ast.unparse(each) for each in sides]
            by_value = any("language" in text for text in texts) and bool({"'go'", "'python'"} & set(texts))
            return by_value or any(re.fullmatch(MEMBER, text) for text in texts)
        case ast.MatchValue(value):
            return bool(re.fullmatch(MEMBER, ast.unparse(value)))
        case ast.Call(ast.Attribute(attr="endswith"), [suffixes]):
            each = getattr(suffixes, "elts", [suffixes])
            return all(isinstance(one, ast.Constant) and re.fullmatch(SUFFIX, str(one.value)) for one in each)
        case ast.Name(name, ast.Store()) | ast.Attribute(_, name, ast.Store()) | ast.arg(name):
            return bool(re.fullmatch(BOOLEAN, name))
    return False


def modules(wing: str) -> list[Path]:
    found = [path for path in sorted((SOURCE / wing).rglob("*.py")) if not any(map(path.is_relative_to, EXEMPT))]
    assert len(found) > 20
    return found


@pytest.mark.parametrize("wing", ["engine", "analyses"])
def test_nothing_branches_on_a_language(wing):
    lines = {path.relative_to(SOURCE): branches_in(ast.parse(path.read_bytes())) for path in modules(wing)}

    assert [f"{path}:{line}" for path in lines for line in lines[path]] == []


def test_the_engine_names_no_language():
    assert [path.name for path in modules("engine") if re.search(MEMBER, path.read_text(encoding="utf-8"))] == []


@pytest.mark.parametrize(
    "source",
    [
        "if file.language is Language.GO: ...",
        "found = language in (Language.GO, Language.SHELL)",
        "found = file.language == 'python'",
        "match language:\n    case Language.PYTHON: ...",
        "found = path.endswith('_test.go')",
        "found = path.endswith(('.go', '.py'))",
        "def member(name, go): ...",
        "self.is_go = True",
    ],
)
def test_a_planted_branch_is_caught(source):
    assert branches_in(ast.parse(source))


@pytest.mark.parametrize(
    "source",
    [
        "ROWS = {Language.GO: go_rows, Language.PYTHON: python_rows}",
        "program.mentioning('envvar', Language.PYTHON)",
        "found = language is Language.SHELL",
        "found = argv[0] == 'go'",
        "found = file.support.block_scoped",
    ],
)
def test_a_table_or_a_trait_is_no_branch(source):
    assert not branches_in(ast.parse(source))
