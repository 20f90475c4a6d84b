"""What is known of a third-party library by its name: that it has rows, reads the environment, or leaves it alone."""

from __future__ import annotations

import builtins
import importlib
import re
import sys
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from goalint.analyses.env.catalogue import LANGUAGES
from goalint.engine.facts.outline import Language


class Ecosystem(NamedTuple):
    library_of: Callable[[str], str]
    """The library that a full name belongs to. Empty for the standard library."""
    readers: str
    """Libraries that read the environment, and have no word such as `env` or `config` in their names."""
    quiet: str
    """Libraries that read none of a project's keys unless they are handed the environment, whatever they are called."""


def _go_library(name: str) -> str:
    """`github.com/spf13/viper` for `github.com/spf13/viper.Viper.Get`."""
    host, *path = name.split("/")[:3]
    path[-1:] = [part.partition(".")[0] for part in path[-1:]]
    return "/".join([host, *path]) if "." in host and path else ""


def _python_library(name: str) -> str:
    top = name.partition(".")[0]
    return top if "." in name and top not in sys.stdlib_module_names and not hasattr(builtins, top) else ""


_ECOSYSTEMS = {
    Language.GO: Ecosystem(
        _go_library,
        readers="ff fig confita configor multiconfig gonfig aconfig uconfig flagenv namsral gookit ardanlabs",
        quiet="""cobra pflag logrus zap zerolog klog prometheus opentelemetry godotenv gotenv docker moby aws azure
        google k8s grpc gin echo fiber chi gorilla gorm pgx redis mongo sentry testify yaml toml xdg charmbracelet""",
    ),
    Language.PYTHON: Ecosystem(
        _python_library,
        readers="configurations everett goodconf confuse parsenvy omegaconf hydra cyclopts jsonargparse vyper",
        quiet="""django fastapi sqlalchemy alembic celery dotenv jinja2 yaml toml tomli docker kubernetes boto3 botocore
        google azure structlog loguru sentry_sdk prometheus_client opentelemetry redis pymongo requests httpx aiohttp
        uvicorn gunicorn rich attr attrs msgspec platformdirs appdirs setuptools virtualenv pytest""",
    ),
}

_WITHOUT_ROWS = ("environ.config", "environ.to_config")
"""These are environ-config's, which is imported by the same name as django-environ."""

# Matches `envparse`, `go-env`, `conf` and `typed_settings`, but not `envoy` or `conference`.
_ABOUT_SETTINGS = r"(?i)env(?!oy|elope)|conf(?:ig\w*)?(?![a-z])|cfg|settings"
NAMES_THE_ENVIRONMENT = r"(?:^|_)env(?:iron(?:ment)?|_?vars?)?(?:_|$)|Env(?:iron(?:ment)?|s)?(?![a-z])"
"""Matches `from_env`, `FromEnv` and `WithEnvVarPrefix`."""


def library_of(name: str, language: Language) -> str:
    return _ECOSYSTEMS[language].library_of(name)


def may_read(name: str, language: Language) -> bool:
    """Whether a full name is of a third-party library of which goalint knows nothing, or only that it reads."""
    library = library_of(name, language)
    is_quiet = not _parts(library).isdisjoint(_ECOSYSTEMS[language].quiet.split())
    has_rows = library in _with_rows(language) and not name.startswith(_WITHOUT_ROWS)
    return bool(library) and not is_quiet and not has_rows


@cache
def readers_in(language: Language) -> frozenset[str]:
    """The names of the libraries, or of their owners, that read the environment and do not sound so."""
    return frozenset(_ECOSYSTEMS[language].readers.split())


def is_named_as_a_reader(text: str, language: Language) -> bool:
    """Whether a module's name, or one word of it, suggests a library that reads the environment."""
    is_listed = not _parts(text).isdisjoint(readers_in(language))
    return is_listed or re.search(_ABOUT_SETTINGS, text) is not None


def _parts(name: str) -> set[str]:
    return set(re.findall(r"\w+", name.lower()))


@cache
def _with_rows(language: Language) -> frozenset[str]:
    names = (f"goalint.analyses.env.libraries.{each.module}" for each in LANGUAGES[language].third_party)
    return frozenset(library_of(row.name, language) for name in names for row in importlib.import_module(name).ROWS)
