"""Times `goalint review` against mutmut and cosmic-ray, or gremlins, on every function of one file of a project.

    python scripts/benchmark_review.py PROJECT src/package/module.py --peers VENV/bin -- tests/
    python scripts/benchmark_review.py PROJECT parser.go --peers ~/go/bin

For Python, `--peers` is the bin folder of an environment with the peers, pytest and the project's dependencies, and
what follows `--` goes to pytest. Each tool gets its own copy. The peers run the project's code with no sandbox.
"""

import argparse
import contextlib
import ctypes
import json
import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

PR_SET_CHILD_SUBREAPER = 36


class Timed(NamedTuple):
    output: str
    wall: float
    cpu: float


class Measure(NamedTuple):
    mutants: int
    timed: Timed


def timed(command: list[object], folder: Path, most: float | None = None, **variables: str) -> Timed:
    """After `most` seconds the command is interrupted, as by Ctrl-C."""

    def cpu() -> float:
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    began, used = time.monotonic(), cpu()
    environment = os.environ | variables
    with subprocess.Popen(
        list(map(str, command)),
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as child:
        try:
            output = child.communicate(timeout=most)[0]
        except subprocess.TimeoutExpired:
            child.send_signal(signal.SIGINT)
            output = child.communicate()[0]
    return Timed(output, time.monotonic() - began, cpu() - used)


def goalint(options: argparse.Namespace, folder: Path, per_function: int) -> Measure:
    """The base lacks the file, so each of its functions is new. Probes are off, since no peer has them."""
    policy = f"review: {{max_mutations_per_function: {per_function}, max_adversarial_tests: 0}}\n"
    (folder / ".goalint.yml").write_text(policy)
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    for step in (["init"], ["add", "--all"], ["rm", "--cached", options.file], [*identity, "commit", "-m", "Base"]):
        subprocess.run(["git", *step], cwd=folder, check=True, capture_output=True)
    command = [sys.executable, "-m", "goalint", "review", "--base", "HEAD", "--no-write", "--jobs", options.jobs]
    if options.file.endswith(".py"):
        command += ["--python", options.peers / "python", "--test-command", shlex.join(["pytest", *options.tests])]
    run = timed([*command, "--format", "json", "--output", folder.parent / "report.json"], folder)
    report = folder.parent / "report.json"
    return Measure(json.loads(report.read_text())["mutation"]["total"] if report.exists() else 0, run)


def mutmut(options: argparse.Namespace, folder: Path) -> Measure:
    top = options.file.partition("/")[0]
    settings = {
        "source_paths": [top],
        "only_mutate": [options.file],
        "pytest_add_cli_args_test_selection": options.tests,
        "also_copy": [each.name for each in folder.iterdir() if each.name not in (top, "pyproject.toml")],
    }
    with (folder / "pyproject.toml").open("a") as file:
        file.write("\n[tool.mutmut]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()))
    run = timed([options.peers / "mutmut", "run", "--max-children", options.jobs], folder)
    counts = re.findall(r"(\d+)/\d+ +🎉", run.output)
    return Measure(int(counts[-1]) if counts else 0, run)


def cosmic_ray(options: argparse.Namespace, folder: Path) -> Measure:
    """Only its mutants are timed, and only for `--sample` seconds: its rate is steady, and a whole run is long."""
    tests = shlex.join([str(options.peers / "python"), "-m", "pytest", "-x", "-q", *options.tests])
    settings = {"module-path": options.file, "timeout": 30.0, "excluded-modules": [], "test-command": tests}
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    (folder / "ray.toml").write_text("\n".join(["[cosmic-ray]", *lines, "[cosmic-ray.distributor]", 'name = "local"']))
    program = options.peers / "cosmic-ray"
    timed([program, "init", "ray.toml", "ray.sqlite"], folder)
    run = timed([program, "exec", "ray.toml", "ray.sqlite"], folder, options.sample, PYTHONPATH=str(folder / "src"))
    return Measure(timed([program, "dump", "ray.sqlite"], folder).output.count('"test_outcome"'), run)


def gremlins(options: argparse.Namespace, folder: Path) -> Measure:
    paths = (each.relative_to(folder).as_posix() for each in folder.rglob("*.go"))
    others = "|".join(re.escape(path) for path in paths if path != options.file)
    # With its default deadline, a slow build counts as a timeout and the mutant is never tried.
    flags = ["--workers", options.jobs, "--timeout-coefficient", options.patience, "--exclude-files", f"^({others})$"]
    run = timed([options.peers / "gremlins", "unleash", *flags], folder)
    return Measure(len(re.findall(r"(?m)^\s*(KILLED|LIVED|TIMED OUT|NOT COVERED) ", run.output)), run)


def measure(options: argparse.Namespace, name: str, tool: Callable[[argparse.Namespace, Path], Measure]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, options.project.name)
        shutil.copytree(options.project, folder, symlinks=True, ignore=shutil.ignore_patterns(".git", ".venv"))
        mutants, run = tool(options, folder)
    if not mutants:
        sys.exit(f"{name} tried no mutant:\n{run.output[-2000:]}")
    rates = f"{mutants / run.wall:.2f} | {mutants / run.cpu:.2f}"
    print(f"| {name} | {mutants} | {run.wall:.1f} | {run.cpu:.1f} | {rates} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=lambda text: Path(text).resolve())
    parser.add_argument("file", help="the file to mutate, relative to the project")
    parser.add_argument("--peers", type=lambda text: Path(text).absolute(), required=True)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--sample", type=float, default=20, help="seconds of cosmic-ray")
    parser.add_argument("--patience", type=int, default=10, help="gremlins's timeout coefficient")
    arguments, tests = sys.argv[1:], []
    with contextlib.suppress(ValueError):
        arguments, tests = arguments[: arguments.index("--")], arguments[arguments.index("--") + 1 :]
    options = parser.parse_args(arguments, argparse.Namespace(tests=tests))
    tools = {"goalint": partial(goalint, per_function=10), "goalint, every mutant": partial(goalint, per_function=9999)}
    tools |= {"gremlins": gremlins} if options.file.endswith(".go") else {"mutmut": mutmut, "cosmic-ray": cosmic_ray}
    if sys.platform == "linux":  # A sandbox's processes end as orphans, whose processor time would go uncounted.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    print("| Tool | Mutants | Wall s | CPU s | Mutants/s | Mutants/CPU s |\n|---|---|---|---|---|---|")
    for name, tool in tools.items():
        measure(options, name, tool)


if __name__ == "__main__":
    main()
