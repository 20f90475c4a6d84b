"""Judges a change's claims to have reduced one metric, and gathers what an auditor needs to sign them off.

It is a check with only the rules on claims, in which every claim is *firm*: one that is only inferred from the diff is
held to the same proof as one that the author states. An item's *fate* is its status, with the evidence.
"""

from __future__ import annotations

import hashlib
from collections import Counter
from typing import NamedTuple

from goalint.analyses.claims.gather import stated_claims
from goalint.analyses.claims.model import MESSAGE
from goalint.analyses.env.surfaces import has_own_reader
from goalint.analyses.key_status.counts import KeyCounts, metric_of, went_and_came
from goalint.analyses.key_status.model import Fate, Status, Verdict
from goalint.analyses.metrics.claims import Unchecked
from goalint.analyses.metrics.env import Env
from goalint.analyses.metrics.model import Account
from goalint.base.errors import GoalintError, blaming
from goalint.base.findings import Level
from goalint.base.places import Role
from goalint.check.change import Change
from goalint.check.model import GateSettings, Report
from goalint.check.opening import Request, open_change
from goalint.check.run import judge
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import Program
from goalint.repo.policy.model import ENV
from goalint.repo.snapshot.named import read_named, tracked_path
from goalint.tools.audit.assumptions import assumptions_about
from goalint.tools.audit.items import VERDICTS, split_of

_RULES = ("G1", "G2", "G3", "G4", "X101")
_RULES_ON_ITEMS = ("G106", "G401", "X101")
_STATUS_WORDS = {
    Status.GONE: ("removed", "removed"),
    Status.RETIRED: ("retired", "retired"),
    Status.NEVER_READ: ("dead row", "dead rows"),
    Status.IPC: ("reclassified", "reclassified"),
    Status.REPLACED: ("replaced", "replaced"),
    Status.SURVIVES: ("still read", "still read"),
    Status.RENAMED: ("renamed", "renamed"),
    Status.IPC_FABRICATED: ("fabricated hand-off", "fabricated hand-offs"),
    Status.UNPROVEN: ("unproven", "unproven"),
}
"""How the summary speaks of one key with each status, and of several."""


class PolicyFile(NamedTuple):
    """A policy that applied, with a hash by which a reader can tell that it is the same."""

    name: str
    sha256: str
    """Of its text as UTF-8 with `\\n` line ends."""


class Certificate(NamedTuple):
    """The result of an audit: the verdict, each key's status, and what was searched under which policy."""

    report: Report
    verdict: Verdict | None
    """None when nothing was claimed."""
    metric: KeyCounts | None
    """The counts of environment keys. Under any other metric it is None, and `fates` is empty."""
    fates: list[Fate]
    searched: dict[str, int]
    """How many production files of each kind the head has."""
    policies: list[PolicyFile]
    """The base's and the head's, when they differ. With none, the defaults applied."""
    went: tuple[str, ...] = ()
    """The keys that only the base reads, whether or not they are claimed."""
    came: tuple[str, ...] = ()
    """The keys that only the head reads."""
    assumes: tuple[str, ...] = ()
    """What the proofs that a key is not read take for granted, beyond each key's own `Fate.assumes`."""
    accounts: tuple[Account, ...] = ()
    """That of the audited metric, with both its counts and each item's fate."""

    @property
    def exit_code(self) -> int:
        return {Verdict.FAIL: 1, Verdict.UNPROVEN: 3}.get(self.verdict or Verdict.PASS, 0)

    @property
    def split(self) -> str:
        """Such as `claimed 5: 2 removed, 2 dead rows, 1 reclassified`."""
        if self.metric is None:
            (judgement,) = self.report.change.judgements
            return split_of(judgement.account, judgement.claimed_fall) if self.verdict else "nothing was claimed"
        if not self.fates:
            return "no key was claimed" if self.verdict else "nothing was claimed"
        unknown = [fate for fate in self.fates if fate.status is Status.NEVER_READ and not fate.had_row]
        counts = Counter(fate.status for fate in self.fates if fate not in unknown)
        parts = [
            f"{counts[status]} {words[counts[status] > 1]}" for status, words in _STATUS_WORDS.items() if counts[status]
        ]
        parts += [f"{len(unknown)} that the base never had"] if unknown else []
        return f"claimed {len(self.fates)}: {', '.join(parts)}"


def run_audit(request: Request) -> Certificate:
    """Audits the change that `request` selects."""
    request = request._replace(statement=request.statement._replace(all_firm=True))
    change = open_change(request)
    try:
        if stated_claims(change).metric != ENV:
            return _of_items(change, request)
        report = judge(change, GateSettings(select=_RULES), request)
        with blaming("goalint"):
            fates = [fate for fate in change.fates if fate.key in report.statuses]
            policies = _policy_files(change, request.config)
            verdict, metric = _verdict(report, fates), metric_of(change)
            went, came = went_and_came(change)
            has_proof = any(fate.status in (Status.GONE, Status.RETIRED, Status.NEVER_READ) for fate in fates)
            assumes = tuple(assumptions_about(change.head_reads.program) if has_proof else ())
            accounts = (_worked_out(Env().account(change)),)
            searched = _searched(change.head_reads.program)
            return Certificate(report, verdict, metric, fates, searched, policies, went, came, assumes, accounts)
    finally:
        change.workspace.close()


def _of_items(change: Change, request: Request) -> Certificate:
    report = judge(change, GateSettings(select=_RULES_ON_ITEMS), request)
    with blaming("goalint"):
        (judgement,) = change.judgements
        account = _worked_out(judgement.account)
        for gap in account.gaps:
            raise GoalintError(f"{gap.path}:{gap.line}: {gap.reason}")
        verdicts = {VERDICTS.get(fate.status, Verdict.PASS) for fate in account.fates}
        numbered = [claim for claim in judgement.claims if claim.reduction.has_numbers]
        verdicts |= {Verdict.FAIL} if judgement.miscounts else {Verdict.PASS} if numbered else set()
        # A claim that could not be tested, or a number that was counted in files that could not be read, is not proved.
        if any(isinstance(each, Unchecked) for each in judgement.tested) or (numbered and report.gaps):
            verdicts.add(Verdict.UNPROVEN)
        verdict = max(verdicts, key=list(Verdict).index, default=None)
        searched, policies = _searched(change.head_program), _policy_files(change, request.config)
        assumes = account.metric.assumes
        return Certificate(report, verdict, None, [], searched, policies, assumes=assumes, accounts=(account,))


def _worked_out(account: Account) -> Account:
    """An account works on demand, which it cannot do once its workspace is closed."""
    _ = account.fates, account.came, account.counted, account.real
    return account


def _verdict(report: Report, fates: list[Fate]) -> Verdict | None:
    """The verdict on all the claims. Waived findings count, since a suppression does not make a claim true."""
    verdicts = {fate.verdict for fate in fates}
    results = (*report.results, *report.waived)
    if Verdict.FAIL in verdicts or any(each.rule.level is Level.ERROR and not each.finding.level for each in results):
        return Verdict.FAIL
    claims = report.change.claims
    if Verdict.UNPROVEN in verdicts or (any(count.of_reads for count in claims.counts) and report.change.gaps):
        return Verdict.UNPROVEN
    if any(gap.path == MESSAGE.path for gap in report.gaps):  # A claim may stand in the part that was not read.
        return Verdict.UNPROVEN
    return Verdict.PASS if fates or claims.counts or claims.behaviour_change else None


def _searched(program: Program) -> dict[str, int]:
    kinds = {"Go": Language.GO, "Python": Language.PYTHON, "shell": Language.SHELL}
    found = {name: len(program.paths(language, Role.PRODUCTION)) for name, language in kinds.items()}
    surfaces = (path for path in program.snapshot.entries if has_own_reader(path) and not program.excluded(path))
    return found | {"workflow, Make, container and dotenv": sum(1 for _ in surfaces)}


def _policy_files(change: Change, config: str | None) -> list[PolicyFile]:
    if config is not None and tracked_path(config, change.base, change.head) is None:
        texts = {read_named(config, "policy"): config}
    else:
        sides = (("base", change.base, change.base_policy), ("head", change.head, change.head_policy))
        named = [(tree.text(policy.path), side, policy.path) for side, tree, policy in sides if policy and policy.path]
        is_one = len(named) == 2 and named[0][0] == named[1][0]
        texts = {text: path if is_one else f"{path} in the {side}" for text, side, path in named}
    return [PolicyFile(name, hashlib.sha256(text.encode(errors="replace")).hexdigest()) for text, name in texts.items()]
