"""YAML with line numbers and bounds."""

import random

import pytest
import yaml

from goalint.base.errors import Unreadable
from goalint.base.yamlfile import parse_documents, parse_yaml


def test_nodes_know_their_lines():
    root = parse_yaml("on: push\nsteps:\n  - name: a\n    run: |\n      one\n      two\n  - 'off'\n")
    step, last = root.get("steps").elements()

    assert root.key_lines == {"on": 1, "steps": 2}
    assert (step.line, step.get("run").text_line, step.get("run").end_line) == (3, 5, 6)
    assert (last.line, last.column, last.text) == (7, 5, "off")


def test_own_keys_win_over_merged_ones_and_tags_build_nothing():
    text = "a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}\nc: !!python/object/apply:os.getcwd []\n"
    assert parse_yaml(text).plain() == {"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": 3}, "c": []}


def test_documents_are_kept_apart():
    assert [node.plain() for node in parse_documents("a: 1\n---\nb: 2\n")] == [{"a": 1}, {"b": 2}]
    assert parse_yaml("---\na: 1\n---\n").plain() == {"a": 1}


def doubling(first: str, times: int) -> str:
    return f"k0: &k0 {first}\n" + "".join(f"k{n}: &k{n} [*k{n - 1}, *k{n - 1}]\n" for n in range(1, times))


@pytest.mark.parametrize(
    ("text", "reason", "line"),
    [
        pytest.param(doubling("x", 60), "aliases expand", 17, id="alias bomb"),
        pytest.param(doubling("x" * 100_000, 12), "aliases expand", 8, id="long text bomb"),
        pytest.param("[" * 100_000, "nest", 1, id="nesting"),
        pytest.param(f"a: &a {'[' * 150}{']' * 150}\nb: {'[' * 150}*a{']' * 150}", "nests deeper", 2, id="aliased"),
        ("a: &a [*a]\n", "has no anchor", 1),
        ("a: 1\nb: 2\na: 3\n", "already on line 1", 3),
        ("a:\n\t- b\n", "not tabs", 2),
        ("a: 1\n---\nb: 2\n", "more than one", 3),
        ("a: [1\n", "not valid YAML", 1),
        ("a: \x01\n", "not valid YAML", 1),
    ],
)
def test_bad_input_is_refused_with_its_line(text, reason, line):
    with pytest.raises(Unreadable, match=reason) as refusal:
        parse_yaml(text, unique_keys=True)
    assert refusal.value.line == line


def random_value(chance: random.Random, depth: int):
    if depth and chance.random() < 0.7:
        children = [random_value(chance, depth - 1) for _ in range(chance.randrange(4))]
        return children if chance.random() < 0.5 else {f"key {n}": child for n, child in enumerate(children)}
    return chance.choice([None, True, 7, -1.5, "", "7", "null", "a: b", "two\nlines", "é", "# no comment"])


def test_it_reads_back_what_pyyaml_writes():
    chance = random.Random(1)
    for _ in range(200):
        value = random_value(chance, 4)
        assert parse_yaml(yaml.safe_dump(value, default_flow_style=chance.random() < 0.5)).plain() == value
