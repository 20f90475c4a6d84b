"""Turns a predicate into a command, and the command's result into a grade."""

from __future__ import annotations

import re

from goalint.analyses.evals.expectations import shows
from goalint.analyses.evals.model import ExpectedResult, Form, Predicate
from goalint.analyses.sandbox.jobs import JobResult
from goalint.tools.eval_runs.model import Grade


def command_for(form: Form, predicate: Predicate, python: str, companions: tuple[str, ...] = ()) -> list[str]:
    """`companions` are the other files of a Go program's package."""
    path = f"./{predicate.path}"
    if form is Form.PROGRAM:
        return ["go", "run", path, *(f"./{each}" for each in companions)] if path.endswith(".go") else [python, path]
    shebang = predicate.text.partition("\n")[0] if predicate.is_file else ""
    shell = "sh" if re.match(r"#!\s*\S*(?:/|env +)sh\b", shebang) else "bash"  # Matches `#!/bin/sh`.
    flags = [word for name in ("errexit", "nounset", "pipefail") if name in predicate.options for word in ("-o", name)]
    return [shell, *flags, path] if predicate.is_file else [shell, "-c", predicate.text]


def grade(expectation: ExpectedResult, result: JobResult) -> Grade:
    """Where output is graded, a status other than 0 does not fail by itself: `grep -c` prints 0 and exits with 1."""
    if result.timed_out:
        return Grade.TIMED_OUT
    exits_well = (result.status != 0) == expectation.fails
    if result.exceeded or (not exits_well and (expectation.fails or not expectation.on_output)):
        return Grade.FAILED
    if not expectation.on_output:
        return Grade.PASSED
    if expectation.literal is None:
        # grep's 1 only says that it printed nothing.
        return Grade.UNGRADED if exits_well or expectation.negative else Grade.FAILED
    return Grade.PASSED if shows(result.stdout, expectation.literal) else Grade.FAILED
