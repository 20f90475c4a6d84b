"""Proves that a change leaves behaviour as it was. Whatever cannot be proved counts as a difference."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import NamedTuple

from goalint.analyses.claims.intent import Aim, Intent
from goalint.base.errors import Unreadable
from goalint.base.places import Role
from goalint.engine.facts.outline import Language
from goalint.engine.facts.units import Substance, Unit
from goalint.engine.link.program import Program
from goalint.repo.snapshot.diff import FileChange

_DOCUMENT_NAMES = r"(?i)(readme|change(log|s)|history|news|licen[cs]e|copying|notice|authors|contribut(ing|ors))\b"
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
        folder, _, name = self.path.rpartition("/")
        if not self.substance.scope:
            return self.path, ""
        # What follows an underscore may name a platform, and the Go toolchain skips a file that starts with one.
        platform = re.search(r"^[_.]|(_(?:[a-z]+bsd|linux|darwin|windows|js|wasm\w*|\w*(?:64|86|arm)\w*))+\.go$", name)
        return folder, f"{self.substance.scope} {platform[0] if platform else ''}"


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
    """Markdown elsewhere in a tree is as likely to be a template or a prompt."""
    *folders, name = path.lower().split("/")
    suffix = name[name.rfind(".") :] if "." in name else ""
    if re.match(_DOCUMENT_NAMES, name) and suffix in ("", ".txt", *_DOCUMENT_SUFFIXES):
        return True
    in_place = not folders or not _DOCUMENT_FOLDERS.isdisjoint(folders)
    return in_place and suffix in _DOCUMENT_SUFFIXES and name not in _PROMPTS


def _starts_alike(file: FileChange, base: Program, head: Program) -> bool:
    """Whether the system runs both sides the same way. A mode, a byte-order mark or a line end can break a script."""
    if not (file.old_path and file.new_path and file.before and file.after):
        return file.path.endswith(".go") or _is_private_module(file.path)
    old, new = base.snapshot.read(file.old_path), head.snapshot.read(file.new_path)
    is_script = b"#!" in old[:5] + new[:5] or head.language(file.path) is Language.SHELL
    same_bytes = (b"\r" in old) == (b"\r" in new) and old[:1].isascii() == new[:1].isascii()
    same_place = file.old_path == file.new_path or file.path.endswith(".go")
    return file.before.mode == file.after.mode and same_place and (same_bytes or not is_script)


def _is_private_module(path: str) -> bool:
    return bool(re.search(r"(^|/)_[^_/][^/]*\.py$", path))


def _groups(files: list[FileChange]) -> Iterable[list[FileChange]]:
    """Go files are compared by package, and the others one by one."""
    groups: dict[str, list[FileChange]] = {}
    for file in files:
        groups.setdefault(file.path.rpartition("/")[0] + "/" if file.path.endswith(".go") else file.path, []).append(
            file
        )
    return groups.values()


def _idle_group(files: list[FileChange], base: Program, head: Program) -> Idle | None:
    first = files[0]
    if _is_private_module(first.path) and not (first.before and first.after):
        program = head if first.after else base
        _sources([first.path], program)
        return None if _other_mentions(_stem(first.path), first.path, program) else Idle.UNREACHED
    before = _sources((file.old_path for file in files), base)
    after = _sources((file.new_path for file in files), head)
    old, new = _digests(before), _digests(after)
    if old == new:
        return Idle.SAME_CODE
    reached = _is_reached(after, new - old, head) or _is_reached(before, old - new, base)
    return None if reached else Idle.UNREACHED


def _sources(paths: Iterable[str | None], program: Program) -> list[_Source]:
    from goalint.languages.tokens import substance

    known = ((path, program.language(path)) for path in paths if path)
    return [
        _Source(path, language, substance(language, program.snapshot.text(path)))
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
    if any(not unit.handles for _, unit in own):
        return True
    changed = {source.path for source in sources}

    def is_used(name: str, source: _Source) -> bool:
        built = any(name.startswith(fragment) for fragment in source.substance.fragments)
        return built or name in shared_words or any(path not in changed for path in _users(name, source, program))

    return any(all(is_used(name, source) for name in unit.handles) for source, unit in own)


def _users(name: str, source: _Source, program: Program) -> Iterator[str]:
    """The production files that can see `source`'s private names, and spell this one."""
    if source.language is Language.GO:
        for path in program.snapshot.listdir(source.path.rpartition("/")[0]):
            is_code = path.endswith((".go", ".s", ".c")) and program.role(path) is not Role.TEST
            if is_code and re.search(rf"\b{re.escape(name)}\b", program.snapshot.text(path)):
                yield path
    elif source.language is Language.SHELL:
        yield from program.paths_mentioning(re.split(r"\W", name)[0], source.language)
    elif name.startswith("_"):
        yield from program.paths_mentioning(name, source.language, (Role.PRODUCTION, Role.EXAMPLE))
    elif source.path.endswith("__init__.py"):
        yield f"whoever imports {source.path}"
    else:
        # It is a name that the module imports, which another module can import from it in turn.
        taken = rf"\b{_stem(source.path)}(\.|\s+import\s[^=:]*\b){re.escape(name)}\b"
        paths = _other_mentions(_stem(source.path), source.path, program)
        yield from (path for path in paths if re.search(taken, program.snapshot.text(path)))


def _stem(path: str) -> str:
    return re.split(r"\W", path.rpartition("/")[2].removeprefix("."))[0]


def _other_mentions(word: str, path: str, program: Program) -> list[str]:
    users = (user for language in Language for user in program.paths_mentioning(word, language, (Role.PRODUCTION,)))
    return [user for user in users if user != path]


def _is_used_by_production(path: str, program: Program) -> bool:
    """Whether production code embeds, opens, imports or sources a file that looks like a document or a test."""
    if path.endswith("_test.go"):
        return False
    name = re.escape(path.rpartition("/")[2])
    use = rf"^[^#\n]*?(?<!// )[\"'/]{name}[\"']"
    if path.endswith(".py"):
        use = rf"^\s*(from|import)\s[^#\n]*\b{_stem(path)}\b|{use}"
    elif not is_document(path):
        use = rf"^[^#\n]*{name}"
    users = (user for user in _other_mentions(_stem(path), path, program) if not user.endswith("setup.py"))
    return _is_embedded(path, program) or any(
        re.search(use, program.snapshot.text_or_none(user) or "", re.MULTILINE) for user in users
    )


def _is_embedded(path: str, program: Program) -> bool:
    parts = path.split("/")
    for depth in range(len(parts)):
        inside = "/".join(parts[depth:])
        for neighbour in program.snapshot.listdir("/".join(parts[:depth])):
            text = program.snapshot.text_or_none(neighbour) if neighbour.endswith(".go") else None
            for pattern in " ".join(re.findall(r"(?m)^\s*//go:embed (.*)", text or "")).split():
                pattern = pattern.strip('"`').removeprefix("all:")
                if fnmatchcase(inside, pattern) or fnmatchcase(inside, f"{pattern}/*"):
                    return True
    return False
