"""Past a bound, a read is found all the same, or leaves a template or a gap. Just within it, there is no gap."""

import pytest

from goalint.analyses.env.libraries import click
from goalint.analyses.env.readset import Extent, read_set
from goalint.base import limits
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Memory


def analysed(files):
    return read_set(Program(Memory({path: text.encode() for path, text in files.items()})), (), Extent.WRITERS)


def python(*lines):
    return {"app.py": "\n".join(["import os, subprocess", *lines, ""])}


def go(library, *lines):
    return {"main.go": "\n".join([f"package main\nimport ({library})\nfunc main() {{", *lines, "}\n"])}


def readers(count):
    return [f"def get{n}(name): return os.getenv('APP_' + name)" for n in range(count)]


def passed_to_one_parameter(count):
    return python(*readers(count), "def load(get): get('X')", *(f"load(get{n})" for n in range(count)))


def stored_in_one_field(count):
    stores = (f"def set{n}(box): box.getter = get{n}" for n in range(count))
    return python(*readers(count), *stores, "def load(box): box.getter('X')")


def nested_in_lists(count):
    return python(f"def load(box): box{'[0]' * count}('APP_X')", f"load({'[' * count}os.getenv{']' * count})")


def spread_into_one_map(count):
    parts = [f"part{n}" for n in range(count - 1)]
    merged = ", ".join(f"**{each}" for each in parts)
    return python(f"def load({', '.join(parts)}): {{{merged}}}['APP_X']", f"load({'{}, ' * (count - 2)}os.environ)")


def nested_in_strings(count):
    code = "os.getenv('APP_X')"
    for _ in range(count):
        code = f"exec({code!r})"
    return python(code)


def behind_aliases(count):
    files = {f"t{n + 1}.py": f"import t{n}\nT = t{n}.T" for n in range(count - 1)}
    files["t0.py"] = "from pydantic import Field\nT = Annotated[int, Field(alias='APP_X')]"
    imports = f"from pydantic_settings import BaseSettings; from t{count - 1} import T"
    return files | python(imports, "class Settings(BaseSettings):\n    x: T")


def under_viper_subs(count):
    calls = 'v := viper.New(); v.SetEnvPrefix("app"); v.AutomaticEnv()', "v" + '.Sub("a")' * count + '.Get("x")'
    return go('"github.com/spf13/viper"', *calls)


def under_koanf_cuts(count):
    imports = '"github.com/knadh/koanf/v2"; "github.com/knadh/koanf/providers/env"'
    load = 'k := koanf.New("."); k.Load(env.Provider("APP_", ".", nil), nil)'
    return go(imports, load, "k" + '.Cut("a")' * (count - 1) + '.String("x")')


def defined_again(count):
    others = (f'if [ "$1" = {n} ]; then show() {{ :; }}; fi' for n in range(count))
    return {"run.sh": "\n".join(['show() { printenv "APP_$1"; }', *others, "show X\n"])}


@pytest.mark.parametrize(
    ("program", "bound", "said"),
    [
        (passed_to_one_parameter, "TAINTS_PER_PARAMETER", "other forms of the environment"),
        (stored_in_one_field, "TAINTS_PER_FIELD_NAME", "other forms of the environment"),
        (nested_in_lists, "TAINT_DEPTH", "lies in more than 3 lists"),
        (spread_into_one_map, "ALTERNATIVES", "joins more than 3 lists"),
        (nested_in_strings, "NESTED_SNIPPETS", "nested in more than 3 strings"),
        (behind_aliases, "ANNOTATION_ALIASES", "more than 3 aliases"),
        (under_viper_subs, "VIPER_DEPTH", "calls of Sub"),
        (under_koanf_cuts, "KOANF_CUTS", "calls of Cut"),
        (defined_again, "SCRIPT_DEFINITIONS", ""),
    ],
    ids=lambda each: getattr(each, "__name__", ""),
)
def test_a_bound_that_can_lose_a_read_leaves_a_gap(monkeypatch, program, bound, said):
    monkeypatch.setattr(limits, bound, 3)

    within = analysed(program(3))
    assert (within.gaps, bool(within.reads)) == ([], True)
    assert any(said in gap.reason for gap in analysed(program(5)).gaps)


def test_deep_data_beside_the_environment_is_no_gap():
    found = analysed(python("def load(box): box[0]('APP_X')", f"load([os.getenv, {'[' * 9}1{']' * 9}])"))

    assert (list(found.keys), found.gaps) == (["APP_X"], [])


@pytest.mark.parametrize(
    "launch",
    [
        "for text in ['a', 'b', 'c', 'd', 'e', 'echo $APP_' + 'X']: subprocess.run(['sh', '-c', text])",
        "for argv in [['a'], ['b'], ['c'], ['d'], ['sh', '-c', 'echo $APP_' + 'X']]: subprocess.run(argv)",
        "subprocess.run(['printenv', 'A', 'B', 'C', 'D', 'E', 'F', 'APP_' + 'X'])",
    ],
)
def test_a_command_line_that_is_not_listed_is_still_read(launch):
    found = analysed(python(launch))

    assert found.readers("APP_X")
    assert len(found.launches) <= limits.LAUNCH_COMMANDS
    assert all(len(each.argv) <= limits.LAUNCH_WORDS for each in found.launches)


@pytest.mark.parametrize(("depth", "keys"), [(2, {"APP_X"}), (6, {"APP_{?}", "APP_{?}X"})])
def test_an_option_that_is_shared_through_many_functions_is_a_template(depth, keys):
    shared = (f"def shared{n + 1}(f): return shared{n}(f)" for n in range(depth))
    command = f"@click.command(context_settings={{'auto_envvar_prefix': 'APP'}})\n@shared{depth}\ndef main(x): pass"
    found = analysed(python("import click", "def shared0(f): return click.option('--x')(f)", *shared, command))

    assert {read.key for read in found.reads} == keys


def test_a_fault_in_a_librarys_search_is_a_gap(monkeypatch):
    monkeypatch.setattr(click, "metadata", lambda *_: [][0])
    command = "def main(x: Annotated[int, typer.Option(envvar='APP_X')]): pass"
    found = analysed(python("import typer", "os.getenv('APP_Y')", command))

    assert [(gap.line, "IndexError" in gap.reason) for gap in found.gaps] == [(4, True)]
    assert found.readers("APP_Y")


def test_a_method_that_reads_is_found_among_many_of_its_name():
    others = (f"class Other{n}:\n def setting(self, name): pass" for n in range(limits.METHOD_NAMESAKES + 1))
    reader = "class Env:\n def setting(self, name): return os.getenv('APP_' + name)"
    calls = "Env().setting('X')\ndef load(source): source.setting('Y')\nOther0().setting('Z')"

    assert sorted(analysed(python(reader, *others, calls)).keys) == ["APP_X", "APP_Y"]


@pytest.mark.parametrize(
    ("count", "value", "keys"), [(3, "$${$(P)_X}", {"APP_X"}), (600, "$${$(P)_X}", {"{?}"}), (600, "plain", set())]
)
def test_a_reference_past_the_bound_of_a_recipe_may_read_any_key(count, value, keys):
    found = analysed({"Makefile": f"P = APP\nLAST = {value}\nall:\n\techo {'$(P) ' * count}$(LAST)\n"})

    assert {read.key for read in found.reads} == keys


def test_a_key_far_into_an_interpolation_is_code():
    source = "console.log(`${show(" + "1, " * 300 + "process.env.APP_X)}`)\n"

    assert analysed({"app.js": source}).readers("APP_X")


def test_a_method_is_called_on_each_value_of_a_variable():
    reader = "class Env:\n def put(self, name): self.name = name\n def get(self): os.getenv('APP_' + self.name)"
    choice = "def load(n):\n if n: source = Other()\n else: source = Env()\n source.put('Y')"

    assert sorted(analysed(python(reader, "class Other: pass", "Env().put('X')", choice)).keys) == ["APP_X", "APP_Y"]
