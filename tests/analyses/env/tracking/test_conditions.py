"""A read in a loop happens only for the fields or rows that meet its conditions. A real run says which those are."""

import os
import subprocess
import sys
from textwrap import indent

import pytest

from goalint.analyses.env.readset import read_set
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Memory

GO = """package app

import ("os"; "reflect"; "slices"; "strings")

var _, _ = slices.Contains[[]string], strings.Contains

const secretTag = "secret"

type settings struct {
	Token  string `env:"TOKEN,file" key:"TOKEN" secret:"yes"`
	Colour string `env:"COLOUR" key:"COLOUR"`
	Size   int    `env:"SIZE,required" key:"SIZE" secret:""`
}

type row struct { key string; secret bool }

var rows = []row{{"TOKEN", true}, {key: "COLOUR"}}

func get(key string) string { return os.Getenv(key) }

func twin(f reflect.StructField) { if f.Tag.Get("secret") != "" { get(f.Tag.Get("key") + "_FILE") } }

func Run() { load(&settings{}) }

func load(target any) {
	t := reflect.TypeOf(target).Elem()
	for i := 0; i < t.NumField(); i++ {
		f := t.Field(i)
		key := f.Tag.Get("key") + "_FILE"
		_ = key
		%s
	}
}
"""
GO_DECIDED = [
    'if f.Tag.Get(secretTag) == "yes" { os.Getenv(key) }',
    'if f.Tag.Get("secret") == "yes" { println() } else { get(key) }',
    'if _, ok := f.Tag.Lookup("secret"); ok { get(key) }',
    'if name, ok := f.Tag.Lookup("secret"); !ok || name == "" || len(os.Args) > 99 { continue }; get(key)',
    'if strings.Contains(f.Tag.Get("env"), ",file") && len(os.Args) > 0 { get(key) }',
    'if strings.Contains(string(f.Tag), "secret:") { get(key) }',
    'if slices.Contains(strings.Split(f.Tag.Get("env"), ",")[1:], "file") { get(key) }',
    'if parts := strings.Split(f.Tag.Get("env"), ","); len(parts) > 1 && parts[1] == "file" { get(key) }',
    'if _, options, _ := strings.Cut(f.Tag.Get("env"), ","); options == "file" { get(key) }',
    'switch f.Tag.Get("secret") { case "yes", "true": get(key) }',
    'if f.Name != "Size" { get(key) }',
    "twin(f)",
    "for _, r := range rows { if r.secret { get(r.key) } }",
]
GO_UNDECIDED = [
    'if f.Tag.Get("secret") == "yes" || len(os.Args) > 0 { get(key) }',
    'switch f.Tag.Get("secret") { case "": fallthrough; case "yes": get(key) }',
    'if f.Tag.Get("secret") == "yes" { get("ANY") }',
    "for i := range rows { rows[i].secret = true }; for _, r := range rows { if r.secret { get(r.key) } }",
    "p := &rows[1].secret; *p = true; for _, r := range rows { if r.secret { get(r.key) } }",
    'last := "no"; for j := range 3 { g := t.Field(j); if last == "yes" { get(g.Tag.Get("key")) }; '
    'last = g.Tag.Get("secret") }',
]

PYTHON = """import contextlib, dataclasses, os
from dataclasses import dataclass, field, fields

def secret():
    return field(default="", metadata={"secret": True})

@dataclass
class Plain:
    COLOUR: str
    TOKEN: str = field(default="", metadata={"secret": True})
    SIZE: int = 3

@dataclass
class Helped:
    COLOUR: str
    TOKEN: str = secret()

@dataclass
class Row:
    key: str
    secret: bool = False

def nothing(flag):
    if flag:
        return "something"

def mark(row):
    row["secret"] = True

ROWS = [{"key": "TOKEN", "secret": True}, {"key": "COLOUR"}]

def run():
%s
"""
_OVER_ROWS = "for row in ROWS:\n if row.get('secret'): os.getenv(row['key'])"
PYTHON_DECIDED = [
    "for f in fields(Plain):\n if f.metadata.get('secret'): os.getenv(f.name + '_FILE')",
    "for f in fields(Plain):\n if 'secret' not in f.metadata: continue\n os.environ.get(f.name)",
    "[os.getenv(f.name) for f in fields(Plain) if f.name not in ('SIZE', 'TOKEN')]",
    _OVER_ROWS,
    "for key, on in [('TOKEN', True), ('COLOUR', False)]:\n if on: os.getenv(key + '_FILE')",
    "for key, kind in {'TOKEN': 'file', 'COLOUR': 'text'}.items():\n if kind == 'file': os.getenv(key)",
    "for row in [Row('TOKEN', secret=True), Row('COLOUR')]:\n if row.secret: os.getenv(row.key)",
]
PYTHON_UNDECIDED = [
    "for f in fields(Helped):\n if f.metadata.get('secret'): os.getenv(f.name)",
    "for key in ('TOKEN', 'COLOUR'):\n if os.getenv(key) is None: os.getenv(key + '_FILE')",
    "for key, old in [('TOKEN', os.getenv('OLD')), ('SIZE', 1)]:\n if old is None: os.getenv(key)",
    "for key, old in [('TOKEN', nothing(0)), ('SIZE', 1)]:\n if not old: os.getenv(key)",
    f"for each in ROWS: each['secret'] = True\n{_OVER_ROWS}",
    f"for each in ROWS: each.update(secret=True)\n{_OVER_ROWS}",
    f"mark(ROWS[1])\n{_OVER_ROWS}",
    f"named = {{each['key']: each for each in ROWS}}\nmark(named['COLOUR'])\n{_OVER_ROWS}",
    "rows = [Row('TOKEN'), Row('SIZE')]\nsetattr(rows[0], 'secret', True)\n"
    "for r in rows:\n if r.secret: os.getenv(r.key)",
    "for f in fields(Plain):\n with contextlib.suppress(KeyError):\n"
    "  if not f.metadata: raise KeyError\n os.getenv(f.name)",
]
_RECORDER = "import os\nos.getenv = os.environ.get = lambda key: print(key)\n"


def found(files):
    return read_set(Program(Memory({path: text.encode() for path, text in files.items()}))).keys.keys()


@pytest.mark.parametrize("body", PYTHON_DECIDED + PYTHON_UNDECIDED)
def test_python(body):
    source = PYTHON % indent(body, "    ")
    ran = subprocess.run(
        [sys.executable, "-Sc", f"{_RECORDER}{source}run()"], capture_output=True, text=True, check=True
    )
    real, static = set(ran.stdout.split()), found({"app.py": source})
    assert real
    assert static == real if body in PYTHON_DECIDED else static >= real


@pytest.fixture(scope="module")
def go_runs(tmp_path_factory):
    """The keys that each body reads, from one build in which `os.Getenv` prints its argument."""
    folder, bodies = tmp_path_factory.mktemp("go"), GO_DECIDED + GO_UNDECIDED
    (folder / "go.mod").write_text("module app\n\ngo 1.24\n")
    for number, body in enumerate(bodies):
        (folder / f"p{number}").mkdir()
        source = (GO % body).replace(
            "os.Getenv", "record"
        ) + 'func record(k string) string { print(k, " "); return "" }\n'
        (folder / f"p{number}/app.go").write_text(source + "var _ = os.Args\n")
    imports = "".join(f'import p{number} "app/p{number}"\n' for number in range(len(bodies)))
    calls = "".join(f'p{number}.Run(); print(";")\n' for number in range(len(bodies)))
    (folder / "main.go").write_text(f"package main\n{imports}func main() {{\n{calls}}}\n")
    ran = subprocess.run(
        ["go", "run", "."], cwd=folder, env=os.environ | {"CGO_ENABLED": "0"}, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    return {body: set(keys.split()) for body, keys in zip(bodies, ran.stderr.split(";"), strict=False)}


@pytest.mark.parametrize("body", GO_DECIDED + GO_UNDECIDED)
def test_go(body, go_runs):
    real = go_runs[body]
    static = found({"go.mod": "module app\n", "app.go": GO % body})
    assert real
    assert static == real if body in GO_DECIDED else static >= real


NESTED = """package app

import ("os"; "reflect")

type level0 struct { Key string `env:"KEY" secret:"yes"`; Other string `env:"OTHER"` }
%s
func Run() { walk(reflect.TypeOf(level%d{}), "APP_") }

func walk(t reflect.Type, prefix string) {
	for i := 0; i < t.NumField(); i++ {
		if f := t.Field(i); f.Tag.Get("prefix") != "" {
			walk(f.Type, prefix+f.Tag.Get("prefix"))
		} else if f.Tag.Get("secret") != "" {
			os.Getenv(prefix + f.Tag.Get("env"))
		}
	}
}
"""


@pytest.mark.parametrize("depth", range(7))
def test_a_loader_that_calls_itself_reads_nested_fields(depth):
    types = "".join(f'type level{n + 1} struct {{ N int; In level{n} `prefix:"IN_"` }}\n' for n in range(depth))
    files = {"go.mod": b"module app\n", "app.go": (NESTED % (types, depth)).encode()}
    reads, key = read_set(Program(Memory(files))), f"APP_{'IN_' * depth}KEY"
    assert [read.key for read in reads.reads] == [key if depth < 4 else "{?}"]
