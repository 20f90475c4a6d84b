"""The API on evals, for new packs and for old ones."""

from eval_cases import snapshot
from goalint.api import Change, Policy
from goalint.api.evals import Fault, Flaw, command_faults, eval_findings, new_faults
from goalint.repo.snapshot.span import Span


def test_an_old_pack_still_asks_by_rule_id():
    head = snapshot({"evals/a.sh": "#!/bin/sh\npytest || true\n"})
    change = Change(Span(snapshot({}), head, "a case"), policy=Policy())
    (fault,) = new_faults(change, Flaw.CANNOT_FAIL)

    assert [finding.message for finding in eval_findings(change, "E101")] == [fault.message]
    assert list(eval_findings(change, "E102")) == new_faults(change, Flaw.IGNORES_THE_WORK) == []
    assert [f"{each.rule}" for each in command_faults("pytest || true")] == ["E101"]
    assert Fault("E101", fault.site, "a message").flaw is Flaw.CANNOT_FAIL
