#!/usr/bin/env python3
"""Times goalint beside Semgrep and checkwash, and prints a Markdown table of ratios for each repository.

    scripts/benchmark.py --semgrep-rules rules.yml REPOSITORY... [--config policy.yml] [--history REV]

The first repository is also timed at ten times its size and over its history, and `--config` is its policy. Then come
this Python's standard library, and changes that grow tenfold. `semgrep` and `checkwash` must be on PATH, and goalint
must be installed with compiled bytecode. No repository is written to.
"""

import argparse
import itertools
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import benchmark_trees
from benchmark_trees import git

ADDITIONS = {
    ".go": "\nfunc benchmarkAdded{n}(count int) int {{\n\treturn count + {n}\n}}\n",
    ".py": "\n\ndef benchmark_added_{n}(count):\n    return count + {n}\n",
}
COMMITS = 20
COPIES = 10
EDITED_FILES = 11
HISTORY = 500
MEGABYTES = 1500
GOALINT = str(Path(sys.executable).with_name("goalint"))
PRODUCTION_READERS = ("reads", "--only", "readers", "--role", "production")


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    failure: str = ""


def timed(folder: Path, *command: object, cache: Path | None = None, output: Path | None = None) -> Cost:
    """The wall time of a command, and the most memory that any one of its processes held."""
    environment = {**os.environ, "GOALINT_CACHE_DIR": str(cache or "")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    began = time.perf_counter()
    with (
        open(output or os.devnull, "wb") as stream,
        subprocess.Popen([*map(str, command)], cwd=folder, env=environment, stdout=stream) as process,
    ):
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = code = os.waitstatus_to_exitcode(status)
    return Cost(time.perf_counter() - began, usage.ru_maxrss / 1024, "" if code in (0, 1, 3) else f"exit {code}")


def median(costs: Iterable[Cost]) -> Cost:
    each = list(costs)
    failure = next((cost.failure for cost in each if cost.failure), "")
    return Cost(statistics.median(cost.seconds for cost in each), max(cost.megabytes for cost in each), failure)


def in_turns(rounds: Iterable[str], **work: Callable[[str], Cost]) -> dict[str, list[Cost]]:
    costs = [{name: run(each) for name, run in work.items()} for each in rounds]
    return {name: [each[name] for each in costs] for name in work}


def heading(title: str) -> None:
    print(f"\n{title}\n\n| Work | Time | Memory | Yardstick | Its time | Ratio | Target | |")
    print("|---|--:|--:|---|--:|--:|--:|---|", flush=True)


def row(work: str, own: Cost, yardstick: str, other: Cost, most: float, also: str = "", holds: bool = True) -> None:
    """`also` is a further target, and `holds` whether it is met."""
    ratio = own.seconds / other.seconds
    figures = f"{other.seconds:.2f} s | {ratio:.2f} | {most:g}{also}"
    verdict = "met" if ratio <= most and holds else "**missed**"
    if own.failure or other.failure:
        figures, verdict = (
            f"{other.failure} | | {most:g}{also}",
            f"**failed**: {own.failure}" if own.failure else "no figure",
        )
    print(
        f"| {work} | {own.seconds:.2f} s | {own.megabytes:.0f} MB | {yardstick} | {figures} | {verdict} |", flush=True
    )


class Bench:
    """The measures of one repository."""

    def __init__(self, source: Path, scratch: Path, rules: Path, config: Path | None) -> None:
        self.source, self.scratch, self.rules = source, scratch, rules.resolve()
        self.policy = ("--config", config.resolve()) if config else ()
        self.tree, self.output = scratch / "tree", scratch / "output"
        self.production = benchmark_trees.export(source, self.tree)
        self.semgrep = median(self.scan() for _ in range(3))

    def cold(self, folder: Path, *arguments: object) -> Cost:
        shutil.rmtree(self.scratch / "cold", ignore_errors=True)
        return timed(folder, GOALINT, *arguments, *self.policy, cache=self.scratch / "cold", output=self.output)

    def scan(self) -> Cost:
        quiet = ("--metrics", "off", "--disable-version-check", "--quiet", "--json")
        return timed(self.tree, "semgrep", "scan", "--config", self.rules, *quiet, ".")

    def commits(self) -> None:
        commits = git(self.source, "log", "--first-parent", f"-{COMMITS}", "--format=%H", "--", "*.go", "*.py").split()
        costs = in_turns(
            commits,
            check=lambda each: self.cold(self.source, "check", "--base", f"{each}~", "--head", each),
            checkwash=lambda each: timed(self.source, "checkwash", "check", f"{each}~..{each}"),
        )
        work, usual = f"Cold `check`, the median of {len(commits)} commits", median(costs["check"])
        row(work, usual, "checkwash", median(costs["checkwash"]), 2)
        row("", usual, "Semgrep", self.semgrep, 0.35)
        row("The slowest of those", max(costs["check"]), "Semgrep", self.semgrep, 1)

    def reads(self, readers_target: float = 0.5, target: float = 1) -> tuple[Cost, dict]:
        readers = self.cold(self.tree, *PRODUCTION_READERS)
        row(f"Cold `{' '.join(PRODUCTION_READERS)}`", readers, "Semgrep", self.semgrep, readers_target)
        everything = self.cold(self.tree, "reads", "--format", "json")
        row("Cold `reads`", everything, "Semgrep", self.semgrep, target)
        return everything, json.loads(self.output.read_text())

    def audit(self, listing: dict) -> None:
        """The key is the one that production's code reads in the most places."""
        code = {path for path in self.production if Path(path).suffix in ADDITIONS}
        readers = Counter(
            key for key, uses in listing["keys"].items() for read in uses["readers"] if read["path"] in code
        )
        for key, _ in readers.most_common(1):
            cost = self.cold(self.tree, "audit", "--staged", "--removed", key)
            row("Cold `audit` of one key", cost, "Semgrep", self.semgrep, 1)

    def staged(self) -> None:
        """Each run meets an edit that it has not seen: a function is added to another file, picked at random."""
        paths, numbers = [path for path in self.production if Path(path).suffix in ADDITIONS], itertools.count()

        def check(path: str) -> Cost:
            git(self.tree, "reset", "--quiet", "--hard")
            with (self.tree / path).open("a") as stream:
                stream.write(ADDITIONS[Path(path).suffix].format(n=next(numbers)))
            git(self.tree, "add", "--force", path)
            return timed(self.tree, GOALINT, "check", "--staged", *self.policy, cache=self.scratch / "warm")

        picked = random.Random(1).sample(paths, min(len(paths), EDITED_FILES))
        check(picked[0])
        importing = (sys.executable, "-c", "import click, yaml")
        costs = in_turns(picked, check=check, imports=lambda _: timed(self.tree, *importing))
        git(self.tree, "reset", "--quiet", "--hard")
        row("Warm `check --staged`", median(costs["check"]), "the import", median(costs["imports"]), 3)

    def tenfold(self, once: Cost, listing: dict) -> None:
        benchmark_trees.export(self.source, large := self.scratch / "large", COPIES)
        cost = self.cold(large, "reads", "--format", "json")
        is_same = benchmark_trees.is_same_for_each_copy(listing, json.loads(self.output.read_text()), COPIES)
        also = f", {MEGABYTES / 1000:g} GB, {'and' if is_same else 'but NOT'} one answer for all"
        row("Ten times the code, cold `reads`", cost, "once", once, 12, also, is_same and cost.megabytes <= MEGABYTES)

    def history(self, revision: str) -> None:
        cost = self.cold(self.source, "history", "--max-count", HISTORY, revision)
        row(f"Cold `history` of {HISTORY} commits", cost, "Semgrep", self.semgrep, 20)


def growing_changes(scratch: Path) -> None:
    heading("On changes that are made for the purpose:")
    for number, (work, size, sides) in enumerate(benchmark_trees.GROWING_CHANGES):
        costs = []
        for count in (size, 10 * size):
            benchmark_trees.commit_each(folder := scratch / f"change{number}-{count}", sides(count))
            costs.append(timed(folder, GOALINT, "check", "--base", "HEAD~", cache=folder.with_suffix(".cache")))
        row(f"{10 * size:,} {work}", costs[1], f"{size:,}", costs[0], 12)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repositories", type=Path, nargs="+", metavar="REPOSITORY")
    parser.add_argument("--semgrep-rules", type=Path, required=True, help="rules that find environment reads")
    parser.add_argument("--config", type=Path, help="a goalint policy for the first repository")
    parser.add_argument("--history", default="HEAD", metavar="REV", help="the last commit of the history that is timed")
    options, began = parser.parse_args(), time.perf_counter()
    for number, source in enumerate(options.repositories):
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(source, Path(scratch), options.semgrep_rules, None if number else options.config)
            heading(f"On `{source.resolve().name}` at `{git(source, 'rev-parse', '--short=8', 'HEAD').strip()}`:")
            bench.commits()
            once, listing = bench.reads()
            bench.audit(listing)
            bench.staged()
            if not number:
                bench.tenfold(once, listing)
                bench.history(options.history)
    with tempfile.TemporaryDirectory() as scratch:
        library = Path(scratch) / "library"
        left_out = shutil.ignore_patterns("test", "site-packages", "__pycache__", "lib-dynload", "config-*")
        shutil.copytree(sysconfig.get_path("stdlib"), library, ignore=left_out)
        benchmark_trees.commit_each(library, [{}])
        heading("On Python's standard library, without its `test` packages:")
        Bench(library, Path(scratch), options.semgrep_rules, None).reads(readers_target=1, target=2)
        growing_changes(Path(scratch))
    print(f"\nThe benchmark took {(time.perf_counter() - began) / 60:.0f} minutes.")


if __name__ == "__main__":
    main()
