"""Writes a proposal out: the policy, a pre-commit configuration and a GitHub workflow."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from importlib import metadata
from typing import NamedTuple

from goalint.base.escape import counted
from goalint.repo.policy.model import FILE_NAMES
from goalint.tools.init.proposal import Proposal

_HOOKS = """\
default_install_hook_types: [pre-commit, pre-merge-commit, commit-msg]
repos:
"""
_PUBLISHED_HOOKS = """\
  - repo: {url}
    rev: {commit}
    hooks:
      - id: goalint
      - id: goalint-commit-msg
"""
_LOCAL_HOOK = """\
      - id: {id}
        name: {id}
        entry: goalint check --staged{option}
        language: system
        stages: [{stages}]
        pass_filenames: {takes_a_file}
        always_run: true
        verbose: true
"""
_WORKFLOW = """\
name: goalint
on:
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled]
  merge_group:
  push:
    branches: [{branch}]
permissions:
  contents: read
jobs:
  goalint:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - id: goalint
        uses: {action}
      - if: ${{{{ !cancelled() && steps.goalint.outputs.sarif-file }}}}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{{{ steps.goalint.outputs.sarif-file }}}}
"""


class Origin(NamedTuple):
    """The git repository that this goalint was installed from."""

    url: str
    commit: str


def files_of(proposal: Proposal, origin: Origin | None) -> dict[str, str]:
    """Each proposed text by the path that it belongs in, the policy first."""
    return {
        FILE_NAMES[0]: "\n".join(_policy(proposal)) + "\n",
        ".pre-commit-config.yaml": _HOOKS + _hooks(origin),
        ".github/workflows/goalint.yml": _WORKFLOW.format(branch=_quoted(proposal.branch), action=_action(origin)),
    }


def installed_from() -> Origin | None:
    try:
        record = json.loads(metadata.distribution("goalint").read_text("direct_url.json") or "{}")
        return Origin(record["url"], record["vcs_info"]["commit_id"])
    except (metadata.PackageNotFoundError, ValueError, KeyError):
        return None


def _policy(proposal: Proposal) -> Iterator[str]:
    yield "version: 1"
    if proposal.prefixes or proposal.registry:
        yield "env:"
    if proposal.prefixes:
        prefixes = ", ".join(map(_quoted, proposal.prefixes))
        yield f"  prefixes: [{prefixes}]  # production code reads {counted(proposal.keys, 'such key')}"
    if proposal.registry:
        yield "  registry:  # deleting a row here claims that its key is no longer read"
    elif proposal.prefixes:
        yield "  # No registry was found. List the keys in .env.example, or name their table under `registry`."
    for source in proposal.registry:
        yield f"    - path: {_quoted(source.path)}"
        yield from [f"      pattern: {_quoted(source.pattern)}"] if source.pattern else ()
    yield from _list("evals", proposal.evals, "these must be able to fail")
    yield from _list("protected", proposal.protected, "a change to these needs approval")


def _list(key: str, patterns: Iterable[str], remark: str) -> list[str]:
    entries = [f"  - {_quoted(pattern)}" for pattern in patterns]
    return [f"{key}:  # {remark}", *entries] if entries else []


def _quoted(text: str) -> str:
    """`text` as a YAML scalar that holds no control character."""
    if re.fullmatch(r"[A-Za-z./][\w./-]*", text):
        return text
    return "'" + text.replace("'", "''") + "'" if text.isprintable() else json.dumps(text)


def _hooks(origin: Origin | None) -> str:
    if origin:
        return _PUBLISHED_HOOKS.format(url=_quoted(origin.url), commit=origin.commit)
    return (
        "  - repo: local  # runs the goalint that is on PATH\n    hooks:\n"
        + _LOCAL_HOOK.format(id="goalint", option="", stages="pre-commit, pre-merge-commit", takes_a_file="false")
        + _LOCAL_HOOK.format(id="goalint-commit-msg", option=" --commit-msg", stages="commit-msg", takes_a_file="true")
    )


def _action(origin: Origin | None) -> str:
    if origin and (named := re.search(r"github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?/?$", origin.url)):
        return f"{named[1]}@{origin.commit}"
    return "OWNER/goalint@COMMIT  # the repository that you take goalint from"
