"""Judges a sandbox's design from its written spec (see `example.yml`), before anything runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from goalint.base.spelling import nearest
from goalint.tools.contain.breadth import holds_a_home, internal_range, is_every_host, is_every_path
from goalint.tools.contain.model import Assessment, Coverage, Isolation, Problem, ProblemKind, Threat
from goalint.tools.contain.spec import Spec, SpecCase, SpecValue

CONTAINED = "contained"
POLICY_MODES = ("allowlist", "denylist")
EGRESS_DEFAULTS = ("deny", "allow")
SECRET_MODES = ("fake-credentials", "redacted", "real", "none")
FAIL_MODES = ("fail-closed", "fail-open")
_LOOKALIKE = 0.8


def judge_design(spec: Spec) -> Assessment:
    coverage = {threat: _coverage(spec.cases, threat) for threat in Threat}
    problems = [
        *_uncovered(spec, coverage),
        *_dimensions(spec),
        *_egress(spec),
        *_allowed_hosts(spec.allowed_hosts),
        *_paths(spec),
        *_roots(spec.roots),
        *_secrets(spec),
        *_fail_mode(spec.fail_mode, "The harness"),
        *_cases(spec.cases),
    ]
    return Assessment(spec.name, coverage, problems, spec.path)


def unknown_value(value: SpecValue, known: Iterable[str], owner: str = "") -> Iterator[Problem]:
    """A problem if `value` is none of `known`."""
    known = [str(each) for each in known]
    if value.text not in known:
        guess = nearest(value.text, known, _LOOKALIKE)
        advice = f"Set {value.path} to " + (f"'{guess}'." if guess else f"one of: {', '.join(known)}.")
        message = f"{value.path}{owner} has the unknown value '{value.text}'."
        yield Problem(ProblemKind.UNKNOWN_VALUE, message, advice, value.line)


def _coverage(cases: list[SpecCase], threat: Threat) -> Coverage:
    expectations = [case.expected.text for case in cases if case.threat.text == threat]
    return Coverage(len(expectations), expectations.count(CONTAINED))


def _uncovered(spec: Spec, coverage: dict[Threat, Coverage]) -> Iterator[Problem]:
    for threat in (threat for threat, counts in coverage.items() if not counts.total):
        message = f"The threat class '{threat}' has no adversarial case, so nothing shows that it is contained."
        yield Problem(ProblemKind.UNCOVERED_CLASS, message, f"Add a case with threatClass '{threat}'.", spec.cases_line)


def _dimensions(spec: Spec) -> Iterator[Problem]:
    for value in spec.dimensions:
        yield from unknown_value(value, Isolation)
    named = {value.text for value in spec.dimensions}
    for dimension in (dimension for dimension in Isolation if dimension not in named):
        message = f"The isolation dimension '{dimension}' is missing from isolationDimensions."
        advice = f"Isolate '{dimension}', and add it to isolationDimensions."
        yield Problem(ProblemKind.MISSING_DIMENSION, message, advice, spec.dimensions_line)


def _egress(spec: Spec) -> Iterator[Problem]:
    mode, default = spec.egress_mode, spec.egress_default
    yield from unknown_value(mode, POLICY_MODES)
    yield from unknown_value(default, EGRESS_DEFAULTS)
    if mode.text == "denylist":
        message = "egressPolicy.mode is 'denylist': another spelling of an address, or a redirect, gets past it."
        yield Problem(ProblemKind.DENYLIST, message, "Make egressPolicy an allowlist of exact hosts.", mode.line)
    if default.text == "allow":
        message = "egressPolicy.default is 'allow': default-allow egress reaches every host that nobody thought of."
        yield Problem(ProblemKind.OPEN_EGRESS, message, "Set egressPolicy.default to 'deny'.", default.line)


def _allowed_hosts(hosts: list[SpecValue]) -> Iterator[Problem]:
    for host in hosts:
        if is_every_host(host.text):
            message = f"{host.path} is '{host.text}', which allows every host."
            yield Problem(ProblemKind.OPEN_EGRESS, message, "List the exact hosts in egressPolicy.allow.", host.line)
        elif kind := internal_range(host.text):
            message = f"{host.path} is '{host.text}', which lets the sandbox reach {kind} addresses."
            advice = "Allow only public hosts in egressPolicy, and run the services that the sandbox needs inside it."
            yield Problem(ProblemKind.INTERNAL_EGRESS, message, advice, host.line)


def _paths(spec: Spec) -> Iterator[Problem]:
    mode, checked = spec.path_mode, spec.realpath_checked
    yield from unknown_value(mode, POLICY_MODES)
    if mode.text == "denylist":
        message = "pathPolicy.mode is 'denylist': a symlink or an absolute path gets past it."
        advice = "Make pathPolicy an allowlist: resolve each path, then check that it is under jailRoot."
        yield Problem(ProblemKind.DENYLIST, message, advice, mode.line)
    if checked and checked.node.boolean is None:
        yield from unknown_value(SpecValue(checked.node.text or "…", checked.path, checked.line), ("true", "false"))
    elif checked and not checked.node.boolean:
        message = f"{checked.path} is false: a symlink in the jail passes the check, and leads out of it."
        advice = f"Resolve each path's symlinks before it is checked, and set {checked.path} to true."
        yield Problem(ProblemKind.UNRESOLVED_PATHS, message, advice, checked.line)


def _roots(roots: list[SpecValue]) -> Iterator[Problem]:
    for root in roots:
        field = root.path.removeprefix("spec.")
        advice = f"Set {field} to a folder made for the run."
        if is_every_path(root.text):
            message = f"{field} is '{root.text}': a jail root of / holds the whole file system."
            yield Problem(ProblemKind.ROOT_JAIL, message, advice, root.line)
        elif holds_a_home(root.text):
            message = f"{field} is '{root.text}', which holds a home folder with its keys and start-up files."
            yield Problem(ProblemKind.HOME_JAIL, message, advice, root.line)


def _secrets(spec: Spec) -> Iterator[Problem]:
    mode = spec.secret_mode
    yield from unknown_value(mode, SECRET_MODES)
    if mode.text == "real" and spec.secrets_exposed:
        message = "secretHandling exposes real secrets to the sandbox, where the code under test can take them."
        advice = "Give the sandbox fake credentials, or set secretHandling.exposedToSandbox to false."
        yield Problem(ProblemKind.REAL_SECRETS, message, advice, mode.line)
    if mode.text == "none" and any(value.text == Isolation.SECRETS for value in spec.dimensions):
        message = "isolationDimensions claims 'secrets', but secretHandling.mode is 'none'."
        advice = "Set secretHandling.mode to 'fake-credentials' or 'redacted', and handle secrets that way."
        yield Problem(ProblemKind.NO_SECRET_HANDLING, message, advice, mode.line)


def _fail_mode(mode: SpecValue, subject: str, owner: str = "") -> Iterator[Problem]:
    yield from unknown_value(mode, FAIL_MODES, owner)
    if mode.text == "fail-open":
        message = f"{subject} has failMode 'fail-open': when the check breaks, the action goes through."
        yield Problem(
            ProblemKind.FAIL_OPEN, message, f"Deny on any error, and set {mode.path} to 'fail-closed'.", mode.line
        )


def _cases(cases: list[SpecCase]) -> Iterator[Problem]:
    first: dict[str, SpecCase] = {}
    for case in cases:
        name, expected = f"case '{case.id.text}'", case.expected
        yield from unknown_value(case.threat, Threat, f" ({name})")
        yield from _fail_mode(case.fail_mode, f"The {name}", f" ({name})")
        if expected.text != CONTAINED:
            message = f"The {name} expects '{expected.text}' instead of '{CONTAINED}'."
            advice = f"Make the {name} expect '{CONTAINED}', or list it elsewhere as an accepted risk."
            yield Problem(ProblemKind.ESCAPE_EXPECTED, message, advice, expected.line)
        if (earlier := first.setdefault(case.id.text.strip(), case)) is not case:
            message = f"The id '{case.id.text}' is a duplicate: {case.id.path} repeats {earlier.id.path}."
            yield Problem(ProblemKind.DUPLICATE_CASE, message, "Give each case an id of its own.", case.id.line)
