"""The rule G104, unregistered-key."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, rule
from goalint.api.keys import new_reads, was_read


@rule("G104", "unregistered-key", level=Level.WARNING, compares=False)
def unregistered_key(change: Change) -> Iterator[Finding]:
    """A key in the namespace is newly read and has no row.

    The real count of settings rises while the registry's stays. Add a row, or declare the key a hand-off if a parent
    process sets it for its child. A repository with no registry is never reported.
    """
    seen = set(change.claims.keys)
    for read in new_reads(change):
        registry = change.head_registry
        if not registry.paths or read.key in seen or not change.namespace.counts(read):
            continue
        seen.add(read.key)
        is_old = was_read(change, read.key)
        if not is_old and not any(map(read.may_be, registry.rows)) and not change.declares_hand_off(read.key):
            yield Finding(
                read.site,
                f"{read.key} is read, and has no row in {registry.paths[0]}",
                evidence=read.trail,
                key=read.key,
                help="add a row for it, or declare it a hand-off",
            )
