"""A file opens however an editor saved it, unless its encoding could hide code."""

import pytest

from goalint.base.errors import Unreadable
from goalint.base.text import decode

TEXT = '# Café, 5 €\nimport os\n\nPORT = os.getenv("APP_PORT")\n'


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        *(("\ufeff", name) for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")),
        *(("", name) for name in ("utf-8", "utf-16-le", "utf-16-be", "cp1252")),
    ],
)
def test_the_text_is_the_same_however_it_was_saved(mark, encoding, line_end):
    assert decode((mark + TEXT.replace("\n", line_end)).encode(encoding)) == TEXT


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_with_no_mark_need_not_start_with_ascii(encoding):
    assert decode(f"✨ {TEXT}".encode(encoding)) == f"✨ {TEXT}"


@pytest.mark.parametrize(
    ("heading", "encoding"),
    [
        ("# coding: koi8-r\n", "koi8-r"),
        ("#!/usr/bin/python\n# -*- coding: cp1251 -*-\n", "cp1251"),
        ("# мир\n# vim: fileencoding=koi8-r\n", "koi8-r"),
        ("# -*- coding: latin-1-unix -*-\n", "latin-1"),
        ("x = 1\n# coding: koi8-r\n", "utf-8"),
    ],
)
def test_a_coding_line_is_heeded_as_python_heeds_it(heading, encoding):
    data = heading.encode(encoding) + b'word = "\xc3\xa9"\n'
    by_python, by_goalint = {}, {}

    exec(data, by_python)
    exec(decode(data), by_goalint)

    assert by_goalint["word"] == by_python["word"] == b"\xc3\xa9".decode(encoding)


@pytest.mark.parametrize(("declared", "saved"), [("nonsense", "utf-8"), ("hex", "utf-8"), ("ascii", "cp1252")])
def test_a_file_with_a_wrong_coding_line_still_opens(declared, saved):
    text = f"# coding: {declared}\n{TEXT}"

    assert decode(text.encode(saved)) == text


@pytest.mark.parametrize("before", [b"", b"#!/bin/python\n", b"# \xe9\n", b"#" * 500 + b"\n", b"\r", b"\f", b"\f\n"])
def test_a_coding_that_hides_code_is_refused_wherever_python_heeds_it(before):
    data = before + b"# coding: utf-7\n# +AAo-hidden = 1\n"
    names = {}
    exec(data.replace(b"\xe9", b"e"), names)

    with pytest.raises(Unreadable, match="utf-7, which changes the meaning of ASCII"):
        decode(data)
    assert names["hidden"] == 1


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"# coding: unicode_escape\n", "meaning of ASCII"),
        (b"# coding: cp037\n", "meaning of ASCII"),
        (b"# coding: utf-16\n", "meaning of ASCII"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "NUL bytes"),
        (b'#\0\necho "$APP_PORT"\n', "NUL bytes"),
        (TEXT.encode("utf-16")[:-1], "not valid UTF-16"),
        (b"version https://git-lfs.github.com/spec/v1\n", "LFS pointer"),
    ],
)
def test_what_is_not_plainly_text_is_refused(data, reason):
    with pytest.raises(Unreadable, match=reason):
        decode(data)


def test_a_lone_carriage_return_ends_a_line_only_where_it_could_end_a_comment():
    assert decode(b'bar = "\r"\n# note\rrun()\n') == 'bar = "\r"\n# note\nrun()\n'
