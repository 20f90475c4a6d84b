"""Picks a check's report by the name of its format."""

from __future__ import annotations

import importlib

from goalint.base.colour import Paint
from goalint.check.model import Report

FORMATS = ("text", "json", "sarif", "markdown", "github", "gitlab")


def render(report: Report, format: str, paint: Paint | None = None) -> str:
    """The report in `format`. Only that format's module is imported."""
    if format == "text":
        from goalint.check.reports.text import render as render_text

        return render_text(report, paint or Paint())
    text: str = importlib.import_module(f"goalint.check.reports.{format}").render(report)
    return text
