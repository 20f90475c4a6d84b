"""What functions outside the tree do with a value that they are given, where a name is enough to tell.

    log.Printf("%v", env)       # SHOWS
    len(env)                    # IGNORES
    json.dumps(env)             # RETURNS
    vendor.load(env)            # not known

A name is as the solver has it: `encoding/json.Marshal`, or for a method of an unknown object, the call as written.
"""

from __future__ import annotations

import re
from enum import Enum, auto


class Handling(Enum):
    SHOWS = auto()
    """It puts the value in a message."""
    RAISES = auto()
    """It puts the value in an error, from which a handler can take it again."""
    IGNORES = auto()
    """It counts, orders, sets or drops the value, and picks nothing out of it."""
    RETURNS = auto()
    """Its result is made from the value, and it does nothing else."""
    SEARCHES = auto()
    """It looks for something in the value."""


_LEVELS = "log|debug|info|notice|warn|warning|error|exception|critical|fatal"
_ROWS = {
    Handling.RAISES: (r"panic|.*(?:\w(?:Error|Warning|Exit)|Exception)",),
    Handling.SHOWS: (
        # `fmt.Println`, `logger.warning`, `slog.InfoContext`, `click.echo`, `sys.exit`
        rf"(?i)(?:.*\.)?(?:p?print(?:ln|f)?|pp|s?echo|exit|fail|abort|msgf?|(?:{_LEVELS})(?:f|ln|w|_?context)?)",
        r"(?:.*/)?x?errors\.\w+|.*\.Panic(?:f|ln)?",
        # `self.logger.bind`, `go.uber.org/zap.String`
        r"(?i)(?:.*[./])?_?(?:s?log|logger|logging|logrus|loguru|structlog|zap|zerolog|klog|glog|warnings)[.(].*",
        r"(?:sys\.std|os\.Std)(?:out|err)\.[wW]rite\w*",
    ),
    Handling.IGNORES: (
        r"len|cap|bool|type|id|isinstance|callable|close|delete|clear|make|maps\.Values",
        r"sort\.\w+|slices\.(?:Sort|Reverse)\w*|.*\.(?:values|sort|reverse|clear|remove|discard|is[a-z]+)",
        r"(?i).*\.(?:(?:un)?set|put|del|clear)env|.*patch\.dict",
        r"environs?\.\w+\.(?:read_env|seal)",
    ),
    Handling.SEARCHES: (
        r"(?:strings|bytes|slices)\.(?:Has|Contains|(?:Last)?Index|Equal|Compare|Count|Binary|Cut(?:Prefix|Suffix))\w*",
        r"(?:re|fnmatch|regexp|operator)\.(?!sub|escape|Quote).*|getattr|hasattr",
        r".*\.(?:startswith|endswith|r?find|r?index|count|get|pop|setdefault|__getitem__|__contains__)",
        r".*\.(?:format_map|substitute|safe_substitute)",
    ),
    Handling.RETURNS: (
        r"(?:strings|bytes|slices|maps|strconv|unicode|itertools|textwrap|shlex|base64|binascii)\.\w+",
        r"fmt\.Sprint\w*|encoding/(?:base64|hex)\..*|(?:.*[/.])?(?:json|yaml|toml|pickle)(?:\.v\d)?\.(?:Marshal\w*|\w*dumps)",
        r"(?:json|pickle)\.loads|yaml\.(?:safe_)?(?:dump|load)|pprint\.pformat|repr|ascii|min|max|sum|any|all",
        r".*\.(?:[lr]?strip|[lr]?split|splitlines|r?partition|upper|lower|casefold|title|replace|remove(?:pre|suf)fix"
        r"|encode|decode|join|format|[lr]just|copy|keys|items|String|Bytes|getvalue)",
    ),
}

# Matches `pexpect.spawn`, `client.containers.run` and `os/exec.Cmd`.
_STARTS_A_CHILD = (
    r"(?i).*(?:run|spawn|exec|popen|call|launch|start|proc|command|cmd|check_output|container|shell|server)[^./]*"
)
# Matches `env` and `Environment`.
_CHILD_ENVIRONMENT = r"(?i)_?env(?:iron(?:ment)?)?"
# Matches `os.Stderr`, `cmd.OutOrStdout()` and `stdout`.
_TERMINAL = r"(?i).*(?:std(?:out|err)|tabwriter).*|(?:\w+\.)?(?:out|err|w|tw)"


def handling_of(name: str) -> Handling | None:
    return next((kind for kind, rows in _ROWS.items() if any(re.fullmatch(row, name) for row in rows)), None)


def is_for_a_child(name: str, keyword: str) -> bool:
    """Whether this keyword of a function, or field of a struct, is the environment of a process that it starts."""
    return bool(re.fullmatch(_CHILD_ENVIRONMENT, keyword) and re.fullmatch(_STARTS_A_CHILD, name))


def is_terminal(writer: str) -> bool:
    """Whether the writer that `fmt.Fprintf` is given, as written, is a command's output."""
    return re.fullmatch(_TERMINAL, writer) is not None
