"""Shell scripts for rules: `parse_shell(text)` gives the nodes of `syntax`."""

from goalint.engine.facts import shell as syntax
from goalint.engine.facts.shell import Script, assignment_in, walk
from goalint.engine.shell.conditions import condition_in
from goalint.languages.shell.frontend import parse_shell

__all__ = ["Script", "assignment_in", "condition_in", "parse_shell", "syntax", "walk"]
