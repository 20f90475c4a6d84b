"""What the programs that a script starts do with its environment and with their input.

    ./server --port 80             # a launch, whose child gets every exported variable
    sh -c 'echo $APP_X'            # a child shell, which is followed
    jq -n 'env.APP_Y'              # code on a command line, which reads APP_Y
    env | grep '^APP_Z='           # a filter on a listing of the environment, which reads APP_Z

`tables` sorts programs into kinds. An argument is a `Value`: the set of strings that it may be, each a `Variant` that
may have holes (`values.py`). A *listing* is text that lists the environment, as `env` prints it (`scans.py`).
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from goalint.analyses.env.model import HOLE, Launch, Style
from goalint.analyses.env.shellflow import files, filters, scans, tables
from goalint.analyses.env.shellflow.abstract_shell import PLACEHOLDER, AbstractShell
from goalint.analyses.env.shellflow.python import read_python
from goalint.analyses.env.shellflow.state import ALL_EXPORTED, ARGUMENTS, OUTPUT, Variable
from goalint.analyses.env.shellflow.values import (
    ROOT,
    UNKNOWN,
    Value,
    Variant,
    either,
    has_expansion,
    joined,
    mapped,
    opaque,
    template_of,
    text_of,
    transformed,
)
from goalint.analyses.env.shellflow.variables import SYNTAX, lines_of
from goalint.base import limits
from goalint.base.places import Site
from goalint.engine.shell.tools import GREP_LETTERS, PATH_PARTS
from goalint.engine.shell.wrappers import SHELLS

_PYTHON_RUNNERS = ("uv", "poetry", "pipenv", "pdm", "hatch", "conda")
# Matches `$APP_X` and `${APP_{?}`.
_TEMPLATE_KEY = r"\$\{?((?:[A-Za-z_]|\{\?\})(?:\w|\{\?\})*)"


def start(shell: AbstractShell, argv: Sequence[Value], site: Site) -> None:
    """Runs a program that is neither a function nor a builtin."""
    name = tables.program_of(template_of(argv[0]))
    arguments = argv[1:]
    if name in tables.SILENT:
        return
    inputs = _inline_reads(shell, name, arguments, site)
    if name in tables.EXPANDERS and (name != "dockerize" or "-template" in map(text_of, arguments)):
        inputs.append(shell.read(HOLE, site, name, None, Style.SCAN))
    if name not in tables.UTILITIES:
        shell.possible_callees.update(variant.text for argument in arguments for variant in argument)
        _launch(shell, argv, site)
        if _child_shell(shell, name, argv, site):
            return
    output = _output(shell, name, arguments, site)
    _hand_over(shell, name, arguments, site, is_followed=output is not None)
    output = output or opaque(shell.stdin, *arguments, *inputs)
    if name in tables.EDITORS and shell.is_captured and _edits_expansions(shell, name, arguments):
        output = tuple(variant._replace(from_file=not variant.exact) for variant in output)
    if name in tables.DECODERS:
        output = tuple(variant._replace(encoded=not variant.exact) for variant in output)
    shell.print(output)


def _hand_over(shell: AbstractShell, name: str, arguments: Sequence[Value], site: Site, is_followed: bool) -> None:
    """What a program is given leaves the script, unless it is only shown or its output `is_followed`."""
    if name == "tee":
        for path in SYNTAX.options(arguments)[1]:
            files.write(shell, path, shell.stdin, site)
    to_child = name in tables.CONTAINERS
    if name in tables.SHOWING or (name in tables.UTILITIES and (is_followed or name in ("cat", "cut", "tr"))):
        return
    given = [shell.stdin, *(files.written(shell, each) or each for each in arguments)]
    for before, value in zip([UNKNOWN, UNKNOWN, *arguments], given, strict=False):
        # A utility looks no key up, other than those that were found.
        if name not in tables.UTILITIES or scans.is_listing(value):
            is_scanned = is_followed and not to_child and scans.is_listing(value)
            place = (value is shell.stdin and not scans.is_listing(value) and shell.stdin_site) or site
            shell.hand_over(value, place, name, template_of(before), to_child or is_scanned)


def _edits_expansions(shell: AbstractShell, name: str, arguments: Sequence[Value]) -> bool:
    """Whether the text that a filter edits may have expansions, which its output then keeps."""
    paths = SYNTAX.options(arguments)[1][1:] if name != "tr" else []
    text = files.contents(shell, paths[-1]) if paths else shell.stdin
    return any(each.from_file or has_expansion(each.text) for each in text)


def _launch(shell: AbstractShell, argv: Sequence[Value], site: Site) -> None:
    """Records a launch for each likely choice of the first two words, which tell what program it is."""
    heads: list[tuple[str, ...]] = [()]
    for value in argv[:2]:
        texts = (
            [variant.text for variant in value]
            if len(heads) * len(value) <= limits.SCRIPT_PROGRAMS
            else [template_of(value)]
        )
        heads = [(*head, text) for head in heads for text in texts]
    rest = [template_of(value) for value in argv[2 : limits.SCRIPT_ARGUMENTS]]
    rest += [HOLE] if argv[limits.SCRIPT_ARGUMENTS :] else []
    for head in heads:
        shell.launch(Launch(site, tuple(shell.absolute(text) if _is_path(text) else text for text in (*head, *rest))))


def _is_path(text: str) -> bool:
    return text.startswith(("./", "../")) or re.fullmatch(r"[\w./-]+\.(?:sh|bash|py|go)", text) is not None


def _child_shell(shell: AbstractShell, name: str, argv: Sequence[Value], site: Site) -> bool:
    """Follows `sh -c text`, also as the tail of another command, and a shell that reads its input."""
    texts = [template_of(value) for value in argv]
    if texts[:2] == [HOLE, "-c"] and not re.search(r"\bimport\b|print\(", "".join(texts)):
        texts[0] = "sh"  # Such as `"$SHELL" -c`.
    position = next((n for n, text in enumerate(texts) if tables.program_of(text) in (*SHELLS, "su")), None)
    script = files.written(shell, argv[1 if position == 0 and argv[1:] else 0])
    if position is None and not script:
        return False
    position = position or 0
    # Matches `-c` and `-euc`.
    option = next((n for n in range(position + 1, len(texts) - 1) if re.fullmatch(r"-[a-z]*c[a-z]*", texts[n])), None)
    if option is not None:
        option += texts[option + 1] == "--" and option + 2 < len(texts)
        code, given = argv[option + 1], argv[option + 3 :]  # The word after the code is `$0`.
    elif script:
        code, given = script, argv[2 if name in SHELLS else 1 :]
    elif name in SHELLS and ("-s" in texts or all(text.startswith("-") for text in texts[1:])):
        code, given = shell.stdin, [value for value in argv[1:] if not template_of(value).startswith("-")]
    else:
        return False

    def run() -> None:
        kept = {key: each for key, each in shell.state.variables.items() if each.exported or key in (OUTPUT, "PWD")}
        # A variable that the parent set without exporting still reaches the child if it was in the environment.
        hidden = {key: Variable(UNKNOWN) for key, each in shell.state.variables.items() if not each.inherited}
        shell.state.variables = {**hidden, **kept, ARGUMENTS: Variable(items=tuple(given))}
        shell.state.variables.pop(ALL_EXPORTED, None)
        shell.run_text(code, site, "sh -c")

    shell.print(shell.capture(run))
    return True


def _inline_reads(shell: AbstractShell, name: str, arguments: Sequence[Value], site: Site) -> list[Value]:
    """The values that code of another language reads, when it is given as an argument or as input."""
    texts = [template_of(argument) for argument in arguments]
    runs_python = name in _PYTHON_RUNNERS and "python" in map(tables.program_of, texts)
    if name == "python" or runs_python or (name == HOLE and texts[:1] in (["-c"], ["-"])):
        given = [arguments[n + 1] for n, text in enumerate(texts[:-1]) if re.fullmatch(r"-[A-Za-z]*c", text)]
        place = site if given else shell.stdin_site or site
        return [value for code in (given or [shell.stdin])[0] for value in read_python(shell, code, place, not given)]
    if name not in tables.INLINE_READS:
        return []
    codes = [(argument, site) for argument in arguments]
    if name not in tables.UTILITIES:
        codes.append((shell.stdin, shell.stdin_site or site))
    whole = [code for code, _ in codes if any(re.search(tables.WHOLE_ENVIRONMENT, variant.text) for variant in code)]
    return [scans.read_from_listing(shell, scans.keys_named_in(code) or [*UNKNOWN], site, name) for code in whole] + [
        shell.lookup_exported(key, place, name)
        for code, place in codes
        for variant in code
        for key in _keys_in(variant, tables.INLINE_READS[name], arguments)
    ]


def _keys_in(code: Variant, pattern: str, arguments: Sequence[Value]) -> Iterator[Variant]:
    """The keys that code reads, where `pattern` is its row of `INLINE_READS`."""
    for found in re.finditer(pattern, code.text):
        written = found.group(found.lastindex or 0)
        is_computed = found.lastindex == found.re.groups  # The last group is for a variable, as in `ENVIRON[name]`.
        yield from _value_given_for(written, arguments) if is_computed else (code.with_text(written),)


def _value_given_for(name: str, arguments: Sequence[Value]) -> Value:
    """The value that `awk -v name=…` or `jq --arg name …` gives."""
    for place, argument in enumerate(arguments):
        if template_of(argument).startswith(f"{name}="):
            return mapped(argument, lambda text: text.partition("=")[2])
        if f"${text_of(argument)}" == name and arguments[place + 1 :]:
            return arguments[place + 1]
    return UNKNOWN


def _output(shell: AbstractShell, name: str, arguments: Sequence[Value], site: Site) -> Value | None:
    """What a program prints, or None if that is not known."""
    listings = [argument for argument in arguments if scans.is_listing(files.written(shell, argument))]
    if listings or scans.is_listing(shell.stdin):
        listing = files.written(shell, listings[0]) if listings else shell.stdin
        if found := _scan(shell, name, listing, [each for each in arguments if each not in listings], site):
            return found
    if name in _TOOLS:
        return _TOOLS[name](shell, arguments, site)
    if not shell.is_captured:
        return None
    if name in (*PATH_PARTS, "realpath", "readlink"):
        _, paths = SYNTAX.options(arguments)
        return mapped(paths[0], lambda path: _path_printed(name, path) + "\n") if len(paths) == 1 else None
    if name == "cut":
        return transformed(shell.stdin, arguments, filters.cut)
    if name in filters.FILTERS:
        return transformed(shell.stdin, arguments, lambda text, given: filters.filtered(name, text, given))
    return None


def _path_printed(tool: str, path: str) -> str:
    """Links are taken to lead nowhere else. A hole at a path's end may hide any number of folders."""
    return HOLE if tool == "dirname" and path.endswith(HOLE) else PATH_PARTS.get(tool, str)(path)


def _scan(shell: AbstractShell, name: str, listing: Value, arguments: Sequence[Value], site: Site) -> Value | None:
    """What a filter makes of a listing of the environment."""
    if name in ("sort", "uniq", "head", "tail", "tee", "tr", "strings", "cat"):
        return listing
    if name not in ("grep", "sed", "awk"):
        named = scans.keys_named_in(either(arguments)) if name in (*tables.INLINE_READS, "python") else []
        return opaque(scans.read_from_listing(shell, named, site, f"env | {name}")) if named else None
    written, operands = SYNTAX.options(arguments, "mABC" if name == "grep" else "F")  # These options take a value.
    options = {GREP_LETTERS.get(option, option) for option in written}
    if not operands or (name == "grep" and "v" in options):
        return listing
    given = [variant for operand in operands for variant in operand if not variant.text.startswith("-")]
    if name == "grep":
        if "f" in options:
            given = [line for line in lines_of(files.contents(shell, operands[0])) if line.text]
        whole = "w" in options or "x" in options
        keys = [variant.with_text(key) for variant in given for key in scans.keys_in_regex(variant.text, whole)]
        keys = [key.with_text(key.text.upper()) for key in keys] if "i" in options else keys
    else:
        keys = [variant.with_text(key) for variant in given for key in scans.keys_in_program(variant.text)]
        names = [name for variant in given for name in re.findall(r"\$1\s*==\s*(\w+)", variant.text)]
        keys += [key for name in names for key in _value_given_for(name, arguments)]
        keys = keys or (scans.keys_named_in(either(operands)) if name == "awk" else [])
    if name == "grep":
        keys += [each.with_text(HOLE) for each in given if not each.exact and not scans.keys_in_regex(each.text)]
    if not keys:
        return listing if name == "grep" else scans.NAMES
    lines = scans.read_from_listing(shell, keys, site, f"env | {name}")
    return lines if name == "grep" else mapped(lines, lambda _: HOLE)


def _cat(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> Value | None:
    if not shell.is_captured:
        return None
    return joined([files.contents(shell, argument) for argument in arguments]) if arguments else shell.stdin


def _envsubst(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> Value | None:
    _, formats = SYNTAX.options(arguments)
    inputs = []
    for variant in formats[0] if formats else shell.stdin:
        keys = re.findall(_TEMPLATE_KEY, variant.text.replace(PLACEHOLDER, HOLE))
        is_unknown = not variant.reads if variant.listing else variant.text.strip() == HOLE
        if is_unknown or variant.encoded or variant.from_file:
            inputs.append(
                shell.lookup_exported(variant.with_text(HOLE)._replace(listing=False), site, "envsubst", Style.SCAN)
            )
        inputs += [shell.lookup_exported(variant.with_text(key), site, "envsubst") for key in dict.fromkeys(keys)]
    return opaque(*inputs)


def _which(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> Value | None:
    return either([tuple(variant._replace(computed=True) for variant in arguments[-1])]) if arguments else None


def _mktemp(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> Value | None:
    """Its own name for each place, so that what is written there can be found again."""
    return (Variant(f"{files.TEMPORARY}{site.line}.{site.column}", computed=True),)


def _git(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> Value | None:
    return (Variant(ROOT + "\n", computed=True),) if "--show-toplevel" in map(text_of, arguments) else None


def _container(shell: AbstractShell, arguments: Sequence[Value], site: Site) -> Value | None:
    """`docker run -e K=v` sets a key for the container, and `-e K` passes one on."""
    for before, argument in pairwise(arguments):
        for variant in argument if text_of(before) in ("-e", "--env") else ():
            key, equals, rest = variant.text.partition("=")
            if key.isidentifier() and (equals or shell.variable(key).inherited):
                value = variant.with_text(rest) if equals else Variant(HOLE, frozenset([(key, site)]))
                mark = shell.write(key, (value,), site, "docker -e", variant.with_text(key))
                if not shell.state.dead:
                    shell.log.launch(next(reversed(shell.launched)), [mark])
    return None


_TOOLS: dict[str, Callable[[AbstractShell, Sequence[Value], Site], Value | None]] = {
    "cat": _cat,
    "envsubst": _envsubst,
    "git": _git,
    "which": _which,
    "mktemp": _mktemp,
    **dict.fromkeys(tables.CONTAINERS, _container),
}
