"""The import check: nothing imports against the arrows of docs/architecture.md."""

import ast
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parents[2]

# A wing may import itself and those before it.
WINGS = ["base", "repo", "formats", "engine", "languages", "analyses", "check", "tools", "cli"]
WINGS += ["api", "library", "testing", "__main__"]
HEAVY = {"yaml", "pathspec", "markdown_it", "tree_sitter", "libcst", "multiprocessing", "platformdirs", "tqdm"}


class Import(NamedTuple):
    importer: str
    line: int
    module: str

    def __str__(self) -> str:
        return f"{self.importer}:{self.line} imports {self.module}"


def wing_of(module: str) -> int | None:
    package, wing, *_ = [*module.split("."), ""]
    return WINGS.index(wing) if package == "goalint" and wing not in ("", "__init__", "__version__") else None


def within(module: str, package: str) -> bool:
    return f"{module}.".startswith(f"{package}.")


def imports_in(importer: str, tree: ast.AST) -> Iterator[Import]:
    """Those inside functions and under `TYPE_CHECKING` too, and modules that are imported by a built name."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (Import(importer, node.lineno, name.name) for name in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = [*importer.split(".")[: -node.level], *filter(None, [node.module])]
            yield from (Import(importer, node.lineno, ".".join([*start, name.name])) for name in node.names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
            yield Import(importer, node.lineno, ast.unparse(node.args[0]).removeprefix("f").strip("'"))


@cache
def project_imports() -> list[Import]:
    return [
        found
        for root in (ROOT / "linter", ROOT / "rules")
        for path in sorted(root.rglob("*.py"))
        for found in imports_in(".".join(path.relative_to(root).with_suffix("").parts), ast.parse(path.read_bytes()))
    ]


def goes_against_the_arrows(found: Import) -> bool:
    own, other = wing_of(found.importer), wing_of(found.module)
    return own is not None and other is not None and other > own


def takes_a_rule_past_the_public_api(found: Import) -> bool:
    private = within(found.module, "goalint") and not within(found.module, "goalint.api")
    return private and within(found.importer, "goalint_rules")


def names_a_built_in_rule(found: Import) -> bool:
    return within(found.importer, "goalint") and within(found.module, "goalint_rules")


def lets_a_syntax_tree_out(found: Import) -> bool:
    return found.module.startswith("tree_sitter") and not within(found.importer, "goalint.languages")


FAULTS = [
    (goes_against_the_arrows, "goalint.engine.link.names", "def late():\n    from ...languages import go"),
    (goes_against_the_arrows, "goalint.base.findings", "if TYPE_CHECKING:\n    from goalint.check import change"),
    (goes_against_the_arrows, "goalint.engine.link.files", 'import_module(f"goalint.languages.{name}")'),
    (takes_a_rule_past_the_public_api, "goalint_rules.judge.edit", "from goalint.repo.snapshot.git import Repository"),
    (names_a_built_in_rule, "goalint.check.plugins", "import goalint_rules"),
    (lets_a_syntax_tree_out, "goalint.engine.solve.values", "import tree_sitter_go"),
]


@pytest.mark.parametrize("fault", dict.fromkeys(fault for fault, _, _ in FAULTS))
def test_no_import(fault):
    assert len(project_imports()) > 100
    assert [str(found) for found in project_imports() if fault(found)] == []


@pytest.mark.parametrize(("fault", "importer", "source"), FAULTS)
def test_a_planted_import_is_caught(fault, importer, source):
    assert any(fault(found) for found in imports_in(importer, ast.parse(source)))


def modules_loaded_by(statement: str) -> set[str]:
    program = f"import sys; {statement}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_importing_the_package_loads_nothing_else():
    assert {name for name in modules_loaded_by("import goalint") if name.startswith("goalint")} == {"goalint"}


def test_the_check_command_loads_no_heavy_library_up_front():
    assert modules_loaded_by("import goalint.cli.commands.check") & HEAVY == set()
