"""The public API for rules. The built-in rules use nothing else, so a third-party pack can do all that they do."""

from goalint.change import Change
from goalint.errors import GoalintError, Unreadable
from goalint.facts.outline import Language
from goalint.findings import Confidence, Finding, Level, Rule, rule
from goalint.link.files import Comment, Definition, SourceFile
from goalint.link.program import Program
from goalint.patterns import matcher
from goalint.places import Gap, Role, Side, Site, Step
from goalint.policy.model import Policy
from goalint.snapshot.diff import FileChange
from goalint.snapshot.trees import Snapshot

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
