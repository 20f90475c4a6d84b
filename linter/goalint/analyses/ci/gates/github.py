"""The gates of a GitHub workflow or composite action."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping

from goalint.analyses.ci.gates.commands import Shell, runs_in, words_in
from goalint.analyses.ci.gates.expressions import Value, truth_of
from goalint.analyses.ci.gates.model import Hold, Reach, Run, Runs, weakest
from goalint.analyses.ci.gates.tools import UNKNOWN, tool_of_action
from goalint.base.patterns import matcher
from goalint.base.places import Site
from goalint.base.yamlfile import Node
from goalint.formats.model import mask_expressions, snippet_of
from goalint.formats.workflows import WorkflowStep, parse_workflow

_NOTHING = Node("")
_PULL_EVENTS = ("pull_request", "pull_request_target", "merge_group")
_SOURCES = ("main.go", "pkg/a/a.go"), ("main.py", "src/a/a.py")
_LESS_THAN_ALL = {
    Reach.NOTHING: "{} keeps it from ever running",
    Reach.ON_REQUEST: "{} keeps it from running on pushes and pull requests",
    Reach.AFTER_MERGE: "{} keeps it from running on pull requests",
}


def workflow_runs(path: str, text: str) -> Runs:
    workflow = parse_workflow(text)
    jobs = dict((workflow.node.get("jobs") or _NOTHING).items())
    reader = _Workflow(workflow.node, jobs, text)
    runs = [run for step in workflow.steps for run in _step_runs(path, text, step, reader.hold(step.job, step.node))]
    for name, job in jobs.items():
        uses = job.get("uses")
        if uses and (tool := tool_of_action(uses.text or "", ())):
            runs.append(Run(tool, Site(path, uses.line), name, reader.hold(name, _NOTHING)))
    needs = [
        (name, other, job.key_lines.get("needs", job.line))
        for name, job in jobs.items()
        for other in (name, *reader.awaited(name))
    ]
    return Runs(tuple(runs), frozenset(jobs), bool(jobs), tuple(needs))


def _step_runs(path: str, text: str, step: WorkflowStep, hold: Hold) -> Iterator[Run]:
    inputs = step.node.get("with") or _NOTHING
    environment = {each.key: re.sub(r"\$\{\{.*?\}\}", UNKNOWN, each.value or "") for each in step.env}
    folder = None if "$" in step.working_directory else posixpath.normpath(step.working_directory).removeprefix(".")
    options = frozenset(name for name, on in (("errexit", step.errexit), ("pipefail", step.pipefail)) if on)
    # An action that retries or wraps a command takes it as an input.
    wrapped = inputs.get("command") or inputs.get("run")
    snippet = step.run or (snippet_of(wrapped, text.split("\n")) if wrapped and wrapped.text else None)
    if snippet:
        if step.run and step.script is None:
            # Another shell's commands look alike, and nothing is known of how it fails.
            options = frozenset({"errexit", "pipefail"})
        snippet = snippet._replace(text=mask_expressions(snippet.text))
        yield from runs_in(Shell(snippet, path, step.job, "step", step.name, options, environment, folder, hold))
    arguments = inputs.get("args") or inputs.get("extra_args") or _NOTHING
    words = words_in(mask_expressions(arguments.text or ""))
    words += ("--new",) if (inputs.get("only-new-issues") or _NOTHING).boolean else ()
    words += (f"--skip={environment['SKIP']}",) if "SKIP" in environment else ()
    if step.uses and (tool := tool_of_action(step.uses, words)):
        yield Run(tool, Site(path, arguments.line if arguments.text else step.node.key_lines["uses"]), step.job, hold)


class _Workflow:
    def __init__(self, root: Node, jobs: dict[str, Node], text: str) -> None:
        self._root, self._jobs, self._text = root, jobs, text
        self._events = _events(root.get("on")) if jobs else {"": Hold()}

    def awaited(self, job: str) -> list[str]:
        """The jobs that must pass before this one runs."""
        found = [job]
        for name in found:
            found += [other for other in _texts(self._jobs.get(name, _NOTHING).get("needs")) if other not in found]
        return found[1:]

    def hold(self, job_name: str, step: Node) -> Hold:
        job = self._jobs.get(job_name, _NOTHING)
        known = {**self._constants(job, step), **_single_values(job.get("strategy", "matrix"))}
        guarded = [job, step]
        if not re.search(r"always|cancelled|failure", (job.get("if") or _NOTHING).text or ""):
            guarded += [self._jobs[name] for name in self.awaited(job_name) if name in self._jobs]
        conditions = [condition for node in guarded if (condition := node.get("if"))]
        tolerances = (self._tolerance(node, known) for node in (step, job))
        return weakest(*tolerances, self._when(conditions, known))

    def _constants(self, *scopes: Node) -> dict[str, Value]:
        rows = [row for scope in (self._root, *scopes) for row in (scope.get("env") or _NOTHING).items()]
        is_set_later = "GITHUB_ENV" in self._text
        return {f"env.{key}": node.text for key, node in rows if "${{" not in (node.text or "") and not is_set_later}

    def _tolerance(self, node: Node, known: Mapping[str, Value]) -> Hold:
        flag, name = node.get("continue-on-error"), (node.get("id") or _NOTHING).text
        # A later step can still fail on what this one came to.
        is_judged_later = name and re.search(rf"steps\.{re.escape(name)}\.outcome", self._text)
        if flag and truth_of(flag.text or "", known) and not is_judged_later:
            return Hold(Reach.NOTHING, "`continue-on-error` lets it fail", flag.line)
        return Hold()

    def _when(self, conditions: list[Node], known: Mapping[str, Value]) -> Hold:
        """How far it reaches on the event that takes it furthest."""
        holds = []
        for event, hold in self._events.items():
            context = {**known, **_context_of(event)}
            stopping = next((node for node in conditions if truth_of(node.text or "", context) is False), None)
            holds.append(Hold(Reach.NOTHING, f"`if: {stopping.text}`", stopping.line) if stopping else hold)
        reach = max((hold.reach for hold in holds), default=Reach.NOTHING)
        if reach is Reach.EVERY_CHANGE:
            return Hold()
        trigger = Hold(reach, "the workflow's `on:`", self._root.key_lines.get("on", 1))
        cause = next((hold for hold in holds if hold.reason), trigger)
        return Hold(reach, _LESS_THAN_ALL[reach].format(cause.reason), cause.line)


def _context_of(event: str) -> dict[str, Value]:
    if event in ("", "workflow_call"):
        return {}
    if event == "pull_request":
        return {"github.event_name": event, "github.ref": "refs/pull/1/merge"}
    return {"github.event_name": event}


def _single_values(matrix: Node | None) -> dict[str, Value]:
    """The matrix values that are the same in every job."""
    rows = (matrix or _NOTHING).items()
    added = {key for name, node in rows if name == "include" for row in node.elements() for key, _ in row.items()}
    single = {key: node.elements()[0] for key, node in rows if len(node.elements()) == 1 and key not in added}
    return {f"matrix.{key}": node.text if node.boolean is None else node.boolean for key, node in single.items()}


def _texts(node: Node | None) -> list[str]:
    return [text for each in ((node.elements() or [node]) if node else []) if (text := each.text)]


def _events(on: Node | None) -> dict[str, Hold]:
    if on is None:
        # Only a fragment of a workflow has no trigger, and nothing is known of when it runs.
        return {"": Hold()}
    filters = dict(on.items()) or dict.fromkeys(_texts(on), _NOTHING)
    return {event: _reach_of(event, node) for event, node in filters.items()}


def _reach_of(event: str, filters: Node) -> Hold:
    if event == "workflow_call":
        return Hold()
    if event != "push" and event not in _PULL_EVENTS:
        return Hold(Reach.ON_REQUEST)
    branches, types = _texts(filters.get("branches")), _texts(filters.get("types"))
    ignored = matcher(tuple(_texts(filters.get("paths-ignore"))))
    stopping = {
        "branches-ignore": not {"*", "**"}.isdisjoint(_texts(filters.get("branches-ignore"))),
        "branches": bool(branches)
        and all(re.search(r"(?i)^!|never|disabled|none|nonexist", each) for each in branches),
        "paths-ignore": any(all(map(ignored, samples)) for samples in _SOURCES),
        "types": event != "merge_group" and bool(types) and {"opened", "synchronize"}.isdisjoint(types),
    }
    for key, stops in stopping.items():
        if stops:
            return Hold(Reach.ON_REQUEST, f"`{key}`", filters.key_lines[key])
    if event == "push" and not {"*", "**"} & set(branches):
        return Hold(Reach.AFTER_MERGE if branches else Reach.ON_REQUEST if filters.get("tags") else Reach.EVERY_CHANGE)
    return Hold()
