"""Nothing that the last release offers may go: commands, options, rule ids, and the public names with their members."""

from pathlib import Path

from released.offers import offers

RELEASED = (Path(__file__).parent / "offers.txt").read_text().splitlines()


def lost(released, offered):
    """A call may gain parameters at its end."""
    calls = [line.split() for line in offered if line.startswith("call ")]
    kept = {*offered, *(" ".join(words[:end]) for words in calls for end in range(2, len(words)))}
    return [line for line in released if line not in kept]


def test_all_that_was_released_is_still_offered():
    assert {line.split()[0] for line in RELEASED} >= {"command", "option", "rule", "name", "member", "call"}
    assert lost(RELEASED, list(offers())) == []


def test_a_lost_name_and_a_reordered_call_are_caught():
    released = ["name a.gone", "name a.kept", "call a.longer x", "call a.swapped x y"]

    assert lost(released, ["name a.kept", "call a.longer x y", "call a.swapped y x"]) == released[::3]
