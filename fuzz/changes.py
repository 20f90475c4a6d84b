"""Fuzzes `check` on a change to one file: the Go and Python front ends, the solver, evals, gates and registries.

python fuzz/changes.py CORPUS -max_total_time=60
"""

import sys

import atheris

with atheris.instrument_imports(include=["goalint", "goalint_rules"]):
    import importlib
    import pkgutil

    import goalint
    from goalint.analyses.comparison import Statement
    from goalint.base.errors import GoalintError
    from goalint.check.change import Change
    from goalint.check.model import GateSettings
    from goalint.check.run import judge
    from goalint.repo.policy.model import EnvPolicy, Policy, RegistrySource
    from goalint.repo.snapshot.span import Message, Span
    from goalint.repo.snapshot.trees import Memory

    # Most modules are imported lazily, too late to be instrumented.
    for module in pkgutil.walk_packages(goalint.__path__, "goalint."):
        if not module.name.startswith(
            ("goalint.tools.review", "goalint.tools.plan", "goalint.cli.commands", "goalint.tools.contain")
        ):
            importlib.import_module(module.name)

PATHS = (
    *("main.go", "main_test.go", "app.py", "tests/test_app.py", "evals/a.sh", "evals/a.md", "evals/a.py"),
    *(".github/workflows/a.yml", "Makefile", "pyproject.toml", "tox.ini", ".pre-commit-config.yaml"),
    *("keys.json", "keys.md", "keys.yml"),
)
POLICY = Policy(env=EnvPolicy(("APP_",), (RegistrySource("keys.*"),), ("ipc-protocol",)))


def check(data: bytes) -> None:
    """The first byte chooses the file. A form feed parts its text in the base from that in the head."""
    path = PATHS[data[0] % len(PATHS) if data else 0]
    before, _, after = data[1:].rpartition(b"\f")
    span = Span(Memory({path: before}), Memory({path: after}), "", (Message("fix: handle lint errors", "a commit"),))
    try:
        report = judge(Change(span, policy=POLICY, statement=Statement(("APP_RETRIES",))), GateSettings())
    except GoalintError as error:
        if "internal error" in str(error):
            raise
        return
    assert not [gap for gap in (*report.gaps, *report.change.head_uses.gaps) if "goalint failed" in gap.reason]


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
