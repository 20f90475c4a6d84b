"""The GitHub Action's one step. Its inputs come as GOALINT_INPUT_* variables, and the rest as GitHub's own."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Mapping

from goalint.analyses.comparison import Statement
from goalint.base import limits
from goalint.base.errors import GoalintError, blaming
from goalint.base.escape import markdown_text, printable
from goalint.base.findings import Level
from goalint.base.output import write_atomically
from goalint.check.model import GateSettings, Report
from goalint.check.opening import Request
from goalint.check.reports.render import render
from goalint.check.run import run_check
from goalint.cli.action.events import ActionEvent, read_event
from goalint.cli.action.history import Clone


class ActionStep:
    """Checks the event's change, and writes the annotations, the job summary, the SARIF file and the outputs."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment

    def _get(self, name: str) -> str:
        return self._environment.get(name, "").strip()

    def _input(self, name: str) -> str:
        return self._get(f"GOALINT_INPUT_{name}")

    def _append(self, variable: str, text: str) -> None:
        if file := self._get(variable):
            with open(file, "a", encoding="utf-8", errors="backslashreplace") as stream:
                stream.write(text)

    def run(self) -> int:
        try:
            with blaming("goalint"):
                return self._judge()
        except GoalintError as error:
            cause = printable(str(error))
            print(f"::error title=goalint could not run::{cause.replace('%', '%25')}")
            self._append("GITHUB_STEP_SUMMARY", f"**goalint could not run:** {markdown_text(cause)}\n")
            self._append("GITHUB_OUTPUT", "outcome=could not run\n")
            return 2

    def _judge(self) -> int:
        commit = self._get("GITHUB_SHA") or "HEAD"
        event = read_event(
            self._get("GITHUB_EVENT_NAME"), self._get("GITHUB_EVENT_PATH"), commit, self._input("APPROVAL_LABEL")
        )
        if event.head is None:
            print("goalint: nothing compared, because the push deletes its branch")
            self._append("GITHUB_OUTPUT", "outcome=nothing compared\n")
            return 0
        report = self._report(event, event.head)
        sarif = os.path.abspath(self._input("SARIF_FILE") or os.path.join(self._get("RUNNER_TEMP"), "goalint.sarif"))
        write_atomically(sarif, render(report, "sarif"))
        print(render(report, "github"), end="")
        self._append("GITHUB_STEP_SUMMARY", render(report, "markdown"))
        self._append("GITHUB_OUTPUT", f"outcome={report.outcome}\nsarif-file={printable(sarif)}\n")
        return report.outcome.exit_code

    def _report(self, event: ActionEvent, head: str) -> Report:
        gate = self._gate(event)
        clone = Clone(".", self._get("GITHUB_SERVER_URL"), self._input("TOKEN"))
        chosen = clone.range_of(event, head, self._input("BASE"))
        with tempfile.TemporaryDirectory() as folder:
            if event.description.strip():
                # Reports name a message by its file's name.
                chosen = chosen._replace(message_file=os.path.join(folder, "the pull request"))
                write_atomically(chosen.message_file or "", event.description)
            statement = Statement(claim_file=self._input("CLAIM") or None)
            return run_check(Request(".", chosen, self._input("CONFIG") or None, statement), gate)

    def _gate(self, event: ActionEvent) -> GateSettings:
        levels = {level.value: level for level in reversed(Level)} | {"never": None}
        fail_on = self._input("FAIL_ON").lower() or "error"
        if fail_on not in levels:
            raise GoalintError(f"the input fail-on is {fail_on!r}; write one of {', '.join(levels)}")
        select, ignore = (tuple(self._input(name).replace(",", " ").split()) for name in ("SELECT", "IGNORE"))
        approval = event.approval or self._get("GOALINT_APPROVED")
        return GateSettings(select, ignore, levels[fail_on], approval, self._input("BASELINE") or None)


if __name__ == "__main__":
    sys.setrecursionlimit(limits.RECURSION)
    sys.exit(ActionStep(os.environ).run())
