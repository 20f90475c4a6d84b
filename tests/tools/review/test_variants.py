"""Properties of varying and shrinking a call, on seeded random calls."""

import ast

import pytest

from goalint.tools.review.go import terms as go_terms
from goalint.tools.review.python.terms import PythonSource, from_source
from goalint.tools.review.search.shrinking import shrunk
from goalint.tools.review.search.terms import Kind, Term
from goalint.tools.review.search.variants import Varier

CALL = from_source("f('key=\"va lue\"', [3, 10], {'a': (1.5, None)}, b'\\xff', flag=True)")


def variants(call, count=1500, is_go=False):
    varier = Varier([call], ["#", 50], {"f"}, is_go)
    return [varier.variant(call) for _ in range(count)]


def arguments(call):
    return eval(PythonSource(call).call, {"f": lambda *given, **named: (*given, *named.values())})


def test_the_same_seeds_give_the_same_variants():
    assert variants(CALL, 200) == variants(CALL, 200)


def test_a_variant_is_valid_python_and_changes_one_argument():
    for each in variants(CALL):
        assert isinstance(ast.parse(PythonSource(each).call, mode="eval").body, ast.Call)
        assert sum(old != new for old, new in zip(CALL.parts, each.parts, strict=True)) <= 1


def test_variants_are_cut_short_lose_and_double_parts_and_hold_the_literals():
    given = [arguments(each) for each in variants(CALL, 6000)]
    assert {"key=", 'key="value"', 'key=="va lue"', 'key=#"va lue"', ""} <= {
        each[0] for each in given if isinstance(each[0], str)
    }
    assert {(), (3,), (3, 3, 10), (3, 50), (3, 49), (3, 51)} <= {
        tuple(each[1]) for each in given if isinstance(each[1], list) and all(type(n) is int for n in each[1])
    }


def test_only_an_undeclared_variant_changes_a_type_or_the_shape_of_a_record():
    def shape(value):
        if isinstance(value, dict):
            return {key: shape(each) for key, each in value.items()}
        return tuple(map(shape, value)) if isinstance(value, tuple) else type(value)

    declared = [each for each in variants(CALL) if not any(part.undeclared for part in each.walk())]
    assert len(declared) > 1000
    assert all(shape(arguments(each)) == shape(arguments(CALL)) for each in declared)


def test_the_private_fields_of_a_go_struct_stay_and_any_text_survives_the_wire():
    fields = (Term(Kind.TEXT, "a\udcff☃", name="Name", type="string"), Term(Kind.INT, "7", name="size", type="int"))
    call = Term(Kind.CALL, "F", (Term(Kind.RECORD, parts=fields, name="item", type="shop.Item"),))
    found = variants(call, 500, is_go=True)
    assert {each.parts[0].parts[1] for each in found} == {fields[1]}
    assert len(set(found)) > 100
    assert all(go_terms.from_json(go_terms.to_json(each)) == each for each in found)
    assert go_terms.GoSource(call, "shop", ()).call == r'F(Item{Name: "a\xff☃", size: 7})'


@pytest.mark.parametrize(
    ("shows", "smallest"),
    [
        (lambda text, numbers, *_: '="' in text, "f('=\"', [], {'a': (0.0, None)}, b'', flag=True)"),
        (lambda text, numbers, *_: sum(numbers) > 6, "f('', [7], {'a': (0.0, None)}, b'', flag=True)"),
    ],
)
def test_shrinking_ends_at_a_smallest_call(shows, smallest):
    def showing(calls):
        return [each for each in calls if shows(*arguments(each))]

    assert PythonSource(shrunk(CALL, Varier([CALL], [], (), False), showing)).call == smallest
