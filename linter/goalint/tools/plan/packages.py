"""Finds the outside packages that a plan adds with no version, or uses though the project does not have them.

"Run `pip install redis`" adds one, and "use the existing `redis` library" uses one. The project has a package when a
path, or a file that is not prose, spells its name.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator

from goalint.analyses.plans.document import Passage, Plan
from goalint.analyses.plans.negation import proposes
from goalint.base.places import Site, Step
from goalint.tools.plan.answers import answer_to, non_goal
from goalint.tools.plan.codebase import Codebase
from goalint.tools.plan.model import Challenge, Dimension, Observation, Severity, Strength

_NAME = r"(?P<name>`@?[A-Za-z][\w./-]*[^`\s]*`|@?[A-Za-z][\w./-]*\w)"
"""Matches `github.com/spf13/viper`."""
_NOUN = r"(?:library|dependency|package|sdk|crate|gem)"
"""Matches `library`."""
_ADDED = tuple(
    re.compile(words, re.IGNORECASE)
    for words in (
        r"\b(?:pip3? install|uv add|poetry add|go get|npm (?:install|i|add)|(?:yarn|pnpm|cargo) add)"
        r"(?: -[-\w]*[^\Wer])* [\"']?"
        r"(?P<name>@?[A-Za-z][\w./-]*\w)",
        rf"\b(?:add|introduc|install|adopt|pull in|bring in)\w* (?:the |an? )?(?:new )?(?:third-party )?{_NAME}"
        r" (?:(?:as an? (?:new )?)?(?:library|dependency|sdk)|package from"
        r"|to (?:the |our )?`?(?:requirements\.txt|go\.mod|dependencies))",
        rf"\b(?:use|using) (?:the )?{_NAME}(?: {_NOUN})? from (?:pypi|npm)\b",
        r"\binstall (?P<name>`[A-Za-z][\w-]+`)",
        rf"\b(?:add\w* (?:an? |the )?(?:new )?|new )(?:third-party )?(?:dependency|library)(?: on|:|,)? {_NAME}",
    )
)
_USED = tuple(
    re.compile(words, re.IGNORECASE)
    for words in (
        r"\b(?:(?:re)?us\w+|with|via|through|import\w*|on) (?:the |our )(?:existing "
        rf"|already[- ]\w+ )?{_NAME} {_NOUN}\b",
        rf"\bexisting {_NAME} {_NOUN}\b",
        rf"{_NAME}(?: {_NOUN})?,? \(?(?:which |that )?(?:is |we )?already (?:an? (?:project )?dependency"
        r"|installed|vendored|depend on|in `?(?:go\.mod|requirements|pyproject))",
        r"\b(?:us\w+|import\w*) `?(?P<name>(?:github\.com|golang\.org|gopkg\.in)/[\w./-]*\w)",
    )
)
_ORDINARY_WORD = re.compile(
    r"(?i)an?|the|new|no|any|same|this|that|it|is|which|for|to|and|of|on|in|standard|std|external|existing"
    r"|main|shared|client"
    r"|python|go|official|runtime|dev|direct|optional|circular|injection|one|another|whole|own|current|core"
    r"|auth|test|build|\w+ing"
)
"""A word that is no package's name: `existing`."""
_GO_STANDARD = re.compile(
    r"(?:archive|compress|container|crypto|database|encoding|go|log|net|os|path|sync|testing|text)(?:/\w+)*"
    r"|bufio|context|embed|errors|exec|filepath|flag|fmt|httptest|maps|regexp|slices|slog|sort|strconv|strings"
)
"""Matches `net/http`."""
_MANIFESTS = (
    "go.mod",
    "pyproject.toml",
    "requirements*.txt",
    "setup.py",
    "setup.cfg",
    "Pipfile",
    "package.json",
    "Cargo.toml",
)
_VETTED = (
    r"\bpin(?:s|ned|ning)?\b|\block ?file|\bvett?(?:ed|ing)?\b(?! \./)|pip-audit|govulncheck|npm audit|\blicen[sc]e"
)
"""Matches `pinned`."""
_VERSION = re.compile(r"(?:\[\w+\])?`?(?:==|@v?|~=| v| version | )\d+\.\d")
"""Matches `==2.3` just after a package's name."""


def new_dependencies(plan: Plan, code: Codebase | None) -> Iterator[Observation]:
    """One observation for all the packages that the plan adds with no version and no review."""
    added = {name: passage for name, passage in _named(plan, _ADDED).items() if not (code and _is_known(code, name))}
    unpinned = {name: passage for name, passage in added.items() if not _has_version(plan, name)}
    vetting = (answer_to(plan, passage, _VETTED, [name]) for name, passage in added.items())
    answer = non_goal(plan, r"supply[- ]chain|dependenc\w+ (?:audit|review)") or next(filter(None, vetting), None)
    if unpinned and not answer:
        yield Challenge(
            "new-dependency",
            Dimension.SECURITY,
            Severity.LOW,
            next(iter(unpinned.values())),
            f"{', '.join(f'`{name}`' for name in unpinned)} will run with the program's rights at whatever "
            "version is newest "
            "on the day, including a hijacked release.",
            "Pin the version, and say who checked the package's name, licence and upkeep.",
        )
    elif added:
        passage = answer or next(iter(added.values()))
        yield Strength("new-dependency", Dimension.SECURITY, passage, "The new dependency is pinned or reviewed.")


def missing_packages(plan: Plan, code: Codebase) -> Iterator[Challenge]:
    added = _named(plan, _ADDED)
    manifests = [path for name in _MANIFESTS for path in code.paths_named(name) if not code.program.vendored(path)]
    for name, passage in _named(plan, _USED).items():
        if (
            re.match(r"\w+/", name)  # One of the repository's own, which is looked for as a path.
            or name in added
            or _is_known(code, name)
            or re.search(rf"(?i)\b(?:add|creat|new)\w* .{{0,30}}{re.escape(name)}", plan.text)
        ):
            continue
        asserted = re.search(r"(?i)\b(?:existing|already)\b", passage.words)
        yield Challenge(
            "missing-package",
            Dimension.INTEGRATION,
            Severity.HIGH if manifests and asserted else Severity.LOW,
            passage,
            f"`{name}` is in no manifest, is imported nowhere, and no step adds it, so the first import of it fails.",
            f"Add a step that brings in `{name}` at a pinned version, or use what the project has.",
            tuple(Step(Site(path), f"does not list `{name}`") for path in manifests[:2]),
        )


def _named(plan: Plan, phrases: tuple[re.Pattern[str], ...]) -> dict[str, Passage]:
    found: dict[str, Passage] = {}
    for passage in plan.passages:
        if passage.is_planned and not passage.done:
            for match in (match for phrase in phrases for match in phrase.finditer(passage.marked)):
                name = re.split(r"(?<=.)[@=<>~\[]", match["name"].strip("`"))[0]
                injected = "_" in name and "dependency" in match[0]  # A web framework's, such as `get_db`.
                is_package = not (injected or _ORDINARY_WORD.fullmatch(match["name"]))
                if is_package and not passage.heading and proposes(passage.marked, *match.span()):
                    found.setdefault(name, passage)
    # `uuid` beside `github.com/google/uuid` is one package.
    return {name: found[name] for name in found if not any(f"/{name}/" in f"{other}/" for other in found)}


def _is_known(code: Codebase, name: str) -> bool:
    spellings = {name, name.lower(), name.lower().replace("-", "_"), "/".join(name.split("/")[:3])}
    return is_standard(name) or bool(code.paths_named(name)) or any(map(code.spells, spellings))


def is_standard(name: str) -> bool:
    """Whether a package comes with Python or Go."""
    return name.partition(".")[0] in sys.stdlib_module_names or _GO_STANDARD.fullmatch(name) is not None


def _has_version(plan: Plan, name: str) -> bool:
    return any(_VERSION.match(plan.text, found.end()) for found in re.finditer(re.escape(name), plan.text))
