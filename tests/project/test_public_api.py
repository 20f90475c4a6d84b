"""Rule ids stay with the rules, and docs/api.md covers every public name."""

import ast
import importlib
import pkgutil
import re
from pathlib import Path

import pytest

import goalint.api
from goalint.check.plugins import Catalog

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"(?ms)^## (goalint\S*)\n(.*?)(?=^## |\Z)", PAGE))
ROWS = dict(re.findall(r"(?m)^\| `(goalint\S*)` \|(.*)", PAGE))
API = [module.name for module in pkgutil.iter_modules(goalint.api.__path__, "goalint.api.")]
PUBLIC = ["goalint.api", *API, "goalint.library", "goalint.testing"]


def names_in(text: str) -> set[str]:
    return set(re.findall(r"`@?(\w+)[`(]", text))


def kept_for_old_packs(module: str) -> set[str]:
    """A module adds them to its `__all__` in a statement of their own."""
    tree = ast.parse(Path(importlib.import_module(module).__file__).read_bytes())
    return {name for node in tree.body if isinstance(node, ast.AugAssign) for name in ast.literal_eval(node.value)}


@pytest.mark.parametrize("place", ["base/*.py", "engine/**/*.py", "languages/**/*.py", "analyses/**/*.py"])
def test_no_rule_id_stands_in(place):
    rule_id = re.compile(rf"\b(?:{'|'.join(rule.id for rule in Catalog().rules())})\b")
    files = sorted((ROOT / "linter" / "goalint").glob(place))

    assert files
    assert [f"{file}: {found}" for file in files for found in rule_id.findall(file.read_text(encoding="utf-8"))] == []


def test_the_page_has_every_public_module():
    assert sorted([*SECTIONS, *ROWS]) == sorted(PUBLIC)


@pytest.mark.parametrize("module", SECTIONS)
def test_each_supported_name_is_on_the_page(module):
    supported = set(importlib.import_module(module).__all__) - kept_for_old_packs(module)

    assert supported - names_in(SECTIONS[module].partition("Kept for old packs")[0]) == set()


@pytest.mark.parametrize("module", PUBLIC)
def test_the_page_and_the_code_agree_on_what_is_kept_for_old_packs(module):
    listed = names_in({**SECTIONS, **ROWS}[module].partition("Kept for old packs")[2])

    assert listed & set(importlib.import_module(module).__all__) == kept_for_old_packs(module)


def test_no_built_in_rule_uses_a_name_that_is_kept_for_old_packs():
    nodes = (node for file in (ROOT / "rules").rglob("*.py") for node in ast.walk(ast.parse(file.read_bytes())))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module in PUBLIC]

    assert [name.name for node in imports for name in node.names if name.name in kept_for_old_packs(node.module)] == []
