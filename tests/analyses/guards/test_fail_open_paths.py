"""Which paths a failure can take through loops, switches and jumps, when a check allows on an error."""

import pytest

from in_memory import findings

PYTHON = """\
def is_allowed(user):
    try:
        ok = policy.check(user)
    except OSError:
{handler}
    else:
        return ok
{rest}
"""


def indented(text, columns):
    return "\n".join(" " * columns + line for line in text.split("\n"))


@pytest.mark.parametrize(
    ("handler", "rest", "allows"),
    [
        ("return True", "pass", True),
        ("return False", "pass", False),
        ("ok = True", "return ok", True),
        ("if settings.strict:\n  return False", "return True", False),
        ("if settings.verbose:\n  log.warning('down')", "return True", True),
        # A `break` skips the loop's `else`.
        ("ok = True", "for each in hooks:\n  break\nelse:\n  return True\nreturn ok", True),
        ("ok = True", "for each in hooks:\n  break\nelse:\n  return ok\nreturn False", False),
        # In a `match`, it leaves the loop.
        ("ok = True", "for each in hooks:\n  match each:\n    case _:\n      break\n  ok = False\nreturn ok", True),
        # It runs the `finally` block on its way.
        (
            "ok = True",
            "for each in hooks:\n  try:\n    ok = False\n    break\n  finally:\n    ok = True\nreturn ok",
            True,
        ),
    ],
)
def test_python(handler, rest, allows):
    source = PYTHON.format(handler=indented(handler, 8), rest=indented(rest, 4))
    assert bool(findings("C102", {}, {"app/access.py": source})) is allows


GO = """\
package access

func isAllowed(user string) bool {{
	ok, err := policy.Check(user)
	if err == nil {{
		return ok
	}}
	{rest}
	return ok
}}
"""


@pytest.mark.parametrize(
    ("rest", "allows"),
    [
        ("", False),
        ("ok = true", True),
        ("switch {\ncase err != nil:\n fallthrough\ncase false:\n ok = true\n}", True),
        ("switch {\ncase err != nil:\n ok = true\n fallthrough\ncase false:\n ok = false\n}", False),
        ("ok = true\nout:\nfor range hooks {\n switch {\n default:\n break out\n }\n ok = false\n}", True),
        ("ok = true\nfor range hooks {\n switch {\n default:\n break\n }\n ok = false\n}", False),
        ("ok = true\nfor ; more(); ok = true {\n ok = false\n continue\n}", True),
    ],
)
def test_go(rest, allows):
    assert bool(findings("C102", {}, {"access/access.go": GO.format(rest=rest)})) is allows


def test_the_evidence_is_the_first_return_that_allows():
    source = """\
    def is_allowed(user, request):
        is_local = True
        if request.remote:
            is_local = False
        try:
            return policy.check(user)
        except Exception:
            if not is_local:
                return True
            return True
    """
    (found,) = findings("C102", {}, {"app/access.py": source})
    assert found.evidence[-1].site.line == 9
