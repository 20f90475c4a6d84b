"""Generated predicates are judged by goalint, and run in real bash with every combination of their stubs' outcomes."""

from collections import Counter

from goalint.analyses.evals.faults import faults_of
from goalint.analyses.evals.flaws import Flaw
from goalint.analyses.evals.model import Predicate
from goalint.api.evals import judge_command
from shell_predicates import Generator, ever_fails, install_stubs


def test_no_predicate_that_is_called_unable_to_fail_ever_fails_and_most_that_never_do_are_found(tmp_path):
    install_stubs(tmp_path)
    generator, never_failing = Generator(seed=4), Counter()
    for _ in range(250):
        text = generator.predicate()
        faults = faults_of(Predicate(text), judge_command(text))
        flaws = ((fault.flaw, fault.proved) for fault in faults)
        found = [
            flaw for flaw, proved in flaws if flaw is Flaw.CANNOT_FAIL or (flaw is Flaw.IGNORES_THE_WORK and proved)
        ]
        if ever_fails(text, tmp_path, tmp_path):
            assert not found, text
        else:
            never_failing[found[0] if found else None] += 1
    assert 75 < never_failing.total() < 175
    assert never_failing[Flaw.CANNOT_FAIL] + never_failing[Flaw.IGNORES_THE_WORK] >= 0.95 * never_failing.total()
    assert never_failing[Flaw.CANNOT_FAIL] >= 0.85 * never_failing.total()
