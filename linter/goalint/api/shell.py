"""Shell scripts for rules: `parse_shell(text)` gives the nodes of `syntax`."""

from goalint.facts import shell as syntax
from goalint.facts.shell import Script, assignment_in, walk
from goalint.facts.shell_conditions import condition_in
from goalint.frontends.shell import parse_shell

__all__ = ["Script", "assignment_in", "condition_in", "parse_shell", "syntax", "walk"]
