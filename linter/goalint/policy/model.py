"""A policy, as the rest of goalint sees it."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from goalint.places import Site

DEFAULT_EVALS = ("evals/", ".evolve/evals/", "acs/")


class RegistrySource(NamedTuple):
    """A file, or a gitignore pattern for files, where keys are declared."""

    path: str
    pattern: str | None = None
    site: Site | None = None
    """Where the policy says so."""


class LoaderRow(NamedTuple):
    """A user's own function that reads the key in its argument `key`, after putting `prefix` before it."""

    function: str
    key: int | str = 0
    prefix: str = ""


class EnvPolicy(NamedTuple):
    prefixes: tuple[str, ...] = ()
    registry: tuple[RegistrySource, ...] = ()
    """Empty means `.env.example` and its usual spellings."""
    ipc_markers: tuple[str, ...] = ()
    ipc_keys: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    loaders: tuple[LoaderRow, ...] = ()


class Policy(NamedTuple):
    path: str | None = None
    """The file that it came from; None for the defaults."""
    env: EnvPolicy | None = None
    """None when there is no `env` section."""
    protected: tuple[str, ...] | None = None
    evals: tuple[str, ...] = DEFAULT_EVALS
    exclude: tuple[str, ...] = ()
    rules: Mapping[str, str] = MappingProxyType({})
    review: Mapping[str, object] = MappingProxyType({})
