"""A bound on the reading of a message, or on the search of a guard, leaves a gap in the report."""

import pytest

from goalint.base import limits

FALLIBLE = "    try:\n        policy.check(user)\n    except OSError:\n        return False\n"
OPENS = "def show(name):\n    if {}(name):\n        raise ValueError\n    return open(name)\n"


def reasons(repo, files, message="Change something"):
    repo.commit({"app.py": "import os\nos.getenv('APP_A')\n", ".env.example": "APP_A=\n"})
    repo.commit(files, message)
    return " ".join(gap["reason"] for gap in repo.check("--base", "HEAD~", "--format", "json").json["gaps"])


@pytest.mark.parametrize(
    ("message", "is_gap"),
    [
        (f"Remove {', '.join(f'APP_KEY_{n}' for n in range(200))} and APP_A", True),
        ("Tidy up\n\n" + "It is tidier.\n" * 200 + "Remove APP_A.", True),
        ("Tidy up\n\n" + "It is tidier.\n" * 200 + "Remove a comment.", False),
        (f"Remove a comment {'and so on ' * 150}", False),
        (f"Document {', '.join(f'APP_KEY_{n}' for n in range(100))}", False),
    ],
    ids=["sentence", "message", "no key in the message", "no key in the sentence", "no removal"],
)
def test_a_key_past_what_is_read_of_a_message(repo, monkeypatch, message, is_gap):
    monkeypatch.setattr(limits, "MESSAGE_LENGTH", 2500)

    assert ("too long" in reasons(repo, {"notes.txt": "x\n"}, message)) is is_gap


@pytest.mark.parametrize("extra", [0, 1])
def test_a_guard_with_too_many_statements_that_can_fail(repo, extra):
    guard = f"def is_allowed(user):\n{FALLIBLE * (limits.GUARD_FALLIBLES + extra)}    return True\n"

    assert ("is_allowed has too many statements" in reasons(repo, {"auth.py": guard})) is bool(extra)


@pytest.mark.parametrize("states", [1, 256])
def test_a_guard_with_too_many_paths(repo, monkeypatch, states):
    monkeypatch.setattr(limits, "GUARD_STATES", states)
    guard = f"def is_allowed(user):\n    ok = True\n    if user.old:\n        ok = False\n{FALLIBLE}    return ok\n"

    assert ("is_allowed has too many paths" in reasons(repo, {"auth.py": guard})) is (states == 1)


def helpers(count):
    return "".join(f"def bad{n + 1}(name):\n    return bad{n}(name)\n" for n in range(count))


@pytest.mark.parametrize("extra", [-1, 0])
def test_a_denylist_under_too_many_helpers(repo, extra):
    count = limits.GUARD_HELPER_DEPTH + extra
    source = f"def bad0(name):\n    return '..' in name\n{helpers(count)}{OPENS.format(f'bad{count}')}"
    source = source.replace(f"bad{count}", "check_path")

    assert ("bad0 was not judged as a denylist" in reasons(repo, {"files.py": source})) is (extra == 0)


@pytest.mark.parametrize("extra", [-1, 0])
def test_a_denylist_too_many_callers_from_its_use(repo, extra):
    count = limits.GUARD_CALLER_LEVELS + extra
    rest = helpers(count) + OPENS.format(f"bad{count}")
    repo.commit({"files.py": f"def bad0(name):\n    return False\n\n\n# {'-' * 60}\n{rest}"})
    head = {"files.py": f"def bad0(name):\n    return '..' in name\n\n\n# {'-' * 60}\n{rest}"}

    assert ("callers are too far" in reasons(repo, head)) is (extra == 0)
