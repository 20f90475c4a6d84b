"""Lists the tools that a CI or task file runs, each with its place and with which changes it can stop.

check: vet                  # a run of `make vet`, in the job `check`
    -go test ./...          # a run of `go test`, which can stop nothing
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.ci.gates.commands import GateScript, runs_in, words_in
from goalint.analyses.ci.gates.enforcement import enforcement_of
from goalint.analyses.ci.gates.model import FileRuns, Run, Tool
from goalint.analyses.ci.gates.purposes import Purpose, purpose_of_name, purpose_of_script
from goalint.analyses.ci.gates.tools import UNKNOWN, tool_of_action, tools_in
from goalint.analyses.ci.tasks import TaskCall
from goalint.base.places import Site
from goalint.formats.ci.files import Format
from goalint.formats.ci.model import DEFAULT_JOB, CiFile, Job, Step, needed_by, needs_of
from goalint.formats.model import UNKNOWN as UNKNOWN_IN_SHELL
from goalint.formats.model import Snippet, mask_expressions

_NOUNS = {
    Format.GITHUB: "step",
    Format.GITLAB: "job",
    Format.OTHER_YAML: "step",
    Format.PRE_COMMIT: "hook",
    Format.MAKE: "recipe",
    Format.TOX: "command",
    Format.NPM: "script",
    Format.SCRIPT: "script",
}
"""What messages call a piece of shell in each format."""

_ASKING_FOR_A_TASK = {Format.TOX: ("tox", "-e"), Format.NOX: ("nox", "-s")}
_HOOK_COMMANDS = {"go-vet": "go vet", "go-unit-tests": "go test", "golangci-lint-full": "golangci-lint"}


def runs_of(file: CiFile) -> FileRuns:
    # Make's special targets, such as `.PHONY`, are no tasks.
    jobs = [job for job in file.jobs if not (file.format is Format.MAKE and job.name.startswith("."))]
    runs = [run for job in jobs for run in (*_runs_of_needs(file, job), *_runs_of_steps(file, job))]
    runs += [run for job in jobs if job.call for run in _runs_of_action(file, job.call)]
    if file.format is Format.OTHER_YAML:
        # In the order of the file. Of the jobs that share a command through an alias, the last comes first.
        runs.reverse()
        runs.sort(key=lambda run: run.site)
    for name, line in file.includes if file.format is Format.GITLAB else ():
        runs.append(Run(Tool(name, purpose_of_name(name.rpartition("/")[2])), Site(file.path, line), DEFAULT_JOB))
    return FileRuns(tuple(runs), _job_names(file, jobs), file.has_trigger, _awaited(file))


def _job_names(file: CiFile, jobs: list[Job]) -> frozenset[str]:
    """The default job counts for tox and nox even where it lists nothing, and never for a Makefile or an action."""
    names = frozenset(name for job in jobs for name in job.names)
    if file.format is Format.NOX or (file.format is Format.TOX and jobs):
        return names | {DEFAULT_JOB}
    return names - {DEFAULT_JOB} if file.format in (Format.MAKE, Format.GITHUB) else names


def _awaited(file: CiFile) -> tuple[tuple[str, str, int], ...]:
    """`FileRuns.needs`. Only for GitHub, where `needs` alone orders the jobs. GitLab has stages as well."""
    jobs = file.jobs if file.format is Format.GITHUB else ()
    needs = needs_of(jobs)
    return tuple((job.name, other, job.line) for job in jobs for other in needed_by([job.name], needs))


def _runs_of_needs(file: CiFile, job: Job) -> Iterator[Run]:
    """A task that needs another runs it, just as if it had the command that asks for it."""
    site = Site(file.path, job.line)
    for name in job.needs:
        call = TaskCall((file.path,), (name,))
        if file.format is Format.MAKE and job.name == DEFAULT_JOB:
            # The first target is run by plain `make`. That does not make it a gate.
            yield Run(Tool("make", Purpose.PART, (), call), site, job.name)
        elif file.format is Format.MAKE and re.fullmatch(r"[\w-]+", name):
            yield Run(Tool(f"make {name}", purpose_of_name(name), (), call), site, job.name)
        elif file.format in _ASKING_FOR_A_TASK and job.name == DEFAULT_JOB:
            tools = tools_in([*_ASKING_FOR_A_TASK[file.format], name], file.path.rpartition("/")[0])
            yield from (Run(tool, site, job.name) for tool in tools)


def _runs_of_steps(file: CiFile, job: Job) -> list[Run]:
    runs = [run for step in job.steps for run in _runs_of_step(file, step)]
    if file.format is not Format.MAKE:
        return runs
    # Each line that runs no tool stands for the target as a whole, which is enforced if any of them is.
    whole = [run for run in runs if run.tool.name == job.name]
    others = [run for run in runs if run.tool.name != job.name]
    if whole and all(run.tool.purpose in (Purpose.NONE, Purpose.PART) for run in others):
        return [*others, max(whole, key=lambda run: run.enforcement.reach)]
    return others


def _runs_of_step(file: CiFile, step: Step) -> list[Run]:
    if file.format is Format.PRE_COMMIT:
        return _runs_of_hook(file, step)
    if file.format is Format.NOX:
        words = [word.text.replace(UNKNOWN_IN_SHELL, UNKNOWN) for word in step.arguments]
        site, enforcement = Site(file.path, step.line), enforcement_of(file, step)
        return [Run(tool, site, step.job, enforcement, step.folder) for tool in tools_in(words, step.folder)]
    return [*_runs_of_shell(file, step), *_runs_of_action(file, step)]


def _runs_of_shell(file: CiFile, step: Step) -> list[Run]:
    script, options = step.script, step.shell_options
    if script is None and step.run:
        # Another shell's commands look alike, and nothing is known of how it fails.
        script, options = _masked(step.run), frozenset({"errexit", "pipefail"})
    elif script is None and step.wrapped:
        script = _masked(step.wrapped)
    if script is None:
        return []
    # A GitLab job that is hidden by a dot is still the same job.
    job = step.job.lstrip(".") if file.format is Format.GITLAB else step.job
    noun, enforcement = _NOUNS[file.format], enforcement_of(file, step)
    shell = GateScript(script, file.path, job, noun, step.name, options, _environment(step), step.folder, enforcement)
    return runs_in(shell, purpose_of_script(file.path) if file.format is Format.SCRIPT else None)


def _masked(snippet: Snippet) -> Snippet:
    return snippet._replace(text=mask_expressions(snippet.text))


def _environment(step: Step) -> dict[str, str]:
    return {each.key: re.sub(r"\$\{\{.*?\}\}", UNKNOWN, each.value or "") for each in step.env}


def _runs_of_action(file: CiFile, step: Step) -> list[Run]:
    """The tool that an action or a reusable workflow stands for, with the options that its inputs give."""
    if not step.uses:
        return []
    inputs, environment = step.node.at("with"), _environment(step)
    arguments = inputs.get("args") or inputs.at("extra_args")
    words = words_in(mask_expressions(arguments.text or ""))
    words += ("--new",) if inputs.at("only-new-issues").boolean else ()
    words += (f"--skip={environment['SKIP']}",) if "SKIP" in environment else ()
    tool = tool_of_action(step.uses, words)
    line = arguments.line if arguments.text else step.node.key_lines.get("uses", step.line)
    return [Run(tool, Site(file.path, line), step.job, enforcement_of(file, step))] if tool else []


def _runs_of_hook(file: CiFile, step: Step) -> list[Run]:
    """A pre-commit hook's tools. Its `args` and its `exclude` count as their options."""
    if "goalint" in step.job:
        return []
    enforcement, arguments = enforcement_of(file, step), [each.text for each in step.arguments]
    listed, excluded = step.node.get("args"), step.node.get("exclude")
    if excluded and enforcement.reach:
        # `(?x)^(docs/.*|setup\.py)$` gives `docs/` and `setup.py`.
        paths = re.sub(r"\(\?[x:]\)?|[\s^$()\\]|\.\*", "", excluded.text or "").split("|")
        arguments += [f"--leaving-out={each}" for each in paths if each]
    if step.run:
        runs = _runs_of_shell(file, step)
        return [run._replace(tool=run.tool._replace(arguments=(*run.tool.arguments, *arguments))) for run in runs]
    command = _HOOK_COMMANDS.get(step.uses) or (step.uses.replace("-", " ") if step.uses[:4] == "ruff" else step.uses)
    tools = [tool for tool in tools_in([*words_in(command), *arguments], "") if tool.purpose is not Purpose.NONE]
    site = Site(file.path, (listed or excluded or step.node).line)
    return [Run(tool, site, step.job, enforcement) for tool in tools]
