"""The rule G104, unregistered-key."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, rule
from goalint.api.keys import Read, new_reads, prepare_reads, was_read

_TWIN_SUFFIXES = ("_FILE", "__FILE", "_PATH", "_FILE_PATH", "_FILEPATH")
"""Those with which a key names a file that holds the value of another."""


@rule("G104", "unregistered-key", level=Level.WARNING, compares=False, prepare=prepare_reads)
def unregistered_key(change: Change) -> Iterator[Finding]:
    """A key in the namespace is newly read and has no row.

    The real count of settings rises while the registry's stays. Add a row, or declare the key a hand-off if a parent
    process sets it for its child. A repository with no registry is never reported. Nor is a twin such as
    `APP_TOKEN_FILE`, when one helper gives such a twin to every key that it reads: the row for `APP_TOKEN` covers both.
    """
    seen = set(change.claims.keys)
    for read in new_reads(change):
        registry = change.head_registry
        if not registry.paths or read.key in seen or not change.namespace.counts(read):
            continue
        seen.add(read.key)
        if was_read(change, read.key) or any(map(read.may_be, registry.rows)) or change.declares_hand_off(read.key):
            continue
        # A twin's own key has a row, or is new and reported itself.
        if not any(
            any(map(own.may_be, registry.rows)) or not was_read(change, own.key) for own in _twinned(change, read)
        ):
            yield Finding(
                read.site,
                f"{read.key} is read, and has no row in {registry.paths[0]}",
                evidence=read.trail,
                key=read.key,
                help="add a row for it, or declare it a hand-off",
            )


def _twinned(change: Change, twin: Read) -> Iterator[Read]:
    """The reads of `KEY` beside this one of `KEY_FILE`, where every key that is read in their way has such a twin."""
    reads = change.read_changes.head.production if change.read_changes else []

    def keys_like(read: Read) -> set[str]:
        return {each.key for each in reads if _way(each) == _way(read)}

    for own in reads:
        suffix = twin.key.removeprefix(own.key)
        is_beside = suffix in _TWIN_SUFFIXES and (own.site.path, own.function) == (twin.site.path, twin.function)
        if is_beside and twin.assembled and keys_like(twin) == {key + suffix for key in keys_like(own)}:
            yield own


def _way(read: Read) -> list[object]:
    """The calls inside the helper through which a key goes to the environment."""
    calls = [step.site for step in read.trail if step.note.startswith(("passed to ", "read through "))]
    return [*(calls[calls.index(read.site) + 1 :] if read.site in calls[:-1] else calls)]
