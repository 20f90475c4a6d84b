"""The files that run gates: CI configuration, hooks, and the task files that those call."""

from __future__ import annotations

from enum import StrEnum

from goalint.repo.snapshot.trees import Snapshot


class Host(StrEnum):
    CI = "CI"
    HOOK = "hook"
    TASKS = "task"


_FOLDERS = {
    Host.CI: (
        *(".github/workflows", ".gitea/workflows", ".forgejo/workflows", ".gitlab/ci", ".circleci", ".buildkite"),
        *(".woodpecker", ".azure-pipelines", ".ci"),
    ),
    Host.HOOK: (".githooks", "githooks", ".git-hooks", "git-hooks", ".hooks", ".husky", ".lefthook"),
}
_NAMES = {
    Host.CI: (
        *(".gitlab-ci.yml", ".travis.yml", ".drone.yml", ".woodpecker.yml", ".cirrus.yml", "appveyor.yml"),
        *(".appveyor.yml", "azure-pipelines.yml", "bitbucket-pipelines.yml", "buildspec.yml", "cloudbuild.yml"),
        "Jenkinsfile",
    ),
    Host.HOOK: (
        *(".pre-commit-config.yml", "lefthook.yml", ".lefthook.yml", ".claude/settings.json"),
        *("pre-commit", "pre-push", "commit-msg", "pre-merge-commit", "pre-receive"),
    ),
    Host.TASKS: (
        *("Makefile", "makefile", "GNUmakefile", "justfile", "Justfile", ".justfile", "Taskfile.yml", "tox.ini"),
        *("package.json", "pyproject.toml", "tox.toml", "noxfile.py"),
    ),
}
_SAMPLES = frozenset({"testdata", "fixtures", "examples", "example", "docs", "templates", "vendor", "node_modules"})
_PROSE = (".md", ".txt", ".rst", ".png", ".svg")


def host_of(path: str) -> Host | None:
    """What kind of gate file `path` is, by its name and place."""
    *folders, name = path.split("/")
    if name.endswith(_PROSE) or not _SAMPLES.isdisjoint(folders):
        return None
    spelling = f"/{path}".replace(".yaml", ".yml")
    for host in Host:
        in_folder = path.startswith(tuple(f"{folder}/" for folder in _FOLDERS.get(host, ())))
        if in_folder or spelling.endswith(tuple(f"/{known}" for known in _NAMES[host])):
            return host
    if path.startswith(".github/actions/") and name in ("action.yml", "action.yaml"):
        return Host.CI
    return Host.TASKS if name.endswith(".mk") else None


def usual_hosts(tree: Snapshot) -> list[str]:
    """The gate files in their usual places, found without listing the whole tree."""
    folders = ("", ".claude", *(folder for folders in _FOLDERS.values() for folder in folders))
    return [path for folder in folders for path in tree.listdir(folder) if host_of(path)]
