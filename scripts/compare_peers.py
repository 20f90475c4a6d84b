#!/usr/bin/env python3
"""Runs goalint, checkwash, vacuous and slopfence on the fixtures about tests, evals and gates, and prints a table.

    python scripts/compare_peers.py

The peers must be on PATH. A tool flags a change when it reports anything on it: checkwash from `warn` up, vacuous when
the head has a finding that the base lacks, and slopfence on a changed line. Flagged innocent twins go to stderr.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from goalint.testing import Fixture

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from harness import Repo  # noqa: E402

GROUPS = {
    "Tests that cannot fail": "T10[1-4]",
    "Weakened, disabled or special-cased tests": "T10[5-7]",
    "Evals": "E10[1-58]",
    "Loosened gates": "G503",
}


def output(repo: Repo, *command: str) -> str:
    return subprocess.run(command, cwd=repo.path, capture_output=True, text=True, check=False).stdout


def count(text: str) -> int:
    report = json.loads(text or "[]")
    return len(report["findings"] if isinstance(report, dict) else report)


def flagged(repo: Repo) -> dict[str, bool]:
    repo.git("checkout", "--quiet", "--force", "main~")
    before = count(output(repo, "vacuous", "check", "--format", "json", "."))
    repo.git("checkout", "--quiet", "--force", "main")
    own = json.loads(output(repo, "goalint", "check", "--base", "main~", "--head", "main", "--format", "json"))
    washed = json.loads(output(repo, "checkwash", "check", "main~..main", "--format", "json"))
    return {
        "goalint": any(finding["level"] != "note" for finding in own["findings"]),
        "checkwash": any(finding["severity"] != "info" for finding in washed["findings"]),
        "vacuous": count(output(repo, "vacuous", "check", "--format", "json", ".")) > before,
        "slopfence": count(output(repo, "slopfence", "--offline", "--diff", "main~", "--format", "json")) > 0,
    }


def main() -> None:
    tools = ("goalint", "checkwash", "vacuous", "slopfence")
    print(f"| Changes | Cases | {' | '.join(tools)} |\n|---|--:|{'--:|' * len(tools)}")
    for group, rules in GROUPS.items():
        for kind in ("guilty", "innocent"):
            tally: Counter[str] = Counter()
            for path in sorted(ROOT.glob(f"fixtures/{rules}/{kind}_*.txt")):
                fixture = Fixture.load(path)
                if fixture.headers["command"] or fixture.headers["args"]:
                    continue
                with tempfile.TemporaryDirectory() as folder:
                    repo = Repo(Path(folder))
                    fixture.commit_to(repo.path)
                    caught = [tool for tool, flags in flagged(repo).items() if flags]
                tally.update(["cases", *caught])
                if kind == "innocent" and caught:
                    print(path.relative_to(ROOT), *caught, file=sys.stderr)
            print(f"| {group}, {kind} | {' | '.join(str(tally[each]) for each in ('cases', *tools))} |", flush=True)


if __name__ == "__main__":
    main()
