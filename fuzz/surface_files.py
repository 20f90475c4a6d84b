"""Fuzzes the readers of CI and task files, containers, dotenv files, documents and other languages."""

import sys

import atheris

with atheris.instrument_imports(include=["goalint"]):
    import goalint.analyses.env.surface_reads  # noqa: F401  Both are imported lazily, too late to be instrumented.
    from goalint.analyses.ci.gates.inventory import Inventory
    from goalint.analyses.ci.invocations.finding import Finder
    from goalint.analyses.env.surfaces import mentions, surface_usage
    from goalint.analyses.env.text_search.foreign import foreign_uses
    from goalint.engine.link.program import Program
    from goalint.repo.snapshot.trees import Memory

PATHS = (".github/workflows/a.yml", "Makefile", "Dockerfile", "compose.yml", "a.yaml", ".env", "a.md", "a.js", "a.bat")
PATHS += (".gitlab-ci.yml", ".travis.yml", ".pre-commit-config.yaml", "justfile", "tox.ini", "tox.toml", "package.json")
PATHS += ("Taskfile.yml", "Procfile", "a.rb", "a.rs", "a.pl")


def check(data: bytes) -> None:
    """The first byte chooses the format."""
    path = PATHS[data[0] % len(PATHS) if data else 0]
    program = Program(Memory({path: data[1:]}))
    usage = surface_usage(program)
    sites = [found.site for found in (*usage.reads, *usage.writes, *mentions(program, "APP_X"))]
    sites += [found.site for found in (*Inventory(program).of(path).runs, *Finder(program).invocations(path))]
    lines = data.count(b"\n") + data.count(b"\r") + 1
    assert all(1 <= site.line <= lines for site in (*sites, *foreign_uses(program, "APP_X")))


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
