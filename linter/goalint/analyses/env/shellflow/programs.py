"""What the programs that a script starts do with its environment and with their input."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from goalint.analyses.env.model import HOLE, Launch, Style
from goalint.analyses.env.shellflow import files, filters, scans, tables
from goalint.analyses.env.shellflow.machine import PLACEHOLDER, Machine
from goalint.analyses.env.shellflow.python import read_python
from goalint.analyses.env.shellflow.state import ALL_EXPORTED, ARGUMENTS, OUTPUT, Variable
from goalint.analyses.env.shellflow.values import (
    ROOT,
    SYNTAX,
    UNKNOWN,
    Piece,
    Value,
    either,
    joined,
    mapped,
    opaque,
    template_of,
    text_of,
    transformed,
)
from goalint.base.places import Site
from goalint.engine.shell.tools import GREP_LETTERS, PATH_PARTS
from goalint.engine.shell.wrappers import SHELLS

_PROGRAMS = 8
"""How many alternatives of a program and its first argument each get a launch."""
_ARGUMENTS = 24
_PYTHON_RUNNERS = ("uv", "poetry", "pipenv", "pdm", "hatch", "conda")
_TEMPLATE_KEY = r"\$\{?((?:[A-Za-z_]|\{\?\})(?:\w|\{\?\})*)"


def start(m: Machine, argv: Sequence[Value], site: Site) -> None:
    """Runs a program that is neither a function nor a builtin."""
    name = tables.program_of(template_of(argv[0]))
    arguments = argv[1:]
    if name in tables.SILENT:
        return
    inputs = _inline_reads(m, name, arguments, site)
    if name not in tables.UTILITIES:
        m.passed_on.update(piece.text for argument in arguments for piece in argument)
        _launch(m, argv, site)
        if _child_shell(m, name, argv, site):
            return
    output = _output(m, name, arguments, site)
    output = output or opaque(m.stdin, *arguments, *inputs)
    if name in tables.DECODERS:
        output = tuple(piece._replace(encoded=not piece.exact) for piece in output)
    m.print(output)


def _launch(m: Machine, argv: Sequence[Value], site: Site) -> None:
    heads: list[tuple[str, ...]] = [()]
    for value in argv[:2]:
        texts = [piece.text for piece in value] if len(heads) * len(value) <= _PROGRAMS else [template_of(value)]
        heads = [(*head, text) for head in heads for text in texts]
    rest = [template_of(value) for value in argv[2:_ARGUMENTS]]
    for head in heads:
        m.launch(Launch(site, tuple(m.absolute(text) if _is_path(text) else text for text in (*head, *rest))))


def _is_path(text: str) -> bool:
    return text.startswith(("./", "../")) or re.fullmatch(r"[\w./-]+\.(?:sh|bash|py|go)", text) is not None


def _child_shell(m: Machine, name: str, argv: Sequence[Value], site: Site) -> bool:
    """Follows `sh -c text`, also as the tail of another command, and a shell that reads its input."""
    texts = [template_of(value) for value in argv]
    if texts[:2] == [HOLE, "-c"] and not re.search(r"\bimport\b|print\(", "".join(texts)):
        texts[0] = "sh"  # Such as `"$SHELL" -c`.
    shell = next((n for n, text in enumerate(texts) if tables.program_of(text) in (*SHELLS, "su")), None)
    script = files.written(m, argv[1 if shell == 0 and argv[1:] else 0])
    if shell is None and not script:
        return False
    shell = shell or 0
    option = next((n for n in range(shell + 1, len(texts) - 1) if re.fullmatch(r"-[a-z]*c[a-z]*", texts[n])), None)
    if option is not None:
        option += texts[option + 1] == "--" and option + 2 < len(texts)
        code, given = argv[option + 1], argv[option + 3 :]
    elif script:
        code, given = script, argv[2 if name in SHELLS else 1 :]
    elif name in SHELLS and ("-s" in texts or all(text.startswith("-") for text in texts[1:])):
        code, given = m.stdin, [value for value in argv[1:] if not template_of(value).startswith("-")]
    else:
        return False

    def run() -> None:
        kept = {key: each for key, each in m.state.variables.items() if each.exported or key in (OUTPUT, "PWD")}
        # What the parent has overwritten without exporting is, if the operator set it, exported with the new value.
        hidden = {key: Variable(UNKNOWN) for key, each in m.state.variables.items() if not each.inherited}
        m.state.variables = {**hidden, **kept, ARGUMENTS: Variable(items=tuple(given))}
        m.state.variables.pop(ALL_EXPORTED, None)
        m.run_text(code, site, "sh -c")

    m.print(m.capture(run))
    return True


def _inline_reads(m: Machine, name: str, arguments: Sequence[Value], site: Site) -> list[Value]:
    """The values that code of another language reads, when it is given as an argument or as input."""
    texts = [template_of(argument) for argument in arguments]
    runs_python = name in _PYTHON_RUNNERS and "python" in map(tables.program_of, texts)
    if name == "python" or runs_python or (name == HOLE and texts[:1] in (["-c"], ["-"])):
        given = [arguments[n + 1] for n, text in enumerate(texts[:-1]) if re.fullmatch(r"-[A-Za-z]*c", text)]
        place = site if given else m.stdin_site or site
        return [value for code in (given or [m.stdin])[0] for value in read_python(m, code, place, not given)]
    if name not in tables.INLINE_READS:
        return []
    codes = [(argument, site) for argument in arguments]
    if name not in tables.UTILITIES:
        codes.append((m.stdin, m.stdin_site or site))
    whole = [code for code, _ in codes if any(re.search(tables.WHOLE_ENVIRONMENT, piece.text) for piece in code)]
    return [scans.picked(m, scans.keys_named_in(code), site, name) for code in whole] + [
        m.lookup_exported(key, place, name)
        for code, place in codes
        for piece in code
        for key in _keys_in(piece, tables.INLINE_READS[name], arguments)
    ]


def _keys_in(code: Piece, pattern: str, arguments: Sequence[Value]) -> Iterator[Piece]:
    for found in re.finditer(pattern, code.text):
        written = found.group(found.lastindex or 0)
        is_computed = found.lastindex == found.re.groups
        yield from _bound(written, arguments) if is_computed else (code.saying(written),)


def _bound(name: str, arguments: Sequence[Value]) -> Value:
    """The value that `awk -v name=…` or `jq --arg name …` gives."""
    for place, argument in enumerate(arguments):
        if template_of(argument).startswith(f"{name}="):
            return mapped(argument, lambda text: text.partition("=")[2])
        if f"${text_of(argument)}" == name and arguments[place + 1 :]:
            return arguments[place + 1]
    return UNKNOWN


def _output(m: Machine, name: str, arguments: Sequence[Value], site: Site) -> Value | None:
    listings = [argument for argument in arguments if scans.is_listing(files.written(m, argument))]
    if listings or scans.is_listing(m.stdin):
        listing = files.written(m, listings[0]) if listings else m.stdin
        if found := _scan(m, name, listing, [each for each in arguments if each not in listings], site):
            return found
    if name in _TOOLS:
        return _TOOLS[name](m, arguments, site)
    if not m.is_captured:
        return None
    if name in (*PATH_PARTS, "realpath", "readlink"):
        _, paths = SYNTAX.options(arguments)
        return mapped(paths[0], lambda path: _path_printed(name, path) + "\n") if len(paths) == 1 else None
    if name == "cut":
        return transformed(m.stdin, arguments, filters.cut)
    if name in filters.FILTERS:
        return transformed(m.stdin, arguments, lambda text, given: filters.filtered(name, text, given))
    return None


def _path_printed(tool: str, path: str) -> str:
    """Links are taken to lead nowhere else. A hole at a path's end may hide any number of folders."""
    return HOLE if tool == "dirname" and path.endswith(HOLE) else PATH_PARTS.get(tool, str)(path)


def _scan(m: Machine, name: str, listing: Value, arguments: Sequence[Value], site: Site) -> Value | None:
    """What a filter makes of a listing of the environment."""
    if name in ("sort", "uniq", "head", "tail", "tee", "tr", "strings", "cat"):
        return listing
    if name not in ("grep", "sed", "awk"):
        named = scans.keys_named_in(either(arguments)) if name in (*tables.INLINE_READS, "python") else []
        return opaque(scans.picked(m, named, site, f"env | {name}")) if named else None
    written, operands = SYNTAX.options(arguments, "mABC" if name == "grep" else "F")
    options = {GREP_LETTERS.get(option, option) for option in written}
    if not operands or (name == "grep" and "v" in options):
        return listing
    given = [piece for operand in operands for piece in operand if not piece.text.startswith("-")]
    if name == "grep":
        whole = "w" in options or "x" in options
        keys = [piece.saying(key) for piece in given for key in scans.keys_in_regex(piece.text, whole)]
        keys = [key.saying(key.text.upper()) for key in keys] if "i" in options else keys
    else:
        keys = [piece.saying(key) for piece in given for key in scans.keys_in_program(piece.text)]
        names = [name for piece in given for name in re.findall(r"\$1\s*==\s*(\w+)", piece.text)]
        keys += [key for name in names for key in _bound(name, arguments)]
        keys = keys or (scans.keys_named_in(either(operands)) if name == "awk" else [])
    if not keys:
        return listing if name == "grep" else scans.NAMES
    lines = scans.picked(m, keys, site, f"env | {name}")
    return lines if name == "grep" else mapped(lines, lambda _: HOLE)


def _cat(m: Machine, arguments: Sequence[Value], site: Site) -> Value | None:
    if not m.is_captured:
        return None
    return joined([files.contents(m, argument) for argument in arguments]) if arguments else m.stdin


def _envsubst(m: Machine, arguments: Sequence[Value], site: Site) -> Value | None:
    _, formats = SYNTAX.options(arguments)
    inputs = []
    for piece in formats[0] if formats else m.stdin:
        keys = re.findall(_TEMPLATE_KEY, piece.text.replace(PLACEHOLDER, HOLE))
        if piece.text.strip() == HOLE and not piece.listing:
            inputs.append(m.lookup_exported(piece.saying(HOLE), site, "envsubst", Style.SCAN))
        inputs += [m.lookup_exported(piece.saying(key), site, "envsubst") for key in dict.fromkeys(keys)]
    return opaque(*inputs)


def _which(m: Machine, arguments: Sequence[Value], site: Site) -> Value | None:
    return either([tuple(piece._replace(computed=True) for piece in arguments[-1])]) if arguments else None


def _mktemp(m: Machine, arguments: Sequence[Value], site: Site) -> Value | None:
    """Its own name for each place, so that what is written there can be found again."""
    return (Piece(f"/tmp/tmp.{site.line}.{site.column}", computed=True),)


def _git(m: Machine, arguments: Sequence[Value], site: Site) -> Value | None:
    return (Piece(ROOT + "\n", computed=True),) if "--show-toplevel" in map(text_of, arguments) else None


def _container(m: Machine, arguments: Sequence[Value], site: Site) -> Value | None:
    """`docker run -e K=v` sets a key for the container, and `-e K` passes one on."""
    for before, argument in pairwise(arguments):
        for piece in argument if text_of(before) in ("-e", "--env") else ():
            key, equals, rest = piece.text.partition("=")
            if key.isidentifier() and (equals or m.variable(key).inherited):
                value = piece.saying(rest) if equals else Piece(HOLE, frozenset([(key, site)]))
                mark = m.write(key, (value,), site, "docker -e", piece.saying(key))
                if not m.state.dead:
                    m.ledger.launch(next(reversed(m.launched)), [mark])
    return None


_TOOLS: dict[str, Callable[[Machine, Sequence[Value], Site], Value | None]] = {
    "cat": _cat,
    "envsubst": _envsubst,
    "git": _git,
    "which": _which,
    "mktemp": _mktemp,
    "docker": _container,
    "podman": _container,
}
