"""Reads what a Taskfile of go-task takes from outside and sets.

    vars: {OUT: bin}                       # a variable, which hides the key OUT from `{{.OUT}}`
    tasks:
      run:
        requires: {vars: [APP_MODE]}       # a reference, as `{{.APP_MODE}}` and `{{env "APP_MODE"}}` are
        cmds: [app -n $APP_RETRIES]        # a command

Task lets the environment override `env:`, so a setting there hides no key from a command.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from goalint.base.yamlfile import Node, parse_yaml
from goalint.formats.makefiles import Reference
from goalint.formats.model import Setting, Snippet, mask_expressions, settings_in, snippet_of

_ACTION = r"\{\{(?:(?!\{\{).)*?\}\}"
_COMMAND_KEYS = ("cmd", "cmds", "sh", "status", "preconditions", "defer", "if")
_SET_BY_TASK = (
    r"CLI_[A-Z_]+|TASK(FILE)?(_DIR|_EXE|_VERSION)?|ROOT_(DIR|TASKFILE)|USER_WORKING_DIR|ALIAS|MATCH|CHECKSUM"
    r"|TIMESTAMP|ITEM|KEY|EXIT_CODE|(FILE_)?PATH_(LIST_)?SEPARATOR"
)


class Taskfile(NamedTuple):
    fields: tuple[Reference, ...]
    """Each `{{.NAME}}` that no variable of this file answers, and so falls back to the environment."""
    lookups: tuple[Reference, ...]
    """The keys that it takes from the environment, whatever the variables are."""
    commands: tuple[Snippet, ...]
    settings: tuple[Setting, ...]
    shared: frozenset[str]
    """The variables that the files which it includes, or is included by, may see."""
    includes: tuple[str, ...]


def parse_taskfile(text: str) -> Taskfile:
    """Raises `Unreadable` if it is not YAML."""
    root, source = parse_yaml(text), text.split("\n")
    tasks = [task for _, task in root.at("tasks").items()]
    includes = [node for _, node in root.at("includes").items()]
    calls = [node for task in tasks for node in task.walk() if node.get("task")]
    shared = _defined(root, "env").union(*(_defined(node, "vars") for node in (root, *includes, *calls)))
    fields: list[Reference] = []
    lookups: list[Reference] = []
    for scope in (*tasks, *(node for name, node in root.items() if name != "tasks")):
        own = shared | _defined(scope, "vars") | {each.at("for", "as").text for each in scope.walk()}
        required = [each.get("name") or each for each in scope.at("requires", "vars").elements()]
        used = [*_in_actions(scope, source, r"(?<![\w)])\.([A-Za-z_]\w*)")]
        used += (Reference(each.text, each.line) for each in required if each.text)
        fields += (each for each in used if each.name not in own and not re.fullmatch(_SET_BY_TASK, each.name))
        lookups += _in_actions(scope, source, r"""(?:\benv +["`]|\bexpandenv +["`][^"`$]*\$\{?)(\w+)""")
    # A task may be nothing but its command, or a list of them.
    holders = [*tasks, *(node.at(key) for node in root.walk() for key in _COMMAND_KEYS if node.get(key))]
    scalars = (each for holder in holders for each in holder.elements() or [holder] if each.text)
    commands = (snippet_of(each, source) for each in scalars)
    return Taskfile(
        tuple(fields),
        tuple(lookups),
        tuple(each._replace(text=mask_expressions(each.text, _ACTION)) for each in commands),
        tuple(setting for scope in (root, *tasks) for setting in settings_in(scope.get("env"))),
        frozenset(shared),
        tuple(path for node in includes if (path := node.text or node.at("taskfile").text)),
    )


def _defined(scope: Node, key: str) -> set[str]:
    """The names under `vars` or `env`, except one that asks for itself, as in `N: '{{.N | default 3}}'`."""
    return {
        name
        for name, value in scope.at(key).items()
        if not any(re.search(rf"\.{re.escape(name)}\b", each.text or "") for each in value.walk())
    }


def _in_actions(scope: Node, source: list[str], pattern: str) -> Iterator[Reference]:
    """What `pattern` finds between `{{` and `}}`, and in each `ref:`."""
    refs = {node.get("ref") for node in scope.walk()}
    for node in scope.walk():
        text = node.text or ""
        for action in re.finditer(r".+" if node in refs else _ACTION, text, re.DOTALL):
            for name in re.findall(pattern, re.sub(r"(?s)/\*.*", "", action[0])):
                start = snippet_of(node, source).line_of(text.count("\n", 0, action.start()) + 1)
                lines = range(start, min(node.end_line, len(source)) + 1)
                yield Reference(name, next((line for line in lines if name in source[line - 1]), start))
