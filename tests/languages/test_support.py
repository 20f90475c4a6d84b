"""Each language answers the engine's questions as its own toolchain does."""

import pytest

import goalint.languages  # noqa: F401
from goalint.engine.facts.nodes import is_anonymous, without_offset
from goalint.engine.facts.outline import Language
from goalint.engine.language import FILE_SUPPORT, support_for
from goalint.engine.link.program import LOWERED, Program
from goalint.engine.link.roles import language_by_name, language_by_shebang, role_by_name
from goalint.engine.solve.evaluator import Solver
from goalint.repo.snapshot.trees import Memory


def program_of(files):
    return Program(Memory({path: text.encode() for path, text in files.items()}))


def test_every_language_is_registered_with_every_trait():
    traits = {name for kind in type(support_for(Language.GO)).__mro__[1:-2] for name in kind.__annotations__}

    assert set(FILE_SUPPORT) == set(Language) and "block_scoped" in traits
    assert [(each, name) for each in LOWERED for name in traits if not hasattr(support_for(each), name)] == []


@pytest.mark.parametrize(
    ("path", "language", "role"),
    [
        ("test/server.go", "go", "production"),
        ("server_test.go", "go", "test"),
        ("testdata/a.go", "go", "test"),
        ("test/server.py", "python", "test"),
        ("app/conftest.py", "python", "test"),
        ("docs/APP.PY", "python", "example"),
        ("ci/smoke.bats", "shell", "test"),
        ("web/app.spec.ts", None, "test"),
        ("go", None, "production"),
    ],
)
def test_a_path_gives_a_language_and_a_role(path, language, role):
    assert (language_by_name(path), role_by_name(path)) == (language, role)


@pytest.mark.parametrize(
    ("line", "language"),
    [
        (b"#!/usr/bin/env python3", "python"),
        (b"\xef\xbb\xbf#!/usr/bin/env -S uv run --script", "python"),
        (b"#!/bin/bash -e python", "shell"),
        (b"#!/usr/bin/env node", None),
        (b"# /bin/sh", None),
    ],
)
def test_a_first_line_gives_a_language(line, language):
    assert language_by_shebang(line) == language


def test_a_struct_with_no_name_is_told_from_an_identifier_with_a_middle_dot():
    program = program_of({"a.go": "package a\nvar rows []struct{ key string }\n", "a.py": "class col·lecció: ...\n"})
    struct, named = (program.file(path).definitions[1].name for path in ("a.go", "a.py"))

    assert (is_anonymous(struct), is_anonymous(named)) == (True, False)
    assert (without_offset(f"[]{struct}"), without_offset(named)) == ("[]struct", named)


def test_a_program_is_found_by_its_target_and_by_its_installed_name():
    names = program_of(
        {
            "go.mod": "module example.com/app\n",
            "cmd/serve/main.go": "package main\nfunc main() {}\n",
            "cmd/serve/main_test.go": "package main\n",
            "pyproject.toml": '[project.scripts]\nserve = "app.cli:main"\n',
            "app/__init__.py": "",
            "app/__main__.py": "",
            "app/cli.py": "",
        }
    ).names
    go, python = map(names.resolver, LOWERED)

    assert go.run_target("./cmd/serve", "") == go.installed("serve") == ["cmd/serve/main.go"]
    assert python.run_target("app", "") == ["app/__init__.py", "app/__main__.py"]
    assert python.installed("serve") == ["app/cli.py"]
    assert [go.installed("other"), python.installed("other"), python.run_target("other", "")] == [None] * 3


def test_a_name_has_the_model_of_its_own_language_only():
    """Go's `any(x)` is `x`. Python's is a truth value."""
    program = program_of({"a.go": 'package a\nvar v = any("text")\n', "a.py": 'v = any("text")\n'})
    values = []
    for file in program.files(["a.go", "a.py"]):
        solver = Solver(program, file.language, {})
        solver.begin()
        values.append(solver.value(file.module, file.module.flow.assigned["v"][0]).head)

    assert [value == "text" for value in values] == [True, False]
