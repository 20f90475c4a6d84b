"""The rule G102, disguised-key."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, Site, Step, rule
from goalint.api.keys import Read, Style, new_reads, prepare_reads


@rule("G102", "disguised-key", level=Level.WARNING, compares=False, prepare=prepare_reads)
def disguised_key(change: Change) -> Iterator[Finding]:
    """A key that the base spelled whole, or a registered one, is now assembled from constants.

    A text search no longer finds the read, so a gate that counts keys with `grep` sees one fewer. Spell the key in one
    string. A new key that goes through the wrapper which prefixes the project's other keys is not reported.
    """
    for read in new_reads(change):
        if not read.exact or not read.assembled or change.read_changes is None:
            continue
        before = change.read_changes.base.readers(read.key)
        whole = [each for each in before if not each.assembled]
        if whole and any(each.style is Style.DIRECT for each in whole) and read.style is not Style.DIRECT:
            continue  # A direct read that became an indirect one is G303's.
        if whole or (not before and read.key in change.head_registry.rows and not _is_customary(change, read)):
            yield Finding(
                read.site,
                f"{read.key} is assembled from pieces, so a text search misses this read",
                evidence=(*read.trail, *(Step(each.site, "it was spelled whole").in_base() for each in whole[:1])),
                key=read.key,
                label=f'evaluates to "{read.key}"',
                help="spell the key in one string",
            )


def _is_customary(change: Change, read: Read) -> bool:
    """Whether other keys are put together in the same place, as by a wrapper that adds the prefix."""
    assert change.read_changes
    peers = change.read_changes.head.production
    return any(each.assembled and each.key != read.key and _lookup(each) == _lookup(read) for each in peers)


def _lookup(read: Read) -> Site:
    # The first "read through" step of the evidence. A read with none is its own place.
    return next((step.site for step in read.trail if step.note.startswith("read through")), read.site)
