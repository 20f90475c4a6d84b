"""Lowers a plan's Go and Python blocks as a tree in memory, and maps what is found there back to the plan's lines.

    resp, _ := http.Get(url)      # line 40 of the plan, which is no file by itself

    package plan; import "net/http"; func snippet() {
    resp, _ := http.Get(url)      # line 2 of `block40/code.go`, a call of `net/http.Get`
    }

A block gets one line in front, with the imports that it takes for granted. It is tried as a file and as the body of a
function. If neither parses, it is cut before each definition, and the pieces are tried in the same way.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.guards.expressions import last_name
from goalint.analyses.plans.document import Passage, Plan
from goalint.base.escape import shorten
from goalint.engine.facts.nodes import Call, Expr, Loop, Node
from goalint.engine.facts.outline import Language
from goalint.engine.flow.values.results import Event
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.program import Program
from goalint.engine.link.workspace import Workspace
from goalint.engine.solve.questions import PossibleValues
from goalint.engine.solve.terms import HOLE_MARK, SETTING
from goalint.repo.snapshot.trees import Memory
from goalint.tools.plan.code import libraries
from goalint.tools.plan.code.blocks import Block, blocks_of
from goalint.tools.plan.code.fault import Fault
from goalint.tools.plan.model import Severity

_WRAPPER = "snippet"
_SOURCE_CHARACTERS = 60


class _Syntax(NamedTuple):
    """What turns a block of one language into a file."""

    suffix: str
    header: str
    importing: str
    body: str
    """Puts statements in a function. Empty where they may stand at the top level."""
    declaration: str
    """Matches the start of a line that a file may begin with."""
    cut: str
    """Matches the start of a line before which a block may be cut."""


_SYNTAX: dict[str, _Syntax] = {
    Language.GO: _Syntax(
        "go",
        "package plan; ",
        'import "{}"; ',
        f"func {_WRAPPER}() {{{{\n{{}}\n}}}}",
        r"(?:package|import|func|type|const|var) ",  # type Cart struct {
        r"(?:func|type|import) |(?<=\n\}\n)",  # func total(
    ),
    Language.PYTHON: _Syntax("py", "", "import {}; ", "", "", r"(?<=\n\n) {0,4}(?:@|def |async def |class )"),
}
_ELISION = re.compile(r"(?m)^[ \t]*(?:\.\.\.|…)[ \t]*(?:(?://|\(|[a-z]+ [a-z]).*)?$|^package \w+$")
"""Matches a line such as `... (as before)`, and Go's package clause, which the header replaces."""
_IN_WORDS = re.compile(r"(?m)^([ \t]*(?:raise|return)) (?!not |await )\w+ (?!(?:if|in|is|and|or|not|from) )\w[\w ]*$")
"""Matches `raise HTTP 409` and `return the old result`."""
_COMMENTS = re.compile(r"\A(?:\s*(?://.*|/\*(?s:.*?)\*/))*\s*")
"""Matches the `// a note` above Go's first declaration."""


class PlannedCall(NamedTuple):
    """A live call in the plan's code."""

    where: Definition
    event: Event
    node: Call
    name: str
    """The full name of a library's function, such as `net/http.Get`. Empty for anything else."""

    @property
    def method(self) -> str:
        return last_name(self.node)

    @property
    def keys(self) -> tuple[str, str]:
        """The names under which a table may list it: its full name, and its last one after a dot."""
        return self.name, f".{self.method}"

    def is_in(self, table: Container[str]) -> bool:
        return any(key in table for key in self.keys)

    @property
    def spelling(self) -> str:
        return spelling(self.where, self.node)

    @property
    def loops(self) -> list[Loop]:
        return [each for each in self.event.within if isinstance(each, Loop)]

    def argument(self, position: int | None, keyword: str = "") -> Expr | None:
        given = self.node.args[position : position + 1] if position is not None else ()
        return next(iter(given), None) or dict(self.node.keywords).get(keyword)


class PlanCode:
    """The code that a plan says the product will hold."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.blocks = list(blocks_of(plan))
        self.unparsed: list[Passage] = []
        """The first line of each stretch that could not be read as its language."""
        self._workspace = Workspace(jobs=1)
        self._origins: dict[str, tuple[Block, int]] = {}
        self._solvers: dict[Language, PossibleValues] = {}
        sources: dict[str, bytes] = {}
        for block in self.blocks:
            if block.is_product and (syntax := _SYNTAX.get(block.language)):
                for offset, source in self._pieces(block, syntax):
                    path = f"block{block.first + offset}/code.{syntax.suffix}"
                    sources[path], self._origins[path] = source, (block, offset)
        self.program = Program(Memory(sources), self._workspace)
        self.definitions = [each for file in self.program.files(sources) for each in file.definitions]

    def _pieces(self, block: Block, syntax: _Syntax) -> Iterator[tuple[int, bytes]]:
        """The files that a block makes, each with how many lines into the block it starts."""
        text = _ELISION.sub(lambda line: "" if syntax.body else line[0].partition(".")[0] + "...", block.text)
        imports = "".join(map(syntax.importing.format, _implied_imports(block)))
        if source := self._parsed(text, imports, syntax):
            yield 0, source
            return
        starts = sorted({0, *(found.start() for found in re.finditer(f"(?m)^(?:{syntax.cut})", text))})
        for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
            offset = text.count("\n", 0, start)
            piece = textwrap.dedent(text[start:end])
            source = self._parsed(piece, imports, syntax)
            if source is None:
                self.unparsed.append(block.passage_at(offset + 1))
                source = self._without_pseudocode(piece, imports, syntax)
            if source:
                yield offset, source

    def _without_pseudocode(self, text: str, imports: str, syntax: _Syntax) -> bytes | None:
        """The file for a piece whose only fault is a statement in words."""
        plain = _IN_WORDS.sub(r"\1", text)
        return self._parsed(plain, imports, syntax) if plain != text else None

    def _parsed(self, text: str, imports: str, syntax: _Syntax) -> bytes | None:
        is_file = re.match(syntax.declaration, _COMMENTS.sub("", text))
        for form in ["\n{}"] * bool(is_file) + [syntax.body] * bool(syntax.body):
            source = f"{syntax.header}{imports}{form.format(text)}\n".encode(errors="replace")
            path = f"code.{syntax.suffix}"
            file = Program(Memory({path: source}), self._workspace).file(path)
            if file and not file.error_line:
                return source
        return None

    def passage(self, file: SourceFile, node: Node | int) -> Passage:
        return self.passage_on(file.path, file.line(node))

    def passage_on(self, path: str, line: int) -> Passage:
        block, offset = self._origins[path]
        return block.passage_at(offset + line - 1)

    def fault(
        self, kind: str, where: Definition, node: Node, attack: str, remedy: str, severity: Severity = Severity.MEDIUM
    ) -> Fault:
        return Fault(kind, self.passage(where.file, node), subject(where), attack, remedy, severity)

    def strings(self, where: Definition, value: Expr | None) -> list[str]:
        """The strings that a value in a flow may be, with `HOLE_MARK` for each part that is not known."""
        language = where.file.language
        if language not in self._solvers:
            self._solvers[language] = PossibleValues(self.program, language, {}, {})
        found = self._solvers[language].strings(where, value) if value else []
        return [text.replace(SETTING, HOLE_MARK) for text in found]

    def statements(self, call: PlannedCall) -> list[str]:
        """The SQL that a call may run."""
        position = libraries.SQL_METHODS.get(call.method)
        given = None if position is None else call.argument(position)
        if isinstance(given, Call) and last_name(given) == "text":  # SQLAlchemy's wrapper.
            given = next(iter(given.args), None)
        return [" ".join(text.split()) for text in self.strings(call.where, given)]

    @cached_property
    def words(self) -> set[str]:
        """Every word of the product's Go and Python."""
        return {word for each in self.definitions for word in each.words}

    def block_of(self, where: Definition) -> Block:
        return self._origins[where.file.path][0]

    @cached_property
    def functions(self) -> list[Definition]:
        """The functions and methods that the plan writes out, under their own names."""
        return [each for each in self.definitions if is_named(each) and not each.is_class]

    @cached_property
    def _calls(self) -> dict[Definition, list[PlannedCall]]:
        names = self.program.names
        return {
            where: [
                PlannedCall(where, event, event.node, names.qualified(where.file, event.node.callee) or "")
                for event in where.flow.events
                if isinstance(event.node, Call) and not event.dead
            ]
            for where in self.definitions
        }

    @property
    def calls(self) -> Iterator[PlannedCall]:
        return (call for calls in self._calls.values() for call in calls)

    def calls_in(self, where: Definition) -> Sequence[PlannedCall]:
        return self._calls[where]

    def callees(self, call: PlannedCall) -> list[Definition]:
        """The plan's own functions that a call means. Blocks do not import each other, so it goes by the name."""
        found = [each for each in self._by_name.get(call.method, ()) if each is not call.where]
        is_foreign = call.name.partition(".")[0] in libraries.PACKAGES
        return found[-1:] if not is_foreign and len({each.owner for each in found}) == 1 else []

    @cached_property
    def _by_name(self) -> dict[str, list[Definition]]:
        found: dict[str, list[Definition]] = {}
        for function in self.functions:
            found.setdefault(function.name, []).append(function)
        return found

    def reached(self, call: PlannedCall) -> list[PlannedCall]:
        """A call, and those that the plan's own functions make because of it."""
        found, seen = [call], {call.where}
        for each in found:
            for callee in self.callees(each):
                found += self._calls[callee] if callee not in seen else ()
                seen.add(callee)
        return found


def is_named(where: Definition) -> bool:
    return not where.is_module and where.name != _WRAPPER


def title(where: Definition) -> str:
    """How a finding names the code that it is in."""
    return f"`{where.qualified_name}`" if is_named(where) else "this code"


def subject(where: Definition) -> str:
    return title(where) if is_named(where) else ""


def spelling(where: Definition, call: Call) -> str:
    """What is called, as a short code span."""
    return span(re.sub(rf"(?s)(?<=\b{re.escape(last_name(call))})\(.*", "", where.file.source(call), count=1))


def span(text: str) -> str:
    """Code as a short code span on one line."""
    plain = re.sub(f"[{HOLE_MARK}{SETTING}]", "…", text).replace("`", "'")
    return f"`{shorten(' '.join(plain.split()), _SOURCE_CHARACTERS)}`"


def _implied_imports(block: Block) -> Iterator[str]:
    for package in libraries.IMPLIED_IMPORTS[block.language]:
        name = package.rpartition("/")[2]
        # Matches `import json`, `from x import json` and Go's `"encoding/json"`.
        if f"{name}." in block.text and not re.search(rf'(?m)\bimport .*\b{name}\b|^\s*"(?:.*/)?{name}"$', block.text):
            yield package
