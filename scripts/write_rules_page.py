#!/usr/bin/env python3
"""Writes docs/rules.md from the built-in rules' declarations."""

from pathlib import Path

from goalint.check.plugins import BUILTIN, Catalog
from goalint.check.reports.manual import rules_markdown

PAGE = Path(__file__).parents[1] / "docs" / "rules.md"


def page_text() -> str:
    return rules_markdown([rule for rule in Catalog().rules() if rule.run.__module__.startswith(f"{BUILTIN}.")])


if __name__ == "__main__":
    PAGE.write_text(page_text(), encoding="utf-8")
