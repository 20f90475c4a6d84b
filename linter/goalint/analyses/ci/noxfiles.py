"""Reads a noxfile into the model of `formats.ci`. It is here because it needs the engine's view of Python.

nox.options.sessions = ["tests"]         # the default job, which needs `tests`

@nox.session
def tests(session):                      # a job, as is every other function
    session.run("pytest", "-q")          # a step
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator

from goalint.engine.facts import nodes
from goalint.engine.link.files import Definition, SourceFile
from goalint.formats.ci.files import Format
from goalint.formats.ci.model import DEFAULT_JOB, Cause, CiFile, Exemption, Job, Step
from goalint.formats.model import UNKNOWN, snippet_at


def read_noxfile(file: SourceFile) -> CiFile:
    functions = [definition for definition in file.definitions[1:] if not definition.is_class]
    jobs = []
    for function in functions:
        # A session can call another function, notify it or require it. Each of these spells its name.
        words = set(re.findall(r"\w+", file.source(function.at)))
        needs = tuple(other.name for other in functions if other is not function and other.name in words)
        jobs.append(Job(function.name, file.line(function.at), tuple(_steps(function)), needs))
    for node in nodes.walk(file.module.node):
        if isinstance(node, nodes.Assign) and node.value and nodes.dotted(node.targets[0]) == "nox.options.sessions":
            names = tuple(str(each.value) for each in nodes.walk(node.value) if isinstance(each, nodes.Const))
            jobs.append(Job(DEFAULT_JOB, file.line(node), needs=names))
    return CiFile(file.path, Format.NOX, tuple(jobs))


def _steps(session: Definition) -> Iterator[Step]:
    file = session.file
    for call in nodes.walk(session.node.body):
        if isinstance(call, nodes.Call) and isinstance(call.callee, nodes.Field) and call.callee.name == "run":
            line = file.line(call)
            words = [str(each.value) if isinstance(each, nodes.Const) else UNKNOWN for each in call.args]
            command = " ".join(_as_shell(each, file) for each in call.args)
            yield Step(
                job=session.name,
                name="",
                line=line,
                run=snippet_at(command, file.line(call.args[0]) if call.args else line),
                working_directory=file.folder,
                exemptions=tuple(_exemptions(call, session)),
                arguments=tuple(snippet_at(word, line) for word in words),
                has_expressions=False,
            )


def _as_shell(argument: nodes.Expr, file: SourceFile) -> str:
    """An argument that is no constant gives the strings that are written in it, as `f"--level={level}"` has one."""
    if isinstance(argument, nodes.Const):
        return shlex.quote(str(argument.value))
    return shlex.join(re.findall(r"""["']([^"'\n]*)["']""", file.source(argument))) or UNKNOWN


def _exemptions(call: nodes.Call, session: Definition) -> Iterator[Exemption]:
    file, body = session.file, session.node.body
    if codes := dict(call.keywords).get("success_codes"):
        lists_one = any(each.value == 1 for each in nodes.walk(codes) if isinstance(each, nodes.Const))
        if lists_one or "range" in file.source(codes):
            yield Exemption(Cause.SUCCESS_CODES, "success_codes", file.source(codes), file.line(codes))
    catching = [node for node in nodes.walk(body) if isinstance(node, nodes.Try) and _swallows_errors(node)]
    if any(nodes.encloses(statement.at, call.at) for node in catching for statement in node.body):
        yield Exemption(Cause.CAUGHT, "except", "", file.line(call))
    end = next(filter(_ends_the_session, body), None)
    if end and end.at < call.at and not nodes.encloses(end.at, call.at):
        yield Exemption(Cause.UNREACHABLE, "return", "", file.line(end))


def _swallows_errors(statement: nodes.Try) -> bool:
    inside = list(nodes.walk(statement.handlers))
    fails = any(
        isinstance(node, nodes.Raise) or (isinstance(node, nodes.Field) and node.name in ("error", "exit"))
        for node in inside
    )
    return bool(inside) and not fails


def _ends_the_session(statement: nodes.Stmt) -> bool:
    call = statement.value if isinstance(statement, nodes.Evaluate) else None
    return isinstance(statement, nodes.Return) or (
        isinstance(call, nodes.Call) and nodes.dotted(call.callee) == "session.skip"
    )
