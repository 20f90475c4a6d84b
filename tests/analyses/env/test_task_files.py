"""What justfiles, Taskfiles, Procfiles and the files that task files include read."""

import pytest

from goalint.analyses.env.surfaces import surface_usage
from goalint.analyses.env.text_search.foreign import foreign_uses
from goalint.base.places import Role
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Memory

TASK = "tasks:\n  a:\n    "


def program(files):
    return Program(Memory({path: text.encode() for path, text in files.items()}))


def reads(files):
    usage = surface_usage(program(files))
    assert not usage.gaps
    return [f"{read.site.path}:{read.site.line} {read.key}" for read in usage.reads if read.role is Role.PRODUCTION]


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("justfile", 'n := env_var_or_default("APP_X", "3")', 1),
        ("justfile", "n := if env_var(\n  'APP_X') == '#' { 'a' } else { 'b' }", 2),
        ("justfile", 'a n=env("APP_X", "3"):\n  app {{n}}', 1),
        ("justfile", 'a:\n  # it\'s\n  app "{{ env("APP_X") }}"', 3),
        ("justfile", "a:\n  @app -n ${APP_X:-3} {{b}}", 2),
        ("justfile", "APP_X := '1'\na APP_X:\n  app $APP_X", 3),
        ("justfile", "export APP_X := '1'\nn := `echo $APP_X`", 2),
        ("justfile", "n := shell('echo $APP_X')", 1),
        ("justfile", "n := x'${APP_X:-3}'", 1),
        ("justfile", "a:\n  #!/usr/bin/env bash\n  n=APP_X\n  app ${!n}", 4),
        ("justfile", "a:\n  #!/usr/bin/env python3\n  import os\n  if os:\n    print(os.getenv('APP_X'))", 5),
        ("justfile", "a:\n  #!/usr/bin/env node\n  use(process.env.APP_X)", 3),
        ("justfile", "# env('APP_X')\nn := \"env('APP_X')\"", 0),
        ("justfile", "export APP_X := '1'\na:\n  app $APP_X", 0),
        ("justfile", "set export\na APP_X='a:b':\n  app $APP_X", 0),
        ("justfile", "a $APP_X:\n  app $APP_X", 0),
        ("Taskfile.yml", TASK + "cmds:\n      - app\n      - app -n $APP_X {{.CLI_ARGS}}", 5),
        ("Taskfile.yml", TASK + "env: {APP_X: 1}\n    cmd: app $APP_X", 4),
        ("Taskfile.yml", "tasks:\n  a: app {{.APP_X | default 3}}", 2),
        ("Taskfile.yml", "vars:\n  APP_X: '{{.APP_X | default 3}}'", 2),
        ("Taskfile.yml", "vars:\n  APP_X: 1\n  N: '{{env \"APP_X\"}}'", 3),
        ("Taskfile.yml", "vars:\n  N: {sh: echo $APP_X}", 2),
        ("Taskfile.yml", "vars:\n  N: {ref: .APP_X}", 2),
        ("Taskfile.yml", TASK + "requires:\n      vars: [APP_X]", 4),
        ("Taskfile.yml", TASK + "preconditions:\n      - test -n $APP_X", 4),
        ("Taskfile.yml", TASK + "vars: {APP_X: 1}\n  b: app {{.APP_X}}", 4),
        ("Taskfile.yml", TASK + "vars: {APP_X: 1}\n    cmd: app {{.APP_X}}", 0),
        ("Taskfile.yml", TASK + "cmds: [{task: b, vars: {APP_X: 1}}]\n  b: app {{.APP_X}}", 0),
        ("Taskfile.yml", TASK + "desc: It was $APP_X\n    cmd: app {{/* .APP_X */}}", 0),
        ("Procfile", "# web: app $APP_Y\nweb: app -n ${APP_X:-3}", 2),
        ("Procfile.dev", "web: APP_X=1 app", 0),
        ("Makefile", "export N := $(shell echo $$APP_X)", 1),
    ],
)
def test_one_file(path, text, line):
    assert reads({path: text}) == ([f"{path}:{line} APP_X"] if line else [])


def test_a_lookup_of_an_expression_is_a_template():
    assert reads({"justfile": 'n := env("APP_" + name)'}) == ["justfile:1 APP_{?}"]


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"Makefile": "A := 1\ninclude config/local", "config/local": "N := $(A) $(B)"}, ["config/local:1 B"]),
        ({"Makefile": "D = docs\n-include $(wildcard $(D)/*.inc)", "docs/a.inc": "N := $(B)"}, ["docs/a.inc:1 B"]),
        ({"a/Makefile": "include $(TOP)/a.cfg\nTOP := $(shell pwd)", "a.cfg": "N := $(B)"}, ["a.cfg:1 B"]),
        ({"Makefile": "include .env\nN := $(A)", ".env": "A=1"}, ["Makefile:2 A"]),
        ({"Makefile": "include a", "a": "include b\nN := $(B)", "b": "include a"}, ["a:2 B"]),
        ({"a/Makefile": "A := 1\ninclude ../c.mk", "b/Makefile": "include ../c.mk", "c.mk": "N = $(A)"}, ["c.mk:1 A"]),
        ({"justfile": "export A := '1'\nimport 'ci/more'", "ci/more": "a:\n  app $A $B"}, ["ci/more:2 B"]),
        ({"justfile": "mod m 'ci/m'\na:\n  app $A", "ci/m": "export A := env('B')"}, ["justfile:3 A", "ci/m:1 B"]),
        (
            {"Taskfile.yml": "includes:\n  b: {taskfile: ./b.yml, vars: {A: 1}}", "b.yml": "tasks:\n  a: a {{.A}} $B"},
            ["b.yml:2 B"],
        ),
        ({"Taskfile.yml": "includes: {b: ./b}\nvars: {A: 1}", "b/Taskfile.yml": "tasks:\n  a: a {{.A}}"}, []),
    ],
)
def test_included_files(files, found):
    assert reads(files) == found


@pytest.mark.parametrize(
    ("path", "text"),
    [("justfile", "a:\n  ssh host 'echo $APP_X'"), ("Makefile", "a:\n\ttool --from-env APP_X")],
)
def test_a_command_that_hands_the_key_on_is_a_doubt(path, text):
    assert [site[:2] for site in foreign_uses(program({path: text}), "APP_X")] == [(path, 2)]


def test_a_command_that_takes_too_much_work_is_a_gap():
    functions = " ".join(f"do_{number}() {{ :; }};" for number in range(70))
    usage = surface_usage(program({"Procfile": f"\nweb: {functions} do_$1"}))
    assert [(gap.line, gap.reason) for gap in usage.gaps] == [
        (2, "following its values takes more work than the limit")
    ]
