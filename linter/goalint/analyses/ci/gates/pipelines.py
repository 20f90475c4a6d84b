"""The gates of GitLab CI, of the other services whose pipelines are YAML, and of pre-commit."""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.ci.gates.commands import Shell, runs_in, words_in
from goalint.analyses.ci.gates.expressions import truth_of
from goalint.analyses.ci.gates.model import Hold, Purpose, Reach, Run, Runs, Tool, weakest
from goalint.analyses.ci.gates.tools import purpose_of_name, tools_in
from goalint.base import limits
from goalint.base.places import Site
from goalint.base.yamlfile import Node, parse_documents, parse_yaml
from goalint.formats.model import Snippet, mask_expressions, settings_in, snippet_of

_NOTHING = Node("")
_COMMAND_KEYS = ("script", "run", "command", "commands", "bash", "cmd", "cmds")
_TOLERANCES = ("continueOnError", "soft_fail", "ignore_error", "allow_failure")
_HOOK_ALIASES = {"go-vet": "go vet", "go-unit-tests": "go test", "golangci-lint-full": "golangci-lint"}
_STRICT = frozenset({"errexit", "pipefail"})


def _script(node: Node | None, source: list[str]) -> Snippet | None:
    parts = [snippet_of(each, source) for each in (node or _NOTHING).walk() if each.text]
    lines = tuple(line for part in parts for line in part.lines)
    return Snippet(mask_expressions("\n".join(part.text for part in parts)), lines) if parts else None


def gitlab_runs(path: str, text: str) -> Runs:
    root = (parse_documents(text) or [_NOTHING])[-1]
    source, runs = text.split("\n"), []
    pipeline = _rules_hold(root.get("workflow", "rules"), Hold())
    jobs = {name: _extended(root, name) for name, node in root.items() if node.items()}
    for name, job in jobs.items():
        is_template = name.startswith(".") and len(re.findall(rf"{re.escape(name)}\b|&", text)) > 1
        if (snippet := _script(job.get("script"), source)) and not is_template:
            hidden = Hold(Reach.NOTHING, "a job whose name starts with a dot never runs", root.key_lines[name])
            hold = weakest(hidden if name.startswith(".") else Hold(), _job_hold(job), pipeline)
            rows = (*settings_in(root.get("variables")), *settings_in(job.get("variables")))
            variables = {row.key: row.value or "" for row in rows}
            runs += runs_in(Shell(snippet, path, name.lstrip("."), "job", name, _STRICT, variables, hold=hold))
    for node in (root.get("include") or _NOTHING).walk():
        if node.text and node.text.endswith((".yml", ".yaml")):
            runs.append(Run(Tool(node.text, purpose_of_name(node.text.rpartition("/")[2])), Site(path, node.line), ""))
    return Runs(tuple(runs), frozenset(jobs), starts_itself=True)


def _extended(root: Node, name: str) -> Node:
    """A job with what it takes from its templates."""
    merged: dict[str, Node] = {}
    names = [name]
    for each in names:
        job = root.get(each) or _NOTHING
        merged = dict(job.items()) | merged
        parents = [node.text for node in (job.get("extends") or _NOTHING).walk() if node.text]
        names += [parent for parent in reversed(parents) if parent not in names and len(names) < limits.NESTING]
    return Node(merged)


def _job_hold(job: Node) -> Hold:
    own = _attribute_hold(job)
    only, left_out = job.get("only"), job.get("except")
    kinds = [{node.text for node in (each or _NOTHING).walk() if node.text} for each in (only, left_out)]
    if only and kinds[0] and kinds[0] <= {"schedules", "web", "tags", "api", "triggers"}:
        return weakest(own, Hold(Reach.ON_REQUEST, "`only` keeps it from running on merge requests", only.line))
    if left_out and "branches" in kinds[1]:
        return weakest(own, Hold(Reach.ON_REQUEST, "`except` keeps it from running on branches", left_out.line))
    return _rules_hold(job.get("rules"), own)


def _attribute_hold(node: Node) -> Hold:
    allowed, when = node.get("allow_failure"), node.get("when")
    if allowed and (allowed.boolean or "1" in [each.text for each in allowed.walk()]):
        return Hold(Reach.NOTHING, "`allow_failure` lets it fail", allowed.line)
    if when and when.text in ("never", "on_failure"):
        return Hold(Reach.NOTHING, f"`when: {when.text}` keeps it from running", when.line)
    if when and when.text == "manual" and not (allowed and allowed.boolean is False):
        return Hold(Reach.ON_REQUEST, "`when: manual` runs it only by hand", when.line)
    return Hold()


def _rules_hold(rules: Node | None, own: Hold) -> Hold:
    """The firmest hold that any rule can give. The first rule that matches decides."""
    if rules is None or not rules.elements():
        return own
    holds = [Hold(Reach.NOTHING, "its `rules` keep it from running on pushes and merge requests", rules.line)]
    for event in ("merge_request_event", "push"):
        for rule in rules.elements():
            condition = rule.get("if")
            matches = truth_of(condition.text or "", {"$CI_PIPELINE_SOURCE": event}) if condition else True
            if matches is not False:
                holds.insert(
                    0, _attribute_hold(rule) if rule.get("allow_failure") else weakest(_attribute_hold(rule), own)
                )
            if matches and not (rule.get("changes") or rule.get("exists")) and rule.items():
                break
    return max(holds, key=lambda hold: hold.reach)


def other_pipeline_runs(path: str, text: str) -> Runs:
    """CircleCI, Azure, Travis, Drone, Buildkite and Task all keep commands under a few well-known keys."""
    source, runs, units = text.split("\n"), [], set()
    pending = [(node, "", Hold()) for node in parse_documents(text)]
    while pending:
        node, unit, hold = pending.pop()
        hold = weakest(hold, *_tolerances(node))
        for key, child in [*node.items(), *(("", element) for element in node.elements())]:
            if key in _COMMAND_KEYS and not any(each.items() for each in child.walk()):
                if snippet := _script(child, source):
                    runs += runs_in(Shell(snippet, path, unit, "step", "", _STRICT, hold=hold))
            else:
                inner = unit or ("" if key in ("jobs", "tasks", "steps", "pipelines") else key)
                units.add(inner)
                pending.append((child, inner, hold))
    return Runs(tuple(sorted(runs, key=lambda run: run.site)), frozenset(units), "taskfile" not in path.lower())


def _tolerances(node: Node) -> Iterator[Hold]:
    for key, value in node.items():
        if (key in _TOLERANCES and value.boolean) or (key, value.text) == ("failure", "ignore"):
            yield Hold(Reach.NOTHING, f"`{key}` lets it fail", value.line)
        elif key in ("condition", "enabled", "when") and value.boolean is False:
            yield Hold(Reach.NOTHING, f"`{key}: false` keeps it from running", value.line)


def pre_commit_runs(path: str, text: str) -> Runs:
    root, source = parse_yaml(text), text.split("\n")
    runs: list[Run] = []
    for repository in (root.get("repos") or _NOTHING).elements():
        for hook in (repository.get("hooks") or _NOTHING).elements():
            name = (hook.get("id") or _NOTHING).text or ""
            if "goalint" not in name:
                runs += _hook_runs(path, source, name, hook, _hook_hold(root, hook))
    return Runs(tuple(runs), starts_itself=True)


def _hook_hold(root: Node, hook: Node) -> Hold:
    stages = hook.get("stages") or root.get("default_stages")
    if stages and [stage.text for stage in stages.elements()] == ["manual"]:
        return Hold(Reach.ON_REQUEST, "`stages: [manual]` runs it only by hand", stages.line)
    for scope in (hook, root):
        for key, patterns in (("exclude", (".*", "^.*$", "^.*", ".", ".+", "^")), ("files", ("^$", "$^", "(?!)"))):
            if (node := scope.get(key)) and node.text in patterns and not hook.get("always_run"):
                return Hold(Reach.NOTHING, f"`{key}` leaves it no file to check", node.line)
    return Hold()


def _hook_runs(path: str, source: list[str], name: str, hook: Node, hold: Hold) -> list[Run]:
    listed, excluded = hook.get("args"), hook.get("exclude")
    arguments = [each.text or "" for each in (listed or _NOTHING).elements()]
    if excluded and hold.reach:
        paths = re.split(r"\|", re.sub(r"\(\?[x:]\)?|[\s^$()\\]|\.\*", "", excluded.text or ""))
        arguments += [f"--leaving-out={each}" for each in paths if each]
    site = Site(path, next((node.line for node in (listed, excluded) if node), hook.line))
    if (entry := hook.get("entry")) and (snippet := _script(entry, source)):
        runs = runs_in(Shell(snippet, path, name, "hook", name, hold=hold))
        return [run._replace(tool=run.tool._replace(arguments=(*run.tool.arguments, *arguments))) for run in runs]
    spelled = _HOOK_ALIASES.get(name) or (name.replace("-", " ") if name.startswith("ruff") else name)
    tools = [tool for tool in tools_in([*words_in(spelled), *arguments], "") if tool.purpose is not Purpose.NONE]
    return [Run(tool, site, name, hold) for tool in tools]
