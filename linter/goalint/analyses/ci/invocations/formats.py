"""Reads each kind of gate file as a list of jobs: what it runs, with which variables, and whether that can fail."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple

from goalint.analyses.ci.invocations.model import FOLDER_VARIABLE, Argument, Environment, Invocation, options_in
from goalint.base.places import Site
from goalint.base.yamlfile import Node, parse_documents, parse_yaml
from goalint.formats.makefiles import Makefile, is_makefile, parse_makefile
from goalint.formats.model import Snippet, snippet_at, snippet_of
from goalint.formats.workflows import WorkflowStep, is_action, is_workflow, parse_workflow
from goalint.repo.snapshot.trees import Snapshot

PRE_COMMIT_CONFIGS = (".pre-commit-config.yaml", ".pre-commit-config.yml")
_PUBLISHED_HOOKS = {
    "goalint": "goalint check --staged",
    "goalint-commit-msg": "goalint check --staged --commit-msg",
    "goalint-plan": "goalint plan",
}
_NOT_COMMANDS = ("name", "description", "desc", "displayName", "label", "summary", "image")
_TOLERATING_KEYS = ("continue-on-error", "allow_failure", "continueOnError", "soft_fail", "ignore_error", "skip")
_NEVER = ("false", "0", "!true")
_MATCHING_NO_FILE = {"exclude": (".*", "^.*$", ".", "^", ".+"), "files": ("^$", "$^")}


class Shell(NamedTuple):
    snippet: Snippet
    errexit: bool = False
    pipefail: bool = False


class Files(NamedTuple):
    """Other gate files. For a Makefile, no `targets` means every one, and the empty target the default one."""

    paths: tuple[str, ...]
    targets: tuple[str, ...] = ()


class Job(NamedTuple):
    runs: Shell | Files | Invocation
    environment: Environment = MappingProxyType({})
    disarmed: Argument | None = None
    options: Mapping[str, Argument] = MappingProxyType({})
    """Added to the command line."""
    events: frozenset[str] = frozenset()
    hook: str = ""
    """The id by which pre-commit's `SKIP` names it."""


def jobs_in(tree: Snapshot, path: str, text: str, targets: tuple[str, ...]) -> list[Job]:
    """The jobs of the file at `path`, by its format. Raises `Unreadable`."""
    name = posixpath.basename(path)
    if is_workflow(path) or is_action(path):
        return list(_workflow_jobs(tree, path, text))
    if path.startswith(".github/workflows/") and name.endswith((".yml", ".yaml")):
        # GitHub does not look in the folders below.
        return []
    if name in PRE_COMMIT_CONFIGS:
        return list(_pre_commit_jobs(path, text))
    if is_makefile(path):
        return list(_make_jobs(path, parse_makefile(text), targets))
    if name.endswith((".yml", ".yaml", ".json")):
        return [job for root in parse_documents(text) for job in _yaml_jobs(path, root, text.split("\n"), {}, None)]
    if name.lower().endswith(("jenkinsfile", "justfile", ".ini")):
        return list(_line_jobs(path, text))
    if name.endswith((".toml", "noxfile.py")):
        return list(_quoted_jobs(path, text))
    shebang = text.partition("\n")[0] if text.startswith("#!") else ""
    if name.endswith((".sh", ".bash")) or re.search(r"\b(ba|da|z)?sh\b", shebang) or not ("." in name or shebang):
        # husky runs its hooks with `sh -e`.
        errexit = path.startswith(".husky/") or re.search(r" -\w*e", shebang) is not None
        return [Job(Shell(snippet_at(text, 1), errexit))]
    return []


def _workflow_jobs(tree: Snapshot, path: str, text: str) -> Iterator[Job]:
    workflow = parse_workflow(text)
    on = workflow.node.at("on")
    events = frozenset(filter(None, [*on.key_lines, on.text, *(each.text for each in on.elements())]))
    for step in workflow.steps:
        environment = {key: Argument(value or "", Site(path, line)) for key, value, line in step.env}
        environment[FOLDER_VARIABLE] = Argument(step.working_directory or ".", Site(path, step.line))
        # A later step that reads this one's result is how a workflow uploads a report before it fails.
        is_consulted = re.search(rf"steps\.{re.escape(step.node.at('id').text or '?')}\.(outcome|outputs)", text)
        why = _switched_off(path, step.node, may_tolerate=bool(is_consulted)) or _switched_off(path, step.job_node)
        yield Job(_step_runs(tree, path, step), environment, why, events=events)
    for _, job in workflow.node.at("jobs").items():
        if (called := job.at("uses").text or "").startswith("./"):
            yield Job(Files((called[2:],)), disarmed=_switched_off(path, job), events=events)


def _step_runs(tree: Snapshot, path: str, step: WorkflowStep) -> Shell | Files | Invocation:
    if step.run:
        return Shell(step.run._replace(text=_named_expressions(step.run.text)), step.errexit, step.pipefail)
    action = step.uses.partition("@")[0]
    if not action.startswith("."):
        if "goalint" in action.partition("/")[2].lower():
            return _action_invocation(path, step)
        return Files(PRE_COMMIT_CONFIGS if action.endswith(("pre-commit/action", "prek-action")) else ())
    files = tuple(posixpath.normpath(f"{action}/{name}") for name in ("action.yml", "action.yaml"))
    is_own = any(re.search(r"(?m)^name:\W*goalint\W*$", tree.text_or_none(file) or "") for file in files)
    return _action_invocation(path, step) if is_own else Files(files)


def _named_expressions(text: str) -> str:
    """Turns `${{ github.sha }}` into `${github_sha}`, so that an edit inside an expression is still an edit."""
    return re.sub(
        r"\$\{\{([^\n]{0,2000}?)\}\}", lambda found: "${" + "_".join(re.findall(r"\w+", found[1])) + "}", text
    )


def _action_invocation(path: str, step: WorkflowStep) -> Invocation:
    """A use of goalint's action, whose inputs are named after the options."""
    options = {name.replace("_", "-"): _argument(path, value) for name, value in step.node.at("with").items()}
    if more := options.pop("args", None):
        options |= options_in(more._replace(text=word.strip("'\"")) for word in more.text.split())[0]
    return Invocation(Site(path, step.node.at("uses").line), "check", options)


def _pre_commit_jobs(path: str, text: str) -> Iterator[Job]:
    root, source = parse_yaml(text), text.split("\n")
    for hook in (hook for repository in root.at("repos").elements() for hook in repository.at("hooks").elements()):
        name, entry = hook.at("id").text or "", hook.get("entry")
        command = snippet_of(entry, source) if entry else snippet_at(_PUBLISHED_HOOKS.get(name, ""), hook.line)
        options, _ = options_in(_argument(path, each) for each in hook.at("args").elements())
        yield Job(Shell(command), disarmed=_hook_switched_off(path, hook, root), options=options, hook=name)


def _hook_switched_off(path: str, hook: Node, root: Node) -> Argument | None:
    # The published hooks name their own stages, and always run.
    is_published = hook.at("id").text in _PUBLISHED_HOOKS and hook.get("entry") is None
    stages = hook.get("stages") or (None if is_published else root.get("default_stages"))
    names = [stage.text or "" for stage in stages.elements()] if stages else []
    if stages and names and all(name.startswith(("manual", "post-")) for name in names):
        return Argument("its hook runs at no stage that can refuse a commit", Site(path, stages.line))
    always = hook.at("always_run").boolean
    for key, patterns in () if always or (always is None and is_published) else _MATCHING_NO_FILE.items():
        if hook.at(key).text in patterns:
            return Argument("its hook matches no file", Site(path, hook.at(key).line))
    return None


def _make_jobs(path: str, makefile: Makefile, targets: tuple[str, ...]) -> Iterator[Job]:
    reached = _reached(makefile, targets)
    exported = {each.name: Argument(each.value, Site(path, each.line)) for each in makefile.variables if each.exported}
    exported[FOLDER_VARIABLE] = Argument(posixpath.dirname(path) or ".", Site(path))
    for line in (line for rule in makefile.rules if reached.intersection(rule.targets) for line in rule.recipe):
        why = Argument("Make ignores its exit code", Site(path, line.line)) if line.ignores_errors else None
        yield Job(Shell(makefile.script(line)), exported, why)
    included = (posixpath.normpath(posixpath.join(posixpath.dirname(path), name)) for name in makefile.includes)
    yield Job(Files(tuple(included), tuple(sorted(reached)) if targets else ()), exported)


def _reached(makefile: Makefile, targets: tuple[str, ...]) -> set[str]:
    """The targets, and all that they depend on."""
    needs: dict[str, list[str]] = {}
    for rule in makefile.rules:
        for target in rule.targets:
            needs.setdefault(target, []).extend(rule.prerequisites)
    default = makefile.value(".DEFAULT_GOAL") or next((name for name in needs if not name.startswith(".")), "")
    pending, reached = [target or default for target in targets or needs], set()
    while pending:
        if (target := pending.pop()) not in reached:
            reached.add(target)
            pending += needs.get(target, ())
    return reached


def _yaml_jobs(
    path: str, node: Node, source: list[str], environment: Environment, why: Argument | None
) -> Iterator[Job]:
    """Other CI systems and task runners: any text in them that reads as a command."""
    if node.text:
        yield Job(Shell(snippet_of(node, source), errexit=True, pipefail=True), environment, why)
    for key in ("variables", "env", "environment"):
        environment = {**environment, **{name: _argument(path, value) for name, value in node.at(key).items()}}
    why = why or _switched_off(path, node)
    for child in (*node.elements(), *(child for key, child in node.items() if key not in _NOT_COMMANDS)):
        yield from _yaml_jobs(path, child, source, environment, why)


def _line_jobs(path: str, text: str) -> Iterator[Job]:
    """Formats that goalint has no reader for, and that keep a command on a line."""
    for number, line in enumerate(text.split("\n"), 1):
        if "goalint" in line and not line.lstrip().startswith(("//", ";")):
            command = re.sub(r"^(commands\s*=|.*\{\s*(?=sh\b))?\s*@?", "", line[:2000].strip().rstrip(" }"))
            why = Argument("its exit code is ignored", Site(path, number)) if command.startswith("-") else None
            yield Job(Shell(snippet_at(command.lstrip("-@ "), number)), disarmed=why)


def _quoted_jobs(path: str, text: str) -> Iterator[Job]:
    """TOML and noxfiles, where a command is one string or a list of them."""
    for found in re.finditer(r"""(?m)^[^#\n]*?["'][^"'\n]*goalint(?:.*,\s*\n)*.*""", text if "goalint" in text else ""):
        if not found[0].lstrip().startswith(("description", "help")):
            strings = re.findall(r"""["']([^"'\n]*)["']""", re.split(r"[\])]", found[0])[0])
            yield Job(Shell(snippet_at(" ".join(strings), text.count("\n", 0, found.start()) + 1)))


def _switched_off(path: str, node: Node, *, may_tolerate: bool = False) -> Argument | None:
    """The setting of a step or a job that keeps it from running, or from failing the build."""
    for key, child in node.items():
        value = (child.text or "").strip().removeprefix("${{").removesuffix("}}").strip().lower()
        is_never = "||" not in value and any(part.strip() in _NEVER for part in value.split("&&"))
        if (
            (key in _TOLERATING_KEYS and value in ("true", "yes") and not may_tolerate)
            or (key in ("if", "condition", "enabled") and is_never)
            or (key == "when" and value in ("never", "manual"))
        ):
            return Argument(f"it has `{key}: {child.text}`", Site(path, child.line))
    return None


def _argument(path: str, node: Node) -> Argument:
    return Argument(node.text or "", Site(path, node.line))
