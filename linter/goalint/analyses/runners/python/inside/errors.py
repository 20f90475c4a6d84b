"""Tells whether an exception was asked for.

    raise ValueError("no digits")       deliberate: the project's own `raise`
    int("abc"), open("missing")         a refusal that is passed on: malformed text, or the system's answer
    math.log(0), [][0]                  accidental, as is everything else

A third-party library's `raise` is a refusal too, since that is how a project asks for one: `flask.abort(404)`.
"""

from __future__ import annotations

import contextlib
import dis
import functools
import os
import re
from typing import Any

_PARSERS = (
    r"json|_strptime|ipaddress|uuid|re|sre_\w+|urllib|tomllib|base64|ast|fractions|configparser|email|shlex|argparse"
    r"|xml|csv|zoneinfo|enum|string|encodings|subprocess|unittest"
)
"""The standard modules whose own `raise` refuses an input or reports an answer. `unittest` is there for mocks."""
_MALFORMED = (
    r"^(Unicode\w*|Syntax|Indentation|Memory|Validation)Error|^ValueError: .*(format|conversion|'[{}]')"
    r"|^Error: (Incorrect padding|Invalid base64|Non-hex|Odd-length)|invalid literal|could not convert|non-hexadecimal"
    r"|Invalid isoformat|embedded null|ConversionSyntax|malformed string|unknown encoding|Exceeds the limit"
)
"""Matches a refusal by C code, which has no frame: `ValueError: invalid literal for int()`."""

real_path = functools.lru_cache(maxsize=None)(os.path.realpath)


def raised(error: BaseException, file: str, root: str) -> dict[str, Any]:
    """The fields of a `CallResult`. An exception that never passed through the project's code means `unrun`."""
    if type(error).__name__ == "WaitsForEver":  # A mock raises it in place of never answering.
        return {"end": "blocked"}
    # A `StopIteration` that leaves a generator becomes a `RuntimeError`, which has none of the generator's frames.
    is_wrapper = type(error) is RuntimeError and isinstance(error.__cause__, StopIteration)
    frames, trace = [], (error.__cause__ if is_wrapper and error.__cause__ else error).__traceback__
    while trace:
        frames.append((real_path(trace.tb_frame.f_code.co_filename), trace))
        trace = trace.tb_next
    own = [(path, trace) for path, trace in frames if path.startswith(root + os.sep)]
    if not own and not isinstance(error, SystemExit):
        return {"end": "unrun", "message": summary(error)}
    path, last = frames[-1]
    by_statement = dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    module = str(last.tb_frame.f_globals.get("__name__")).partition(".")[0]
    deliberate = (by_statement and frames[-1] in own) or not isinstance(error, Exception)
    by_parser = re.fullmatch(_PARSERS, module) and (by_statement or isinstance(error, ValueError))
    by_library = by_parser or (by_statement and "-packages/" in path)
    by_evaluated_text = last.tb_frame.f_code.co_name == "<module>" and frames[-1] not in own
    refused = by_library or by_evaluated_text or isinstance(error, OSError) or re.search(_MALFORMED, summary(error))
    message = summary(error).partition(": ")[2]
    return {
        "end": "raised",
        "error": type(error).__name__,
        "message": message,
        "accidental": not (deliberate or refused or "Mock" in message),
        "deliberate": deliberate,
        "line": next((trace.tb_lineno for path, trace in own if path == file), 0),
        "site": "".join(f"{os.path.relpath(path, root)}:{trace.tb_lineno}" for path, trace in own[-1:]),
    }


def summary(error: BaseException) -> str:
    text = ""
    with contextlib.suppress(Exception):
        text = " ".join(str(error)[:160].split())
    return f"{type(error).__name__}: {text}"
