"""Judges evals that are given as text, beside a small project that they can look at."""

from goalint.analyses.evals.survey import survey_of
from goalint.check.change import Change
from goalint.check.rule_ids import RULE_OF_FLAW
from goalint.repo.policy.model import Policy
from goalint.repo.snapshot.span import Span
from goalint.repo.snapshot.trees import Memory

PROJECT = {
    "go.mod": "module example.com/shop\n",
    "cart/cart.go": "package cart\n\nfunc Total() int { return 1 }\n",
    "cart/cart_test.go": 'package cart\n\nimport "testing"\n\nfunc TestTotal(t *testing.T) {}\n',
    "tax/tax.go": "package tax\n",
    "shop/app.py": "def total():\n    return 1\n",
    "tests/test_app.py": "class TestCart:\n    def test_total(self):\n        pass\n",
    "docs/guide.md": "# Guide\n",
    "scripts/lib.sh": "add() { echo $(($1 + $2)); }\n",
    "evals/lib/assert.sh": 'must() { "$@" || exit 1; }\ntry() { "$@" || echo "failed: $*"; }\n',
}


def snapshot(files):
    return Memory({path: text.encode() for path, text in {**PROJECT, **files}.items() if text is not None})


def survey(head, base=None):
    return survey_of(Change(Span(snapshot(base or {}), snapshot(head), "a case"), policy=Policy()))


def rules(head, base=None):
    """The rule of each fault, with a `?` after one that is not proved. Nothing may be left unread."""
    found = survey(head, base)
    assert not found.gaps
    return " ".join(RULE_OF_FLAW[fault.flaw] + "?" * (not fault.proved) for fault in found.faults)
