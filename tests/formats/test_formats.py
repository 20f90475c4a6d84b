"""Workflows, Makefiles, Dockerfiles and dotenv files are read with their true lines."""

import pytest

from goalint.api.shell import parse_shell
from goalint.api.surfaces import dotenv_rows, is_dockerfile, is_dotenv, parse_dockerfile, parse_makefile, parse_workflow

DOTENV = """\
A=1
export B = "two # lines
NOT_A_ROW=1"  # why
# C=3
## export D=
# Set this to on = faster, but less safe
# note = this is prose
E: 5
"F"='x'
G
H=it's
I="open
J=#none
"""

WORKFLOW = """\
env: {A: 1}
defaults: {run: {shell: bash}}
jobs:
  test:
    env:
      B: 2
    steps:
      - uses: some/action@v1
      - run: |
          echo "${{ format('{0}', github.sha) }}"
          make
        env:
          C: 3
      - shell: sh
        run: >
          first
          part

          second
      - {shell: pwsh, run: dir}
"""

MAKEFILE = """\
GO ?= go
FLAGS := -race \\
  $(EXTRA)
ifdef SLOW
export MODE = slow # why
endif
test: build | dir ; @echo start
\t-$(GO) test $(FLAGS) \\
\t  $$HOME $(shell date) $@
# between
\t@$(MAKE) lint
lint: LEVEL = 2
LOOP = $(LOOP)
loop:
\t$(LOOP)
"""


def test_dotenv_rows():
    assert [tuple(row) for row in dotenv_rows(DOTENV)] == [
        ("A", 1, False, "1"),
        ("B", 2, False, "two # lines\nNOT_A_ROW=1"),
        ("C", 4, True, "3"),
        ("D", 5, True, ""),
        ("E", 8, False, "5"),
        ("F", 9, False, "x"),
        ("G", 10, False, ""),
        ("H", 11, False, "it's"),
        ("I", 12, False, '"open'),
        ("J", 13, False, ""),
    ]


@pytest.mark.parametrize("path", [".env", "a/.env.example", "prod.env", "env.sample", ".env-dist", "example.env"])
def test_dotenv_names(path):
    assert is_dotenv(path)


@pytest.mark.parametrize("path", ["env", "env.go", ".envrc", ".env.js", "environment.sample", "dockerfile.go"])
def test_other_names(path):
    assert not is_dotenv(path)
    assert not is_dockerfile(path)


def test_workflow_steps():
    action, block, folded, windows = parse_workflow(WORKFLOW).steps
    assert (action.uses, action.script, windows.script) == ("some/action@v1", None, None)
    assert [(setting.key, setting.line) for setting in block.env] == [("A", 1), ("B", 6), ("C", 13)]
    assert [block.script.line_of(command.at.line) for command in parse_shell(block.script.text).body] == [10, 11]
    assert len(block.script.text) == len(block.run.text)
    assert (block.errexit, block.pipefail, folded.errexit, folded.pipefail) == (True, True, True, False)
    assert folded.run.lines[:2] == (16, 19)


def test_makefile():
    makefile = parse_makefile(MAKEFILE)
    test, loop = makefile.rules
    assert (test.targets, test.prerequisites) == (("test",), ("build", "dir"))
    assert [(line.line, line.ignores_errors, makefile.script(line).text.split()) for line in test.recipe] == [
        (7, False, ["echo", "start"]),
        (8, True, ["go", "test", "-race", "${___}", "\\", "$HOME", "$(date", ")", "${___}"]),
        (11, False, ["make", "lint"]),
    ]
    assert makefile.script(loop.recipe[0]).text == "${___}"
    assert [(v.name, v.exported) for v in makefile.variables if v.conditional] == [("MODE", True), ("LEVEL", False)]
    assert {("EXTRA", 3), ("SLOW", 4)} <= set(makefile.references)


def test_dockerfile():
    text = 'from x\nENV A=1 \\\n  # why\n  B="two words"\nenv C three four\nARG D\nRUN <<E\nENV NO=1\nE\nCMD x\n'
    instructions = parse_dockerfile(text)
    assert [instruction.keyword for instruction in instructions] == ["FROM", "ENV", "ENV", "ARG", "RUN", "CMD"]
    settings = [tuple(setting) for instruction in instructions for setting in instruction.settings]
    assert settings == [("A", "1", 2), ("B", '"two words"', 4), ("C", "three four", 5), ("D", None, 6)]
