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

# A part may import from its own layer and from those before it. A part that is not listed is an analysis.
LAYERS = {
    "basics": {"errors", "limits", "text", "places", "findings", "progress", "patterns", "cache"}
    | {"yamlfile", "spelling", "output"},
    "snapshot": {"snapshot", "policy"},
    "facts": {"facts", "frontends", "surfaces"},
    "link": {"link"},
    "solve": {"solve"},
    "analyses": {"env", "claims", "evals", "testcode", "gates", "behaviour", "waivers", "invocations"},
    "fates": {"fates"},
    "change": {"change"},
    "api": {"api"},
    "rules": {"goalint_rules", "plugins"},
    "check": {"check"},
    "reports": {"reports"},
    "answers": {"audit", "history", "graph"},
    "on top": {"review", "trials", "contain", "plan", "oracle", "agent", "action", "starter", "library"},
    "commands": {"commands", "__main__"},
}
HEAVY = {"yaml", "pathspec", "markdown_it", "tree_sitter", "networkx", "libcst", "astroid", "multiprocessing"}


class Import(NamedTuple):
    importer: str
    line: int
    module: str
    only_for_types: bool

    def __str__(self) -> str:
        return f"{self.importer}:{self.line} imports {self.module}"


def part_of(module: str) -> str | None:
    package, part, *_ = [*module.split("."), ""]
    return {"goalint": part, "goalint_rules": package}.get(package)


def layer_of(module: str) -> int | None:
    part = part_of(module)
    if part is None or part in ("", "__init__", "__version__"):
        return None
    return list(LAYERS).index(next((name for name, parts in LAYERS.items() if part in parts), "analyses"))


def within(module: str, package: str) -> bool:
    return f"{module}.".startswith(f"{package}.")


def imports_in(importer: str, node: ast.AST, only_for_types: bool = False) -> Iterator[Import]:
    if isinstance(node, ast.Import):
        yield from (Import(importer, node.lineno, name.name, only_for_types) for name in node.names)
    elif isinstance(node, ast.ImportFrom):
        start = [*importer.split(".")[: -node.level], *filter(None, [node.module])]
        yield from (Import(importer, node.lineno, ".".join([*start, name.name]), only_for_types) for name in node.names)
    for child in ast.iter_child_nodes(node):
        guarded = isinstance(node, ast.If) and "TYPE_CHECKING" in ast.unparse(node.test) and child in node.body
        yield from imports_in(importer, child, only_for_types or guarded)


@cache
def project_imports() -> list[Import]:
    return [
        found
        for root in (ROOT / "linter", ROOT / "rules")
        for path in sorted(root.rglob("*.py"))
        for found in imports_in(".".join(path.relative_to(root).with_suffix("").parts), ast.parse(path.read_bytes()))
    ]


def goes_against_the_arrows(found: Import) -> bool:
    own, other = layer_of(found.importer), layer_of(found.module)
    return own is not None and other is not None and other > own and not found.only_for_types


def lets_the_core_know_what_sits_on_it(found: Import) -> bool:
    on_top = LAYERS["on top"]
    return part_of(found.module) in on_top and part_of(found.importer) not in {*on_top, "commands", "__init__"}


def takes_a_rule_past_the_public_api(found: Import) -> bool:
    private = within(found.module, "goalint") and not within(found.module, "goalint.api")
    return private and within(found.importer, "goalint_rules")


def names_a_built_in_rule(found: Import) -> bool:
    return within(found.importer, "goalint") and within(found.module, "goalint_rules")


def lets_a_syntax_tree_out(found: Import) -> bool:
    return found.module.startswith("tree_sitter") and not within(found.importer, "goalint.languages")


FAULTS = [
    (goes_against_the_arrows, "goalint.engine.link.names", "def late():\n    from ..solve import values"),
    (lets_the_core_know_what_sits_on_it, "goalint.check.run", "if TYPE_CHECKING:\n    from goalint import review"),
    (takes_a_rule_past_the_public_api, "goalint_rules.judge.edit", "from goalint.repo.snapshot.git import Repository"),
    (names_a_built_in_rule, "goalint.check.plugins", "import goalint_rules"),
    (lets_a_syntax_tree_out, "goalint.engine.solve.values", "import tree_sitter_go"),
]


@pytest.mark.parametrize("fault", [fault for fault, _, _ in FAULTS])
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
