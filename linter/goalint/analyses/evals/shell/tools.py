"""What the usual command-line tools read, print and exit with.

    ./app | tail -5           # `tail` succeeds whatever it reads, so it hides the failure of ./app
    git diff --exit-code      # a check, where a plain `git diff` only reports

A tool that only reads is a row of `READERS`. One with ways of its own has a function in `_TOOLS`. Each takes a
`CommandCall`, the command on one path, and returns a state for each way in which it can end. A failure that says
nothing about the code under test, such as a missing input file, is recorded as a check of kind `ACCIDENT`.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple

from goalint.analyses.evals.model import CheckKind, PredicateCheck
from goalint.analyses.evals.shell import searching
from goalint.analyses.evals.shell.call import CommandCall
from goalint.analyses.evals.shell.premises import Premise, in_tree
from goalint.analyses.evals.shell.state import FAILED, FOLDER_TEXT, INPUTS, NONE, STATUS, Influence, State
from goalint.analyses.evals.shell.unknowns import ANY_WORDS, ROOT, TEMPORARY, display, is_count
from goalint.engine.link.program import LOWERED
from goalint.engine.link.roles import language_by_name
from goalint.engine.shell.options import split_options
from goalint.engine.shell.tools import PATH_PARTS
from goalint.engine.shell.unknowns import is_known

if TYPE_CHECKING:
    from goalint.analyses.evals.shell.executor import States


class FileReader(NamedTuple):
    """A tool that reads files, or else its input, and changes nothing."""

    valued_options: str = ""
    """The letters of its options that take a value."""
    scripted: bool = False
    """Its first operand is a program, unless `-e` gives one."""
    can_fail: bool = False
    """What it reads can make it fail."""


READERS = {
    **dict.fromkeys(
        ("cat", "wc", "tac", "nl", "rev", "column", "md5sum", "sha256sum", "shasum"), FileReader(valued_options="a")
    ),
    **dict.fromkeys(("head", "tail"), FileReader(valued_options="nc")),
    "sort": FileReader(valued_options="ktoS"),
    "uniq": FileReader(valued_options="fsw"),
    "cut": FileReader(valued_options="dfcb"),
    "paste": FileReader(valued_options="d"),
    "sed": FileReader(valued_options="e", scripted=True),
    **dict.fromkeys(("awk", "gawk", "mawk"), FileReader(valued_options="Fv", scripted=True)),
    **dict.fromkeys(("jq", "yq"), FileReader(scripted=True, can_fail=True)),
    **dict.fromkeys(("diff", "cmp", "comm"), FileReader(valued_options="UIx", can_fail=True)),
    "bc": FileReader(),
}
SILENT = frozenset(("sleep", "sync", "clear", "chmod", "tput"))
"""Tools that succeed and tell nothing."""
HOST_QUERIES = frozenset(("date", "uname", "whoami", "hostname", "id", "nproc", "printenv"))
"""Tools that succeed and describe the machine."""
GIT_REPORTS = frozenset(("diff", "status", "log", "ls-files", "branch"))
"""The git commands that only report, and so succeed whatever they find."""
_TOOLCHAINS = frozenset(("go", "git", "python", "python3", "node", "make"))
# Matches `python3.12` and `bash`.
_INTERPRETERS = r"python[0-9.]*|(?:ba|z)?sh"


def run(call: CommandCall) -> States:
    if call.name in READERS:
        return _reader(call, READERS[call.name])
    if call.name in SILENT:
        return call.exit_with()
    if call.name in HOST_QUERIES:
        check = call.check(CheckKind.ENVIRONMENT)
        passed, failed = call.pass_or_fail(check, output=call.unknown())
        return [passed, failed] if call.name == "printenv" else [passed]
    if call.name in _TOOLCHAINS and call.argv[1:] in (("version",), ("--version",), ("-V",), ("env",)):
        return [call.outcome(call.check(CheckKind.ENVIRONMENT), 0, call.unknown())]
    return _TOOLS.get(call.name, run_program)(call)


def read_files(call: CommandCall, words: list[str], kind: CheckKind) -> tuple[list[tuple[CommandCall, str]], States]:
    """The text of some files, or with none the input, and the states in which one of them is missing."""
    text, may_be_missing = "", False
    for word in words or ["-"]:
        path = call.path(word)
        if word in ("-", "/dev/stdin"):
            call, piece = call.stdin()
        elif call.state.files.get(path) not in (None, FOLDER_TEXT):
            call, piece = call.depending_on(call.state.causes_of(path)), call.state.files[path] or ""
            if not path.startswith("/dev/fd/"):
                call.executor.own_files[display(path)] = None
        elif path == "/dev/null":
            piece = ""
        elif (present := call.exists(word)) is False and len(words) == 1:
            return [], [missing(call, call.check(kind, *words), word)]
        else:
            call = call.depending_on(frozenset({(call.check(kind, *words), Influence.OUTPUT)}))
            # Two reads of a file give the same symbol, until a program has run.
            piece = call.executor.unknowns.text((path, call.state.program_ran and call.origin))
            may_be_missing = may_be_missing or not present
        text += piece
    if not may_be_missing or call.executor.premise is Premise.AS_IT_IS:
        return [(call, text)], []
    unread = call.in_state(call.state.with_causes(INPUTS, NONE))
    partial = call.unknown() if len(words) > 1 or call.context.stderr == call.context.stdout else ""
    failed = unread.outcome(call.check(CheckKind.ACCIDENT, *words), 2 if "grep" in call.name else 1, partial)
    if len(words) > 1:
        return [(call, text)], [failed]
    question = ("exists", call.path(words[0]))
    return [(call.in_state(call.state.answered(question, 0)), text)], [failed.answered(question, 1)]


def missing(call: CommandCall, check: PredicateCheck, word: str) -> State:
    """How a command ends that is given a file which the tree does not have."""
    if call.state.answers.get(("exists", call.path(word))) == 1:
        check = call.check(CheckKind.ACCIDENT, word)
    elif "*" in word:
        call = call.found_nothing(check, f"`{display(word)}` matches no file", "fail when nothing matches")
    elif call.path(word) not in call.state.files:
        path = in_tree(call.path(word)) or ""
        call = call.found_nothing(
            check, f"`{display(word)}` does not exist", f"check `test -e {display(word)}` first", path
        )
    call.executor.absent.add(in_tree(call.path(word)) or "")
    complaint = f"{call.name}: {word}: No such file or directory\n"
    causes = call.causes | {(check, Influence.OUTPUT)}
    state = call.executor.write(call.state, call.context.stderr, complaint, causes)
    state = call.executor.write(state, call.context.stdout, "", causes)
    return state.with_status(2 if "grep" in call.name else 1, call.causes | {(check, Influence.FAILED)})


def _reader(call: CommandCall, tool: FileReader) -> States:
    """One of `READERS`. If it may write files or run commands, it counts as any program."""
    words = call.argv[1:]
    if call.name in ("jq", "yq"):  # The name and the value after `--arg` are no files.
        named = {place + step for place, word in enumerate(words) if word.startswith("--arg") for step in (1, 2)}
        words = tuple(word for place, word in enumerate(words) if place not in named)
    options, operands = split_options(words, tool.valued_options)
    script = " ".join(options["e"] if call.name == "sed" and "e" in options else operands[: tool.scripted])
    operands = operands[tool.scripted and not (call.name == "sed" and "e" in options) :]
    writes = options.keys() & {"o", "--in-place", *("if" if tool.scripted else "")}
    if writes or (not is_known(script) and call.name != "sed") or re.search(r"system|getline|input|env|ENV", script):
        return call.as_program()
    can_fail = tool.can_fail or _can_fail_on_content(call.name, script, options)
    if call.name in ("diff", "cmp") and len(operands) == 2 and call.path(operands[0]) == call.path(operands[1]):
        can_fail = False
    if not operands and (("n" in options and tool.can_fail) or re.fullmatch(r"\s*BEGIN\s*\{[^{}]*\}\s*", script)):
        return (
            call.pass_or_fail(call.comparison(), output=call.unknown())
            if can_fail
            else call.exit_with(0, call.unknown())
        )
    kind = CheckKind.TEXT if call.name in ("cat", "head", "tail", "sed") else CheckKind.CONTENT
    readable, ends = read_files(call, operands, kind)
    for ready, text in readable:
        script_never_runs = text == "" and tool.scripted and not tool.can_fail and not re.search("BEGIN|END", script)
        if can_fail and not script_never_runs:
            ends += _content_outcomes(ready, operands, text)
        else:
            ends += ready.exit_with(0, _filtered(ready, options, script, text, bool(operands)))
    return ends


def _can_fail_on_content(name: str, script: str, options: dict[str, list[str]]) -> bool:
    """Whether its script or options let what it reads decide its status."""
    if name.endswith("awk"):
        # Matches `exit 1` and `exit n`, but not `exit` or `exit 0`.
        return bool(re.search(r"\bexit\b(?!\s*(\(\s*0\s*\)|0)?\s*([;}\n]|$))", script))
    if name == "sed":
        return bool(re.search(r"[qQ]\s*[1-9]", script))  # Matches `/x/q1`.
    return bool(options.keys() & {"c", "C", "--check"}) and (name == "sort" or name.endswith("sum"))


def _content_outcomes(call: CommandCall, operands: list[str], text: str) -> States:
    """The outcomes of a tool whose status depends on `text`."""
    own = [call.state.files.get(call.path(word)) for word in operands]
    if call.name in ("diff", "cmp") and len(own) == 2 and None not in own and own[0] == own[1]:
        return call.known_answer(0)
    from_tree = None in own or call.name.endswith("sum")
    check = call.check(CheckKind.CONTENT, *operands) if from_tree else call.comparison()
    return call.pass_or_fail(check, (call.argv, text), call.unknown())


def _filtered(call: CommandCall, options: dict[str, list[str]], script: str, text: str, named: bool) -> str:
    """What a tool that cannot fail prints for `text`."""
    if call.name == "cat" and not options:
        return text
    if call.name == "wc":
        counts = {"l": text.count("\n"), "c": len(text.encode(errors="replace")), "w": len(text.split())}
        if len(options) != 1 or (letter := next(iter(options))) not in counts:
            return call.unknown()
        return (str(counts[letter]) if is_known(text) else call.number()) + f" {call.argv[-1]}" * named + "\n"
    if not text and not call.name.endswith("sum") and not re.search("BEGIN|END", script):
        return ""
    if re.fullmatch(r"\{ *print \$1 *;? *\}", script) and not options and is_count(text[:1]) and text[1:2].isspace():
        return text[0] + "\n"  # `wc -l a | awk '{print $1}'` keeps the count.
    single = text.count("\n") == 1 and text.endswith("\n") and (is_known(text) or is_count(text[:-1]))
    lines = "".join(options.get("n", [])) or "".join(letter for letter in options if letter.isdigit()) or "10"
    keeps = call.name in ("head", "tail") and "c" not in options and lines.isdigit() and lines.strip("0")
    return text if single and (keeps or (call.name in ("sort", "uniq") and not options)) else call.unknown()


def _translate(call: CommandCall) -> States:
    """`tr` and a bare `xargs`. They keep a count when they only take blanks off it."""
    call, text = call.stdin()
    trims = call.name == "xargs" or (call.argv[1:2] == ("-d",) and call.argv[2:] in ((" ",), ("[:space:]",), (" \\n",)))
    if not text or (trims and (is_count(text.strip()) or text.strip().isdigit())):
        return call.exit_with(0, text.strip() and text.strip() + "\n")
    return call.exit_with(0, call.unknown())


def _xargs(call: CommandCall) -> States:
    if call.argv[1:] in ((), ("echo",)):
        return _translate(call)
    if {"-r", "--no-run-if-empty", "-I", "-I{}"} & set(call.argv[1:3]) and call.context.stdin and not call.stdin()[1]:
        return call.in_state(call.note_empty_loop(range(call.at.line, call.at.end_line + 1))).exit_with()
    inner = next((word for word in call.argv[1:] if word in ("test", "grep")), None)
    return call.as_program({"test": CheckKind.COMPARE, "grep": CheckKind.TEXT, None: CheckKind.RUN}[inner])


def _tee(call: CommandCall) -> States:
    options, operands = split_options(call.argv[1:], "")
    call, text = call.stdin()
    state = call.state
    for path in map(call.path, operands):
        before = state.files.get(path, call.unknown(path)) if options.keys() & {"a", "--append"} else ""
        state = call.executor.store(
            state, path, (before or "") + text, call.causes | (state.causes_of(path) if before else NONE)
        )
    return call.in_state(state).exit_with(0, text)


def _make_or_remove(call: CommandCall) -> States:
    """`touch`, `mkdir` and `rm`."""
    options, operands = split_options(call.argv[1:], "mdt")
    state, ends = call.state._replace(answers={}), []
    if call.name in ("rm", "mkdir") and not options.keys() & {"f", "p", "--force", "--parents"}:
        unsure = [word for word in operands if call.exists(word) is not (call.name == "rm")]
        ends = [call.outcome(call.check(CheckKind.ACCIDENT, *unsure), 1)] if unsure else []
    for path in map(call.path, operands):
        if call.name == "rm":
            prefix = path.partition(ANY_WORDS)[0]
            state = state._replace(
                files={name: text for name, text in state.files.items() if not name.startswith(prefix)}
            )
            state = state if ANY_WORDS in path else call.executor.store(state, path, None, NONE)
        elif call.name == "mkdir":
            state = call.executor.store(state, path, FOLDER_TEXT, NONE)
        elif state.files.get(path) is None:  # `touch` keeps what a file of the tree may hold.
            fresh = path in state.files or path.startswith(TEMPORARY)
            causes = (
                NONE
                if fresh
                else frozenset({(PredicateCheck(CheckKind.CONTENT, ("cat", display(path)), 1), Influence.OUTPUT)})
            )
            state = call.executor.store(state, path, "" if fresh else call.unknown(path), causes)
    return call.in_state(state).exit_with() + ends


def _copy(call: CommandCall) -> States:
    """`cp` and `mv`. Only a file that the script wrote is followed to its new place."""
    _, operands = split_options(call.argv[1:], "t")
    source = call.path(operands[0]) if len(operands) == 2 else ""
    text = call.state.files.get(source)
    if (
        text in (None, FOLDER_TEXT)
        or call.state.files.get(call.path(operands[1])) == FOLDER_TEXT
        or operands[1].endswith("/")
    ):
        return [
            call.forgetting_files().state.with_status(0),
            call.outcome(call.check(CheckKind.ACCIDENT, *operands[:-1]), 1),
        ]
    state = call.executor.store(call.state, call.path(operands[1]), text, call.state.causes_of(source))
    return call.in_state(call.executor.store(state, source, None, NONE) if call.name == "mv" else state).exit_with()


def _mktemp(call: CommandCall) -> States:
    path = f"{TEMPORARY}/{call.unknown()}"
    options, _ = split_options(call.argv[1:], "pt")
    text = FOLDER_TEXT if "d" in options else ""
    state = call.state if "u" in options else call.executor.store(call.state, path, text, NONE)
    return call.in_state(state).exit_with(0, path + "\n")


def _path_tool(call: CommandCall) -> States:
    """`dirname`, `basename`, `realpath` and `readlink -f`."""
    _, operands = split_options(call.argv[1:], "")
    word = operands[0] if len(operands) == 1 else ANY_WORDS
    if not is_known(word.replace(ROOT, "")) or (word == ROOT and call.name != "realpath"):
        return call.exit_with(0, call.unknown())
    return call.exit_with(0, PATH_PARTS.get(call.name, call.path)(word) + "\n")


def _seq(call: CommandCall) -> States:
    if len(call.argv) in (2, 3) and all(re.fullmatch(r"[0-9]{1,2}", word) for word in call.argv[1:]):
        first, last = int(call.argv[1]) if len(call.argv) == 3 else 1, int(call.argv[-1])
        return call.exit_with(0, "".join(f"{number}\n" for number in range(first, last + 1)))
    return call.exit_with(0, call.unknown())


def _list(call: CommandCall) -> States:
    """`ls`, `stat` and their like, which fail only on a missing file."""
    _, operands = split_options(call.argv[1:], "cf" if call.name == "stat" else "")
    if operands and all(call.state.files.get(call.path(word)) not in (None, FOLDER_TEXT) for word in operands):
        call.executor.own_files.update(dict.fromkeys(display(call.path(word)) for word in operands))
        causes = NONE.union(*(call.state.causes_of(call.path(word)) for word in operands))
        return call.depending_on(causes).known_answer(0, call.unknown())
    check = call.check(CheckKind.EXISTS, *operands)
    if len(operands) == 1 and call.exists(operands[0]) is False:
        return [missing(call, check, operands[0])]
    ends = call.pass_or_fail(check, output=call.unknown())
    return [ends[0].with_causes(STATUS, NONE)] if all(call.exists(word) for word in operands) else ends


def _find(call: CommandCall) -> States:
    words = call.argv[1:]
    if {"-delete", "-execdir", "-ok", "+"} & set(words):
        return call.as_program()
    starts = list(words[: next((place for place, word in enumerate(words) if word[:1] in "-(!"), len(words))])
    # `-exec … ;` is only a filter: find succeeds whatever the command does.
    check = call.check(CheckKind.RUN if "-exec" in words else CheckKind.EXISTS, *starts)
    if len(starts) == 1 and call.exists(starts[0]) is False:
        return [missing(call, check, starts[0])]
    if name := _finds_nothing(call, starts):
        listing = PredicateCheck(CheckKind.EXISTS, ("find", name), check.line)
        return call.found_nothing(listing, f"no file matches `{name}`", "fail when nothing matches").exit_with()
    call = call.forgetting_files() if "-exec" in words else call
    found = call.outcome(check, 0, call.unknown()).with_causes(STATUS, NONE)
    if all(call.exists(word) for word in starts):
        return [found]
    return [found, call.outcome(call.check(CheckKind.ACCIDENT, *starts), 1, call.unknown())]


def _finds_nothing(call: CommandCall, starts: list[str]) -> str | None:
    """The pattern of `find -name`, if nothing in the tree as it is matches it."""
    tree, words = call.executor.tree, call.argv
    if call.executor.premise is not Premise.AS_IT_IS or tree is None or call.state.program_ran or len(starts) != 1:
        return None
    if words.count("-name") != 1 or words[-1] == "-name" or {"-o", "-or", "!", "-not"} & set(words):
        return None
    name, folder = words[words.index("-name") + 1], in_tree(call.path(starts[0]))
    if folder is None or not is_known(name) or name.count("*") > 4 or any(p[0] != "|" for p in call.state.files):
        return None
    under = (path for path in (*tree.snapshot.entries, *tree.folders) if path.startswith(folder))
    return None if any(fnmatchcase(posixpath.basename(path), name) for path in under) else name


def _git(call: CommandCall) -> States:
    words = call.argv[3:] if call.argv[1:2] == ("-C",) else call.argv[1:]
    words = words[words[:1] == ("--no-pager",) :]
    if words == ("rev-parse", "--show-toplevel"):
        return call.exit_with(0, ROOT + "\n")
    named = words[words.index("--") + 1 :] if "--" in words else ()
    if words[:1] == ("grep",):
        check = call.check(CheckKind.TEXT, *named)
        if call.argv[1] == "grep" and len(named) == 1 and named[0][:1] != ":" and call.exists(named[0]) is False:
            return [missing(call, check, named[0])]
        return call.pass_or_fail(check, call.argv, call.unknown())
    if words[:1] == ("ls-files",) and "--error-unmatch" in words:
        return call.pass_or_fail(
            call.check(CheckKind.EXISTS, *(w for w in words[1:] if w[:1] != "-")), call.argv, call.unknown()
        )
    if not words or words[0] not in GIT_REPORTS or (words[0] == "branch" and len(words) > 2):
        return call.as_program()
    check = call.check(CheckKind.CONTENT)
    if {"--exit-code", "--quiet", "--check"} & set(words):
        return call.pass_or_fail(check, call.argv, call.unknown())
    revisions = [word for word in words[1 : words.index("--") if "--" in words else None] if word[:1] != "-"]
    if call.argv[1] == "ls-files" and len(words) == 2 and call.is_empty_glob(words[1]):
        return call.found_nothing(check, f"`{words[1]}` matches no file", "fail when nothing matches").exit_with()
    reported = call.outcome(check, 0, call.unknown()).with_causes(STATUS, NONE)
    if words[0] in ("status", "ls-files") or all(word == "HEAD" or word.isdigit() for word in revisions):
        return [reported]
    return [reported, call.outcome(call.check(CheckKind.ACCIDENT), FAILED, call.unknown())]


def _gofmt(call: CommandCall) -> States:
    """It lists what is wrong, and fails only on a file that it cannot parse."""
    options, operands = split_options(call.argv[1:], "r")
    if "l" not in options or options.keys() & {"d", "w"}:
        return call.as_program()
    check = call.check(CheckKind.RUN, *operands)
    if len(operands) == 1 and call.exists(operands[0]) is False:
        return [missing(call, check, operands[0])]
    listed = call.outcome(check, 0, call.unknown()).with_causes(STATUS, NONE)
    return [listed, call.outcome(call.check(CheckKind.ACCIDENT), 2, call.unknown())]


def run_program(call: CommandCall) -> States:
    """Any other program. It may be told never to fail, be a script that is missing, or select no test."""
    tree = call.executor.tree
    if "--exit-zero" in call.argv or (call.name == "make" and {"-i", "--ignore-errors"} & set(call.argv)):
        return [end.with_status(0) for end in call.as_program()]
    if call.executor.premise is not Premise.AS_IT_IS or tree is None:
        return call.as_program()
    script = "".join(call.argv[1:2]) if re.fullmatch(_INTERPRETERS, call.name) else call.argv[0]
    if "/" in script and script.endswith((".sh", ".py")) and call.exists(script) is False:
        return [missing(call, call.check(CheckKind.RUN), script)]
    wrote_tests = any(language_by_name(path) in LOWERED for path in call.state.files)
    empty = None if wrote_tests else tree.tests.empty_selection(call.argv, in_tree(call.state.folder))
    if empty is None:
        return call.as_program()
    check = call.check(CheckKind.RUN)
    call = call.found_nothing(check, empty.reason, "name a test that exists").depending_on(
        frozenset({(check, Influence.OUTPUT)})
    )
    return call.exit_with(0, empty.output)


_TOOLS: dict[str, Callable[[CommandCall], States]] = {
    **dict.fromkeys(("grep", "egrep", "fgrep", "rg"), lambda call: searching.grep(call)),
    **dict.fromkeys(("rm", "mkdir", "touch"), _make_or_remove),
    **dict.fromkeys(("cp", "mv"), _copy),
    **dict.fromkeys(("dirname", "basename", "realpath"), _path_tool),
    **dict.fromkeys(("ls", "stat", "du", "file"), _list),
    "readlink": lambda call: _path_tool(call) if "-f" in call.argv else _list(call),
    "tr": _translate,
    "xargs": _xargs,
    "tee": _tee,
    "mktemp": _mktemp,
    "seq": _seq,
    "find": _find,
    "git": _git,
    "gofmt": _gofmt,
    "expr": lambda call: call.pass_or_fail(call.comparison(), output=call.unknown()),
}
