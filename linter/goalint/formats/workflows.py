"""Reads GitHub workflows and composite actions."""

from __future__ import annotations

from typing import NamedTuple

from goalint.base.yamlfile import Node, parse_yaml
from goalint.formats.model import Setting, Snippet, mask_expressions, settings_in, snippet_of


class WorkflowStep(NamedTuple):
    job: str
    """The job's id. It is empty in a composite action."""
    name: str
    line: int
    run: Snippet | None
    """The `run:` text as written."""
    shell: str
    """From the step, the defaults or a Windows runner. Empty is GitHub's own default, `bash -e`."""
    uses: str
    env: tuple[Setting, ...]
    """The workflow's, then the job's, then the step's own."""
    working_directory: str
    node: Node
    job_node: Node

    @property
    def script(self) -> Snippet | None:
        """`run` for `parse_shell`, with `${{ … }}` masked. None when the step runs no POSIX shell."""
        program = (self.shell.split() or ["bash"])[0].rpartition("/")[2]
        if self.run is None or program not in ("bash", "sh", "dash", "zsh"):
            return None
        return self.run._replace(text=mask_expressions(self.run.text))

    @property
    def errexit(self) -> bool:
        options = [word for word in self.shell.split()[1:] if word.startswith("-") and not word.startswith("--")]
        return self.shell in ("", "bash", "sh") or "errexit" in self.shell or any("e" in word for word in options)

    @property
    def pipefail(self) -> bool:
        return self.shell == "bash" or "pipefail" in self.shell


class Workflow(NamedTuple):
    steps: tuple[WorkflowStep, ...]
    settings: tuple[Setting, ...]
    """Every `env:` row, also those of containers and services."""
    node: Node


def is_workflow(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    in_place = f"/{folder}".endswith(("/.github/workflows", "/.gitea/workflows", "/.forgejo/workflows"))
    return in_place and name.lower().endswith((".yml", ".yaml"))


def is_action(path: str) -> bool:
    return path.rpartition("/")[2] in ("action.yml", "action.yaml")


def parse_workflow(text: str) -> Workflow:
    """A workflow or an action. Raises `Unreadable`."""
    root = parse_yaml(text)
    source = text.split("\n")
    jobs = node.items() if (node := root.get("jobs")) else []
    if runs := root.get("runs"):
        jobs.append(("", runs))
    steps = tuple(
        _step(root, name, job, step, source)
        for name, job in jobs
        for step in (job.get("steps") or Node("")).elements()
        if step.items()
    )
    settings = {setting for node in root.walk() for setting in settings_in(node.get("env"))}
    return Workflow(steps, tuple(sorted(settings, key=lambda setting: (setting.line, setting.key))), root)


def _step(root: Node, job_name: str, job: Node, step: Node, source: list[str]) -> WorkflowStep:
    def inherited(key: str) -> str:
        return _text(step.get(key) or job.get("defaults", "run", key) or root.get("defaults", "run", key))

    run = step.get("run")
    on_windows = _text(job.get("runs-on")).lower().startswith("windows")
    scopes = (root.get("env"), job.get("container", "env"), job.get("env"), step.get("env"))
    return WorkflowStep(
        job=job_name,
        name=_text(step.get("name")),
        line=step.line,
        run=snippet_of(run, source) if run and run.text else None,
        shell=inherited("shell") or ("pwsh" if on_windows else ""),
        uses=_text(step.get("uses")),
        env=tuple(setting for scope in scopes for setting in settings_in(scope)),
        working_directory=inherited("working-directory"),
        node=step,
        job_node=job,
    )


def _text(node: Node | None) -> str:
    return (node and node.text) or ""
