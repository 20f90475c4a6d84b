"""Writes probe cases as unittest methods, and puts them into a file that runs without goalint."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Iterable, Sequence

from goalint.analyses.runners.python.inside.kept import described, file_holding
from goalint.tools.review.probes.cases import CallResult, Case, Probe, Stress, slug, stamp
from goalint.tools.review.python.terms import PythonSource
from goalint.tools.review.results import KeptTest, Oracle
from goalint.tools.review.search.model import Aspect

_IMPORTS = [f"import {name}" for name in ("contextlib", "os", "pathlib", "re", "signal", "tempfile", "unittest")]
_CLASS = '''class TookTooLong(BaseException):
    """Not an `Exception`, which a retry loop would catch."""


class TestProbes(unittest.TestCase):
    """Each test runs in an empty folder, and fails if it takes more than five seconds."""

    def setUp(self):
        self.cleanup = contextlib.ExitStack()
        self.addCleanup(self.cleanup.close)
        folder = pathlib.Path(self.cleanup.enter_context(tempfile.TemporaryDirectory()), "inner")
        folder.mkdir()
        self.cleanup.callback(os.chdir, os.getcwd())
        os.chdir(folder)
        self.cleanup.callback(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, self.give_up))
        self.cleanup.callback(signal.setitimer, signal.ITIMER_REAL, 0)
        signal.setitimer(signal.ITIMER_REAL, 5)

    def give_up(self, *_):
        raise TookTooLong'''
_NO_ACCIDENT = '''@contextlib.contextmanager
def no_accident(self, message=None):
    """Refusing on purpose is fine. Tripping over the input, or failing with this message, is not."""
    try:
        yield
    except (ArithmeticError, LookupError, AttributeError, TypeError, NameError, RecursionError, StopIteration):
        raise
    except Exception as error:
        self.assertNotEqual(" ".join(str(error)[:160].split()), message)'''
_MOST_YIELDED, _MOST_DESCRIBED = 1000, 200
"""The items that a probe takes from a generator, and those that `described` does."""


def python_test(probe: Probe, case: Case, seen: CallResult, oracle: Oracle | None) -> KeptTest:
    words = [*slug(probe.function.name), *slug(case.label), *slug(oracle or "holds")]
    setup = [line.replace("cleanup.", "self.cleanup.", 1) for line in case.setup]
    return _kept(probe.test_file, words, [*setup, *_checked(case, seen, oracle)], probe.preamble)


def search_test(
    function: str, file: str, preamble: Sequence[str], source: PythonSource, wanted: CallResult, about: Oracle | Aspect
) -> KeptTest:
    call = driven(source.call, wanted.lazy, _MOST_DESCRIBED)
    shared = (re.sub(r"  # type:.*", "", inspect.getsource(each)).strip() for each in (described, file_holding))
    if isinstance(about, Oracle):
        lines = _checked(Case("", Stress.EDGE_VALUE, (), call), wanted, about)
    elif wanted.error:
        raising = ["with self.assertRaises(BaseException) as raised:", f"    {call}"]
        lines = [*raising, f"self.assertEqual(type(raised.exception).__name__, {wanted.error!r})"]
    elif about is Aspect.EFFECT:
        lines = [call, f"self.assertEqual(', '.join(map(described, [{', '.join(source.watched)}])), {wanted.effect!r})"]
    else:
        lines = [f"self.assertEqual(described({call})[:4000], {wanted.result!r})"]
    words = [*slug(function), *slug(about), stamp(*source.setup, source.call)]
    return _kept(file, words, [*source.setup, *lines], (*preamble, *shared))


def driven(call: str, lazy: str, most: int = _MOST_YIELDED) -> str:
    """A call of a generator or a coroutine, made to run."""
    return {"iterate": f"list(itertools.islice({call}, {most}))", "await": f"asyncio.run({call})"}.get(lazy, call)


def _kept(file: str, words: Sequence[str], lines: Sequence[str], preamble: Sequence[str]) -> KeptTest:
    name = "_".join(["test", *words]).lower()
    body = textwrap.indent("\n".join(lines), "    ")
    return KeptTest(file, name, f"def {name}(self):\n{body}", tuple(preamble))


def _checked(case: Case, seen: CallResult, oracle: Oracle | None) -> list[str]:
    """The call, and a check that fails while it shows the bug. For a regression, or no bug, it must not raise."""
    tolerant = ["with contextlib.suppress(Exception):", f"    {case.call}"]
    return {
        Oracle.LEAK: [*tolerant, f"self.assertFalse({case.leaked}, 'it was left open')"],
        Oracle.INJECTION: [*tolerant, f"self.assertFalse({case.injected}, 'the input ran as code')"],
        Oracle.SWALLOWED: ["with self.assertRaises(Exception, msg='the failure was swallowed'):", f"    {case.call}"],
        Oracle.HANG: ["with self.no_accident():", f"    {case.call}"],
        Oracle.EXCEPTION: [f"with self.no_accident({seen.message!r}):", f"    {case.call}"],
    }.get(oracle or Oracle.REGRESSION) or [
        "try:",
        f"    {case.call}",
        "except Exception as error:",
        "    self.fail(f'this call used to work: {error!r}')",
    ]


def python_file(preamble: Iterable[str], methods: Sequence[str]) -> str:
    """Of the preamble's imports and declarations, only those that are used go in."""
    tests = "\n\n".join(methods)
    tests = f"{_NO_ACCIDENT}\n\n{tests}" if "no_accident" in tests else tests
    pieces = list(dict.fromkeys([*preamble, *_IMPORTS]))
    declarations = [piece for piece in pieces if "\n" in piece and re.findall(r"def (\w+)", piece)[0] in tests]
    lines = [piece for piece in pieces if "\n" not in piece]
    project_imports = [line for line in lines if "noqa" in line]  # They must follow the changes to `sys.path`.
    imports = [line for line in lines if line.startswith(("import ", "from ")) and line not in project_imports]
    path_setup = [line for line in lines if line not in project_imports and line not in imports]
    body = "\n\n\n".join([*declarations, f"{_CLASS}\n\n{textwrap.indent(tests, '    ')}"])
    used = [line for line in imports if re.search(rf"(?<![\w.]){line.split()[-1]}\.", "\n".join([*path_setup, body]))]
    used.sort(key=lambda line: (line.startswith("from"), line))
    return "\n\n".join(map("\n".join, (used, path_setup, project_imports))) + f"\n\n\n{body}\n"
