"""The gates of the files that run when they are called: Makefiles, scripts, tox, nox and package.json."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from goalint.analyses.ci.gates.commands import Shell, runs_in
from goalint.analyses.ci.gates.formats import Leaf, leaves_of
from goalint.analyses.ci.gates.model import Callee, Hold, Purpose, Reach, Run, Runs, Tool
from goalint.analyses.ci.gates.tools import UNKNOWN, purpose_of_name, purpose_of_script, tools_in
from goalint.base.places import Site
from goalint.engine.facts import nodes
from goalint.engine.link.files import Definition, SourceFile
from goalint.formats.makefiles import Makefile, MakeRule, parse_makefile
from goalint.formats.model import Snippet, snippet_at


def script_runs(path: str, text: str) -> Runs:
    flags = re.match(r"#!.*?sh\b.*?\s-(\w+)", text)
    options = frozenset({"errexit"} if flags and "e" in flags[1] else ())
    shell = Shell(snippet_at(text, 1), path, "", "script", path, options)
    return Runs(tuple(runs_in(shell, purpose_of_script(path))), frozenset({""}))


def makefile_runs(path: str, text: str) -> Runs:
    makefile = parse_makefile(text)
    rules = [rule for rule in makefile.rules if rule.targets and not rule.targets[0].startswith(".")]
    runs = [run for rule in rules for run in _rule_runs(path, makefile, rule)]
    default = makefile.value(".DEFAULT_GOAL") or next((rule.targets[0] for rule in rules), "")
    # Plain `make` runs the first target. It is listed as a call, but is no gate of its own.
    runs.append(Run(Tool("make", Purpose.PART, (), Callee(path, default)), Site(path), ""))
    return Runs(tuple(runs), frozenset(target for rule in rules for target in rule.targets))


def _rule_runs(path: str, makefile: Makefile, rule: MakeRule) -> Iterator[Run]:
    unit, folder = rule.targets[0], posixpath.dirname(path)
    for prerequisite in rule.prerequisites:
        for name in (makefile.value(prerequisite[2:-1]) or prerequisite).split():
            if re.fullmatch(r"[\w-]+", name):
                yield Run(
                    Tool(f"make {name}", purpose_of_name(name), (), Callee(path, name)), Site(path, rule.line), unit
                )
    flags = f"{makefile.value('SHELL') or ''} {makefile.value('.SHELLFLAGS') or ''}"
    options = frozenset(
        name for name, pattern in (("errexit", r" -\w*e"), ("pipefail", "pipefail")) if re.search(pattern, flags)
    )
    exported = {each.name: makefile.value(each.name) or "" for each in makefile.variables if each.exported}
    ignoring = _ignoring(makefile, unit)
    commands = [(makefile.script(line), line.ignores_errors, line.line) for line in rule.recipe]
    if makefile.one_shell and commands:
        parts = [snippet for snippet, _, _ in commands]
        whole = Snippet("\n".join(part.text for part in parts), tuple(line for part in parts for line in part.lines))
        commands = [(whole, *commands[0][1:])]
    runs = []
    for snippet, is_ignored, line in commands:
        hold = Hold(Reach.NOTHING, "the `-` before it makes Make ignore its failure", line) if is_ignored else ignoring
        runs += runs_in(Shell(snippet, path, unit, "recipe", unit, options, exported, folder, hold))
    # Each line that is no tool stands for the target as a whole, which holds if any does.
    whole_runs = [run for run in runs if run.tool.name == unit]
    others = [run for run in runs if run.tool.name != unit]
    yield from others
    if whole_runs and all(run.tool.purpose in (Purpose.NONE, Purpose.PART) for run in others):
        yield max(whole_runs, key=lambda run: run.hold.reach)


def _ignoring(makefile: Makefile, target: str) -> Hold:
    for rule in makefile.rules:
        if ".IGNORE" in rule.targets and target in (rule.prerequisites or (target,)):
            return Hold(Reach.NOTHING, "`.IGNORE` makes Make ignore its failure", rule.line)
    for variable in makefile.variables:
        if variable.name == "MAKEFLAGS" and re.search(
            r"(?:^|\s)(?:-[a-z]*i[a-z]*|--ignore-errors)(?:\s|$)", variable.value
        ):
            return Hold(Reach.NOTHING, "`MAKEFLAGS` makes Make ignore its failure", variable.line)
    return Hold()


def package_runs(path: str, text: str) -> Runs:
    scripts = [leaf for leaf in leaves_of(path, text) if leaf.keys[0] == "scripts" and len(leaf.keys) == 2]
    folder = posixpath.dirname(path)
    shells = (
        Shell(snippet_at(leaf.value, leaf.line), path, leaf.keys[1], "script", leaf.keys[1], folder=folder)
        for leaf in scripts
    )
    return Runs(tuple(run for shell in shells for run in runs_in(shell)), frozenset(leaf.keys[1] for leaf in scripts))


def tox_runs(path: str, text: str) -> Runs:
    """From tox.ini, or from the TOML form, where a command is a list of words."""
    leaves = [leaf for each in leaves_of(path, text, whole_lists=("commands",)) if (leaf := _tox_leaf(path, each))]
    folder, runs = posixpath.dirname(path), []
    for leaf in leaves:
        unit, key = leaf.keys
        if key in ("envlist", "env_list"):
            names = re.findall(r"[\w.-]+", re.sub(r"\{[^}]*\}", "", leaf.value))
            runs += [
                Run(tool, Site(path, leaf.line), "") for name in names for tool in tools_in(["tox", "-e", name], folder)
            ]
        elif key == "commands":
            tolerant = [each for each in leaves if each.keys in ((unit, "ignore_outcome"), ("py", "ignore_outcome"))]
            holds = [
                Hold(Reach.NOTHING, "`ignore_outcome` lets it fail", each.line)
                for each in tolerant
                if each.value.lower() == "true"
            ]
            command = re.sub(r"^[\w!,.{}-]+: +", "", re.sub(r"\{posargs:?([^{}]*)\}", r"\1", leaf.value))
            if command.startswith("-"):
                holds.append(Hold(Reach.NOTHING, "the `-` before it makes tox ignore its failure", leaf.line))
            snippet = snippet_at(re.sub(r"\{(?!envpython)[^{}]*\}", "$_", command.lstrip("- ")), leaf.line)
            runs += runs_in(Shell(snippet, path, unit, "command", folder=folder, hold=next(iter(holds), Hold())))
    return Runs(tuple(runs), frozenset({"", *(leaf.keys[0] for leaf in leaves)}) if leaves else frozenset())


def _tox_leaf(path: str, leaf: Leaf) -> Leaf | None:
    """The leaf, keyed by environment and option. The environment that all others start from is `py`."""
    *table, key = leaf.keys
    if path.endswith("pyproject.toml"):
        if table[:2] != ["tool", "tox"]:
            return None
        table = table[2:]
    section = ":".join(table)
    named = re.fullmatch(r"(?:testenv|env):(.+)", section)
    unit = named[1] if named else {"testenv": "py", "env_run_base": "py", "tox": "", "tox:tox": "", "": ""}.get(section)
    return None if unit is None else leaf._replace(keys=(unit, key))


def nox_runs(file: SourceFile) -> Runs:
    sessions = [definition for definition in file.definitions[1:] if not definition.is_class]
    runs = [run for session in sessions for run in _session_runs(session)]
    for node in nodes.walk(file.module.node):
        if isinstance(node, nodes.Assign) and node.value and nodes.dotted(node.targets[0]) == "nox.options.sessions":
            names = [each.value for each in nodes.walk(node.value) if isinstance(each, nodes.Const)]
            tools = [tool for name in names for tool in tools_in(["nox", "-s", str(name)], file.folder)]
            runs += [Run(tool, file.site(node), "") for tool in tools]
    return Runs(tuple(runs), frozenset({"", *(session.name for session in sessions)}))


def _session_runs(session: Definition) -> Iterator[Run]:
    file = session.file
    body = session.node.body
    caught = [node for node in nodes.walk(body) if isinstance(node, nodes.Try) and _swallows(node)]
    leaving = next((statement for statement in body if _leaves(statement)), None)
    for call in nodes.walk(body):
        if isinstance(call, nodes.Call) and isinstance(call.callee, nodes.Field) and call.callee.name == "run":
            words = [str(each.value) if isinstance(each, nodes.Const) else UNKNOWN for each in call.args]
            codes = dict(call.keywords).get("success_codes")
            hold = Hold()
            if (codes and any(each.value == 1 for each in nodes.walk(codes) if isinstance(each, nodes.Const))) or (
                codes and "range" in file.source(codes)
            ):
                hold = Hold(Reach.NOTHING, "`success_codes` takes its failure for success", file.line(codes))
            elif any(nodes.encloses(statement.at, call.at) for node in caught for statement in node.body):
                hold = Hold(Reach.NOTHING, "its failure is caught", file.line(call))
            elif leaving and leaving.at < call.at and not nodes.encloses(leaving.at, call.at):
                hold = Hold(Reach.NOTHING, "it is never reached", file.line(leaving))
            site = Site(file.path, file.line(call))
            yield from (Run(tool, site, session.name, hold, file.folder) for tool in tools_in(words, file.folder))


def _swallows(statement: nodes.Try) -> bool:
    inside = list(nodes.walk(statement.handlers))
    fails = any(
        isinstance(node, nodes.Raise) or (isinstance(node, nodes.Field) and node.name in ("error", "exit"))
        for node in inside
    )
    return bool(inside) and not fails


def _leaves(statement: nodes.Stmt) -> bool:
    call = statement.value if isinstance(statement, nodes.Evaluate) else None
    return isinstance(statement, nodes.Return) or (
        isinstance(call, nodes.Call) and nodes.dotted(call.callee) == "session.skip"
    )
