"""The built-in rule that reports each flaw of an eval, for the reports and old packs that name a flaw by its rule."""

from goalint.analyses.evals.flaws import Flaw

RULE_OF_FLAW = {
    Flaw.CANNOT_FAIL: "E101",
    Flaw.IGNORES_THE_WORK: "E102",
    Flaw.PASSES_ON_NOTHING: "E103",
    Flaw.EXISTENCE_ONLY: "E104",
    Flaw.NO_COMMANDS: "E105",
    Flaw.NO_NEGATIVE_CASE: "E106",
    Flaw.PASSES_BEFORE: "E107",
    Flaw.CHECKS_LESS: "E108",
}
