"""What became of a name that a plan said it would create, change, use, rename or remove.

    create `net_price`      done where the change declares or writes it; missing when it is nowhere, or is only called
    change `total()`        done at an edited line of it; missing when the change leaves it alone

Work seldom follows a plan to the letter, so a new name with the same words counts, as `PriceNet` does for `net_price`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from goalint.analyses.plans.model import Promise, Thing, Verb
from goalint.analyses.plans.outcomes.model import Outcome, Status, missing_if, unedited_if
from goalint.analyses.plans.work import DECLARATION, Work, is_joined, is_prose
from goalint.base.places import Site


class PromisedName:
    def __init__(self, work: Work, promise: Promise, is_promised_twice: bool) -> None:
        """`is_promised_twice` when another step creates the same name, which may be what is found elsewhere."""
        self._work, self._promise, self._shown = work, promise, f"`{promise.name}`"
        self._word = promise.word
        self._spelled = re.compile(rf"(?<!\w){re.escape(self._word)}(?!\w)")
        is_for_code = not all(map(is_prose, promise.places))
        self._places = [path for path in work.in_head(promise.places) if not (is_for_code and is_prose(path))]
        self._is_promised_twice = is_promised_twice
        is_for_tests = promise.is_about_tests
        suffixes = tuple(path.rpartition(".")[2] for path in promise.places if work.is_test(path) == is_for_tests)
        others = [path for path in work.unplanned if path.endswith(suffixes)] if suffixes else work.paths
        folders = {path.rpartition("/")[0] for path in self._places if work.change.file(path)}
        others = [path for path in others if not folders or is_for_tests or path.rpartition("/")[0] in folders]
        code = (path for path in others if not is_prose(path) and work.is_test(path) == is_for_tests)
        self._searched = [*self._places, *code]
        """Its files, and those beside them that the plan does not name. Any other may have it for another step."""
        self._is_old = work.was_spelled(self._word, self._places)

    def outcome(self) -> Outcome:
        verb = self._promise.verb
        if verb in (Verb.REMOVE, Verb.RENAME):
            return self._removed()
        if verb is Verb.USE:
            return self._used()
        declared = self._work.declaration(self._word, self._places)
        if verb is not Verb.CHANGE:
            return self._created(declared)
        if declared and self._is_old:
            return self._edited(declared)
        created = self._created(declared)
        # What is to be changed, and is not there, was renamed by the change or misnamed by the plan.
        return created._replace(status=Status.NOT_CHECKABLE) if created.status is Status.MISSING else created

    def _created(self, declared: Site | None) -> Outcome:
        work, word, shown = self._work, self._word, self._shown
        written = work.written_in(self._searched, word)
        is_new = declared is not None and word in work.added(declared.path)
        method = self._promise.method
        if written and method and not any(method in work.added_text(path).upper() for path in self._searched):
            return Outcome(Status.MISSING, f"no new route for {shown} takes {method}", written)
        if written and self._is_defined():
            is_here = is_new and declared is not None and declared.path in self._searched
            return Outcome(Status.DONE, f"{shown} is there", declared if is_here else written)
        if declared and work.is_test(declared.path) == self._promise.is_about_tests:
            is_moved = is_new and not self._is_old and not self._is_promised_twice
            if is_moved or work.changed_earlier(declared.path):
                return Outcome(Status.DONE, f"{shown} is there", declared)
        if self._is_old or declared or self._is_defined_elsewhere():
            return self._not_new_here(declared)
        if alike := work.name_like(word, is_test=self._promise.is_about_tests):
            return Outcome(Status.DONE, f"{shown} is there as `{alike[0]}`", alike[1])
        if written:
            is_sure = self._promise.thing is Thing.DEFINITION or is_joined(word)
            return missing_if(is_sure, f"{shown} is used, but nothing defines it", written)
        if other := work.name_in_place_of(word, self._places, is_test=self._promise.is_about_tests):
            return Outcome(Status.NOT_CHECKABLE, f"there is no {shown}, but there is `{other[0]}`", other[1])
        # Another spelling may be that of the plan's prose, as `OAuth` is of `oauth`.
        is_respelled = any(_flat(word) in map(_flat, work.added(path)) for path in self._searched)
        return missing_if(not is_respelled, f"there is no {shown}")

    def _not_new_here(self, declared: Site | None) -> Outcome:
        """A name that the base or another step accounts for is missing when its own files lack it."""
        work, places = self._work, self._places
        is_explained = (self._is_old or self._is_promised_twice) and not self._promise.is_about_tests
        is_lacking = not any(self._word in work.head_text(path) or work.changed_earlier(path) for path in places)
        if places and is_explained and is_lacking and (is_joined(self._word) or self._word.startswith("/")):
            return Outcome(Status.MISSING, f"{places[0]} does not have {self._shown}", Site(places[0]))
        return Outcome(Status.NOT_CHECKABLE, f"{self._shown} is not new here", declared)

    def _is_defined_elsewhere(self) -> bool:
        """Whether production code of the change has it as more than a call or a member, as a key or an option."""
        work = self._work
        return self._stands_alone_in(path for path in work.code_paths if not work.is_test(path))

    def _stands_alone_in(self, paths: Iterable[str]) -> bool:
        work, word = self._work, re.escape(self._word)
        # What the plan calls a function, a type or a field may still be only a variable, or a key in a string.
        variable_or_key = rf"[\"'`]{word}\b|\bvar {word}\b|(?<![\w.]){word} ?:?=(?!=)|(?m:^)[ \t]*{word} [\w*\[]"
        alone = variable_or_key if self._promise.thing is Thing.DEFINITION else rf"(?<![\w.]){word}(?![\w(])"
        using = (path for path in paths if work.written_in([path], self._word))
        return any(not work.change.head_program.file(path) or re.search(alone, work.added_text(path)) for path in using)

    def _is_defined(self) -> bool:
        """False for a new name of this tree that is only called or read as a member, so that a definition is wanted."""
        work, word = self._work, self._word
        owner = self._promise.name.rpartition(".")[0].rpartition(".")[2]
        is_foreign = bool(owner) and not work.declaration(owner) and not work.files_named(owner)
        if self._is_old or is_foreign or not word.isidentifier() or work.declaration(word, self._places):
            return True
        return self._stands_alone_in(self._searched)

    def _edited(self, declared: Site) -> Outcome:
        """A function or a class is changed when one of its lines is. Of anything else, only a new use shows."""
        work, word, program = self._work, self._word, self._work.change.head_program
        files = program.files([declared.path, *work.spelling(program, word)])
        definitions = [each for file in files for each in file.definitions if word in (each.name, each.owner)]
        for each in definitions:
            if edit := work.change.file(each.file.path):
                lines = each.lines
                touched = [*edit.added_lines, *(edit.line_in_head(line) - 1 for line in edit.deleted_lines)]
                if line := min((line for line in touched if line in lines), default=0):
                    return Outcome(Status.DONE, f"{self._shown} is edited", Site(each.file.path, line))
        if written := work.written_in(self._searched, word):
            return Outcome(
                Status.NOT_CHECKABLE if definitions else Status.DONE, f"{self._shown} has a new use", written
            )
        # The change may lie in what it uses.
        is_sure = not any(each.words & work.edited_names for each in definitions)
        is_sure = is_sure and not any(each.is_class and work.change.file(each.file.path) for each in definitions)
        is_sure = (
            is_sure
            and any(each.file.path == declared.path for each in definitions)
            and not work.changed_earlier(declared.path)
        )
        return unedited_if(is_sure, f"{self._shown} is unchanged", declared)

    def _used(self) -> Outcome:
        """A name that is only mentioned tells something when it is new. A new function has to be somewhere."""
        work, word, shown, promise = self._work, self._word, self._shown, self._promise
        written = work.written_in(self._places or self._searched, word)
        if (is_joined(word) or promise.thing is Thing.DEFINITION) and not self._is_old:
            if written and self._is_defined():
                return Outcome(Status.DONE, f"{shown} is there", written)
            is_called = f"{word}(" in promise.passage.words and "." not in promise.name
            if is_called and is_joined(word) and not self._is_anywhere():
                return Outcome(Status.MISSING, f"there is no {shown}", written)
        known = written or (work.declaration(word) if self._is_old else None)
        return Outcome(Status.NOT_CHECKABLE, f"{shown} is only mentioned", known)

    def _is_anywhere(self) -> bool:
        work, word, is_test = self._work, self._word, self._promise.is_about_tests
        is_alike = work.name_like(word, is_test=is_test) or work.name_in_place_of(word, (), is_test=is_test)
        is_imported = any(re.search(rf"\bimport\b[^\n]*\b{word}\b", work.added_text(path)) for path in work.code_paths)
        return bool(is_alike or work.declaration(word) or is_imported or self._is_defined_elsewhere())

    def _removed(self) -> Outcome:
        work, word, shown, promise = self._work, self._word, self._shown, self._promise
        users = (*work.spelling(work.change.base_program, word), *work.change.changed_paths)
        paths = [path for path in self._places if self._spelled.search(work.base_text(path))]
        paths = paths or [path for path in dict.fromkeys(users) if not work.is_test(path) and not is_prose(path)]
        before = sum(len(self._spelled.findall(work.base_text(path))) for path in paths)
        left = [(path, found) for path in paths for found in self._spelled.finditer(work.head_text(path))]
        declaring = (path for path in paths if word in DECLARATION.findall(work.head_text(path)))
        declared = next((Site(path, work.declared(path)[word]) for path in declaring), None)
        successor = (
            work.written_in(work.code_paths, promise.successor.rpartition(".")[2]) if promise.successor else None
        )
        if not before or not (declared or is_joined(word) or len(left) < before):
            return Outcome(Status.NOT_CHECKABLE, f"{shown} is no name of the base's code", successor)
        # Matches `total from the report`, which takes away one use. `total from cart.py` takes the definition.
        is_one_use = re.search(rf"{re.escape(word)}\W* (?:\w+ )?(?:from|in) (?![\w/.-]+\.\w+)", promise.passage.words)
        if len(left) < before and (not declared or is_one_use or successor):
            return Outcome(Status.DONE, f"{shown} is {'used less' if left else 'gone'}", successor)
        if successor and re.search(r"(?i)deprecat|alias|wrapper|compatib", promise.passage.words):
            return Outcome(Status.DONE, f"{shown} stays beside its new name", successor)
        path, found = left[0]
        site = declared or Site(path, found.string.count("\n", 0, found.start()) + 1)
        return missing_if(declared or not successor, f"{shown} is still there", site)


def _flat(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
