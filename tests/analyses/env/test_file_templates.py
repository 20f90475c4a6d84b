"""A file of the tree that is expanded with the environment reads the keys in it."""

import pytest

from goalint.analyses.env.readset import read_set
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Memory

TEMPLATE = '{"host": "$APP_HOST$APP_PATH",\n "port": "${APP_PORT}"}\n'
KEYS = "APP_HOST APP_PATH APP_PORT"
EMBED = "//go:embed conf.json\n// The defaults.\nvar raw string"


def reads(path, code, template=TEMPLATE):
    files = {path: code, "app/conf.json": template, "go.mod": "module example.com/app\n"}
    return read_set(Program(Memory({name: text.encode() for name, text in files.items()}))).production


def go(declaration, body, template=TEMPLATE):
    code = f'package main\nimport (\n"embed"\n"os"\n)\n{declaration}\nfunc main() {{\n{body}\n}}\n'
    return reads("app/main.go", code, template)


def keys(found):
    return " ".join(read.key for read in found)


@pytest.mark.parametrize(
    ("declaration", "body", "expected"),
    [
        (EMBED, "os.ExpandEnv(raw)", KEYS),
        (EMBED, "os.Expand(raw, os.Getenv)", KEYS),
        ('var (\n//go:embed "conf.json"\nraw []byte\n)', "os.ExpandEnv(string(raw))", KEYS),
        ("//go:embed *\nvar all embed.FS", 'raw, _ := all.ReadFile("conf.json")\nos.ExpandEnv(string(raw))', KEYS),
        ("//go:embed *\nvar all embed.FS", "raw, _ := all.ReadFile(os.Args[1])\nos.ExpandEnv(string(raw))", "{?}"),
        ("//go:embed *.json\nvar raw string", "os.ExpandEnv(raw)", "{?}"),
        (f"{EMBED}\nfunc set() {{ raw = os.Args[1] }}", "os.ExpandEnv(raw)", f"{KEYS} {{?}}"),
        (EMBED, "println(raw)", ""),
        ("", 'raw, _ := os.ReadFile("app/conf.json")\nos.ExpandEnv(string(raw))', f"{KEYS} {{?}}"),
        ("", 'raw, _ := os.ReadFile("/app/conf.json")\nos.ExpandEnv(string(raw))', "{?}"),
    ],
)
def test_go(declaration, body, expected):
    assert keys(go(declaration, body)) == expected


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{}", ""),
        ("padding " * 1000 + TEMPLATE, KEYS),
        ("padding " * 1000, "{?}"),
    ],
    ids=["no key", "long", "long with no key"],
)
def test_an_embedded_file_of_any_length(template, expected):
    assert keys(go(EMBED, "os.ExpandEnv(raw)", template)) == expected


def test_more_keys_than_a_string_holds_leave_a_template():
    assert "{?}" in keys(go(EMBED, "os.ExpandEnv(raw)", " ".join(f"${{APP_{each}}}" for each in range(900))))


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("os.path.expandvars(open('app/conf.json').read())", f"{KEYS} {{?}}"),
        ("with open('conf.json') as file:\n    os.path.expandvars(file.read())", f"{KEYS} {{?}}"),
        ("Template(Path(__file__).parent.joinpath('conf.json').read_text()).substitute(os.environ)", f"{KEYS} {{?}}"),
        ("os.path.expandvars(Path(__file__).with_name('conf.json').read_bytes().decode())", f"{KEYS} {{?}}"),
        ("os.path.expandvars(Path('app/conf.json').open().read())", f"{KEYS} {{?}}"),
        ("open('conf.json').read().format(**os.environ)", "APP_PORT {?}"),
        ("Template(input()).substitute(os.environ)", "{?}"),
        ("def load(path):\n    return os.path.expandvars(open(path).read())", "{?}"),
        ("os.path.expandvars(open('other.json').read())", "{?}"),
        ("Template(open('conf.json').read()).substitute(APP_PORT=os.getenv('PORT'))", "PORT"),
    ],
)
def test_python(code, expected):
    assert (
        keys(reads("app/main.py", f"import os\nfrom pathlib import Path\nfrom string import Template\n{code}"))
        == expected
    )


def test_the_evidence_points_at_the_file_which_spells_the_key():
    read = go(EMBED, "os.ExpandEnv(raw)")[0]
    assert (read.site.path, read.assembled) == ("app/main.go", False)
    assert read.trail[0].site[:2] == ("app/conf.json", 1)
