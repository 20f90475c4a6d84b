"""Finds three faults in a plan's JavaScript. The engine does not lower that language, so they go by the text.

list.innerHTML = `<li>${note.title}</li>`;       // what someone typed becomes markup
await fetch(url, {method: "POST", body});        // a refusal looks like success
catch (e) { notes = []; }                        // and `saveNotes` then sends `notes`
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.tools.plan.code.blocks import SCRIPT, Block
from goalint.tools.plan.code.fault import Fault
from goalint.tools.plan.code.loads import emptied_load
from goalint.tools.plan.code.texts import FREE_TEXT
from goalint.tools.plan.code.tree import PlanCode

_MARKUP = re.compile(r"(?s)\.(?:(?:inner|outer)HTML *\+?=|insertAdjacentHTML\().{0,4000}?[`'\")\w];$", re.MULTILINE)
"""Matches all of `list.innerHTML = "…";`."""
_TYPED = "|".join(sorted({*FREE_TEXT, "text", "note", "notes", "filename", "path", "command", "username"}))
_SPLICED = re.compile(rf"(?:\$\{{|['\"] *\+ *)((?:\w+\??\.)+(?:{_TYPED})) *(?:\}}|\|\||\?\?|\+)")
"""Matches `${note.title}` and `" + note.title +`."""
_UNREAD_WRITE = re.compile(r"(?m)^[ \t]*await fetch\([^;]{0,400}?method: *['\"](?:POST|PUT|PATCH|DELETE)[^;]*?\}\);")
"""Matches the statement `await fetch(url, {method: "POST"});`."""
_FUNCTION = re.compile(r"(?ms)^(?:export )?(?:async )?function (\w+)\(.{0,8000}?^\}")
"""Matches all of `function load() {…}`, when it starts and ends at the margin."""
_EMPTIED = re.compile(r"catch *(?:\(\w*\) *)?\{\s*(?:console\.\w+\(.*\);\s*)?([\w.]+) = (?:\[\]|\{\});?\s*\}")
"""Matches `catch (e) { notes = []; }`."""


def script_faults(code: PlanCode) -> Iterator[Fault]:
    blocks = [block for block in code.blocks if block.is_product and block.language == SCRIPT]
    for block in blocks:
        yield from _unescaped(block)
        for found in _UNREAD_WRITE.finditer(block.text):
            attack = (
                "This `fetch` drops its response. A 401, 422 or 500 does not throw, so a refused write looks saved."
            )
            yield Fault(
                "unchecked-status", block.passage_of(found.start()), "", attack, "Check `ok`, and show the failure."
            )
    functions = [(block, found) for block in blocks for found in _FUNCTION.finditer(block.text)]
    writers = [found for _, found in functions if "fetch(" in found[0] and "JSON.stringify" in found[0]]
    for block, loader in functions:
        for emptied in _EMPTIED.finditer(loader[0]) if "fetch(" in loader[0] else ():
            saver = next((each for each in writers if each is not loader and emptied[1] in each[0]), None)
            if saver:
                yield emptied_load(
                    block.passage_of(loader.start() + emptied.start()), f"`{loader[1]}`", f"`{saver[1]}`"
                )


def _unescaped(block: Block) -> Iterator[Fault]:
    for statement in _MARKUP.finditer(block.text):
        for found in () if "sanitize" in statement[0] else _SPLICED.finditer(statement[0]):
            attack = (
                f"`{found[1]}` goes into `innerHTML` unescaped. Text with `<` in it breaks the page, and "
                "`<img src=x onerror=…>` runs as script for whoever views it."
            )
            passage = block.passage_of(statement.start() + found.start())
            yield Fault("script-injection", passage, f"`{found[1]}`", attack, "Escape it, or set `textContent`.")
