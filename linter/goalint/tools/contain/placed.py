"""A containment verdict for the tools that want each finding at a place: SARIF, GitHub Actions and GitLab."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from goalint.base.escape import json_text, printable
from goalint.base.findings import Level
from goalint.base.places import Site
from goalint.check.reports.github import annotation
from goalint.check.reports.sarif_log import SarifResult, SarifRule, sarif_log
from goalint.tools.contain.threats import Fault, Problem, Verdict

_NO_FILE = "sandbox"
"""Stands for the place of a run that has no spec, since GitHub refuses a result without one."""


def sarif(verdict: Verdict, properties: dict[str, object]) -> str:
    rules = [SarifRule(_rule(fault), fault.id, Level.ERROR, fault.value, ("security",)) for fault in Fault]
    results = [
        SarifResult(_rule(each.fault), Level.ERROR, _advised(each), _site(verdict, each), _fingerprint(verdict, each))
        for each in verdict.problems
    ]
    return sarif_log(rules, results, properties=properties)


def github(verdict: Verdict) -> str:
    lines = [
        annotation(Level.ERROR, _rule(each.fault), [_advised(each)], _site(verdict, each) if each.line else None)
        for each in verdict.problems
    ]
    return "\n".join([*lines, f"goalint: {verdict.decision}", ""])


def gitlab(verdict: Verdict) -> str:
    issues = [
        {
            "type": "issue",
            "check_name": _rule(each.fault),
            "description": printable(_advised(each)),
            "fingerprint": _fingerprint(verdict, each),
            "severity": "critical",
            "location": {"path": _site(verdict, each).path, "lines": {"begin": each.line or 1}},
        }
        for each in verdict.problems
    ]
    return json_text(issues)


def _rule(fault: Fault) -> str:
    return f"contain/{fault.id}"


def _advised(problem: Problem) -> str:
    return f"{problem.message} {problem.advice}"


def _fingerprint(verdict: Verdict, problem: Problem) -> str:
    return hashlib.sha256(ascii((verdict.subject, problem.message)).encode()).hexdigest()[:32]


def _site(verdict: Verdict, problem: Problem) -> Site:
    if verdict.spec_path in (None, "-"):
        return Site(_NO_FILE)
    spec = Path(os.path.abspath(verdict.spec_path or ""))
    root = next((folder for folder in spec.parents if (folder / ".git").exists()), Path.cwd())
    return Site(spec.relative_to(root).as_posix() if spec.is_relative_to(root) else spec.name, problem.line or 1)
