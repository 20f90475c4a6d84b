"""Finds where a plan's code and commands delete stored data or unsaved work.

    tx.Exec("DROP TABLE orders")      # SQL, in a call, a block of its own or a client's command line
    rm -rf ~/.shop/data               # a path whose name says that it holds data
    git reset --hard                  # a row of the table of commands

What is temporary or can be rebuilt, and what a down migration or a rollback undoes, is left out.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from goalint.analyses.guards.naming import words_of
from goalint.analyses.plans.document import Passage
from goalint.engine.facts.nodes import Const, walk
from goalint.engine.shell.options import split_options
from goalint.tools.plan.code import libraries
from goalint.tools.plan.code.blocks import SQL
from goalint.tools.plan.code.commands import CommandLine
from goalint.tools.plan.code.fault import Fault
from goalint.tools.plan.code.tree import PlanCode, PlannedCall, span, title
from goalint.tools.plan.model import Severity

_DESTRUCTIVE_SQL = re.compile(
    r"(?im)(?:^|;)\s*(?P<statement>(?:DROP (?:TABLE|DATABASE|SCHEMA)(?: IF EXISTS)?|TRUNCATE(?: TABLE)?"
    r"|DELETE FROM(?= \S+\s*(?:;|\Z))|ALTER TABLE \S+\s+DROP COLUMN(?: IF EXISTS)?) (?P<name>[^\s;]+))"
)
"""Matches `DROP TABLE orders`, and `DELETE FROM orders` with no condition."""
_SQL_COMMENT = re.compile(r"--.*")
"""Matches `-- a note`."""
_SQL_DOWN = re.compile(r"(?ims)^\s*--\W*(?:goose |migrate\W|\S+[._/])?(?:down|rollback)\b.*")
"""Matches all from `-- +goose Down`, or from `-- 001.down.sql`, on."""
_DISPOSABLE = re.compile(
    r"(?i)(?<![a-z])(?:te?mp\w*|mkdtemp|scratch|tests?|caches?|build|dist|fts\d?|new|staging|venv|node_modules"
    r"|backups?|bak|demo|example|fixtures?)(?![a-z])"
)
"""Matches the end of `orders_tmp`."""
_HOLDS_DATA = re.compile(
    r"(?i)\.(?:db|sqlite3?|duckdb)\b|^~/\S|^/(?:var/lib|srv|home)/"
    r"|(?<![a-z])(?:data|db|database|uploads?|storage)(?:_?(?:dir|path|file))?(?![a-z])"
)
"""Matches `shop.db`, `~/.shop` and `dataDir`."""
_UNDOING = re.compile(r"(?i)\b(?:down(?:grade)?|roll ?back|revert\w*|undo|uninstall\w*|tear ?down)\b(?! -)")
"""Matches the title `Rollback`."""
_ASKED_FOR = frozenset(
    {"delete", "remove", "clear", "purge", "wipe", "reset", "cleanup", "prune", "uninstall", "rebuild", "reindex"}
)
"""A function with such a name deletes because its caller asks for just that."""
_BACK_UP = "Back the data up first and say how it is restored, or keep it until a release after its last reader."


def deletions(code: PlanCode, commands: Sequence[CommandLine]) -> Iterator[Fault]:
    found = [
        *(fault for call in code.calls for fault in _in_call(code, call)),
        *(fault for command in commands for fault in _in_command(command)),
        *_in_sql_blocks(code),
    ]
    return (fault for fault in found if not _UNDOING.search(f"{fault.passage.section} {fault.passage.lead[:40]}"))


def _in_sql_blocks(code: PlanCode) -> Iterator[Fault]:
    for block in code.blocks:
        text = _SQL_COMMENT.sub("", _SQL_DOWN.sub("", block.text)) if block.is_product and block.language == SQL else ""
        for found in _DESTRUCTIVE_SQL.finditer(text):
            passage = block.passage_at(text.count("\n", 0, found.start("statement")) + 1)
            yield from _statement(found, passage, "The plan")


def _statement(found: re.Match[str], passage: Passage, runner: str) -> Iterator[Fault]:
    name = found["name"].strip("\"'`")
    if not _DISPOSABLE.search(name):
        attack = (
            f"{runner} runs {span(found['statement'])}, and no step keeps a copy of what it held. A mistake before "
            "that point, or a return to the old release, finds the old data gone."
        )
        yield Fault("irreversible-migration", passage, span(name), attack, _BACK_UP, Severity.HIGH, answerable=True)


def _in_call(code: PlanCode, call: PlannedCall) -> Iterator[Fault]:
    words = words_of(call.where.name)
    if _UNDOING.search(" ".join(words)) or _ASKED_FOR.intersection(words):
        return
    passage, runner = code.passage(call.where.file, call.node), title(call.where)
    for text in code.statements(call):
        for found in _DESTRUCTIVE_SQL.finditer(text):
            # Emptying a table is how code replaces its rows.
            if not found["statement"].upper().startswith("DELETE") or not _refills(code, call, found["name"]):
                yield from _statement(found, passage, runner)
    written = call.where.file.source(call.node)
    if call.method in libraries.SCHEMA_DROPS and not _DISPOSABLE.search(written):
        names = [each.value for each in call.node.args if isinstance(each, Const) and isinstance(each.value, str)]
        attack = f"{runner} runs {span(written)}, and no step keeps a copy of what it held."
        subject = span(names[-1]) if names else ""
        yield Fault("irreversible-migration", passage, subject, attack, _BACK_UP, Severity.HIGH, answerable=True)
    elif call.is_in(libraries.TREE_REMOVERS | libraries.FILE_REMOVERS) and call.node.args:
        path = written.partition("(")[2]
        made_from = " ".join(call.where.file.source(each) for each in walk(call.node.args[0]))
        is_data = any(map(_HOLDS_DATA.search, [path, *code.strings(call.where, call.node.args[0])]))
        if is_data and not _DISPOSABLE.search(f"{path} {made_from}".replace("Temp", " temp ")):
            attack = f"{runner} deletes stored data with {span(written)}, and no step keeps a copy of it."
            yield Fault("data-loss", passage, span(path[:-1]), attack, _BACK_UP, Severity.HIGH, answerable=True)


def _refills(code: PlanCode, call: PlannedCall, table: str) -> bool:
    texts = (text.lower() for each in code.calls_in(call.where) for text in code.statements(each))
    return any(f"into {table.lower()}" in text for text in texts)


def _in_command(command: CommandLine) -> Iterator[Fault]:
    passage, runner = command.passage, title(command.call.where) if command.call else "The plan"
    if row := command.row_in(libraries.DISCARDS_WORK):
        attack = (
            f"{command.spelling} {row.effect}. When a run fails or is interrupted, the work that it had not saved "
            "goes too."
            if "commit" in row.effect
            else f"{command.spelling} {row.effect}."
        )
        remedy = "Refuse when there is unsaved work, or save it to a branch first."
        yield Fault("lost-work", passage, command.spelling, attack, remedy, answerable=True)
    elif row := command.row_in(libraries.DELETES_DATA):
        if not _DISPOSABLE.search(f"{' '.join(command.words)} {passage.section} {passage.lead}"):
            attack = f"{command.spelling} {row.effect}, and no step keeps a copy."
            subject = span(command.words[-1])
            yield Fault("data-loss", passage, subject, attack, _BACK_UP, Severity.HIGH, answerable=True)
    elif command.words[0] == "rm":
        for path in split_options(command.words[1:])[1]:
            is_source = re.search(r"\.(?:go|py|md|ts|js|sql)$", path)  # store/db.go
            if _HOLDS_DATA.search(path) and not _DISPOSABLE.search(path) and not is_source:
                attack = f"{command.spelling} deletes what is stored there, and no step keeps a copy."
                yield Fault("data-loss", passage, span(path), attack, _BACK_UP, Severity.HIGH, answerable=True)
    elif libraries.SQL_CLIENTS.intersection(command.words):
        for text in (*command.words[1:], command.input):
            for found in _DESTRUCTIVE_SQL.finditer(text):
                yield from _statement(found, passage, runner)
