"""Proves that a change leaves behaviour as it was. Whatever cannot be proved counts as a difference.

    def area(r): x = r * r; return x         # the base
    def area(r): y = r * r; return y         # the head differs only in a local name: Idle.SAME_CODE
    def _spare(): ...                        # added, private, and named by nothing: Idle.UNREACHED

Each side of a source file is cut into *units*, such as its functions, which together are its `Substance`. A unit has a
digest that ignores comments, layout and local names. The sides do the same when their digests are equal, apart from
private units that the shared code does not use. A file that makes no difference is called *idle*.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from goalint.analyses.claims.intent import Aim, Intent
from goalint.base.errors import Unreadable
from goalint.base.places import Role
from goalint.engine.facts.outline import Language
from goalint.engine.facts.units import Substance, Unit
from goalint.engine.language import FILE_SUPPORT, support_by_name
from goalint.engine.link.program import Program
from goalint.engine.link.roles import is_test_only
from goalint.engine.link.words import file_word
from goalint.repo.snapshot.diff import FileChange

# Matches `README.md` and `CHANGELOG`.
_DOCUMENT_NAMES = r"(?i)(readme|change(log|s)|history|news|licen[cs]e|copying|notice|authors|contribut(ing|ors))\b"
# Matches `SECURITY.md` and `CODE_OF_CONDUCT.md`.
_COMMUNITY_FILES = r"(?i)(security|contribut|code.of.conduct|conduct|licen[cs]e|authors|governance|maintainers)"
_DOCUMENT_SUFFIXES = (".md", ".markdown", ".rst", ".adoc")
_DOCUMENT_FOLDERS = frozenset({"docs", "doc", "documentation", "changelog", "changelog.d", "newsfragments"})
_PROMPTS = frozenset({"agents.md", "claude.md", "gemini.md", "skill.md", "prompt.md"})


class Idle(StrEnum):
    """Why a changed file makes no difference."""

    DOCUMENT = "is documentation"
    TEST = "is a test"
    SAME_CODE = "differs only in comments, layout, local names or statements that do nothing"
    UNREACHED = "differs only in private code that nothing reaches"


class _Source(NamedTuple):
    """One side of a changed source file."""

    path: str
    language: Language
    substance: Substance

    @property
    def namespace(self) -> tuple[str, str]:
        if not self.substance.scope:
            return self.path, ""
        variant = FILE_SUPPORT[self.language].build_variant(self.path)
        return self.path.rpartition("/")[0], f"{self.substance.scope} {variant}"


def idle_files(files: list[FileChange], base: Program, head: Program) -> dict[str, Idle] | None:
    """Why each file makes no difference to behaviour, or None when one may."""
    reasons: dict[str, Idle] = {}
    sources = []
    for file in files:
        sides = [(path, program) for path, program in ((file.old_path, base), (file.new_path, head)) if path]
        if all(is_document(path) for path, _ in sides):
            reasons[file.path] = Idle.DOCUMENT
        elif all(program.role(path) is Role.TEST for path, program in sides):
            reasons[file.path] = Idle.TEST
        elif all(program.language(path) for path, program in sides) and _starts_alike(file, base, head):
            sources.append(file)
        else:
            return None
    try:
        for group in _groups(sources):
            if (reason := _idle_group(group, base, head)) is None:
                return None
            reasons.update(dict.fromkeys((file.path for file in group), reason))
    except Unreadable:
        return None
    outside = (path for path, reason in reasons.items() if reason in (Idle.DOCUMENT, Idle.TEST))
    return None if any(_is_used_by_production(path, head) for path in outside) else reasons


def could_describe(intent: Intent, idle: dict[str, Idle], head: Program) -> bool:
    """Whether a message can only be about behaviour, given what was changed. A test or a manual can be fixed too."""
    reasons = set(idle.values())
    if reasons - {Idle.DOCUMENT, Idle.TEST}:
        return intent.typed or Idle.TEST not in reasons
    if all(re.match(_COMMUNITY_FILES, path) for path in idle):
        return False
    if Idle.TEST in reasons:
        return intent.typed and intent.aim is Aim.FEATURE
    # In a repository of documents alone, a new page is a feature.
    has_code = any(head.paths(language, Role.PRODUCTION) for language in Language)
    if intent.typed:
        return has_code and (intent.at_run_time or intent.aim is Aim.FEATURE)
    return has_code and intent.at_run_time


def is_document(path: str) -> bool:
    """A README or its like, or markup at the root or in a docs folder. Elsewhere it may be a template or a prompt."""
    *folders, name = path.lower().split("/")
    suffix = name[name.rfind(".") :] if "." in name else ""
    if re.match(_DOCUMENT_NAMES, name) and suffix in ("", ".txt", *_DOCUMENT_SUFFIXES):
        return True
    in_place = not folders or not _DOCUMENT_FOLDERS.isdisjoint(folders)
    return in_place and suffix in _DOCUMENT_SUFFIXES and name not in _PROMPTS


def _starts_alike(file: FileChange, base: Program, head: Program) -> bool:
    """Whether the system runs both sides the same way. A mode, a byte-order mark or a line end can break a script."""
    if not (file.old_path and file.new_path and file.before and file.after):
        return _shares_its_folder(file.path) or _is_private_module(file.path)
    old, new = base.snapshot.read(file.old_path), head.snapshot.read(file.new_path)
    is_script = b"#!" in old[:5] + new[:5] or head.language(file.path) is Language.SHELL
    same_bytes = (b"\r" in old) == (b"\r" in new) and old[:1].isascii() == new[:1].isascii()
    same_place = file.old_path == file.new_path or _shares_its_folder(file.path)
    return file.before.mode == file.after.mode and same_place and (same_bytes or not is_script)


def _is_private_module(path: str) -> bool:
    support = support_by_name(path)
    return support is not None and support.is_private_module(path)


def _shares_its_folder(path: str) -> bool:
    support = support_by_name(path)
    return support is not None and support.folder_is_namespace


def _groups(files: list[FileChange]) -> Iterable[list[FileChange]]:
    """The files of one namespace are compared together."""
    groups: dict[str, list[FileChange]] = {}
    for file in files:
        namespace = file.path.rpartition("/")[0] + "/" if _shares_its_folder(file.path) else file.path
        groups.setdefault(namespace, []).append(file)
    return groups.values()


def _idle_group(files: list[FileChange], base: Program, head: Program) -> Idle | None:
    first = files[0]
    if _is_private_module(first.path) and not (first.before and first.after):
        program = head if first.after else base
        _sources([first.path], program)  # Only to raise `Unreadable` if the file cannot be read.
        return None if _other_mentions(first.path, program) else Idle.UNREACHED
    before = _sources((file.old_path for file in files), base)
    after = _sources((file.new_path for file in files), head)
    old, new = _digests(before), _digests(after)
    if old == new:
        return Idle.SAME_CODE
    reached = _is_reached(after, new - old, head) or _is_reached(before, old - new, base)
    return None if reached else Idle.UNREACHED


def _sources(paths: Iterable[str | None], program: Program) -> list[_Source]:
    known = ((path, program.language(path)) for path in paths if path)
    return [
        _Source(path, language, FILE_SUPPORT[language].substance(program.snapshot.text(path)))
        for path, language in known
        if language
    ]


def _digests(sources: list[_Source]) -> Counter[object]:
    return Counter((source.namespace, unit.digest) for source in sources for unit in source.substance.units)


def _is_reached(sources: list[_Source], differing: Counter[object], program: Program) -> bool:
    """Whether anything that both sides share uses one of the units that only this side has."""
    own: list[tuple[_Source, Unit]] = []
    shared_words: set[str] = set()
    for source in sources:
        for unit in source.substance.units:
            if (source.namespace, unit.digest) in differing:
                own.append((source, unit))
            else:
                shared_words |= unit.words
    # A unit's `handles` are the private names by which other code reaches it. With none, it always counts.
    if any(not unit.handles for _, unit in own):
        return True
    changed = {source.path for source in sources}

    def is_used(name: str, source: _Source) -> bool:
        # The name may be put together at run time, from one of the file's `fragments`.
        built = any(name.startswith(fragment) for fragment in source.substance.fragments)
        if built or name in shared_words:
            return True
        return any(path not in changed for path in FILE_SUPPORT[source.language].users_of(program, source.path, name))

    return any(all(is_used(name, source) for name in unit.handles) for source, unit in own)


def _other_mentions(path: str, program: Program) -> list[str]:
    """The production files that spell the name of the file at `path`."""
    return [user for user in program.production_mentioning(file_word(path)) if user != path]


def _is_used_by_production(path: str, program: Program) -> bool:
    """Whether production code embeds, opens, imports or sources a file that looks like a document or a test."""
    if is_test_only(path):
        return False
    name, support = re.escape(path.rpartition("/")[2]), support_by_name(path)
    # The name in a string, outside a comment: `open("docs/usage.md")`.
    use = rf"^[^#\n]*?(?<!// )[\"'/]{name}[\"']"
    if support and (imported := support.import_pattern(path)):
        use = f"{imported}|{use}"
    elif not is_document(path):
        use = rf"^[^#\n]*{name}"
    users = (user for user in _other_mentions(path, program) if not user.endswith("setup.py"))
    return any(each.embeds(program, path) for each in FILE_SUPPORT.values()) or any(
        re.search(use, program.snapshot.text_or_none(user) or "", re.MULTILINE) for user in users
    )
