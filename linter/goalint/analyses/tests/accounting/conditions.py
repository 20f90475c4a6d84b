"""Which new ways past a check the machine that it runs on explains.

    @pytest.mark.skipif(sys.platform == "win32")        explained: the test runs elsewhere
    @pytest.mark.skipif(sys.version_info >= (3, 9))     unexplained: that holds for each Python that the project allows
    if price != 6: pytest.skip()                        unexplained: it is about the result

A condition is evaluated for each usual platform and version, with no variable set but `CI`.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from goalint.analyses.python_versions import oldest_python
from goalint.analyses.tests.accounting.demands import Demand
from goalint.analyses.tests.assertions import plain
from goalint.analyses.tests.evaluation import containers, literals
from goalint.analyses.tests.evaluation.runs import Run
from goalint.analyses.tests.evaluation.values import FALSE, NONE, TRUE, content, record
from goalint.analyses.tests.terms import PRODUCTION, UNKNOWN, Symbolic, SymbolicKind, const, op, parts
from goalint.engine.facts.outline import Language
from goalint.engine.link.names import External
from goalint.engine.link.program import Program

_SYSTEMS = (
    ("linux", "linux", "Linux", "posix"),
    ("darwin", "darwin", "Darwin", "posix"),
    ("windows", "win32", "Windows", "nt"),
)
_PROCESSORS = (("amd64", "x86_64"), ("arm64", "arm64"))
_OLDEST_PYTHON, _USUAL_PYTHON, _NEWEST_PYTHON = 8, 11, 15
_READS_VARIABLE = {"os.Getenv": const(""), "os.getenv": NONE, "os.environ.get": NONE}
# Matches a variable that names something which a test needs, such as `DATABASE_URL`.
_RESOURCE_KEY = (
    r"(URL|URI|DSN|HOST|ADDR(ESS)?|PORT|TOKEN|KEY|SECRET|CRED(ENTIAL)?|PATH|HOME|ROOT|DIR|BIN(ARY)?|DISPLAY|TERM|SHELL"
    r"|ENDPOINT)S?(_|$)|^GO"
)
_IMPORTS = ("import", "pytest.importorskip", "importlib.util.find_spec")
# Matches the files that say what to install, such as `requirements-dev.txt` and `.github/workflows/ci.yml`.
_LISTS_PACKAGES = r"(\.(toml|cfg|ini|lock|ya?ml)|requirements.*\.(txt|in)|Pipfile|Dockerfile)$"
_CI_KEYS = ("CI", "GITHUB_ACTIONS")
# Matches the library calls that say nothing of the machine.
_CHANCE = r"(time\.(Now|time)|datetime\..*(now|today)|random\.|math/rand\.)"
# Matches the library calls whose result only their arguments decide.
_ON_TEXT = r"(re|regexp|fnmatch|strings|bytes|strconv|unicode(/utf8)?|unicodedata|math)\."


class Excuse(NamedTuple):
    """Why a way past a check is not down to the machine."""

    words: str
    is_sure: bool
    """The project's usual run takes it."""


class Machines:
    def __init__(self, base: Program, program: Program) -> None:
        self._base, self._head = base, program
        stated = oldest_python(program)
        self._oldest = _OLDEST_PYTHON if stated is None else min(stated, _NEWEST_PYTHON)

    def unexplained(self, condition: Symbolic, demand: Demand | None) -> Excuse | None:
        """`condition` is what lets a test go past `demand`. None when a platform or a missing tool may explain it."""
        inside = _parts_of(condition)
        if demand and _is_about(inside, demand):
            return Excuse("when the code under test gives a certain result", True)
        if demand and _probes_the_object(inside, demand):
            return Excuse("unless the object under test has a certain attribute", False)
        if demand and demand.assertion.row and _picks_the_row(inside, demand):
            return Excuse("for some of its cases", True)
        outcomes = {machine: literals.truth(_on(condition, dict(machine))) for machine in self._all()}
        keys = [each.text for each in inside if each.text and re.fullmatch(r"[A-Z][A-Z\d_]+", each.text)]
        if all(outcomes.values()):
            if any(each.word == "isatty" for each in inside):
                return Excuse("under a runner, which gives it no terminal", True)
            is_switch = keys and any(
                each.name.startswith(("os.environ", "os.getenv", "os.Getenv", "os.LookupEnv")) for each in inside
            )
            if is_switch:
                return Excuse("in CI" if keys[0] in _CI_KEYS else f"depending on the variable {keys[0]}", True)
            return Excuse(
                "unless `-short` is given"
                if any(each.name == "testing.Short" for each in inside)
                else "on every machine",
                True,
            )
        usual = (holds for machine, holds in outcomes.items() if _is_usual(dict(machine)))
        if all(usual):
            return Excuse("on Linux with a current toolchain", False)
        calls = [each.called for each in inside if each.called]
        if demand and demand.assertion.row and calls and all(re.match(_ON_TEXT, each) for each in calls):
            is_fixed = not any(each.traits & (PRODUCTION | UNKNOWN) for each in inside)
            return Excuse("for some of its cases", False) if is_fixed else None
        is_chance = calls and all(re.match(_CHANCE, each) for each in calls)
        return Excuse("depending on the clock or on chance", False) if is_chance else None

    def needless_import(self, condition: Symbolic, test: Run) -> Excuse | None:
        """A condition that looks for a module which neither the test nor the project has a use for."""
        inside = _parts_of(condition)
        texts = [each.passed[0].text for each in inside if each.called in _IMPORTS and each.passed]
        missing = (each.args[0] for each in inside if each.is_op("is", "is not"))
        texts += [each.name for each in missing if isinstance(each.symbol, External)]
        modules = {text.partition(".")[0] for text in texts if text} - sys.stdlib_module_names
        terms = (*(each.term for each in test.effects), *(each.condition for each in test.assertions))
        for module in sorted(modules - {each.name.partition(".")[0] for each in parts(*terms)} if modules else ()):
            if not self._is_named(module):
                return Excuse(f"unless `{module}` is installed, which nothing else in the project names", False)
        return None

    def _is_named(self, module: str) -> bool:
        importing = re.compile(rf"(?:import|from|importorskip|find_spec)\b.*\b{re.escape(module)}\b".encode())
        sources = self._base.snapshot.read_many(self._base.paths_mentioning(module, Language.PYTHON))
        if any(importing.search(text or b"") for text in sources):
            return True
        paths = [each for each in self._head.snapshot.entries if re.search(_LISTS_PACKAGES, each)]
        pattern = re.compile(re.escape(module).replace("_", ".").encode(), re.IGNORECASE)
        return any(pattern.search(text or b"") for text in self._head.snapshot.read_many(paths))

    def _all(self) -> Iterator[tuple[tuple[str, object], ...]]:
        versions = sorted({self._oldest, max(self._oldest, _USUAL_PYTHON), _NEWEST_PYTHON})
        for (goos, platform, system, family), (goarch, processor), minor in product(_SYSTEMS, _PROCESSORS, versions):
            yield (
                *(
                    ("runtime.GOOS", goos),
                    ("runtime.GOARCH", goarch),
                    ("runtime.Compiler", "gc"),
                    ("strconv.IntSize", 64),
                ),
                *(("sys.platform", platform), ("os.name", family), ("sys.maxsize", 2**63 - 1), ("__debug__", True)),
                *(("platform.system", system), ("platform.machine", processor), ("sys.byteorder", "little")),
                *(("platform.python_implementation", "CPython"), ("sys.implementation.name", "cpython")),
                *(
                    ("sys.version_info", (3, minor, 1)),
                    ("sys.version_info.major", 3),
                    ("sys.version_info.minor", minor),
                ),
                *(("testing.Short", False), ("typing.TYPE_CHECKING", False)),
            )


def _parts_of(condition: Symbolic) -> list[Symbolic]:
    inside = list(parts(condition))
    return inside + [part for each in inside if each.is_op("either") for part in parts(content(each.args[0]))]


def _is_usual(machine: dict[str, object]) -> bool:
    minor = machine["sys.version_info.minor"]
    is_current = isinstance(minor, int) and minor >= _USUAL_PYTHON
    return (machine["runtime.GOOS"], machine["runtime.GOARCH"]) == ("linux", "amd64") and is_current


def subject_call(value: Symbolic) -> Symbolic | None:
    """The last call that production code had a say in, of those that a value is made from."""
    calls = (each for each in parts(value) if each.kind is SymbolicKind.CALL)
    return next((each for each in calls if each.args[0].traits & PRODUCTION), None)


def _is_about(inside: list[Symbolic], demand: Demand) -> bool:
    call = subject_call(demand.main.actual)
    judged = (call.args[0] if call and not call.receiver else call) or demand.main.actual
    return any(each.shape == judged.shape for each in inside)


def _probes_the_object(inside: list[Symbolic], demand: Demand) -> bool:
    call = subject_call(demand.main.actual)
    probed = (each.passed[0].shape for each in inside if each.called == "hasattr" and each.passed)
    return bool(call and (call.receiver or call).shape in probed)


def _picks_the_row(inside: list[Symbolic], demand: Demand) -> bool:
    """Whether a condition looks a case's own text up in a list that the test got from elsewhere."""
    own = {each.text for each in parts(*demand.terms) if each.text}
    keys = (each.args[1] if each.is_op("index") else each.args[0] for each in inside if each.is_op("index", "in"))
    return any(part.text in own for key in keys for part in parts(key))


def _on(term: Symbolic, machine: dict[str, object], depth: int = 0) -> Symbolic:
    """A term with what the machine decides worked out."""
    term = plain(content(term.args[0]) if term.is_op("either") else term)
    if (name := term.called or term.name) in machine and term.kind in (SymbolicKind.GLOBAL, SymbolicKind.CALL):
        return literals.lifted(machine[name])
    owner, _, method = term.called.rpartition(".")
    if owner in machine and method in ("startswith", "endswith", "lower"):
        return literals.folded(getattr(str(machine[owner]), method), *term.passed) or term
    if term.word == "isatty":
        return FALSE
    if depth > 12:
        return term
    key = term.passed[0].text if term.kind is SymbolicKind.CALL and term.passed else None
    if key and not re.search(_RESOURCE_KEY, key):
        if term.called == "os.LookupEnv":
            return record("tuple", (const("true"), TRUE) if key in _CI_KEYS else (const(""), FALSE))
        if term.called in _READS_VARIABLE:
            return const("true") if key in _CI_KEYS else (*term.passed, _READS_VARIABLE[term.called])[1]
    if term.kind is not SymbolicKind.OP:
        return term
    if term.is_op("in", "not in") and term.args[1].name == "os.environ" and (key := term.args[0].text):
        return term if re.search(_RESOURCE_KEY, key) else const((key in _CI_KEYS) == (term.name == "in"))
    args = [_on(each, machine, depth + 1) for each in term.args]
    if term.is_op("slice"):
        return containers.sliced(*args)
    if term.is_op("index"):
        return literals.folded(lambda whole, place: whole[place], *args) or term
    if term.is_op("and", "or", "not") or len(args) != 2:
        return op(term.name, *args)
    return literals.binary("in" if term.name == "within" else term.name, *args)
