"""Finds each result a place in the head. A code host shows a finding only there, and best on a changed line."""

from __future__ import annotations

from goalint.base.findings import Finding
from goalint.base.places import Side, Site, Step
from goalint.check.change import Change
from goalint.check.reports.wording import place


class Placer:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._lines: dict[str, list[str]] = {}

    def site_of(self, finding: Finding) -> Site:
        """The first changed line among the finding's own and its evidence; else the first of those in the head."""
        steps = [Step(finding.site, "", finding.side), *finding.evidence]
        standing = [step.site for step in steps if step.side is Side.HEAD and step.site.path in self._change.head]
        touched = (site for each in standing if (site := self._changed_part(each)))
        left = (site for step in steps if (site := self.in_head(step)))
        return self._fitted(next(touched, None) or next(left, None) or self._anywhere() or finding.site)

    def message_of(self, finding: Finding, site: Site) -> str:
        """The finding's message, with its own place when it is shown at another."""
        at_home = finding.side is Side.HEAD and site[:2] == finding.site[:2]
        return finding.message if at_home else f"{finding.message} (at {place(finding.site, finding.side)})"

    def in_head(self, step: Step) -> Site | None:
        """Where a step is in the head, or the place that it left; None when its file is gone."""
        site = step.site
        if step.side is Side.BASE and (file := self._change.file(site.path)):
            return self._fitted(Site(file.new_path, file.line_in_head(site.line))) if file.new_path else None
        return self._fitted(site) if site.path in self._change.head else None

    def _changed_part(self, site: Site) -> Site | None:
        file = self._change.file(site.path)
        if file is None or self._change.whole_tree:
            return None
        lines = range(site.line, max(site.line, site.end_line) + 1)
        changed = next((line for line in lines if line in file.added_lines), None)
        return site if changed == site.line else Site(site.path, changed) if changed else None

    def _anywhere(self) -> Site | None:
        change = self._change
        for file in change.files:
            if file.new_path and file.added_lines:
                return Site(file.new_path, min(file.added_lines))
        known = (path for path in (change.policy.path or "", "README.md") if path in change.head)
        path = next(known, None) or next(iter(change.head.entries), None)
        return Site(path) if path else None

    def _fitted(self, site: Site) -> Site:
        """`site` with a start and an end that its file has."""
        if site.path not in self._lines:
            self._lines[site.path] = (self._change.head.text_or_none(site.path) or "").removesuffix("\n").split("\n")
        lines = self._lines[site.path]
        line = min(max(1, site.line), len(lines))
        end_line = min(max(line, site.end_line), len(lines))
        first, last = lines[line - 1], lines[end_line - 1]
        column = min(site.column or len(first) - len(first.lstrip()) + 1, max(1, len(first)))
        return Site(site.path, line, column, end_line, min(site.end_column or len(last) + 1, len(last) + 1))
