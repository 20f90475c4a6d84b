"""Setting the base's answers against the head's."""

from typing import NamedTuple

from goalint.api import Change, Policy, Site, difference
from goalint.repo.snapshot.span import Span
from goalint.repo.snapshot.trees import Memory


class Line(NamedTuple):
    site: Site
    text: str


def todos(base: dict[str, str], head: dict[str, str]):
    sides = [Memory({path: text.encode() for path, text in files.items()}) for files in (base, head)]
    rows = ([(path, *row) for path in files for row in enumerate(files[path].split(), 1)] for files in (base, head))
    answers = ([Line(Site(path, line), text) for path, line, text in each if text == "todo"] for each in rows)
    found = difference(*answers, lambda line: line.text, change=Change(Span(*sides, "two trees"), policy=Policy()))
    return tuple([line.site[:2] for line in lines] for lines in found)


def test_answers_are_multisets():
    assert difference("ab", "bbc") == (["b", "c"], ["a"])


def test_the_strictest_identity_pairs_first():
    assert difference(["a1"], ["a2", "a1"], str, lambda each: each[0]) == (["a2"], [])
    assert difference(["a1"], ["a2", "a3"], str, lambda each: each[0]) == (["a3"], [])


def test_an_answer_that_moves_to_another_line_or_file_is_not_new():
    assert todos({"a": "todo\nx\n"}, {"a": "x\ny\ntodo\n"}) == ([], [])
    assert todos({"a": "todo\nx\n"}, {"a": "x\n", "b": "y\ntodo\n"}) == ([], [])


def test_of_two_twins_the_one_that_the_change_wrote_is_new_also_in_a_renamed_file():
    old = "x\ny\nz\ntodo\n"
    assert todos({"b": old}, {"a": "todo\n", "b": old}) == ([("a", 1)], [])
    assert todos({"b": old}, {"c": f"todo\n{old}"}) == ([("c", 1)], [])
    assert todos({"b": f"todo\n{old}"}, {"c": old}) == ([], [("b", 1)])
