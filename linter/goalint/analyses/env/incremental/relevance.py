"""Tells, with no analysis and no cache, whether a change to one file can alter what a tree reads.

    app.py, Dockerfile, web/api.ts      always: such a file can hold a reader, or start one
    config.json gains "${APP_RETRIES}"  yes: whatever expands it now reads another key
    README.md gains a paragraph         no

It only saves asking for the base's answer, whose dependencies then decide. So it errs on the side of yes.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from goalint.base.places import Role
from goalint.engine.facts.outline import Language
from goalint.engine.language import FILE_SUPPORT
from goalint.engine.link.program import Program
from goalint.engine.link.roles import is_test_only
from goalint.engine.link.words import file_word

_PROSE = (".md", ".mdx", ".rst", ".adoc")
# Matches `$PORT` and `${PORT`.
_PLACEHOLDER = r"\$\{?[A-Za-z_]\w*"
# Also matches `{port}` and `APP_PORT`.
_KEY_LIKE = rf"{_PLACEHOLDER}|\{{\w+\}}|\b[A-Z][A-Z0-9_]+\b"


def may_alter_reads(old: Program, new: Program, path: str) -> bool:
    from goalint.analyses.env.surfaces import may_read_keys

    if old.language(path) or new.language(path):
        return not is_test_only(path)
    if may_read_keys(path) or is_module_file(path):
        return True
    texts = [side.snapshot.text_or_none(path) or "" for side in (old, new)]
    if path.lower().endswith(_PROSE) or new.role(path) is not Role.PRODUCTION:
        # A document or a test's data is no template, unless some code names it.
        return _differ(_PLACEHOLDER, *texts) and _is_named(new, path, Language)
    return _differ(_KEY_LIKE, *texts) or _launches_differ(path, *texts) or _is_named(new, path, [Language.SHELL])


def is_module_file(path: str) -> bool:
    return any(path.endswith(support.module_files) for support in FILE_SUPPORT.values())


def _differ(pattern: str, before: str, after: str) -> bool:
    return sorted(re.findall(pattern, before)) != sorted(re.findall(pattern, after))


def _launches_differ(path: str, before: str, after: str) -> bool:
    from goalint.formats.launch_manifests import is_launch_manifest, launch_lines

    return is_launch_manifest(path) and launch_lines(path, before) != launch_lines(path, after)


def _is_named(program: Program, path: str, languages: Iterable[Language]) -> bool:
    name = path.rpartition("/")[2]
    users = (user for language in languages for user in program.paths_mentioning(file_word(path), language))
    return any(name in (program.snapshot.text_or_none(user) or "") for user in users)
