#!/usr/bin/env python3
"""Times goalint beside its peers on one repository, and prints a Markdown table of ratios and peak memory.

    scripts/benchmark.py REPOSITORY --semgrep-rules rules.yml --key APP_PORT [--config policy.yml]

It works on copies of the repository's tracked files. `semgrep` and `checkwash` must be on PATH, and goalint must be
installed with compiled bytecode. Each figure is the median of `--runs` runs, taken in turns with its yardstick's.
"""

import argparse
import itertools
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import goalint.languages  # noqa: F401  (it hands the engine its languages)
from goalint.engine.link.roles import language_by_name, role_by_name

BARE_PARSE = """
import importlib, sys, tree_sitter
parsers = {}
for line in open(sys.argv[1]):
    language, path = line.rstrip("\\n").split(" ", 1)
    if language not in parsers:
        grammar = importlib.import_module("tree_sitter_" + language.replace("shell", "bash"))
        parsers[language] = tree_sitter.Parser(tree_sitter.Language(grammar.language()))
    parsers[language].parse(open(path, "rb").read())
"""
ADDITIONS = {
    ".go": "\nfunc benchmarkAdded{n}(count int) int {{\n\treturn count + {n}\n}}\n",
    ".py": "\n\ndef benchmark_added_{n}(count):\n    return count + {n}\n",
    ".md": "\nA line, number {n}.\n",
}
COPIES = 10
EDITED_FILES = 21
GOALINT = str(Path(sys.executable).with_name("goalint"))


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def timed(folder: Path, *command: object, cache: Path | None = None) -> Cost:
    """The wall time of a command, and the most memory that any one of its processes held."""
    environment = {**os.environ, "GOALINT_CACHE_DIR": str(cache or "")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    began = time.perf_counter()
    with subprocess.Popen([*map(str, command)], cwd=folder, env=environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1, 3):
        sys.exit(f"{command} ended with {process.returncode}")
    return Cost(time.perf_counter() - began, usage.ru_maxrss / 1024)


def in_turns(runs: int, **work: Callable[[], Cost]) -> dict[str, Cost]:
    costs = [{name: run() for name, run in work.items()} for _ in range(runs)]
    return {
        name: Cost(statistics.median(each[name].seconds for each in costs), max(each[name].megabytes for each in costs))
        for name in work
    }


def row(work: str, own: Cost, yardstick: str, other: Cost, most: float) -> None:
    ratio = own.seconds / other.seconds
    figures = f"{own.seconds:.3f} s | {own.megabytes:.0f} MB | {yardstick} | {other.seconds:.3f} s | {ratio:.2f}"
    print(f"| {work} | {figures} | {most:g} | {'met' if ratio <= most else '**missed**'} |", flush=True)


def git(folder: Path, *arguments: object) -> str:
    identity = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid", "-c", "gc.auto=0")
    return subprocess.check_output(["git", *identity, *map(str, arguments)], cwd=folder, text=True)


def export(source: Path, revision: str, target: Path, copies: int = 1) -> list[str]:
    """Makes a repository of one commit from the files at `revision`. Each copy's source files are distinct blobs."""
    from goalint.repo.snapshot.ranges import open_tree

    tree = open_tree(str(source), revision)
    paths = [path for path, entry in tree.entries.items() if entry.is_file]
    for path, data in zip(paths, tree.read_many(paths), strict=True):
        for copy in range(copies if language_by_name(path) or path.endswith("go.mod") else 1) if data else ():
            mark = b"\n%b copy %d\n" % (b"//" if path.endswith((".go", ".mod")) else b"#", copy) if copy else b""
            file = target / (f"copy{copy}" if copy else "") / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data + mark)
    git(target, "init", "--quiet")
    git(target, "add", "--force", "--all")
    git(target, "commit", "--quiet", "--message", "Start")
    git(target, "repack", "-adq")
    return [path for path in paths if (target / path).exists() and role_by_name(path) == "production"]


class Bench:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options, self.scratch, self.warm = options, scratch, scratch / "warm"
        self.policy = ("--config", options.config.resolve()) if options.config else ()
        self.numbers = itertools.count()

    def cold(self, folder: Path, *arguments: object) -> Cost:
        shutil.rmtree(self.scratch / "cold", ignore_errors=True)
        return timed(folder, GOALINT, *arguments, *self.policy, cache=self.scratch / "cold")

    def warmed(self, folder: Path, *arguments: object) -> Cost:
        return timed(folder, GOALINT, *arguments, *self.policy, cache=self.warm)

    def semgrep(self, folder: Path) -> Cost:
        quiet = ("--metrics", "off", "--disable-version-check", "--quiet", "--json")
        return timed(folder, "semgrep", "scan", "--config", self.options.semgrep_rules.resolve(), *quiet, ".")

    def staged(self, folder: Path, paths: list[str]) -> dict[str, Cost]:
        """Each run meets an edit that it has not seen: something is added to another file, picked at random."""
        picked = itertools.cycle(random.Random(1).sample(paths, min(len(paths), EDITED_FILES)))

        def check() -> Cost:
            git(folder, "reset", "--quiet", "--hard")
            file = folder / next(picked)
            with file.open("a") as stream:
                stream.write(ADDITIONS[file.suffix].format(n=next(self.numbers)))
            git(folder, "add", "--force", file)
            return self.warmed(folder, "check", "--staged")

        check()
        costs = in_turns(
            EDITED_FILES,
            check=check,
            checkwash=lambda: timed(folder, "checkwash", "check"),
            imports=lambda: timed(folder, sys.executable, "-c", "import click, yaml"),
        )
        git(folder, "reset", "--quiet", "--hard")
        return costs

    def whole_tree(self) -> None:
        options, tree = self.options, self.scratch / "tree"
        production = export(options.repository, "HEAD", tree)
        listing = self.scratch / "production.txt"
        listing.write_text("".join(f"{kind} {path}\n" for path in production if (kind := language_by_name(path))))
        audit = ("audit", "--staged", "--removed", options.key)
        self.warmed(tree, *audit)
        costs = in_turns(
            options.runs,
            reads=lambda: self.cold(tree, "reads"),
            semgrep=lambda: self.semgrep(tree),
            parse=lambda: timed(tree, sys.executable, "-c", BARE_PARSE, listing),
            audit=lambda: self.warmed(tree, *audit),
        )
        row("Cold `reads`", costs["reads"], "Semgrep", costs["semgrep"], 0.5)
        row("Cold `reads`", costs["reads"], "a bare parse", costs["parse"], 5)
        sources = [path for path in production if path.endswith((".go", ".py"))]
        edit = self.staged(tree, sources)
        row("Warm `check --staged`, one source file", edit["check"], "checkwash", edit["checkwash"], 1)
        row("Warm `check --staged`, one source file", edit["check"], "the import", edit["imports"], 4)
        prose = self.staged(tree, [path for path in production if path.endswith(".md") and "eval" not in path])
        row("Warm `check --staged`, docs only", prose["check"], "the import", prose["imports"], 2.5)
        row("Warm `audit` of one key", costs["audit"], "Semgrep", costs["semgrep"], 0.2)
        if options.tenfold:
            export(options.repository, "HEAD", large := self.scratch / "large", COPIES)
            row("Ten times the code, cold `reads`", self.cold(large, "reads"), "once", costs["reads"], 12)
            row("Ten times the code, warm `check`", self.staged(large, sources)["check"], "once", edit["check"], 3)

    def one_commit(self, commit: str) -> None:
        source, tree = self.options.repository, self.scratch / "commit"
        export(source, commit, tree)
        check = ("check", "--base", f"{commit}~", "--head", commit)
        self.warmed(source, *check)
        costs = in_turns(
            self.options.runs,
            cold=lambda: self.cold(source, *check),
            semgrep=lambda: self.semgrep(tree),
            warm=lambda: self.warmed(source, *check),
        )
        row(f"Cold `check` of `{commit}`", costs["cold"], "Semgrep", costs["semgrep"], 1)
        row(f"Warm `check` of `{commit}`", costs["warm"], "Semgrep", costs["semgrep"], 0.25)
        if self.options.history:
            walk = self.cold(source, "history", "--max-count", 500, self.options.history)
            row("Cold `history` of 500 commits", walk, "that cold `check`", costs["cold"], 40)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--semgrep-rules", type=Path, required=True, help="rules that find environment reads")
    parser.add_argument("--config", type=Path, help="a goalint policy")
    parser.add_argument("--key", help="time the newest commit's tree, and audit this key in it")
    parser.add_argument("--tenfold", action="store_true", help="also time ten copies of that tree's code")
    parser.add_argument("--commit", help="time the check of this commit against its parent")
    parser.add_argument("--history", metavar="REV", help="also time the history of the 500 commits up to REV")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    print("| Work | Time | Memory | Yardstick | Its time | Ratio | Target | |\n|---|--:|--:|---|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch))
        if options.key:
            bench.whole_tree()
        if options.commit:
            bench.one_commit(options.commit)


if __name__ == "__main__":
    main()
