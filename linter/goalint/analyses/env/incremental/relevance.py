"""Tells, with no analysis and no cache, whether a change to one file can alter what a tree reads.

    app.py, Dockerfile, web/api.ts      always: such a file can hold a reader, or start one
    config.json gains "${APP_RETRIES}"  when a script, a task file or code names config.json
    README.md gains a paragraph         no

It only saves asking for the base's answer, whose dependencies then decide. So it errs on the side of yes.
"""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

from goalint.engine.facts.outline import Language
from goalint.engine.language import FILE_SUPPORT
from goalint.engine.link.program import LOWERED, Program
from goalint.engine.link.roles import is_test_only, may_be_script
from goalint.engine.link.words import file_word
from goalint.repo.snapshot.trees import FILE

_PROSE = (".md", ".mdx", ".rst", ".adoc")
# Matches `$PORT` and `${PORT`.
_DOLLARS = r"\$\{?[A-Za-z_]\w*"
# Also matches `{port}`.
_PLACEHOLDER = rf"{_DOLLARS}|\{{\w+\}}"
# Also matches `$(port`, `APP_PORT`, and a line of bare names.
_KEY_LIKE = rf"(?m){_PLACEHOLDER}|\$\(\w+|\b[A-Z][A-Z0-9_]+\b|^[\w ]+$"


def may_alter_reads(old: Program, new: Program, path: str) -> bool:
    if old.language(path) or new.language(path):
        return not is_test_only(path)
    return may_alter_scripts(old, new, path) or may_alter_code(old, new, path)


def may_alter_scripts(old: Program, new: Program, path: str) -> bool:
    """Whether the file is a script or a surface, or one of those may take a key or a launch from it."""
    from goalint.analyses.env.surfaces import may_read_keys

    texts, is_prose = _texts(old, new, path), path.lower().endswith(_PROSE)
    languages = {side.language(path) for side in (old, new) if path in side.snapshot}
    if languages.issubset(LOWERED):  # To a script, such a file can only be a template.
        return _differ(_DOLLARS, *texts) and _is_named_by_scripts(new, path)
    if any(languages) or may_read_keys(path):
        return True
    if may_be_script(path, FILE) and _differ(_KEY_LIKE, *texts):
        # A file of no well-known kind may be sourced or included, also by another such file.
        return True
    if not is_prose and _launches_differ(path, *texts):
        return True
    # A template that is no longer in the tree may hold any key.
    is_changed = path not in new.snapshot or _differ(_DOLLARS if is_prose else _KEY_LIKE, *texts)
    return is_changed and _is_named_by_scripts(new, path)


def may_alter_code(old: Program, new: Program, path: str) -> bool:
    """Whether the file decides what the imports of Go or Python mean, or may be a template that such code fills."""
    if is_module_file(path):
        return True
    texts = _texts(old, new, path)
    if path.lower().endswith(_PROSE) or old.language(path) in LOWERED or new.language(path) in LOWERED:
        return _differ(_DOLLARS, *texts) and _is_named_by_code(new, path)
    is_changed = path not in new.snapshot or _differ(_KEY_LIKE if may_be_script(path, FILE) else _PLACEHOLDER, *texts)
    return is_changed and _is_named_by_code(new, path)


def _texts(old: Program, new: Program, path: str) -> tuple[str, str]:
    return old.snapshot.text_or_none(path) or "", new.snapshot.text_or_none(path) or ""


def is_module_file(path: str) -> bool:
    return any(path.endswith(support.module_files) for support in FILE_SUPPORT.values())


def _differ(pattern: str, before: str, after: str) -> bool:
    return sorted(re.findall(pattern, before)) != sorted(re.findall(pattern, after))


def _launches_differ(path: str, before: str, after: str) -> bool:
    from goalint.formats.launch_manifests import is_launch_manifest, launch_lines

    return is_launch_manifest(path) and launch_lines(path, before) != launch_lines(path, after)


def _is_named_by_scripts(program: Program, path: str) -> bool:
    """Whether a script or a task file has the file's name, or a pattern such as `conf/*` that fits it."""
    from goalint.analyses.env.surfaces import has_own_reader

    users = [*program.paths(Language.SHELL), *filter(has_own_reader, program.snapshot.entries)]
    text = b" ".join(filter(None, program.snapshot.read_many(users))).decode(errors="replace")
    patterns = (word for word in set(re.findall(r"[\w./*-]+", text)) if "*" in word and word.strip("*./"))
    return path.rpartition("/")[2] in text or any(
        fnmatchcase(f"/{path}", f"*/{each.lstrip('./')}") for each in patterns
    )


def _is_named_by_code(program: Program, path: str) -> bool:
    users = (user for language in LOWERED for user in program.paths_mentioning(file_word(path), language))
    return any(path.rpartition("/")[2] in (program.snapshot.text_or_none(user) or "") for user in users)
