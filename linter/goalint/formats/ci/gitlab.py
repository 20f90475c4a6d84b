"""Reads GitLab CI files.

    .python: {allow_failure: true}
    unit:
      extends: .python        # so `unit` is allowed to fail
      script: [pip install ., pytest]

A job is first merged with the templates that it extends. Its `before_script`, `script` and `after_script` are a step
each. Its `rules`, and those of `workflow`, are evaluated for a push and for a merge request.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.base import limits
from goalint.base.yamlfile import Node, parse_documents
from goalint.formats.ci.expressions import truth_of
from goalint.formats.ci.files import Format
from goalint.formats.ci.model import NO_NODE, STRICT_SHELL, Cause, CiFile, Event, Exemption, Include, Job, Step
from goalint.formats.ci.other_yaml import commands_in, other_texts_in
from goalint.formats.model import joined, settings_in

_EVENTS = (Event("push"), Event("merge_request_event"))
_SCRIPTS = ("before_script", "script", "after_script")
_NO_JOBS = ("default", "include", "variables", "workflow")
_STARTED_ON_REQUEST = frozenset({"schedules", "web", "tags", "api", "triggers"})
# Matches the anchor in `.base: &base`, and not `a && b` or `2>&1`.
_ANCHOR = r"(?<![&>])&\w"


def read(path: str, text: str) -> CiFile:
    documents, source = parse_documents(text), text.split("\n")
    root = documents[-1] if documents else NO_NODE
    merged = {
        name: _extended(root, name)
        for name, node in root.items()
        if node.items() and name not in _NO_JOBS and not _is_template(name, text)
    }
    jobs = tuple(_job(root, name, job, source) for name, job in merged.items())
    scripts = {_script(root, job, key) for job in merged.values() for key in _SCRIPTS}
    included = [node for node in root.at("include").walk() if (node.text or "").endswith((".yml", ".yaml"))]
    return CiFile(
        path,
        Format.GITLAB,
        jobs,
        _EVENTS,
        has_trigger=True,
        includes=tuple(Include(node.text or "", node.line) for node in included),
        env=settings_in(root.get("variables")),
        other_texts=other_texts_in(documents, source, {*scripts, *included}),
    )


def _is_template(name: str, text: str) -> bool:
    """Whether a hidden job may be used by others, by its name or through an anchor."""
    # Its own definition is one match.
    return name.startswith(".") and len(re.findall(rf"{re.escape(name)}\b|{_ANCHOR}", text)) > 1


def _extended(root: Node, name: str) -> Node:
    """A job with what it takes from its templates. Its own keys win, and then those of the last template."""
    merged: dict[str, Node] = {}
    names = [name]
    for each in names:
        job = root.at(each)
        merged = dict(job.items()) | merged
        parents = _texts(job.at("extends"))
        names += [parent for parent in reversed(parents) if parent not in names and len(names) < limits.NESTING]
    return Node(merged)


def _script(root: Node, job: Node, key: str) -> Node:
    """A job with a `script` and no `before_script` or `after_script` of its own has those of `default`."""
    inherits = key != "script" and job.get("script") and job.at("inherit", "default").boolean is not False
    return job.get(key) or (inherits and (root.get("default", key) or root.get(key))) or NO_NODE


def _job(root: Node, name: str, job: Node, source: list[str]) -> Job:
    line = root.key_lines[name]
    hidden = [Exemption(Cause.HIDDEN_JOB, name, "", line)] if name.startswith(".") else []
    exemptions = (*hidden, *_job_exemptions(job), *_rule_exemptions(root.at("workflow", "rules"), []))
    env = (*settings_in(root.get("variables")), *settings_in(job.get("variables")))
    steps = []
    for key in _SCRIPTS:
        script = _script(root, job, key)
        if parts := commands_in(script, source):
            # The exit code of `after_script` does not count towards the job's.
            own = (Exemption(Cause.AFTER_SCRIPT, key, "", script.line),) if key == "after_script" else ()
            step = Step(name, name if key == "script" else "", script.line, joined(parts), STRICT_SHELL, env=env)
            steps.append(step._replace(node=script, job_node=job, exemptions=(*exemptions, *own), parts=parts))
    needs = tuple(text for each in job.at("needs").elements() if (text := each.text or each.at("job").text))
    return Job(name, (job.get("needs") or Node("", line)).line, tuple(steps), needs)


def _job_exemptions(job: Node) -> list[Exemption]:
    own = _own_exemptions(job, is_rule=False)
    only, left_out = (set(_texts(job.at(key))) for key in ("only", "except"))
    if only and only <= _STARTED_ON_REQUEST:
        return [*own, Exemption(Cause.ONLY_OR_EXCEPT, "only", "merge requests", job.at("only").line)]
    if "branches" in left_out:
        return [*own, Exemption(Cause.ONLY_OR_EXCEPT, "except", "branches", job.at("except").line)]
    return list(_rule_exemptions(job.at("rules"), own))


def _own_exemptions(node: Node, is_rule: bool) -> list[Exemption]:
    """What the `allow_failure` and `when` of a job or of one rule come to."""
    allowed, when = node.at("allow_failure"), node.at("when")
    # `exit_codes: 1` allows the code with which tools report what they find.
    if allowed.boolean or "1" in _texts(allowed):
        return [Exemption(Cause.ALLOWED_FAILURE, "allow_failure", allowed.text or "", allowed.line)]
    if when.text in ("never", "on_failure"):
        return [Exemption(Cause.DISABLED, "when", when.text, when.line)]
    # A manual job blocks the pipeline when `allow_failure` is false, which is the default inside `rules`.
    if when.text == "manual" and allowed.boolean is not False and not is_rule:
        return [Exemption(Cause.MANUAL, "when", when.text, when.line)]
    return []


def _rule_exemptions(rules: Node, own: list[Exemption]) -> Iterator[Exemption]:
    """On each event, a job is exempt only if it is so under every rule that may be the first to match."""
    if not rules.elements():
        yield from own
        return
    for event in _EVENTS:
        outcomes = [
            _own_exemptions(rule, is_rule=True) + ([] if rule.get("allow_failure") else own)
            for rule in _candidate_rules(rules, event)
        ]
        if all(outcomes):
            found = outcomes[-1] if outcomes else [Exemption(Cause.NO_MATCHING_RULE, "rules", "", rules.line), *own]
            yield from (each._replace(event=event.name) for each in found)


def _candidate_rules(rules: Node, event: Event) -> Iterator[Node]:
    """The rules that may match, up to the first that surely does."""
    for rule in rules.elements():
        condition = rule.get("if")
        matches = truth_of(condition.text or "", {"$CI_PIPELINE_SOURCE": event.name}) if condition else True
        if matches is not False:
            yield rule
        if matches and rule.items() and not (rule.get("changes") or rule.get("exists")):
            return


def _texts(node: Node) -> list[str]:
    return [each.text for each in node.walk() if each.text]
