"""Reads a story, `.shaktra/stories/ST-001.yml`, as a plan: each criterion, invariant, file and test is a step."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from goalint.analyses.plans.document import Passage, Plan
from goalint.analyses.plans.purposes import Purpose
from goalint.analyses.plans.steps import PlanStep
from goalint.base.yamlfile import Node

_FINISHED = ("done", "complete", "completed")
_CRITERIA = ("acceptance_criteria", "invariants")
_STEPS = ("tasks", "steps", "test_specs")


def is_finished(story: Node) -> bool:
    return any(each.keyword in _FINISHED for each in (story.at("status"), story.at("metadata", "status")))


def story_as_plan(path: str, story: Node) -> tuple[Plan, list[PlanStep]]:
    passages = [replace(each, item=number) for number, each in enumerate(_passages(path, story))]
    steps = [PlanStep([each], is_ticked=is_finished(story), is_task=True) for each in passages]
    return Plan(path, words_in(story), tuple(passages)), steps


def _passages(path: str, story: Node) -> Iterator[Passage]:
    for key, entries in story.items():
        for entry in entries.elements():
            if key in (*_CRITERIA, *_STEPS):
                purpose = Purpose.ACCEPTANCE if key in _CRITERIA else Purpose.STEP
                yield Passage(path, entry.line, _sentence(entry), key, purpose, 0)
            elif key == "files" and (file := (entry.get("path") or entry).text):
                yield Passage(path, entry.line, f"Modify `{file.strip()}`", key, Purpose.STEP, 0)


def _sentence(entry: Node) -> str:
    """Such as `AC-1: given a cart, when it is empty, then the total is 0`."""
    name = words_in(entry.at("id"))
    parts = [
        f"{key} {words_in(part)}" if key in ("given", "when", "then") else words_in(part)
        for key, part in entry.items()
        if key not in ("id", "priority", "status")
    ]
    said = ", ".join(filter(None, parts)) or words_in(entry)
    return f"{name}: {said}" if name else said


def words_in(node: Node) -> str:
    """All the text at and below a node, on one line."""
    return " ".join(" ".join(each.text or "" for each in node.walk()).split())
