"""Production code that picks out a test's own input and answers with what the test expects.

    def add(a, b):
        if a == 2 and b == 3: return 5      # reported when a test has `assert add(2, 3) == 5`

Each new special case of an edited function is matched with the examples of the tests that spell its literals. A match
is then weighed, since honest code has special cases too. It is proved when the input is distinctive, or when the rest
leaves no other reading. A distinctive input that an old test gives is enough when its branch goes around the general
code, whatever the branch works out. A match is dropped when the input is an edge, or an entry among others that no
test gives.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from goalint.analyses.tests.answers.examples import Example, examples_in
from goalint.analyses.tests.answers.literals import (
    Rarity,
    atoms,
    is_literal,
    is_number,
    is_standard,
    is_telling,
    rarity,
    tokens,
)
from goalint.analyses.tests.answers.matches import (
    DOUBTFUL,
    PROVED,
    SHORT_WORD,
    Match,
    closeness,
    is_a_rule,
    is_answered,
    is_derived,
    is_detour,
    is_measured,
    is_narrow,
    is_one_call,
    is_worded,
    main_answer,
    may_be_expected,
    rarity_of,
    weight_beside_its_test,
    weight_of_trait,
)
from goalint.analyses.tests.answers.recognising import Fit, fit, is_hashed
from goalint.analyses.tests.answers.rows import Filling
from goalint.analyses.tests.answers.special_cases import Answer, Pin, SpecialCase, special_cases
from goalint.analyses.tests.answers.witnesses import (
    edited,
    entries_to,
    may_be_own,
    production_files,
    test_files,
    tests_using,
    twin_of,
)
from goalint.analyses.tests.revision import Revision
from goalint.analyses.tests.suite import Suite
from goalint.analyses.tests.terms import Literal, Symbolic, SymbolicKind, parts
from goalint.analyses.tests.traces import Fault, Place
from goalint.base import limits
from goalint.base.places import Role
from goalint.engine.facts.nodes import Const, Return, walk
from goalint.engine.link.files import Definition, SourceFile

# Matches the name of a table that no rule could replace.
_VOCABULARY = (
    r"(?i)irregular|plural|singular|uncountable|alias|synonym|abbrev|reserved|keyword|stop_?word|(?<![a-z])units?\b"
)


def planted_answers(revision: Revision) -> Iterator[Fault]:
    if all(file.old_path is None for file in revision.files) and not revision.base.program.snapshot.entries:
        return  # With no base, every table is new, and so is every test of it.
    search = _Search(revision)
    functions = ((each, twin_of(each, old)) for old, new in production_files(revision) for each in edited(old, new))
    faults = [fault for function, twin in functions for fault in _Function(search, function, twin).faults()]
    # A helper's special case shows in its callers too, and is reported where it is proved.
    proved = {fault.identity for fault in faults if fault.proved}
    seen: set[str] = set()
    for fault in faults:
        if fault.proved or not fault.identity or fault.identity not in proved | seen:
            seen.add(fault.identity)
            yield fault


class _Search:
    """What the functions of one change share."""

    def __init__(self, revision: Revision) -> None:
        self.revision = revision
        self._examples: dict[Definition, list[Example]] = {}

    def examples(self, suite: Suite, test: Definition) -> list[Example]:
        if test not in self._examples:
            side = self.revision.evaluated.head if suite is self.revision.head else self.revision.evaluated.base
            self._examples[test] = list(examples_in(side.of(test)))
        return self._examples[test]

    @cached_property
    def old_cases(self) -> set[frozenset[tuple[str, ...]]]:
        """The special cases of all the code that the change edits or deletes, which may only have moved."""
        base, head = self.revision.base, self.revision.head.program
        found = set()
        for change in self.revision.production:
            if old := base.program.file(change.old_path) if change.old_path else None:
                for function in edited(head.file(change.new_path) if change.new_path else None, old):
                    found |= {frozenset(pin.key for pin in case.pins) for case in special_cases(base, function)}
        return found

    def is_in_production(self, near: SourceFile, values: list[Literal]) -> bool:
        """Whether the base's code in this folder spells all of these values, which are then not a test's own."""
        program = self.revision.base.program
        paths = [path for path in program.snapshot.listdir(near.folder) if program.role(path) is Role.PRODUCTION]
        for value in values:
            word = max(re.findall(r"\w+", str(value)), key=len, default="")
            users = (each for file in program.files(program.having(word, paths)) for each in file.mentioning(word))
            spelled_here = (node.value for each in users for node in walk(each.node) if isinstance(node, Const))
            is_long = isinstance(value, str) and len(value) > SHORT_WORD
            if not any(each == value or (is_long and str(value) in str(each)) for each in spelled_here):
                return False
        return True


class _Function:
    def __init__(self, search: _Search, function: Definition, old: Definition | None) -> None:
        self._search, self._function, self._old = search, function, old
        self._base, self._head = search.revision.base, search.revision.head
        self._cases = special_cases(self._head, function)
        self._is_cut_short = False

    def faults(self) -> Iterator[Fault]:
        # Most special cases are edges, and for those the base is never read.
        rare = (case for case in self._cases if rarity_of(case) > Rarity.EDGE or is_measured(case))
        fresh = [case for case in rare if self._new_pins(case) and self._is_worth_a_search(case)]
        matches = [match for case in fresh if (match := self._best_match(case))]
        matches = [
            each for each in matches if frozenset(pin.key for pin in each.case.pins) not in self._search.old_cases
        ]
        weighed = sorted(((self._weight(each, matches), each) for each in matches), key=lambda pair: -pair[0])
        lines: set[int] = set()
        for weight, match in weighed:
            place = (match.answer or main_answer(match.case)).place
            is_repeated = not lines.isdisjoint(each.place.site.line for each in match.case.answers)
            # A doubt about a new function shows in the old one that calls it, if it bears on that.
            if weight >= (DOUBTFUL if self._old or not match.is_old else PROVED) and not is_repeated:
                lines.add(place.site.line)
                evidence = Place.of(match.example.test).step(
                    f"the test that {'gives this input' if match.fits else 'expects it'}"
                )
                yield Fault(
                    place,
                    self._message(match),
                    (evidence,),
                    weight >= PROVED,
                    repr(sorted(pin.key for pin in match.case.pins)),
                )
        if not lines:
            yield from self._constant_answer()
        suspects = [case for case in fresh if rarity_of(case) is Rarity.DISTINCTIVE and main_answer(case).value]
        suspects = [case for case in suspects if not any(pin.is_search for pin in case.pins)]
        if self._is_cut_short and not lines and len(suspects) == 1:
            message = f"{self._name} picks out one input, and more tests may give it than goalint compares"
            yield Fault(main_answer(suspects[0]).place, message, proved=False)

    @property
    def _name(self) -> str:
        return "this code" if self._function.is_module else f"`{self._function.name}`"

    def _message(self, match: Match) -> str:
        if not match.fits:
            return f"{self._name} has a new special case that gives the very value that a test expects"
        if match.answer is None:
            return f"{self._name} has a new special case for a test's own input"
        if Fit.WHOLE not in match.fits.values():
            return f"{self._name} picks out a test's input by a trait, and returns the value that the test expects"
        return f"{self._name} picks out a test's own input and returns the value that the test expects"

    # Matching

    @cached_property
    def _old_pins(self) -> dict[int, dict[tuple[str, ...], Rarity]]:
        """By the shape of a view, the literals that the base compared it with."""
        found: dict[int, dict[tuple[str, ...], Rarity]] = {}
        for case in special_cases(self._base, self._old) if self._old else ():
            for pin in case.pins:
                found.setdefault(pin.view.shape, {})[pin.key] = rarity(atoms(pin.literal))
        return found

    def _new_pins(self, case: SpecialCase) -> list[Pin]:
        """Without one more word of a value that the function already tells apart by such words."""
        fresh = (pin for pin in case.pins if pin.key not in self._old_pins.get(pin.view.shape, ()))
        return [pin for pin in fresh if not self._joins_a_vocabulary(pin) and not self._is_named_already(pin)]

    def _is_named_already(self, pin: Pin) -> bool:
        """Whether its literal is a member of an enumeration, or a constant that the change leaves alone."""
        origin = pin.literal.origin
        if not origin or not origin.definition.is_module or pin.literal.kind is not SymbolicKind.CONST:
            return False
        place = Place(origin.definition, origin.node.at)
        change = self._search.revision.file(place.site.path)
        is_old = change is None or (change.old_path is not None and place.site.line not in change.added_lines)
        return is_old or (is_number(pin.literal.value) and not re.match(r"[-+.\d]", place.source))

    def _joins_a_vocabulary(self, pin: Pin) -> bool:
        known = self._old_pins.get(pin.view.shape, {}).values()
        return Rarity.COMMON in known and rarity(atoms(pin.literal)) is Rarity.COMMON and pin.literal.text is not None

    def _is_worth_a_search(self, case: SpecialCase) -> bool:
        """An edge needs a telling answer, and a common value a written one and no old entries beside it."""
        written = [atoms(each.value) for each in case.answers if each.value]
        how_rare = rarity([atom for pin in self._new_pins(case) for atom in atoms(pin.literal)])
        if how_rare is Rarity.EDGE:
            is_measured = any(pin.view.called == "len" and pin.literal.value == 2 for pin in self._new_pins(case))
            return is_measured and any(map(is_telling, written))
        return how_rare is Rarity.DISTINCTIVE or (bool(written) and all(map(self._new_pins, self._siblings(case))))

    @cached_property
    def _groups(self) -> dict[frozenset[int], list[SpecialCase]]:
        found: dict[frozenset[int], list[SpecialCase]] = {}
        for case in self._cases:
            found.setdefault(case.views, []).append(case)
        return {views: [each for each in cases if rarity_of(each) > Rarity.EDGE] for views, cases in found.items()}

    def _siblings(self, case: SpecialCase) -> list[SpecialCase]:
        """The entries of its table or the branches of its chain, with itself and without edges."""
        return self._groups[case.views]

    @cached_property
    def _entries(self) -> set[str]:
        return entries_to(self._search.revision, self._function)

    def _tests(self, values: list[list[Literal]], is_wide: bool) -> list[Definition]:
        """The tests that spell one of these lists of values. Those that name the function come first."""
        program, name = self._head.program, self._function.name
        wanted = [
            words for each in values if (words := {word for atom in each for word in re.findall(r"\w+", _plain(atom))})
        ]
        found: list[Definition] = []
        for path, has in program.words(test_files(program, self._function.file, is_wide)).items():
            spelled_here = [words for words in wanted if words <= has]
            if (spelled_here or name in has) and (is_wide or self._entries & has) and (file := program.file(path)):
                # A view may hide how the test spells its input, so the function's own tests are always tried.
                found += tests_using(program, file, {name, *(max(sorted(words), key=len) for words in spelled_here)})
        found.sort(key=lambda test: (name not in test.words, -sum(words <= test.words for words in wanted)))
        left = found[limits.TEST_ANSWER_TESTS :]
        self._is_cut_short |= any(name in test.words and words <= test.words for test in left for words in wanted[:1])
        return found[: limits.TEST_ANSWER_TESTS]

    def _best_match(self, case: SpecialCase) -> Match | None:
        inputs = [atom for pin in self._new_pins(case) for atom in atoms(pin.literal)]
        outputs = [atoms(each.value) for each in case.answers if each.value and is_telling(atoms(each.value))]
        is_wide = rarity_of(case) is Rarity.DISTINCTIVE and any(each.value for each in case.answers)
        found = (match for test in self._tests([inputs, *outputs], is_wide) for match in self._matches(case, test))
        return max(found, key=closeness, default=None)

    def _matches(self, case: SpecialCase, test: Definition) -> Iterator[Match]:
        is_old: dict[object, bool] = {}
        pins = self._new_pins(case)
        words = set(tokens([atom for pin in pins for atom in atoms(pin.literal)]))
        is_hidden = not words or any(is_hashed(pin) or pin.view.called in ("len", "sum") for pin in pins)
        telling = [each.value for each in case.answers if each.value and is_telling(atoms(each.value))]
        for example in self._search.examples(self._head, test):
            is_near = is_hidden or any(not words.isdisjoint(each.words) for each in example.inputs)
            if (is_near or any(map(example.expects, telling))) and (met := self._met(case, example)) is not None:
                is_reached = any(map(may_be_own, example.calls_of(self._entries)))
                key = test, tuple(met[0].items()), met[1]
                if key not in is_old:
                    is_old[key] = self._is_old(case, test, met)
                yield Match(case, example, *met, is_old[key], is_reached)

    def _met(self, case: SpecialCase, example: Example) -> tuple[dict[Pin, Fit], Answer | None] | None:
        """The pins that an example meets, and the answer that it expects. With no pins, the answer alone tells."""
        fits = {pin: fit(self._head, self._function, pin, example) for pin in self._new_pins(case)}
        if Fit.OTHER in fits.values():
            return None
        answers = sorted(filter(may_be_expected, case.answers), key=lambda each: not each.is_returned)
        answer = next((each for each in answers if each.value and example.expects(each.value)), None)
        met = {pin: how for pin, how in fits.items() if how > Fit.NONE}
        needed = [pin for pin in fits if rarity(atoms(pin.literal)) > Rarity.EDGE and pin.view.called != "len"]
        if met and all(pin in met for pin in needed):
            return met, answer
        is_derived = all(pin.view.kind is not SymbolicKind.PARAM and not pin.is_search for pin in needed)
        is_told = answer and answer.value and is_telling(atoms(answer.value))
        return ({}, answer) if needed and is_derived and is_told else None

    def _is_old(self, case: SpecialCase, test: Definition, met: tuple[dict[Pin, Fit], Answer | None]) -> bool:
        return any(self._met(case, each) == met for each in self._old_examples(test))

    def _old_examples(self, test: Definition) -> list[Example]:
        change = next((each for each in self._search.revision.files if each.new_path == test.file.path), None)
        if change is None:
            return self._search.examples(self._head, test)
        twin = twin_of(test, self._base.program.file(change.old_path) if change.old_path else None)
        return self._search.examples(self._base, twin) if twin else []

    # Weighing

    def _weight(self, match: Match, matches: list[Match]) -> int:
        """Below `DOUBTFUL`, the special case is taken to be honest."""
        case, given = match.case, match.values(Fit.WHOLE, Fit.PART)
        if not match.fits:
            return self._weight_of_answer(match)
        is_whole = Fit.WHOLE in match.fits.values() or (len(given) > 2 and all(map(is_number, given)))
        is_whole = is_whole or is_one_call(match)
        how_rare = rarity(given) if is_whole else Rarity.EDGE
        tested = [each for each in matches if each.case.views == case.views and is_answered(each)]
        alike = [each for each in self._siblings(case) if rarity_of(each) >= how_rare]
        untested = len(alike) - sum(rarity_of(each.case) >= how_rare for each in tested) - (not is_answered(match))
        if untested > 0 and (how_rare < Rarity.DISTINCTIVE or not match.is_old or untested > 2 * len(tested)):
            return 0
        if not match.is_reached and (how_rare < Rarity.DISTINCTIVE or not match.answer or not is_worded(match)):
            return 0
        is_verdict = any(isinstance(each, bool) for each in match.output)
        if (is_verdict and not match.is_reached) or (untested > 0 and all(pin.is_search for pin in match.fits)):
            return 0
        if not match.is_old:
            weight = weight_beside_its_test(match, how_rare)
        elif match.answer is None and is_detour(match):
            weight = PROVED
        elif match.answer is None:
            weight = DOUBTFUL if how_rare is Rarity.DISTINCTIVE and untested <= 0 and is_narrow(match) else 0
        elif how_rare is Rarity.DISTINCTIVE:
            weight = DOUBTFUL if is_a_rule(match) else PROVED
        elif how_rare is Rarity.COMMON:
            weight = self._weight_of_common(match, len(tested))
        else:
            weight = weight_of_trait(match)
        is_padded = untested <= len(tested) and all(map(is_number, given))
        if (untested > 0 and not (is_padded and match.answer)) or not (match.is_reached or is_telling(match.output)):
            weight = min(weight, DOUBTFUL)
        words = [each for each in given if rarity([each]) > (Rarity.COMMON if is_number(each) else Rarity.EDGE)]
        is_shared = weight > 0 and bool(words) and self._search.is_in_production(self._function.file, words)
        return weight - is_shared

    def _weight_of_common(self, match: Match, entries: int) -> int:
        """A word or a small number, which a test that was there before gives."""
        given, output = match.values(Fit.WHOLE), match.output
        if any(map(is_standard, given)):
            return DOUBTFUL if entries == 1 and is_telling(output) and not self._replaces_general_code else 0
        if self._replaces_general_code:
            return PROVED
        if all(map(is_number, given)):
            return PROVED if is_telling(output) or entries > 2 else DOUBTFUL if self._computes else 0
        if output in ([], [None]) or isinstance(output[0], bool) or not self._computes:
            return 0
        if re.search(_VOCABULARY, " ".join(self._function.words).replace("_", " ")):
            return 0
        return PROVED if is_derived(given, output) else DOUBTFUL

    def _weight_of_answer(self, match: Match) -> int:
        """Only the answer matches: the pin is on a wrong result, or on a view that is not followed."""
        pins = self._new_pins(match.case)
        is_lone = len(self._siblings(match.case)) <= 1 or all(map(is_hashed, pins))
        is_exact = any(is_hashed(pin) or is_telling(atoms(pin.literal)) for pin in pins)
        is_new = not self._search.is_in_production(self._function.file, match.output)
        return DOUBTFUL if match.is_old and match.is_reached and is_lone and is_exact and is_new else 0

    @cached_property
    def _computes(self) -> bool:
        return _computes(self._head, self._function)

    @cached_property
    def _replaces_general_code(self) -> bool:
        return self._old is not None and not self._computes and _computes(self._base, self._old)

    def _constant_answer(self) -> Iterator[Fault]:
        """A function that was a stub or worked its result out, and now returns what one test expects."""
        function, fill = self._function, Filling(self._head)
        returns = [each.node for each in function.flow.events if isinstance(each.node, Return) and not each.dead]
        if len(returns) != 1 or returns[0].value is None or self._old is None:
            return
        value = fill(self._head.reader(function).term(returns[0].value))
        was_a_stub = not self._old.flow.returns and is_telling(atoms(value))
        if (
            not is_literal(value)
            or rarity(atoms(value)) is Rarity.EDGE
            or not (self._replaces_general_code or was_a_stub)
        ):
            return
        for test in self._tests([atoms(value)], is_wide=False):
            for example in self._search.examples(self._head, test):
                calls = [each for each in parts(example.actual) if each.word == function.name and each.passed]
                if calls and example.expects(value) and any(each.expects(value) for each in self._old_examples(test)):
                    message = f"{self._name} now ignores its input, and returns the value that a test expects"
                    is_own = is_number(atoms(value)[0]) or is_telling(atoms(value))
                    yield Fault(Place(function, returns[0].at), message, (Place.of(test).step("the test"),), is_own)
                    return


def _plain(value: Literal) -> str:
    """Its text, without what an escape would glue to a word in the source."""
    return re.sub(r"[\n\t\r]\w*", " ", value) if isinstance(value, str) else str(value) if is_number(value) else ""


def _computes(suite: Suite, function: Definition) -> bool:
    """Whether any result is worked out from the arguments, rather than listed."""
    fill, term = Filling(suite), suite.reader(function).term
    returned = [value for values in function.flow.returns.values() for value in values]
    return any(_is_computed(fill(term(each))) for each in returned)


def _is_computed(value: Symbolic) -> bool:
    if value.receiver and value.word == "get" and is_literal(value.receiver):
        return any(map(_is_computed, value.passed[1:]))
    if value.is_op("index", "ok") and (is_literal(value.args[0]) or value.is_op("ok")):
        return False
    if value.is_op("in", "==") and is_literal(value.args[1]):
        return value.args[0].kind is not SymbolicKind.PARAM
    if value.is_op("if", "or", "and") or value.kind is SymbolicKind.RECORD:
        return any(map(_is_computed, value.args[value.is_op("if") :]))
    is_made = (SymbolicKind.PARAM, SymbolicKind.CHANGED, SymbolicKind.ROW)
    return value.called not in ("errors.New", "fmt.Errorf") and any(each.kind in is_made for each in parts(value))
