"""Fingerprints, which stay the same when a finding's line moves, and whichever range found it.

A fingerprint hashes the rule, the path, the key, the subject and the line's text without its spaces. Two counts tell
equal ones apart: of the identical lines above it in the file, and of the equal findings before it in the report.
"""

from __future__ import annotations

from collections import Counter

from goalint.base.findings import Finding
from goalint.base.places import Side
from goalint.check.change import Change
from goalint.check.rule import Rule


class Fingerprints:
    def __init__(self, change: Change) -> None:
        self._trees = {Side.BASE: change.base, Side.HEAD: change.head}
        self._lines: dict[tuple[Side, str], list[str]] = {}
        self._seen: Counter[tuple[str, ...]] = Counter()

    def next(self, rule: Rule, finding: Finding) -> str:
        """The finding's fingerprint. No two calls give the same one, so ask in the order of the report."""
        import hashlib

        lines = self._code(finding.side, finding.site.path)
        code = "".join(lines[finding.site.line - 1 : finding.site.line])
        # A change reports only its own findings, so identical lines are counted in the file, not in the report.
        copies_above = 0 if finding.subject else lines[: finding.site.line - 1].count(code)
        parts = (rule.id, finding.site.path, finding.key or "", finding.subject, code, str(copies_above))
        self._seen[parts] += 1
        text = "\0".join((*parts, str(self._seen[parts])))
        return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:32]

    def _code(self, side: Side, path: str) -> list[str]:
        if (side, path) not in self._lines:
            text = self._trees[side].text_or_none(path) or ""
            self._lines[side, path] = ["".join(line.split()) for line in text.split("\n")]
        return self._lines[side, path]
