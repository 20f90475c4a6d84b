"""Tells by its path what part a file can play in a gate."""

import re
from enum import Enum, auto


class Host(Enum):
    """A kind of file that runs commands."""

    GITHUB = auto()
    GITLAB = auto()
    OTHER_PIPELINE = auto()
    PRE_COMMIT = auto()
    MAKE = auto()
    TOX = auto()
    NOX = auto()
    PACKAGE = auto()
    SCRIPT = auto()


_HOSTS = (
    (Host.GITHUB, r"\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml|action\.ya?ml"),
    (Host.GITLAB, r"[^/]*\.gitlab-ci\.ya?ml|\.gitlab/(?:ci/.+|[^/]+)\.ya?ml"),
    (Host.OTHER_PIPELINE, r"(?:\.(?:circleci|buildkite|woodpecker)/[^/]+|\.(?:travis|drone|woodpecker|cirrus))\.ya?ml"),
    (Host.OTHER_PIPELINE, r"(?:\.?(?:azure|bitbucket)-pipelines|taskfile|\.?lefthook)\.ya?ml"),
    (Host.PRE_COMMIT, r"\.pre-commit-config\.ya?ml"),
    (Host.MAKE, r"(?:gnu)?makefile|[^/]+\.(?:mk|mak|make)"),
    (Host.TOX, r"tox\.(?:ini|toml)|pyproject\.toml|setup\.cfg"),
    (Host.NOX, r"noxfile\.py"),
    (Host.PACKAGE, r"package\.json"),
)
_SETTINGS = (
    r"pyproject\.toml|setup\.cfg|tox\.ini|\.?pytest\.(?:ini|toml)|\.coveragerc(?:\.toml)?|\.?ruff\.toml|\.?mypy\.ini"
    r"|\.flake8|\.?pylintrc|pyrightconfig\.json|\.golangci\.(?:ya?ml|toml|json)|\.?codecov\.ya?ml|\.testcoverage\.ya?ml"
)


def host_of(path: str) -> Host | None:
    """A script is known by its language instead."""
    return next((host for host, pattern in _HOSTS if re.search(f"(?:^|/)(?:{pattern})$", path.lower())), None)


def holds_settings(path: str) -> bool:
    return bool(re.fullmatch(_SETTINGS, path.rpartition("/")[2].lower()))


def is_sample(path: str) -> bool:
    """Whether a file is input to a test, or an example, and gates nothing here."""
    return bool(re.search(r"(?:^|/)(?:testdata|fixtures?|examples?|templates?|\{\{[^/]*)/", path))
