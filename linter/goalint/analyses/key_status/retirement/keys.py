"""Finds the keys whose every read serves a *notice*.

    if os.getenv("APP_FAST"):
        warnings.warn("APP_FAST is ignored since version 4")

A notice is a branch that only a set key triggers, that does nothing but print or exit, and whose message names the key
as ignored, removed or without effect. The value goes nowhere else. Whatever is not recognised is an ordinary read.
"""

from __future__ import annotations

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from goalint.analyses.env.model import Read
from goalint.analyses.env.readset import ReadSet
from goalint.analyses.key_status.retirement.messages import TELLING_WORDS
from goalint.base.places import Site
from goalint.engine.link.program import Program

_retired: WeakKeyDictionary[ReadSet, set[str]] = WeakKeyDictionary()


def is_retired(reads: ReadSet, key: str) -> bool:
    readers = reads.readers(key)
    return bool(readers) and all(notices_of(reads.program, read) for read in readers)


def retired_keys(reads: ReadSet) -> set[str]:
    if reads not in _retired:
        listed = reads.keys.items()
        _retired[reads] = {key for key, found in listed if all(notices_of(reads.program, read) for read in found)}
    return _retired[reads]


def notices_of(program: Program, read: Read) -> list[Site]:
    """The notices that a read serves. Empty for an ordinary read."""
    lookup = read.trail[-1].site if read.trail else read.site
    paths = [path for path in {read.site.path, lookup.path} if program.language(path)]
    if not program.language(read.site.path) or all(map(TELLING_WORDS.isdisjoint, program.words(paths).values())):
        return []
    if program.file(read.site.path):
        from goalint.analyses.key_status.retirement.code import notices_in_code

        return notices_in_code(program, read)
    from goalint.analyses.key_status.retirement.scripts import notices_in_script

    return notices_in_script(program, read)


def notice_lines(program: Program, readers: Sequence[Read]) -> list[Site]:
    """The lines of the notices of these readers, and those where their key is written."""
    sites = [site for read in readers for site in (*notices_of(program, read), *(step.site for step in read.trail))]
    return [Site(site.path, line) for site in sites for line in range(site.line, max(site.line, site.end_line) + 1)]
