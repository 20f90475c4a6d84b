"""The kinds of finding that the rules give: the dimension of each, its impact, and how it grows with the load."""

from __future__ import annotations

from typing import NamedTuple

from goalint.tools.plan.model import Dimension, Scale


class Kind(NamedTuple):
    dimension: Dimension
    impact: str
    scale: Scale | None = None


def _of(dimension: Dimension, impacts: dict[str, str]) -> dict[str, Kind]:
    return {name: Kind(dimension, impact) for name, impact in impacts.items()}


def _scaling(impact: str, tenfold: str, hundredfold: str) -> Kind:
    return Kind(Dimension.SCALABILITY, impact, Scale(tenfold, hundredfold))


_STALLS = "The work stops at this step, or whoever does it has to guess what was meant."
_DONE_IN_NAME = "The work is reported as done while its goal is not met."
_ANY_CALLER = "Anyone who can reach the service can read or change what it holds."
_RUNS_CODE = "An outsider runs code with the service's rights."
_SECRET_KNOWN = "Others can act as the secret's owner until it is replaced."

KINDS = {
    **_of(
        Dimension.INTEGRATION,
        {
            **dict.fromkeys(("missing-file", "missing-symbol", "missing-key", "missing-package"), _STALLS),
            **dict.fromkeys(
                ("weak-acceptance", "gameable-measure", "unmet-requirement", "unbuilt-item"), _DONE_IN_NAME
            ),
            "unmentioned-dependents": "Code that works today breaks, in files that the plan does not touch.",
            "surviving-readers": "A setting that is thought to be gone still changes what the program does.",
            "protected-path": "The finished change cannot be merged.",
            "unwired-code": "The tests pass, and the feature never runs in the product.",
            "irreversible-migration": "Stored data is lost for good, or a bad release cannot be undone.",
            "unmigrated-column": "After the upgrade, each query that uses the column fails for every existing user.",
            "data-loss": "Stored data is lost for good.",
            "faked-contract": "The tests pass, and the first real run fails or silently gets nothing.",
            "deployment-order": "Requests fail for as long as the deployment lasts.",
        },
    ),
    **_of(
        Dimension.EDGE_CASES,
        {
            "empty-input": "The step fails or gives nonsense for whoever has no data yet.",
            "oversized-input": "One request takes the service down for everyone.",
            "long-line": "All that follows a long line is lost, and can look like the end of the input.",
            "split-character": "Names and messages in most languages are shown or stored garbled.",
            "unescaped-markup": "What one user typed crashes the command that shows it.",
            "unchecked-setting": "One value in the configuration stops the program, or silently does something else.",
            "race": "An update is lost or doubled, only under load and with no error.",
            "partial-batch": "The data is left partly in its old form and partly in its new one.",
        },
    ),
    **_of(
        Dimension.SECURITY,
        {
            **dict.fromkeys(("open-endpoint", "open-listener"), _ANY_CALLER),
            **dict.fromkeys(("command-injection", "code-execution"), _RUNS_CODE),
            **dict.fromkeys(("plaintext-secret", "committed-secret", "logged-secret", "exposed-secret"), _SECRET_KNOWN),
            **dict.fromkeys(("denylist", "fail-open"), "What the check is there to refuse gets through."),
            "sql-injection": "An outsider reads or changes any row of the database.",
            "unverified-peer": "Credentials and data can be read or forged on the way.",
            "client-trusted": "A caller gains rights or prices that are not theirs.",
            "excess-privilege": "A fault in this feature reaches all that those rights reach.",
            "open-origin": "Another site acts through the browser of whoever visits it.",
            "script-injection": "One user takes over the sessions of others.",
            "path-traversal": "An outsider reads or overwrites any file that the service can.",
            "request-forgery": "An outsider reaches hosts that only the server should.",
            "unsigned-webhook": "An outsider triggers whatever a real event would.",
            "unignored-state": "Private text, and any secret in it, is pushed and stays in the history.",
            "new-dependency": "Code that nobody reviewed runs with the program's rights.",
        },
    ),
    "query-per-item": _scaling(
        "The time of one call grows with the number of items, and it holds a connection throughout.",
        "10 times the round trips, so a call of 0.1 s takes 1 s.",
        "That call takes 10 s, and a few at once use up the connections.",
    ),
    "no-paging": _scaling(
        "The size and the time of one response grow with the whole table.",
        "Each call moves and holds 10 times the data.",
        "A single call can time out or exhaust memory.",
    ),
    "full-scan": _scaling(
        "Each lookup gets slower with everything that was ever stored.",
        "10 times the files are read and parsed, so a lookup of 0.1 s takes 1 s.",
        "That lookup takes 10 s, and holds 100 times the memory.",
    ),
    "blocking-call": _scaling(
        "Unrelated requests wait for the slow one.",
        "10 times as many callers queue behind the slow call.",
        "The queue grows faster than it drains, and requests time out.",
    ),
    "stale-cache": _scaling(
        "Users are shown, or are granted, what is no longer true.",
        "10 times as many reads get the old value.",
        "More instances hold copies, and they disagree with each other.",
    ),
    "unbounded-growth": _scaling(
        "Memory or the disk fills, at a time that depends only on use.",
        "What would last a month lasts 3 days.",
        "It lasts 7 hours.",
    ),
    "rate-limit": _scaling(
        "The provider refuses calls, also those of other features that share the account.",
        "10 times the calls go out in one burst.",
        "Most of them are answered with 429, and retries add more.",
    ),
    **_of(
        Dimension.ERRORS,
        {
            "unbounded-retry": "One permanent failure holds a worker for ever, and an outage gets more load.",
            "silent-failure": "The feature stops working or data goes missing, and nobody is told.",
            "unchecked-status": "An outage or a refusal shows as wrong data, or as an error about parsing.",
            "cascade": "Another system's outage becomes this one's.",
            "half-done": "The stored data contradicts itself until someone repairs it by hand.",
            "emptied-load": "One failed read erases all that was stored.",
            "cached-failure": "A failure outlasts its cause, and trying again does not help.",
            "torn-write": "The next start cannot read its own state.",
            "lost-work": "Work that exists nowhere else cannot be inspected, resumed or recovered.",
            "no-recovery": "Work that was accepted is never done.",
        },
    ),
}
