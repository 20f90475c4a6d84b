"""The public API for rules. The built-in rules use nothing else, so a third-party pack can do all that they do."""

from goalint.base.errors import GoalintError, Unreadable
from goalint.base.findings import Confidence, Finding, Level
from goalint.base.patterns import matcher
from goalint.base.places import Gap, Role, Side, Site, Step
from goalint.check.change import Change
from goalint.check.rule import Rule, rule
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Comment, Definition, SourceFile
from goalint.engine.link.program import Program
from goalint.repo.policy.model import Policy
from goalint.repo.snapshot.diff import FileChange
from goalint.repo.snapshot.trees import Snapshot

__all__ = [
    "Change",
    "Comment",
    "Confidence",
    "Definition",
    "FileChange",
    "Finding",
    "Gap",
    "GoalintError",
    "Language",
    "Level",
    "Policy",
    "Program",
    "Role",
    "Rule",
    "Side",
    "Site",
    "Snapshot",
    "SourceFile",
    "Step",
    "Unreadable",
    "matcher",
    "rule",
]
