"""Finds the lines that still name a key once it is gone, and the key that a misspelled claim may have meant."""

from __future__ import annotations

from collections.abc import Iterator

from goalint.analyses.claims.registry import base_registry, namespace_of
from goalint.analyses.comparison import Comparison
from goalint.analyses.env.sides import base_reads
from goalint.analyses.env.text_search.mentions import Mention, find_mentions
from goalint.analyses.key_status.model import Fate, Status
from goalint.base.spelling import nearest
from goalint.engine.facts.outline import Language


def stale_mentions(change: Comparison, fate: Fate) -> Iterator[Mention]:
    """The lines of the head that still set or describe a key which nothing reads."""
    if fate.status is Status.NEVER_READ and not (fate.had_row and fate.key.startswith(namespace_of(change).prefixes)):
        # The code never read it, so it may well be another program's, such as a database image's.
        return
    program = change.head_program
    claiming_paths = {
        change.policy.path,
        *(claim.step.site.path for claim in fate.claims if claim.stated and claim.step),
    }
    for mention in find_mentions(program, fate.key):
        if not mention.historical and mention.site.path not in claiming_paths:
            yield mention
    for write in fate.writers:
        if program.language(write.site.path) is Language.SHELL and write.launches:
            yield Mention(write.site, "script", historical=False)


def nearest_key(change: Comparison, key: str) -> str | None:
    """The key of the base that is most like `key`."""
    return nearest(key, {*base_registry(change).rows, *base_reads(change).keys} - {key}, cutoff=0.5)
