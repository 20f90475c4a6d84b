"""Finds the lines of a script that spell a key in a way that following the script does not explain.

    tool --from-env APP_X            # an unknown program may read the key that it is given
    echo 'port=$APP_X' > template    # something else may expand the text
    echo "APP_X is gone"             # only a message, so it is not doubtful

Only the text is read. A doubt keeps a claim that the key is gone from being proved.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from goalint.analyses.env.model import spells
from goalint.engine.facts import shell as sh
from goalint.languages.shell.frontend import parse_shell

# Matches `echo` and `log_warning`.
_MESSAGE = r"(?i)echo|printf?|cat|:|.*(?:log|warn|err|die|fail|fatal|abort|info|debug|msg|say|note|usage|help).*"
# Matches `grep` and `export`, whose use of a key is understood.
_KNOWN = r"[ef]?grep|rg|git|sed|export|unset|local|declare|typeset|readonly|read|getopts|printenv|test|\[|env"
_PASSES_ON = ("-e", "--env", "-u", "--build-arg")
"""The options after which a key is handed on or unset, and not read."""


def doubtful_lines(text: str, key: str) -> list[int]:
    """Where `$KEY` is in text that something else may expand, or the key is an unknown program's argument."""
    script = parse_shell(text)
    nodes = list(sh.walk(script.body))
    functions = {node.name for node in nodes if isinstance(node, sh.Function)}
    piped = {command.at for node in nodes if isinstance(node, sh.Pipeline) for command in node.commands[:-1]}
    lines = text.split("\n")
    words = [
        word
        for node in nodes
        if isinstance(node, sh.Simple)
        for word in _doubtful_words(node, key, node.at in piped, node.name in functions)
    ]
    spans = [range(word.at.line, min(word.at.end_line, len(lines)) + 1) for word in words]
    return sorted({next((n for n in span if spells(lines[n - 1], key)), span.start) for span in spans})


def _doubtful_words(command: sh.Simple, key: str, is_piped: bool, is_function: bool) -> Iterator[sh.Word]:
    name = command.name or ""
    is_message = re.fullmatch(_MESSAGE, name[:100]) is not None
    is_saved = any(each.operator in (">", ">>") and not _is_device(each.target) for each in command.redirects)
    if re.fullmatch(_KNOWN, name) or (is_message and not is_saved and not is_piped):
        return
    inputs = [each.target for each in command.redirects if each.operator.startswith("<<")]
    expansion = re.compile(rf"\$[{{(]*{re.escape(key)}\b")  # Matches `$KEY`, `${KEY` and `$(KEY`.
    for word in (*command.words, *inputs):
        if any(isinstance(part, sh.Text) and expansion.search(part.value) for part in word.parts):
            yield word
    for before, word in pairwise(command.words):
        # Matches `KEY`, `--from=KEY`, `env:KEY` and `%KEY`.
        is_named = re.fullmatch(rf"(?:--[\w-]+=|env:|%)?{re.escape(key)}", word.literal or "")
        if is_named and not is_message and not is_function and before.literal not in _PASSES_ON:
            yield word


def _is_device(target: sh.Word) -> bool:
    return (target.literal or "").startswith("/dev/")
