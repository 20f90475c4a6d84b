"""Evaluates one call for each request, in a fork and in an empty folder, and replies with how it ended.

A request holds source code: the imports, the set-up, the call, and conditions to test after it. A reply has the fields
of `CallResult`, in `tools/review/probes/cases.py`: `{"end": "raised", "error": "IndexError", "accidental": true, …}`.
"""

from __future__ import annotations

import contextlib
import gc
import logging
import os
import re
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from typing import Any

from .errors import raised, summary
from .forks import Connection, in_fork, limit_cpu
from .targets import Targets


def _attempt(request: dict[str, Any], scope: dict[str, Any], job: dict[str, Any], send: Callable[..., None]) -> None:
    folder = os.path.join(tempfile.mkdtemp(dir=os.path.dirname(job["log"])), "inner")
    os.mkdir(folder)
    os.chdir(folder)
    time.sleep = lambda seconds: None
    try:
        exec(request["setup"], scope)
    except BaseException as error:
        send(end="unrun", message=summary(error))
        return
    logging.basicConfig(level=logging.DEBUG)
    job["targets"].take_hits()
    size_before = _log_size(job["log"])
    limit_cpu(request["cpu"])
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", ResourceWarning)
        seen = _call(request, scope, job["root"])
    limit_cpu(0)
    for name in ("fault_reached", "leaked", "injected"):
        seen[name] = bool(request[name] and eval(request[name], scope))
    seen["logged"] = _log_size(job["log"]) > size_before or bool(warned)
    send(**seen, edges=list(job["targets"].take_hits()))


def _call(request: dict[str, Any], scope: dict[str, Any], root: str) -> dict[str, Any]:
    try:
        scope["result"] = eval(request["call"], scope)
    except BaseException as error:
        return raised(error, request["file"], root)
    try:
        text = re.sub(r" at 0x\w+| id='\d+'", "", repr(scope["result"])[:2000])
    except Exception:
        text = type(scope["result"]).__name__
    return {"end": "returned", "result": text[:80]}


def _log_size(log: str) -> int:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    return os.stat(log).st_size


def _imported(request: dict[str, Any]) -> dict[str, Any]:
    scope = {"__file__": request["test_file"], "__name__": "probe"}
    exec(request["preamble"], scope)
    return scope


def _answer(request: dict[str, Any], scopes: dict[str, Any], job: dict[str, Any]) -> dict[str, Any]:
    if request["preamble"] not in scopes:
        try:
            scopes[request["preamble"]] = _imported(request)
        except BaseException as error:
            scopes[request["preamble"]] = f"importing it gave {summary(error)}"
        gc.freeze()
    scope = scopes[request["preamble"]]
    if isinstance(scope, str):
        return {"end": "unrun", "message": scope}
    messages, end = in_fork(lambda send: _attempt(request, scope, job, send), request["seconds"], patient=True)
    if messages:
        return messages[0]
    return {"end": {"spun": "spun", "timeout": "blocked"}.get(end, "unrun"), "message": "its process ended"}


def main(job: dict[str, Any]) -> None:
    connection = Connection(job["log"])
    job["targets"] = Targets(job["spans"])
    job["targets"].install()
    scopes: dict[str, Any] = {}
    for request in connection.requests():
        connection.reply(_answer(request, scopes, job))
    os._exit(0)
