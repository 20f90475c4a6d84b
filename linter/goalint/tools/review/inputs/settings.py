"""The thresholds and budgets of a review. They are the base's, so that no change can lower its own."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from goalint.base.spelling import nearest
from goalint.base.yamlfile import Node
from goalint.check.change import Change
from goalint.repo.policy.parse import PERSISTENCE, REVIEW_NUMBERS
from goalint.tools.review.inputs.files import read_mapping, refuse

SHAKTRA_SETTINGS = ".shaktra/settings.yml"
"""Another tool's settings file. goalint reads its `quality` and `adversarial_review` sections."""


class Settings(NamedTuple):
    mutation_kill_threshold: float = 80
    mutation_timeout: float = 30
    max_mutations_per_function: int = 10
    max_adversarial_tests: int = 20
    test_persistence: str = "auto"
    p1_threshold: int = 3
    sources: tuple[str, ...] = ()
    defaulted: tuple[str, ...] = ()
    """The settings that no source gave."""


SETTING_NAMES = Settings._fields[: Settings._fields.index("sources")]
_COUNTS = ("max_mutations_per_function", "max_adversarial_tests", "p1_threshold")


def settings_of(change: Change) -> Settings:
    """The policy's `review` section, then `.shaktra/settings.yml`, then the defaults."""
    given: dict[str, Any] = dict(_shaktra(change))
    sources = [SHAKTRA_SETTINGS] if given else []
    if change.base_policy and change.base_policy.review:
        given |= change.base_policy.review
        sources.insert(0, change.base_policy.path or "the policy")
    given |= {name: int(given[name]) for name in _COUNTS if name in given}
    return Settings(
        **given, sources=tuple(sources), defaulted=tuple(name for name in SETTING_NAMES if name not in given)
    )


def _shaktra(change: Change) -> Iterator[tuple[str, object]]:
    # A file that git ignores is on neither side, and so is no part of the change.
    ignored = SHAKTRA_SETTINGS not in change.base and SHAKTRA_SETTINGS not in change.head
    top = read_mapping(change.base, SHAKTRA_SETTINGS, disk_first=ignored and _git_ignores(change))
    for name, section in top.items() if top else ():
        if name in ("quality", "adversarial_review") and not section.is_null and not isinstance(section.value, dict):
            refuse(SHAKTRA_SETTINGS, section, f"`{name}` must be a mapping of settings")
    for name in ("quality", "adversarial_review") if top else ():
        for key, node in ((top and top.get(name)) or Node("")).items():
            if key in SETTING_NAMES and not node.is_null:
                yield key, _value(key, node)
            elif key not in SETTING_NAMES and (meant := nearest(key, SETTING_NAMES, cutoff=0.9)):
                refuse(SHAKTRA_SETTINGS, node, f"unknown setting `{key}`; did you mean `{meant}`?")


def _git_ignores(change: Change) -> bool:
    repository = change.head.repository
    if repository is None or repository.bare:
        return False
    return bool(repository.run("ls-files", "--others", "--ignored", "--exclude-standard", "--", SHAKTRA_SETTINGS))


def _value(key: str, node: Node) -> object:
    text = (node.text or "").strip().lower()
    if key not in REVIEW_NUMBERS:
        if text not in PERSISTENCE:
            refuse(SHAKTRA_SETTINGS, node, f"`{key}` must be one of {', '.join(PERSISTENCE)}")
        return text
    number, (low, high) = Node(text).plain(), REVIEW_NUMBERS[key]
    if isinstance(number, bool) or not isinstance(number, int | float) or not low <= number <= high:
        refuse(SHAKTRA_SETTINGS, node, f"`{key}` must be a number from {low} to {high}")
    return number
