"""Tells a CI or task file's format from its path. Every `check` loads this, so it imports no reader."""

from __future__ import annotations

import re
from enum import Enum, auto

from goalint.formats.model import OTHER_FORMATS, file_name

PRE_COMMIT_CONFIGS = (".pre-commit-config.yaml", ".pre-commit-config.yml")


class Format(Enum):
    """The reader of each is the module of the same name."""

    GITHUB = auto()
    """A workflow or a composite action, also of Gitea or Forgejo."""
    GITLAB = auto()
    OTHER_YAML = auto()
    """CircleCI, Azure, Travis, Drone, Buildkite, Task, lefthook and others that keep commands under similar keys."""
    PRE_COMMIT = auto()
    MAKE = auto()
    JUST = auto()
    TOX = auto()
    NOX = auto()
    NPM = auto()
    SCRIPT = auto()


# Each pattern matches the end of a path in lower case, from the start of a name.
_PATHS = (
    (Format.GITLAB, r"[^/]*\.gitlab-ci\.ya?ml|\.gitlab/(?:ci/.+|[^/]+)\.ya?ml"),
    (Format.OTHER_YAML, r"(?:\.(?:circleci|buildkite|woodpecker)/[^/]+|\.(?:travis|drone|woodpecker|cirrus))\.ya?ml"),
    (Format.OTHER_YAML, r"(?:\.?(?:azure|bitbucket)-pipelines|taskfile|\.?lefthook)\.ya?ml"),
    (Format.PRE_COMMIT, r"\.pre-commit-config\.ya?ml"),
    (Format.JUST, r"[^/]*justfile"),
    (Format.TOX, r"tox\.(?:ini|toml)|pyproject\.toml|setup\.cfg"),
    (Format.NOX, r"noxfile\.py"),
    (Format.NPM, r"package\.json"),
)


def format_of(path: str) -> Format | None:
    """None for any other file. That includes scripts, which are known by their first line."""
    if is_workflow(path) or is_action(path):
        return Format.GITHUB
    named = (format for format, pattern in _PATHS if re.search(f"(?:^|/)(?:{pattern})$", path.lower()))
    return next(named, Format.MAKE if is_makefile(path) else None)


def is_workflow(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    in_place = f"/{folder}".endswith(("/.github/workflows", "/.gitea/workflows", "/.forgejo/workflows"))
    return in_place and name.lower().endswith((".yml", ".yaml"))


def is_action(path: str) -> bool:
    return path.rpartition("/")[2] in ("action.yml", "action.yaml")


def is_makefile(path: str) -> bool:
    name = file_name(path)
    is_part = name.startswith("makefile.") and not name.endswith(OTHER_FORMATS)
    return is_part or name in ("makefile", "gnumakefile") or name.endswith((".mk", ".mak", ".make"))


def is_justfile(path: str) -> bool:
    return file_name(path).endswith(("justfile", ".just"))


def is_taskfile(path: str) -> bool:
    """`Taskfile.yml`, `taskfile.dist.yaml` and the like."""
    name = file_name(path)
    return name.startswith(("taskfile.", "taskfile_", "taskfile-")) and name.endswith((".yml", ".yaml"))


def is_procfile(path: str) -> bool:
    name = file_name(path)
    return name.partition(".")[0] == "procfile" and not name.endswith(OTHER_FORMATS)
