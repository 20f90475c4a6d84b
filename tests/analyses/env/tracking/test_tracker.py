"""The examples with which the modules of `tracking` open."""

import pytest

from goalint.analyses.env.readset import Extent, read_set
from goalint.base.places import Role
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Memory


def analysed(files, extent=Extent.WRITERS):
    return read_set(Program(Memory({path: text.encode() for path, text in files.items()})), (), extent)


def in_python(source):
    return analysed({"app.py": f"import os, subprocess\n{source}\n"})


@pytest.mark.parametrize(
    ("source", "keys"),
    [
        ("def a(name): return os.getenv('APP_' + name)\ndef b(name): return int(a(name))\nb('PORT')", ["APP_PORT"]),
        ("def load(get, key): get(key)\nload(os.getenv, 'PORT')\nload(print, 'HELLO')", ["PORT"]),
        ("def snapshot(): return os.environ\nsnapshot()['PORT']", ["PORT"]),
        (
            "class C:\n def __init__(self, env): self.env = env\n def port(self): self.env['PORT']\nC(os.environ)",
            ["PORT"],
        ),
        ("url = '%(PORT)s' % os.environ", ["PORT"]),
        ("for name in os.environ:\n if name == 'PORT': print(name)", ["PORT"]),
        ("for name in os.environ:\n if name == 'TOKEN': continue\n print(name)", []),
        ("import re\nfor name in os.environ:\n if re.match('APP_PORT', name): print(name)", ["APP_PORT{?}"]),
        ("import re\nfor name in os.environ:\n if re.match('APP_PORTS?', name): print(name)", ["APP_PORT{?}"]),
        ("import fnmatch\nfor name in os.environ:\n if fnmatch.fnmatch(name, '*_TOKEN'): print(name)", ["{?}"]),
        ("for name in os.environ: {'HOST': print}[name]", ["HOST"]),
        ("dict([*os.environ.items()])['PORT']", ["PORT"]),
        ("eval('os.getenv(\"PORT\")')", ["PORT"]),
    ],
    ids=[
        "summary",
        "assumption",
        "result",
        "field",
        "format",
        "scan",
        "skip",
        "regex",
        "optional",
        "glob",
        "table",
        "star",
        "eval",
    ],
)
def test_reads(source, keys):
    assert [read.key for read in in_python(source).reads] == keys


def test_a_write_reaches_a_later_launch_through_its_caller():
    found = in_python(
        "def prepare(): os.environ['APP_MODE'] = 'child'\n"
        "def start(): subprocess.run(['worker'])\n"
        "def serve():\n prepare()\n start()"
    )

    assert [(write.key, [each.argv for each in write.launches]) for write in found.writes] == [
        ("APP_MODE", [("worker",)])
    ]


def test_a_go_file_whose_name_starts_with_test_is_a_helper_like_any_other():
    files = {
        "go.mod": "module example.com/app\n",
        "examples/env/test_env.go": 'package env\nimport "os"\nfunc Get(k string) string { return os.Getenv(k) }\n',
        "examples/a/main.go": 'package main\nimport "example.com/app/examples/env"\nfunc main() { env.Get("PORT") }\n',
    }

    assert [(read.key, read.role) for read in analysed(files, Extent.ALL).reads] == [("PORT", Role.EXAMPLE)]
