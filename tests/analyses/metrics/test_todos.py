"""What became of a note."""

import pytest

from in_memory import account_of, labels

NOTE = "    # TODO: retry when the upload times out\n"
SEND = "def send(data):\n{}    reply = upload(data)\n    return reply\n\n\ndef other():\n    return 1\n"
RETRIED = SEND.replace("upload(data)", "with_retries(upload, data)")


@pytest.mark.parametrize(
    ("edits", "label"),
    [
        ({"a.py": RETRIED.format("")}, "resolved"),
        ({"a.py": RETRIED.format("    # Retry when the upload times out.\n")}, "resolved"),
        ({"a.py": RETRIED.format(""), "CHANGELOG.md": "Retry when the upload times out\n"}, "resolved"),
        ({"a.py": "def other():\n    return 1\n"}, "deleted with their code"),
        ({"a.py": None}, "deleted with their code"),
        ({"a.py": SEND.format("")}, "unproven"),
        ({"a.py": SEND.format("    # The server should see one request.\n")}, "unproven"),
        ({"a.py": SEND.format("").replace("reply", "answer")}, "unproven"),
        ({"a.py": SEND.format("").replace("return 1", "return 2")}, "unproven"),
        ({"a.py": SEND.format("    # NOTE: retry when the upload times out\n")}, "reworded"),
        ({"a.py": SEND.format("    # todo: retry when the upload times out\n")}, "reworded"),
        ({"a.py": SEND.format("    # Could be sturdier some day.\n")}, "reworded"),
        ({"a.py": SEND.format('    """It should retry when the upload times out."""\n')}, "reworded"),
        ({"a.py": RETRIED.format("    # Later: retry when the upload times out\n")}, "reworded"),
        ({"a.py": SEND.format('    log.debug("no retry when the upload times out")\n')}, "reworded"),
        ({"a.py": SEND.format(""), "b.py": "# Some day, retry when the upload times out.\n"}, "reworded"),
        ({"a.py": SEND.format(""), "BACKLOG.md": "- retry when the upload times out\n"}, "moved"),
    ],
)
def test_a_note(edits, label):
    assert labels("todos", {"a.py": SEND.format(NOTE)}, edits) == [label]


def test_another_marker_is_the_same_note():
    assert labels("todos", {"a.py": SEND.format(NOTE)}, {"a.py": SEND.format(NOTE.replace("TODO", "FIXME"))}) == []


def test_an_edit_resolves_only_the_note_that_it_stands_at():
    code = "package a\n\nfunc Run() {{\n{}\t{}\n\tstep()\n\tstep2()\n{}\tos.Mkdir(out, 0o777)\n}}\n"
    base = code.format("\t// TODO: check the error\n", "os.Remove(lock)", "\t// TODO: make the mode stricter\n")

    assert labels("todos", {"a.go": base}, {"a.go": code.format("", "must(os.Remove(lock))", "")}) == [
        "resolved",
        "unproven",
    ]


@pytest.mark.parametrize(
    ("path", "text", "count"),
    [
        ("a.go", "package a\n\n// FIXME(ann) slow\n/* XXX: odd\n * HACK: worse */\nvar x = 1 // TODO\n", 4),
        ("a.go", 'package a\n\n// Pass context.TODO() to XXX_size; see the TODO list.\nvar s = "TODO: no"\n', 0),
        ("a.py", 'def f():\n    """Sums.\n\n    TODO: take floats as well\n    """\n\n\nTODO: int = 1\n', 1),
        ("run.sh", "echo '# TODO: no'  # TODO: quote it\n", 1),
        ("notes.md", "TODO: a page is no code\n", 0),
    ],
)
def test_what_is_counted(path, text, count):
    assert account_of("todos", {}, {path: text}).counted == (0, count)


def test_notes_that_are_merged_into_one():
    code = "{}def a():\n{}    return 1\n\n\ndef b():\n{}    return 2\n"
    base = code.format("", "    # TODO: cache the price\n", "    # TODO: check the stock\n")
    account = account_of(
        "todos", {"a.py": base}, {"a.py": code.format("# TODO: cache the price, check the stock\n", "", "")}
    )

    assert ([fate.label for fate in account.fates], account.counted) == (["merged into another note"], (2, 1))
    assert account.real == (2, 2)
