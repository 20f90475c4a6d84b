"""Which files are evals, and what predicates they hold."""

from __future__ import annotations

import posixpath
import re

from goalint.analyses.evals.expectations import in_comments
from goalint.analyses.evals.model import Eval, Expectation, Form, Predicate
from goalint.analyses.evals.shell.builtins import FOLLOWED_OPTIONS, with_options
from goalint.analyses.evals.shell.world import Tree
from goalint.base.errors import Unreadable
from goalint.base.places import Gap, Role
from goalint.engine.facts import nodes
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition
from goalint.engine.link.roles import role_by_name

_DOCUMENTS = frozenset(
    re.findall(
        r"\S+",
        "readme changelog contributing license notice index agents claude skill todo notes template prompt "
        "results report architecture design overview ",
    )
)
_DATA_FOLDERS = frozenset(
    re.findall(
        r"\S+",
        "fixtures fixture testdata data datasets files inputs outputs results reports prompts docs templates "
        "golden snapshots workspace node_modules ",
    )
)
_SUPPORT = (
    r"(?i)(?:^|[-_.\d])(?:set-?up|teardown|clean-?up|install|bootstrap|env|lib|common|helpers?|utils?|solution|solve)$"
)
_EXPECTED_SUFFIXES = (".expected", ".out", ".golden", ".stdout", ".expected.txt")


def read_eval(path: str, tree: Tree, named: bool = False) -> Eval | None:
    """The eval at `path`, or None for a file that only supports evals. A file that the user `named` is an eval."""
    stem, suffix = posixpath.splitext(posixpath.basename(path))
    is_markdown = suffix.lower() in (".md", ".markdown")
    language = None if is_markdown else tree.program.language(path)
    if (not is_markdown and language is None) or suffix == ".bats":
        return None
    if not named and (
        _is_data(path, tree) or (stem.lower() in _DOCUMENTS if is_markdown else re.search(_SUPPORT, stem))
    ):
        return None
    if language in (Language.GO, Language.PYTHON):
        return _program(path, tree, named)
    try:
        text = tree.snapshot.text(path)
    except Unreadable as error:
        return Eval(path, Form.MARKDOWN if is_markdown else Form.SHELL, (), (Gap(path, error.line, error.reason),))
    if is_markdown:
        from goalint.analyses.evals.markdown import parse_markdown

        return parse_markdown(path, text)
    return None if not named and _is_sourced(path, text, tree) else _script(path, text, tree)


def _is_data(path: str, tree: Tree) -> bool:
    """Whether a file lies in a folder of inputs or documents within the evals."""
    folders = path.split("/")[:-1]
    return any(
        name.lower() in _DATA_FOLDERS and tree.is_eval("/".join([*folders[:place], posixpath.basename(path)]))
        for place, name in enumerate(folders)
    )


def _is_sourced(path: str, text: str, tree: Tree) -> bool:
    if "lib" in path.split("/")[:-1] and role_by_name(path) is not Role.TEST:
        return True
    if not re.search(r"\(\)\s*[{(\n]|\bfunction\s|(?m:^(?:export +)?\w+=)", text):
        return False
    return posixpath.basename(path) in tree.sourced_names


def _script(path: str, text: str, tree: Tree) -> Eval:
    if not re.search(r"(?m)^[ \t]*[^#\s]", text):
        return Eval(path, Form.SHELL, ())
    shebang = text.partition("\n")[0].split() if text.startswith("#!") else []
    flags = shebang[next((place for place, word in enumerate(shebang) if word.endswith("sh")), len(shebang)) + 1 :]
    options = with_options(frozenset(), flags)[0] & FOLLOWED_OPTIONS
    if shebang and not any("bash" in word for word in shebang):
        options |= {"inherit_errexit"}
    stem = posixpath.splitext(path)[0]
    expectation = in_comments(text, strict=True)
    for beside in (start + suffix for start in (stem, path) for suffix in _EXPECTED_SUFFIXES):
        if (printed := tree.snapshot.text_or_none(beside)) is not None:
            expectation = Expectation(on_output=True, literal=printed.strip() if len(printed) < 4000 else None)
    return Eval(
        path,
        Form.SHELL,
        (Predicate(text, path, 1, expectation, options, is_guard=_is_guard(path, text), is_file=True),),
    )


def _is_guard(path: str, text: str) -> bool:
    comment = r"(?im)^\s*(?:#|//|\"\"\")(?:\W*regression\b|.{0,200}(?:regression[-_ ]guard|\[guard\]|:\s*regression\b))"
    return "regression" in path.lower() or bool(re.search(comment, text))


def _program(path: str, tree: Tree, named: bool) -> Eval | None:
    """Test files are left to the rules on tests, and a module that only defines things is no program."""
    name = posixpath.basename(path)
    if name.endswith("_test.go") or name in ("__init__.py", "conftest.py", "setup.py"):
        return None
    text = tree.snapshot.text_or_none(path)
    if text is not None and path.endswith(".go") and not re.search(r"(?m)^func main\(", text):
        return None
    file = tree.program.file(path)
    if file and file.language is Language.PYTHON and not file.error_line:
        if any(each.name.startswith("test") for each in file.definitions) and (
            role_by_name(path) is Role.TEST or "unittest" in (text or "")
        ):
            return None
        body = file.module.node.body
        if not named and not any(map(_acts, body)) and not _forgets_to_start(file.definitions, path, tree):
            return None
    return Eval(path, Form.PROGRAM, (Predicate(text or "", path, is_guard=_is_guard(path, text or ""), is_file=True),))


def _acts(stmt: nodes.Stmt) -> bool:
    """Whether a top-level statement does more than define and import."""
    if isinstance(stmt, nodes.If | nodes.Try):
        inner = [each for each in nodes.walk(stmt) if isinstance(each, nodes.Evaluate | nodes.Assert | nodes.Raise)]
        return any(not isinstance(each, nodes.Raise) for each in inner) or "__name__" in str(stmt)
    if isinstance(stmt, nodes.Evaluate):
        return isinstance(stmt.value, nodes.Call)
    return isinstance(stmt, nodes.Assert | nodes.Raise | nodes.With | nodes.Loop)


def _forgets_to_start(definitions: list[Definition], path: str, tree: Tree) -> bool:
    """A script with a shebang and a `main` that nothing calls."""
    return any(each.name == "main" for each in definitions) and (tree.snapshot.text_or_none(path) or "").startswith(
        "#!"
    )
