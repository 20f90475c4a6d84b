"""Parses shell text into the nodes of `goalint.engine.facts.shell`.

    if test -f "$a"; then make all; fi    # its outline is `if c ; then c ; fi`

`outline` reads the simple commands and reduces the script to such an outline. tree-sitter parses the outline, and this
module builds the compound commands from that tree, with each `c` replaced by the command that it stands for.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

from goalint.base import limits
from goalint.engine.facts import shell as sh
from goalint.languages.shell.outline import OutlineReader, Token
from goalint.languages.shell.words import TooDeep

if TYPE_CHECKING:
    from tree_sitter import Node, Parser


def parse_shell(text: str) -> sh.Script:
    """The form of a bash or POSIX script. What is not valid, or is past a limit, becomes `Unparsed`."""
    if len(text) > limits.FILE_BYTES:
        return _refused(text, f"it is larger than {limits.FILE_BYTES:,} bytes")
    reader = _Reader(text)
    try:
        body = reader.block(closed=False)
    except (TooDeep, RecursionError):
        return _refused(text, f"it nests more than {limits.NESTING} deep")
    unparsed = tuple(node for node in sh.walk(body) if isinstance(node, sh.Unparsed))
    return sh.Script(body, tuple(reader.comments[at] for at in sorted(reader.comments)), unparsed, text)


parse_cached = lru_cache(maxsize=256)(parse_shell)
"""For the analyses, which meet the same sourced files and command strings many times."""


def _refused(text: str, reason: str) -> sh.Script:
    whole = sh.Unparsed(reason, sh.Extent(1, 1, text.count("\n") + 1, len(text) - text.rfind("\n")))
    return sh.Script((whole,), (), (whole,), text)


@cache
def _parser() -> Parser:
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


class _Reader(OutlineReader):
    def structure(self, tokens: list[Token]) -> sh.Block:
        return tuple(command for statement in _statements(tokens) for command in _Lowering(statement).commands())


def _statements(tokens: list[Token]) -> list[list[Token]]:
    """The outermost statements. Each is parsed alone, so that a fault in one leaves the others whole."""
    statements: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += token.text in ("if", "while", "until", "for v in c", "case c in", "{", "(")
        depth -= token.text in ("fi", "done", "esac", "}", ")")
        statements[-1].append(token)
        if not depth and token.text in (";", "&"):
            statements.append([])
    return [statement for statement in statements if statement]


def _across(first: sh.Extent, last: sh.Extent) -> sh.Extent:
    return sh.Extent(first.line, first.column, last.end_line, last.end_column)


def _leaf(token: Token) -> sh.Command:
    """The command that a `c` stands for, with its redirects."""
    command = token.command
    assert command is not None
    if isinstance(command, sh.Simple):
        return command._replace(redirects=tuple(token.redirects)) if token.redirects else command
    return _redirected(command, token)


def _redirected(command: sh.Command, last: Token) -> sh.Command:
    if not last.redirects:
        return command
    return sh.Redirected(command, tuple(last.redirects), _across(command.at, last.redirects[-1].at))


class _Unexpected(Exception):
    """The grammar accepted something that bash does not."""


class _Lowering:
    """One outermost statement, from its outline's syntax tree."""

    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = tokens
        self._starts = [0, *accumulate(len(token.text) + 1 for token in tokens)]

    def commands(self) -> sh.Block:
        first, *rest = self._tokens
        if first.text == "c" and not (first.negated or first.defines) and all(token.text == ";" for token in rest):
            return (_leaf(first),)
        root = _parser().parse(" ".join(token.text for token in self._tokens).encode() + b"\n").root_node
        try:
            if not root.has_error:
                return self._block(root.children)
        except _Unexpected:
            pass
        fragments = tuple(_leaf(token) for token in self._tokens if token.text == "c")
        return (sh.Unparsed("it has a syntax error", _across(first.at, self._tokens[-1].at), fragments),)

    def _first(self, node: Node) -> Token:
        """The token at which a node of the syntax tree starts."""
        return self._tokens[min(bisect_right(self._starts, node.start_byte), len(self._tokens)) - 1]

    def _last(self, node: Node) -> Token:
        return self._tokens[min(bisect_left(self._starts, node.end_byte), len(self._tokens)) - 1]

    def _block(self, nodes: Sequence[Node]) -> sh.Block:
        commands: list[sh.Command] = []
        for node in nodes:
            if node.is_named:
                commands.append(self._statement(node))
            elif node.type == "&" and commands:
                commands[-1] = sh.Background(commands[-1], commands[-1].at)
        return tuple(commands)

    def _statement(self, node: Node) -> sh.Command:
        """Lists and pipelines are flattened and grouped again, since the grammar mixes up their precedence."""
        pipelines: list[tuple[list[Node], list[str]]] = [([], [])]
        operators = []
        pending = [node]
        while pending:
            item = pending.pop()
            if item.type in ("list", "pipeline"):
                pending.extend(reversed(item.children))
            elif item.type in ("&&", "||"):
                operators.append(item.type)
                pipelines.append(([], []))
            elif item.type in ("|", "|&"):
                pipelines[-1][1].append(item.type)
            else:
                pipelines[-1][0].append(item)
        commands = tuple(self._pipeline(*pipeline) for pipeline in pipelines)
        return (
            sh.AndOr(commands, tuple(operators), _across(commands[0].at, commands[-1].at)) if operators else commands[0]
        )

    def _pipeline(self, nodes: list[Node], operators: list[str]) -> sh.Command:
        commands = tuple(self._command(node) for node in nodes)
        at = _across(commands[0].at, commands[-1].at)
        command = sh.Pipeline(commands, tuple(operators), at) if operators else commands[0]
        return sh.Not(command, at) if self._first(nodes[0]).negated else command

    def _command(self, node: Node) -> sh.Command:
        first, last = self._first(node), self._last(node)
        at = _across(first.at, last.at)
        if first is last and first.text == "c":
            command = _leaf(first)
        else:
            command = _redirected(self._compound(node, first, at), last)
        return sh.Function(first.defines[0], command, _across(first.defines[1], at)) if first.defines else command

    def _compound(self, node: Node, first: Token, at: sh.Extent) -> sh.Command:
        children = node.children
        match node.type:
            case "subshell":
                return sh.Subshell(self._block(children), at)
            case "compound_statement":
                return sh.Group(self._block(children), at)
            case "if_statement":
                return self._if(children, at)
            case "while_statement":
                body = self._block(children[-1].children)
                return sh.While(self._block(children[:-1]), body, at, until=first.text == "until")
            case "for_statement":
                body = self._block(children[-1].children)
                if isinstance(first.command, sh.Arithmetic):
                    return sh.CountedFor(first.command.expression, body, at)
                return sh.For(first.name, first.words, body, at)
            case "case_statement" if first.words:
                return sh.Case(first.words[0], tuple(self._arm(arm) for arm in children if arm.type == "case_item"), at)
        raise _Unexpected

    def _if(self, children: list[Node], at: sh.Extent) -> sh.If:
        own = [child for child in children if child.type not in ("elif_clause", "else_clause")]
        clauses = [own, *(child.children for child in children if child.type == "elif_clause")]
        otherwise = [node for child in children if child.type == "else_clause" for node in child.children]
        branches = []
        for clause in clauses:
            then = [node.type for node in clause].index("then")
            branches.append(sh.Branch(self._block(clause[:then]), self._block(clause[then:])))
        return sh.If(tuple(branches), self._block(otherwise), at)

    def _arm(self, node: Node) -> sh.Arm:
        last = self._last(node)
        terminator = last.name if last.text == ";;" else ";;"
        return sh.Arm(self._first(node).words or (), self._block(node.children[1:]), terminator)
