"""Finds the runs of goalint that a gate file sets off, through the Makefiles, scripts and hooks that it calls."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence

from goalint.errors import Unreadable
from goalint.invocations.commands import Call, Environment, calls_in
from goalint.invocations.model import Argument, Invocation, invocation_of, options_in
from goalint.places import Site
from goalint.snapshot.trees import Snapshot
from goalint.surfaces.makefiles import is_makefile, parse_makefile
from goalint.surfaces.model import Snippet, snippet_at, snippet_of
from goalint.surfaces.workflows import WorkflowStep, is_action, is_workflow, parse_workflow
from goalint.yamlfile import Node, parse_documents, parse_yaml

_GOALINT = r"goalint(\.exe|[@:=].*)?|\$\w*goalint\w*"
_PRE_COMMIT_CONFIGS = (".pre-commit-config.yaml", ".pre-commit-config.yml")
_PUBLISHED_HOOKS = {
    "goalint": "check --staged",
    "goalint-commit-msg": "check --staged --commit-msg",
    "goalint-plan": "plan",
}
_TASK_RUNNERS = {
    "just": ("justfile", "Justfile", ".justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "tox": ("tox.ini",),
    "npm|pnpm|yarn": ("package.json",),
    "pre[-_]commit|prek": _PRE_COMMIT_CONFIGS,
    "lefthook": ("lefthook.yml", "lefthook.yaml", ".lefthook.yml"),
}
_NOT_COMMANDS = ("name", "description", "desc", "displayName", "label", "summary", "image")
_CALL_DEPTH = 6
_FOLLOWED_CALLS = 500


class Finder:
    def __init__(self, tree: Snapshot) -> None:
        self._tree = tree
        self._open: list[tuple[str, tuple[str, ...]]] = []
        self._calls_left = _FOLLOWED_CALLS

    def invocations(self, path: str) -> list[Invocation]:
        """Every run of goalint that the file at `path` can lead to, once each."""
        self._calls_left = _FOLLOWED_CALLS
        found: dict[object, Invocation] = {}
        for each in self._in_file(path, {}):
            found.setdefault((each.site, each.command, tuple(each.options.items()), each.disarmed), each)
        return list(found.values())

    def _in_file(self, path: str, environment: Environment, targets: tuple[str, ...] = ()) -> list[Invocation]:
        text = self._tree.text_or_none(path)
        if not text or (path, targets) in self._open or len(self._open) > _CALL_DEPTH or self._calls_left <= 0:
            return []
        self._calls_left -= 1
        self._open.append((path, targets))
        try:
            return [each.under(environment) for each in self._by_format(path, text, environment, targets)]
        except Unreadable:
            # Whatever reads this file would refuse it too, so it runs nothing.
            return []
        finally:
            self._open.pop()

    def _by_format(
        self, path: str, text: str, environment: Environment, targets: Sequence[str]
    ) -> Iterator[Invocation]:
        name = posixpath.basename(path)
        if is_workflow(path) or is_action(path):
            return self._in_workflow(path, text, environment)
        if name in _PRE_COMMIT_CONFIGS:
            return self._in_pre_commit(path, text, environment)
        if is_makefile(path):
            return self._in_makefile(path, text, environment, targets)
        if name.endswith((".yml", ".yaml", ".json")):
            source = text.split("\n")
            return (each for root in parse_documents(text) for each in self._in_yaml(path, root, source, environment))
        if name.lower().endswith(("jenkinsfile", "justfile", ".ini")):
            return self._in_lines(path, text, environment)
        is_shell = name.endswith((".sh", ".bash")) or re.match(r"#!.*\b(ba|da|z)?sh\b", text)
        if is_shell or ("." not in name and not text.startswith("#!")):
            # husky runs its hooks with `sh -e`.
            errexit = path.startswith(".husky/") or bool(re.match(r"#!.* -\w*e", text))
            return self._in_shell(path, snippet_at(text, 1), environment, errexit=errexit)
        return iter(())

    def _in_shell(
        self, path: str, snippet: Snippet, environment: Environment, *, errexit: bool = True, pipefail: bool = False
    ) -> Iterator[Invocation]:
        for call in calls_in(path, snippet, environment, errexit=errexit, pipefail=pipefail):
            for each in self._started_by(path, call):
                yield each.under(call.environment).disarm(call.disarmed)

    def _started_by(self, path: str, call: Call) -> Iterator[Invocation]:
        for arguments in call.after(_GOALINT):
            if found := invocation_of(call.words[0].site, arguments):
                yield found
                return
        for arguments in call.after("g?make"):
            yield from self._by_make(arguments, call.environment)
        for runner, files in _TASK_RUNNERS.items():
            if any(not {"install", "ci", "autoupdate"} & {word.text for word in rest} for rest in call.after(runner)):
                yield from (each for file in files for each in self._in_file(file, call.environment))
        for arguments in call.after("(ba|da|z)?sh|source|[.]"):
            for word in [word for word in arguments if not word.text.startswith("-")][:1]:
                if " " in word.text and "goalint" in word.text and word.text != call.words[0].text:
                    yield from self._in_shell(path, snippet_at(word.text, word.site.line), {}, errexit=False)
                else:
                    yield from self._in_script(path, word.text, call.environment)
        if "/" in call.words[0].text:
            yield from self._in_script(path, call.words[0].text, call.environment)

    def _in_script(self, caller: str, name: str, environment: Environment) -> list[Invocation]:
        name = re.sub(r"^\$[^/]*/", "", name)
        places = (posixpath.normpath(posixpath.join(folder, name)) for folder in ("", posixpath.dirname(caller)))
        return next((self._in_file(place, environment) for place in places if place in self._tree), [])

    def _by_make(self, arguments: Sequence[Argument], environment: Environment) -> list[Invocation]:
        chosen, targets, variables = {"-C": "", "-f": ""}, [], dict(environment)
        rest = iter(arguments)
        for word in rest:
            name, equals, value = word.text.partition("=")
            if word.text in chosen:
                chosen[word.text] = next(rest, word).text
            elif equals:
                variables[name] = word._replace(text=value)
            elif not word.text.startswith("-"):
                targets.append(word.text)
        names = [chosen["-f"]] if chosen["-f"] else ["GNUmakefile", "makefile", "Makefile"]
        places = (posixpath.normpath(posixpath.join(chosen["-C"], name)) for name in names)
        return next(
            (self._in_file(place, variables, (*targets,) or ("",)) for place in places if place in self._tree), []
        )

    def _in_makefile(
        self, path: str, text: str, environment: Environment, targets: Sequence[str]
    ) -> Iterator[Invocation]:
        """With no `targets`, every recipe. The empty target stands for the default one."""
        makefile = parse_makefile(text)
        named = [target for rule in makefile.rules for target in rule.targets]
        default = makefile.value(".DEFAULT_GOAL") or next((name for name in named if not name.startswith(".")), "")
        reached = {target or default for target in targets or named}
        while (
            more := {name for rule in makefile.rules if reached & {*rule.targets} for name in rule.prerequisites}
            - reached
        ):
            reached |= more
        exported = {
            each.name: Argument(each.value, Site(path, each.line)) for each in makefile.variables if each.exported
        }
        for line in (line for rule in makefile.rules if reached & {*rule.targets} for line in rule.recipe):
            why = Argument("Make ignores its exit code", Site(path, line.line)) if line.ignores_errors else None
            for each in self._in_shell(path, makefile.script(line), {**environment, **exported}, errexit=False):
                yield each.disarm(why)
        for included in makefile.includes:
            place = posixpath.normpath(posixpath.join(posixpath.dirname(path), included))
            yield from self._in_file(place, environment, tuple(sorted(reached)) if targets else ())

    def _in_workflow(self, path: str, text: str, environment: Environment) -> Iterator[Invocation]:
        workflow = parse_workflow(text)
        on = workflow.node.get("on") or Node("")
        events = frozenset(filter(None, [*dict(on.items()), *(each.text for each in (on, *on.elements()))]))
        found = []
        for step in workflow.steps:
            own = {key: Argument(value or "", Site(path, line)) for key, value, line in step.env}
            why = _switched_off(path, step.node) or _switched_off(path, step.job_node)
            found += [each.under(own).disarm(why) for each in self._in_step(path, step, {**environment, **own})]
        for _, job in (workflow.node.get("jobs") or Node("")).items():
            if (called := (job.get("uses") or Node("")).text or "").startswith("./"):
                found += [each.disarm(_switched_off(path, job)) for each in self._in_file(called[2:], {})]
        return (each._replace(events=events) for each in found)

    def _in_step(self, path: str, step: WorkflowStep, environment: Environment) -> Iterator[Invocation]:
        action = step.uses.partition("@")[0]
        local = [
            posixpath.normpath(f"{action}/action.{suffix}") for suffix in ("yml", "yaml") if action.startswith(".")
        ]
        if step.script or step.run:
            script = step.script or step.run or snippet_at("", 1)
            yield from self._in_shell(path, script, environment, errexit=step.errexit, pipefail=step.pipefail)
        elif any(map(self._is_own_action, local)) if local else "goalint" in action.partition("/")[2].lower():
            yield _action_invocation(path, step)
        elif action.endswith(("pre-commit/action", "prek-action")):
            yield from (each for file in _PRE_COMMIT_CONFIGS for each in self._in_file(file, environment))
        else:
            yield from (each for file in local for each in self._in_file(file, environment))

    def _is_own_action(self, path: str) -> bool:
        return re.search(r"""^name:\s*["']?goalint["']?\s*$""", self._tree.text_or_none(path) or "", re.M) is not None

    def _in_pre_commit(self, path: str, text: str, environment: Environment) -> Iterator[Invocation]:
        root, source = parse_yaml(text), text.split("\n")
        skipped = environment.get("SKIP")
        for repository in (root.get("repos") or Node("")).elements():
            for hook in (repository.get("hooks") or Node("")).elements():
                name, entry = (hook.get("id") or Node("")).text or "", hook.get("entry")
                published = snippet_at(f"goalint {_PUBLISHED_HOOKS.get(name, '')}", hook.line)
                given = [
                    Argument(each.text or "", Site(path, each.line))
                    for each in (hook.get("args") or Node("")).elements()
                ]
                why = _hook_switched_off(path, hook, None if entry is None else root.get("default_stages"))
                if skipped and name in skipped.text.replace(",", " ").split():
                    why = Argument("SKIP names its hook", skipped.site)
                for each in self._in_shell(path, snippet_of(entry, source) if entry else published, environment):
                    yield each._replace(options={**each.options, **options_in(given)[0]}).disarm(why)

    def _in_yaml(self, path: str, node: Node, source: list[str], environment: Environment) -> Iterator[Invocation]:
        """Other CI systems and task runners: any text in them that reads as a command."""
        if node.text and re.search(r"goalint|make|pre.commit|prek|\.sh\b|^\.?/", node.text):
            yield from self._in_shell(path, snippet_of(node, source), environment)
        for element in node.elements():
            yield from self._in_yaml(path, element, source, environment)
        for key in ("variables", "env", "environment"):
            settings = (node.get(key) or Node("")).items()
            environment = {
                **environment,
                **{name: Argument(each.text or "", Site(path, each.line)) for name, each in settings},
            }
        for key, child in node.items():
            if key not in _NOT_COMMANDS:
                why = _switched_off(path, node)
                yield from (each.disarm(why) for each in self._in_yaml(path, child, source, environment))

    def _in_lines(self, path: str, text: str, environment: Environment) -> Iterator[Invocation]:
        """Formats that goalint has no reader for, and that keep a command on a line."""
        for number, line in enumerate(text.split("\n"), 1):
            command = re.sub(r"^\s*(commands\s*=|.*\{\s*(?=sh\b))?\s*@?|\s\}[\s}]*$", "", line)
            if "goalint" in command and not command.startswith(("//", ";")):
                why = Argument("its exit code is ignored", Site(path, number)) if command.startswith("-") else None
                snippet = snippet_at(command.lstrip("-@ "), number)
                yield from (each.disarm(why) for each in self._in_shell(path, snippet, environment))


def _action_invocation(path: str, step: WorkflowStep) -> Invocation:
    """A use of goalint's action, whose inputs are named after the options."""
    inputs = (step.node.get("with") or Node("")).items()
    options = {name.replace("_", "-"): Argument(value.text or "", Site(path, value.line)) for name, value in inputs}
    more = options.pop("args", None)
    spelt = options_in(more._replace(text=word.strip("'\"")) for word in more.text.split())[0] if more else {}
    return Invocation(Site(path, (step.node.get("uses") or step.node).line), "check", options | spelt)


def _switched_off(path: str, node: Node) -> Argument | None:
    """The setting of a step or a job that keeps it from running, or from failing the build."""
    for key, child in node.items():
        value = re.sub(r"^\$\{\{|\}\}$", "", (child.text or "").strip()).strip().lower()
        tolerated = key in (
            "continue-on-error",
            "allow_failure",
            "continueOnError",
            "soft_fail",
            "ignore_error",
            "skip",
        )
        never = key in ("if", "condition", "enabled") and re.fullmatch(
            r"(?!.*\|\|)(.*&&)?\s*(false|0|!true)\s*(&&.*)?", value
        )
        if (tolerated and value in ("true", "yes")) or never or (key == "when" and value in ("never", "manual")):
            return Argument(f"it has `{key}: {child.text}`", Site(path, child.line))
    return None


def _hook_switched_off(path: str, hook: Node, default_stages: Node | None) -> Argument | None:
    stages = hook.get("stages") or default_stages
    names = {stage.text for stage in stages.elements()} if stages else set()
    if stages and names and all(name == "manual" or (name or "").startswith("post-") for name in names):
        return Argument("its hook runs at no stage that can refuse a commit", Site(path, stages.line))
    always = hook.get("always_run")
    is_always = always.boolean if always else hook.get("entry") is None
    for key, matching_nothing in (("exclude", (".*", "^.*$", ".", "^", ".+")), ("files", ("^$", "$^"))):
        if not is_always and (pattern := hook.get(key)) and pattern.text in matching_nothing:
            return Argument("its hook matches no file", Site(path, pattern.line))
    return None
