"""A template in words."""

import pytest

from goalint.analyses.env.wording import described


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("APP_PORT", "a read of APP_PORT"),
        ("{?}", "a read whose key is not known"),
        ("APP_{?}", "a read of any key that starts with APP_"),
        ("{?}_DB_{?}_URL", "a read of any key that contains _DB_ and ends with _URL"),
    ],
)
def test_a_template_is_described(template, words):
    assert described(template) == words
