"""Fuzzes the shell front end and its read-set: `python fuzz/shell_scripts.py CORPUS -max_total_time=60`."""

import sys

import atheris

with atheris.instrument_imports(include=["goalint"]):
    import goalint.analyses.env.shellflow.interpreter  # noqa: F401  It is imported lazily, too late to be instrumented.
    from goalint.analyses.env.shell import shell_usage
    from goalint.engine.link.program import Program
    from goalint.repo.snapshot.trees import Memory


def check(data: bytes) -> None:
    usage = shell_usage(Program(Memory({"run.sh": data})), ["run.sh"])
    lines = data.count(b"\n") + data.count(b"\r") + 1
    assert all(1 <= found.site.line <= lines for found in (*usage.reads, *usage.writes, *usage.launches))


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
