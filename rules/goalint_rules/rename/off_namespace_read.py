"""The rule G302, off-namespace-read."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, rule
from goalint.api.keys import new_reads, prepare_reads, was_read


@rule("G302", "off-namespace-read", level=Level.WARNING, compares=False, prepare=prepare_reads)
def off_namespace_read(change: Change) -> Iterator[Finding]:
    """A new read is outside the prefixes and the allow list.

    A setting without the project's prefix escapes the count. Give it the prefix and a row; or, if another program owns
    the key, list it under `env.allow`. The system's own keys, such as `HOME` and `CI`, and the variables of workflows,
    Makefiles and container files are not reported. Nor is anything when the policy names no prefix.
    """
    seen: set[str] = set()
    for read in new_reads(change):
        namespace = change.namespace
        if not namespace.is_declared or not read.exact or not change.head_program.language(read.site.path):
            continue
        is_old = was_read(change, read.key)
        if not (is_old or read.key in seen or namespace.holds(read.key) or namespace.allows(read.key)):
            seen.add(read.key)
            yield Finding(
                read.site,
                f"{read.key} is read, and is outside {' and '.join(f'{each}*' for each in namespace.prefixes)}",
                evidence=read.trail,
                key=read.key,
                help="give it the prefix and a row, or list it under `env.allow`",
            )
