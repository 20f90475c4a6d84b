"""Reads `.pre-commit-config.yaml`. A hook is a job with one step: its `entry`, or the published hook it uses."""

from __future__ import annotations

from collections.abc import Iterator

from goalint.base.yamlfile import Node, parse_yaml
from goalint.formats.ci.files import Format
from goalint.formats.ci.model import Cause, CiFile, Exemption, Job, Step
from goalint.formats.ci.other_yaml import commands_in
from goalint.formats.model import joined, snippet_at

_LEAVING_NO_FILE = {"exclude": (".*", "^.*$", "^.*", ".", ".+", "^"), "files": ("^$", "$^", "(?!)")}


def read(path: str, text: str) -> CiFile:
    root, source = parse_yaml(text), text.split("\n")
    hooks = [hook for repository in root.at("repos").elements() for hook in repository.at("hooks").elements()]
    return CiFile(path, Format.PRE_COMMIT, tuple(_job(root, hook, source) for hook in hooks), has_trigger=True)


def _job(root: Node, hook: Node, source: list[str]) -> Job:
    name, entry = hook.at("id").text or "", commands_in(hook.at("entry"), source)
    step = Step(
        job=name,
        name=name,
        line=hook.line,
        run=joined(entry) if entry else None,
        uses="" if entry else name,
        node=hook,
        exemptions=tuple(_exemptions(root, hook)),
        arguments=tuple(snippet_at(each.text or "", each.line) for each in hook.at("args").elements()),
    )
    return Job(name, hook.line, (step,))


def _exemptions(root: Node, hook: Node) -> Iterator[Exemption]:
    key, stages = ("stages", hook.at("stages")) if hook.get("stages") else ("default_stages", root.at("default_stages"))
    names = [stage.text or "" for stage in stages.elements()]
    if names and all(name.startswith(("manual", "post-")) for name in names):
        cause = Cause.MANUAL_STAGE if set(names) == {"manual"} else Cause.LATE_STAGE
        yield Exemption(cause, key, ", ".join(names), stages.line)
    for scope in () if hook.at("always_run").boolean else (hook, root):
        for key, patterns in _LEAVING_NO_FILE.items():
            if (pattern := scope.at(key).text or "") in patterns:
                yield Exemption(Cause.NO_FILES, key, pattern, scope.at(key).line)
