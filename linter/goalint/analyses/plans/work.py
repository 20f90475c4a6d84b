"""What a change wrote, as a plan's promises ask about it: where a file, a name or a declaration is.

It reads files of every language, since a plan speaks of them all. Comments are left out, so a name in a `TODO` is not
the work. So are plans, which would otherwise vouch for themselves.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cache, cached_property

from goalint.analyses.comments import comments_in
from goalint.analyses.comparison import Comparison
from goalint.analyses.guards.naming import words_of
from goalint.analyses.members import members_of
from goalint.analyses.plans.document import Plan
from goalint.analyses.plans.locations import is_plan
from goalint.analyses.plans.mentions import SOURCE_SUFFIXES
from goalint.analyses.plans.stems import stems
from goalint.base.places import Role, Site
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Commit

# Matches `def total`, `func (s *Store) Fetch` and `export interface Row`.
DECLARATION = re.compile(
    r"(?m)^[ \t]*(?:(?:export|default|async|pub|static|public|private) )*"
    r"(?:def|class|func(?: \([^()\n]*\))?|type|function|interface|fn|enum|struct) +(\w+)"
)
_PROSE = (".md", ".markdown", ".rst", ".txt", ".adoc", ".jsonl")
_OF_ANY_TEST = stems("test tests unit integration write failing cases case including covering verify")


def is_prose(path: str) -> bool:
    return path.lower().endswith(_PROSE) and "requirements" not in path


def is_code_file(path: str) -> bool:
    return re.search(rf"\.(?:{SOURCE_SUFFIXES})$", path) is not None


def is_joined(name: str) -> bool:
    """Whether a name is no word of English, as `net_price`, `netPrice` and `HTTPServer` are not."""
    return re.search(r"[a-z\d][A-Z]|[A-Za-z]_[A-Za-z]|[A-Z]{2}[a-z]{2}", name) is not None


def is_test_name(name: str) -> bool:
    return re.match(r"test_|Test[A-Z_]", name) is not None


def telling_words(text: str) -> frozenset[str]:
    return stems(" ".join(words_of(text))) - _OF_ANY_TEST


class Work:
    def __init__(self, change: Comparison, plan: Plan, created: Iterable[str]) -> None:
        """`created` are the names that the plan says it will create."""
        self.change, self._plan, self._created = change, plan, [name for name in created if is_joined(name)]
        written = (file.path for file in change.files if file.new_path)
        self.paths = [path for path in written if path != plan.path and not is_plan(path, change.policy)]
        """The files that the change added or edited."""
        self.code_paths = [path for path in self.paths if not is_prose(path)]
        head, base = change.head_program, change.base_program
        self.head_text: Callable[[str], str] = cache(lambda path: _without_comments(head, path))
        self.base_text: Callable[[str], str] = cache(lambda path: _without_comments(base, self._old_path(path)))
        self.declared: Callable[[str], dict[str, int]] = cache(lambda path: _declared(head, path, self.head_text(path)))
        self.was_declared: Callable[[str], dict[str, int]] = cache(
            lambda path: _declared(base, self._old_path(path), self.base_text(path))
        )
        self._added_lines = cache(self._lines_written_in)
        self.added_text: Callable[[str], str] = cache(lambda path: "\n".join(self._added_lines(path).values()))
        self.added: Callable[[str], dict[str, int]] = cache(self._words_written_in)
        self.stems_written_in = cache(lambda path: telling_words(" ".join(self.added(path))))
        self.files_named: Callable[[str], list[str]] = cache(self._files_named)

    # Files

    def _old_path(self, path: str) -> str:
        edit = self.change.file(path)
        return (edit.old_path or "") if edit else path

    def _files_named(self, written: str) -> list[str]:
        """The paths of either side that a plan may mean: in full, by their end, by a pattern or as a folder."""
        name, paths = written.strip("/"), self._all_paths
        if name in self.change.head or name in self.change.base:
            return [name]
        if "*" in name:
            return [path for path in paths if fnmatchcase(f"/{path}", f"*/{name}")]
        return [path for path in paths if _ends_alike(path, name)] or [p for p in paths if f"/{name}/" in f"/{p}"]

    @cached_property
    def _all_paths(self) -> list[str]:
        return sorted({*self.change.head.entries, *self.change.changed_paths})

    def in_head(self, written: Iterable[str]) -> list[str]:
        return [path for name in written for path in self.files_named(name) if path in self.change.head]

    def is_test(self, path: str) -> bool:
        return self.change.head_program.role(path) is Role.TEST

    @cached_property
    def unplanned(self) -> list[str]:
        """The changed files that the plan does not name."""
        words = (word.strip(".").removeprefix("/") for word in set(re.findall(r"[\w./-]+", self._plan.text)))
        by_name: dict[str, list[str]] = {}
        for word in words:
            by_name.setdefault(word.rpartition("/")[2], []).append(word)
        written = ((path, by_name.get(path.rpartition("/")[2], ())) for path in self.paths)
        return [path for path, names in written if not any(_ends_alike(path, name) for name in names)]

    def first_edit(self, path: str) -> Site:
        edit = self.change.file(path)
        if edit is None or edit.new_path is None:
            return Site(path)
        return Site(edit.path, min(edit.added_lines, default=edit.line_in_head(min(edit.deleted_lines, default=1))))

    def changed_earlier(self, path: str) -> bool:
        """Whether some of the plan's work on a file may be in the base: it changed with the plan's coming, or since."""
        return path in self._changed_since_the_plan or (self.began_earlier and path in self.change.base)

    @cached_property
    def began_earlier(self) -> bool:
        """Whether the change only brings a plan, or the base has most of the names that the plan creates."""
        change = self.change
        if change.changed_paths == [self._plan.path] and self._plan.path not in change.base:
            return True
        return 2 * sum(map(self.was_spelled, self._created)) > len(self._created)

    @cached_property
    def changed_earlier_at_all(self) -> bool:
        return self.began_earlier or not all(map(is_prose, self._changed_since_the_plan))

    @cached_property
    def _changed_since_the_plan(self) -> frozenset[str]:
        base, plan = self.change.base, self._old_path(self._plan.path)
        if not isinstance(base, Commit) or not plan or plan not in base:
            return frozenset()
        git = base.repository
        first = git.run("rev-list", base.commit, "--", plan).split()[-1:]
        if not first:
            return frozenset()
        start = git.find_commit(f"{first[0].decode()}^") or first[0].decode()
        listed = git.run("diff-tree", "-r", "-z", "--name-only", start, base.commit)
        return frozenset(listed.decode(errors="replace").split("\0")) - {""}

    # Words

    def _lines_written_in(self, path: str) -> dict[int, str]:
        edit, lines = self.change.file(path), self.head_text(path).split("\n")
        return {n: lines[n - 1] for n in sorted(edit.added_lines if edit else ()) if n <= len(lines)}

    def _words_written_in(self, path: str) -> dict[str, int]:
        """Each word in the lines that the change wrote, with the first such line."""
        lines = reversed(self._added_lines(path).items())
        return {word: number for number, line in lines for word in re.findall(r"\w+", line)}

    def spelling(self, program: Program, word: str) -> list[str]:
        """The Go, Python and shell files of one side that have a word anywhere."""
        return [path for language in Language for path in program.paths_mentioning(word, language)]

    def was_spelled(self, word: str, places: Iterable[str] = ()) -> bool:
        """Whether the base's code has a word, or a text such as `dry-run`."""
        longest = max(re.findall(r"\w+", word), key=len, default="")
        paths = (*places, *self.spelling(self.change.base_program, longest), *self.code_paths)
        spelled = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)")
        return any(word in self.base_text(path) and spelled.search(self.base_text(path)) for path in paths)

    def written_in(self, paths: Iterable[str], text: str) -> Site | None:
        """Where the change wrote a word, or a text such as `dry-run`."""
        for path in paths:
            if text in self.added(path):
                return Site(path, self.added(path)[text])
            if not text.isidentifier() and text in self.added_text(path):
                return Site(path, next(number for number, line in self._added_lines(path).items() if text in line))
        return None

    # Declarations

    def declaration(self, name: str, first: Iterable[str] = ()) -> Site | None:
        """Where the head declares a name. The files `first` and the changed ones come before the rest."""
        for path in (*first, *self.code_paths, *self.spelling(self.change.head_program, name)):
            if name in self.head_text(path) and (line := self.declared(path).get(name)):
                return Site(path, line)
        return None

    def name_like(self, name: str, *, is_test: bool) -> tuple[str, Site] | None:
        """A name that the change declares and the plan does not have, with at least half of the same words."""
        words, flat = telling_words(name), name.replace("_", "").lower()
        scored = []
        for other, site in (each for each in self._unplanned_names if self.is_test(each[1].path) == is_test):
            own = telling_words(other)
            shared = len(words & own) / len(words | own) if len(words & own) > 1 or (own and own == words) else 0
            # A test that is split into cases keeps its name as their prefix.
            is_same = other.replace("_", "").lower() == flat or (is_test and other.startswith(f"{name}_"))
            scored.append((1.0 if is_same else shared, other, site))
        best = max(scored, default=None)
        return best[1:] if best and best[0] >= 0.5 else None

    def name_in_place_of(self, name: str, places: Sequence[str], *, is_test: bool) -> tuple[str, Site] | None:
        """A like name that the plan does not have, in or beside its files, which may do this one's job."""
        folders, words = {path.rpartition("/")[0] for path in places}, telling_words(name)
        for other, site in self._unplanned_names:
            is_near = not places or site.path.rpartition("/")[0] in folders
            is_like = len(words & telling_words(other)) > 1 or _is_built_alike(name, other)
            if is_near and is_like and self.is_test(site.path) == is_test:
                return other, site
        return None

    def other_tests(self, places: Sequence[str]) -> str | None:
        """A file whose new checks may be those meant for `places`, since no test of the plan accounts for them."""
        with_unplanned = {site.path for name, site in self._unplanned_names if is_test_name(name)}
        own = [path for path in places if self.is_test(path)]
        for path in (each for each in self.code_paths if self.is_test(each) and len(self._added_lines(each)) > 2):
            has_no_new_test = not any(
                is_test_name(name) for name in self.declared(path).keys() - self.was_declared(path)
            )
            is_near = path in self.unplanned or path in own or not own
            if is_near and (path in with_unplanned or (has_no_new_test and path in own)):
                return path
        return None

    @cached_property
    def edited_names(self) -> frozenset[str]:
        """The functions and variables of production that the change edits."""
        files = self.change.head_program.files(path for path in self.code_paths if not self.is_test(path))
        names = set()
        for file in files:
            written = self._added_lines(file.path)
            names |= {name for name, line in self.declared(file.path).items() if line in written}
            names |= {each.name for each in map(file.definition_at, written) if not each.is_class}
        return frozenset(names)

    @cached_property
    def _unplanned_names(self) -> list[tuple[str, Site]]:
        planned = set(re.findall(r"\w+", self._plan.text))
        declared = ((name, Site(path, line)) for path in self.code_paths for name, line in self.declared(path).items())
        new = [(name, at) for name, at in declared if name not in planned and name not in self.was_declared(at.path)]
        # What a plan has as a function may have become a method.
        around = (
            (file.definition_at(at.line), at) for _, at in new if (file := self.change.head_program.file(at.path))
        )
        return [*new, *((each.qualified_name, at) for each, at in around if each.owner and each.site.line == at.line)]


def _is_built_alike(name: str, other: str) -> bool:
    """Whether two names differ only at the end, as `StorageException` and `StorageError` do, or only in the middle."""
    first, second = words_of(name), words_of(other)
    if min(len(first), len(second)) > 2 and (first[0], first[-1]) == (second[0], second[-1]):
        return True
    return first[:-1] == second[:-1] and len("".join(first[:-1])) > len("create")


def _ends_alike(path: str, written: str) -> bool:
    """A plan may leave out a path's first folders, or put those of its author's machine before it."""
    return f"/{path}".endswith(f"/{written}") or ("/" in path and written.endswith(f"/{path}"))


def _without_comments(program: Program, path: str) -> str:
    text = (program.snapshot.text_or_none(path) or "") if path else ""
    if is_prose(path) or not text:
        return text
    lines = text.split("\n")
    for comment in reversed(comments_in(program, path, text, in_fences=False)):
        _, first, column, last, end = comment.site
        kept = lines[first - 1][: column - 1] + lines[last - 1][end - 1 :]
        lines[first - 1 : last] = [kept, *[""] * (last - first)]
    return "\n".join(lines)


def _declared(program: Program, path: str, text: str) -> dict[str, int]:
    """Each name that a file declares, with its line. A function or a type comes before a field of its name."""
    found: dict[str, int] = {}
    line, offset = 1, 0
    for match in DECLARATION.finditer(text):
        line, offset = line + text.count("\n", offset, match.start()), match.start()
        found.setdefault(match[1], line)
    file = program.file(path) if path else None
    for where in file.definitions if file else ():
        if where.is_class:
            found.setdefault(where.name, where.site.line)
        for name, node in members_of(where).items():
            found.setdefault(name, where.file.line(node))
    return found
