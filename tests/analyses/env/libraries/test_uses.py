"""Uses of a library that the sample programs do not show, and the removal of one key from each sample's library."""

import pytest

from goalint.analyses.env.readset import Extent, read_set
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Memory

ARG = "github.com/alexflint/go-arg"
FLAGS = "github.com/jessevdk/go-flags"
KINGPIN = "github.com/alecthomas/kingpin/v2"
KOANF = "github.com/knadh/koanf/v2 github.com/knadh/koanf/providers/env"


def go(imports, body, top=""):
    listed = "".join(f'import "{path}"\n' for path in imports.split())
    source = f"package main\n{listed}{top}\nfunc main() {{\n{body}\n}}\n"
    return {"go.mod": "module example.com/app\n", "main.go": source}


def python(source, **others):
    return {"app.py": source + "\n", **{f"{name}.py": text + "\n" for name, text in others.items()}}


def reads(files):
    found = read_set(Program(Memory({path: text.encode() for path, text in files.items()})))
    assert not found.gaps
    return found.reads


CLICK = """import click
@click.{}(context_settings={{'auto_envvar_prefix': 'APP'}}{})
@click.option('--a')
def cli(a): ...
"""
EXPORT = "import click\n@click.command()\n@click.option('--to')\ndef export(to): ..."

USES = {
    "a command whose class may make it a group": (
        python(CLICK.format("command", ", cls=Lazy"), export=EXPORT),
        "APP_A APP_{?}_TO",
    ),
    "a command beside another that is no group": (python(CLICK.format("command", ""), export=EXPORT), "APP_A"),
    "an option that is added to a command later": (
        python(CLICK.format("group", "") + "cli.params.append(click.Option(['--dry-run']))"),
        "APP_A APP_{?}DRY_RUN",
    ),
    "an option that is applied by a call": (
        python(CLICK.format("command", "") + "for name in ('b', 'c'): click.option('--' + name)(cli)"),
        "APP_A APP_{?}",
    ),
    "a delimiter with two values": (
        python(
            "import pydantic, pydantic_settings, vendor\nclass Db(pydantic.BaseModel): port: int\n"
            "class S(pydantic_settings.BaseSettings, env_nested_delimiter='_' if vendor.old else '__'): db: Db"
        ),
        "DB DB_PORT DB__PORT",
    ),
    "a struct of another module": (go(f"{ARG} example.org/lib", "arg.MustParse(lib.Options())"), "{?}"),
    "a subcommand of another module": (
        go(f"{ARG} example.org/lib", 'var o struct { S *lib.Serve `arg:"subcommand"` }\narg.MustParse(&o)'),
        "{?}",
    ),
    "an unknown prefix": (
        go(f"{ARG} example.org/lib", 'var o struct { Port int `arg:"env"` }\narg.NewParser(lib.Config(), &o)'),
        "{?}PORT",
    ),
    "a namespace that is assigned": (
        go(FLAGS, 'p := flags.NewParser(nil, 0)\np.EnvNamespace = "APP"'),
        "{?}",
    ),
    "the commands of another library": (
        go(f"{FLAGS} github.com/spf13/cobra", "root := &cobra.Command{}\nroot.AddCommand(a(), b(), c(), d())"),
        "",
    ),
    "kingpin's own application": (
        go(KINGPIN, 'kingpin.CommandLine.DefaultEnvars()\nkingpin.Flag("port", "").Int()'),
        "{?}_PORT",
    ),
    "a flag with an unknown name": (
        go(f"{KINGPIN} os", 'kingpin.New("app", "").DefaultEnvars().Flag(os.Args[1], "")'),
        "APP_{?}",
    ),
    "a key that only some flags of a wrapper have": (
        go(
            KINGPIN,
            'add("port", "")\nadd("token", "TOKEN")',
            'var app = kingpin.New("app", "").DefaultEnvars()\nfunc add(n, k string) { app.Flag(n, "").Envar(k) }',
        ),
        "APP_PORT TOKEN",
    ),
    "a method of the tree's own": (
        go(KINGPIN, 'kingpin.Parse()\nT{}.Envar("PORT")', "type T struct{}\nfunc (T) Envar(string) {}"),
        "",
    ),
    "an unknown renaming": (
        go(f"{KOANF} example.org/lib", 'k := koanf.New(".")\nk.Load(env.Provider("A_", ".", lib.F), nil)\nk.Int("b")'),
        "A_{?}",
    ),
    "no renaming": (
        go(KOANF, 'k := koanf.New(".")\nk.Load(env.Provider("", ".", nil), nil)\nk.Int("PORT")'),
        "PORT {?}",
    ),
    "koanf without the environment": (go("github.com/knadh/koanf/v2", 'koanf.New(".").Int("port")'), ""),
    "unknown options of a flag": (
        python("import configargparse, lib\nconfigargparse.ArgParser().add('--port', **lib.options())"),
        "{?}",
    ),
    "a subclass of the parser": (
        python("import configargparse\nclass P(configargparse.ArgParser): ...\nP(auto_env_var_prefix='A_').add('--b')"),
        "A_B",
    ),
    "a parent parser": (
        python(
            "import argparse, configargparse\nbase = argparse.ArgumentParser()\nbase.add_argument('--b')\n"
            "configargparse.ArgParser(auto_env_var_prefix='A_', parents=[base])"
        ),
        "A_B",
    ),
    "a parser in a field": (
        python(
            "import configargparse\nclass C:\n def __init__(self): self.p = configargparse.ArgParser()\n"
            " def flag(self, name, key): self.p.add(name, env_var='A_' + key)\nC().flag('--b', 'B')"
        ),
        "A_B",
    ),
    "settings in another module": (
        python(
            "from conf import settings\nprint(settings.PORT)",
            conf="from dynaconf import Dynaconf as D\nsettings = D(envvar_prefix='a,b')",
        ),
        "A_PORT A_{?} B_PORT B_{?} DYNACONF_{?}",
    ),
    "unknown options of the settings": (
        python("import dynaconf, lib\ndynaconf.Dynaconf(**lib.options(), envvar='FILE')"),
        "DYNACONF_{?} FILE {?}",
    ),
    "a switch between environments": (
        python("import dynaconf\ndynaconf.Dynaconf(env_switcher='MODE')"),
        "DYNACONF_{?} MODE",
    ),
    "a fallback to the environment": (
        python("import dynaconf\ndynaconf.Dynaconf().get('port', sysenv_fallback=True)"),
        "DYNACONF_PORT DYNACONF_{?} {?}",
    ),
    "a subclass of the settings": (
        python("from dynaconf import Dynaconf\nclass S(Dynaconf): ...\nS(envvar_prefix='APP')"),
        "DYNACONF_{?} {?}",
    ),
    "Dynaconf in Flask": (
        python("from dynaconf import FlaskDynaconf\ndef make(app):\n FlaskDynaconf(app)\n return app.config.port"),
        "DYNACONF_{?} FLASK_PORT FLASK_{?}",
    ),
    "an unknown application": (
        python("def make(app):\n app.config.from_prefixed_env()\n return app.config['PORT']"),
        "FLASK_PORT FLASK_{?}",
    ),
    "a function called under a prefix": (
        python("import environs\nenv = environs.Env()\ndef port(): env('PORT')\nwith env.prefixed('A_'): port()"),
        "A_{?} PORT",
    ),
    "a subclass of Env": (python("import environs\nclass E(environs.Env): ...\nE(prefix='A_').int('B')"), "{?}"),
    "a key that is assigned": (python("import configargparse\ndef bind(action): action.env_var = action.dest"), "{?}"),
    "environ-config": (python("import environ\nenviron.to_config(object)"), "{?}"),
}


@pytest.mark.parametrize(("files", "keys"), USES.values(), ids=USES)
def test_a_use_gives_its_keys_or_a_template(files, keys):
    assert {read.key for read in reads(files)} == set(keys.split())


def test_a_key_is_reported_where_the_wrapper_is_called():
    source = "import configargparse\ndef flag(p, key): p.add('--x', env_var=key)\nflag(configargparse.Parser(), 'A')"

    assert [(read.key, read.site.line) for read in reads(python(source))] == [("A", 3)]


def test_a_value_read_under_a_prefix_is_known_by_its_whole_key():
    source = "import environs, os\nenv = environs.Env()\nwith env.prefixed('A_'): os.environ['B'] = env('C')"

    found = read_set(Program(Memory({"app.py": source.encode()})), (), Extent.WRITERS)
    assert [write.forwards for write in found.writes] == [("A_C",)]


def tagged(library, call, tag):
    def program(names):
        fields = "\n".join(f"{name.title()} int `{tag.format(name, name.upper())}`" for name in names)
        return go(library, f"var o struct {{\n{fields}\n}}\n{call}(&o)")

    return program


def lines(wrap, start, each):
    return lambda names: wrap("\n".join([start, *(each.format(name, name.upper()) for name in names)]))


PROGRAMS = {
    "go-arg": tagged(ARG, "arg.MustParse", 'arg:"--{},env:APP_{}"'),
    "go-flags": tagged(FLAGS, "flags.Parse", 'long:"{}" env:"APP_{}"'),
    "go-env": tagged("github.com/Netflix/go-env", "env.UnmarshalFromEnviron", 'env:"APP_{1}"'),
    "envdecode": tagged("github.com/joeshaw/envdecode", "envdecode.Decode", 'env:"APP_{1}"'),
    "kingpin": lines(
        lambda body: go(KINGPIN, body), 'app := kingpin.New("app", "").DefaultEnvars()', 'app.Flag("{}", "").Int()'
    ),
    "koanf": lines(
        lambda body: go(f"{KOANF} strings", body),
        'k := koanf.New(".")\nk.Load(env.Provider("APP_", ".", func(s string) string {\n'
        'return strings.ToLower(strings.TrimPrefix(s, "APP_")) }), nil)',
        'println(k.Int("{}"))',
    ),
    "ConfigArgParse": lines(
        python, "import configargparse\np = configargparse.ArgParser(auto_env_var_prefix='APP_')", "p.add('--{}')"
    ),
    "Dynaconf": lines(python, "import dynaconf\ns = dynaconf.Dynaconf(envvar_prefix='APP')", "print(s.{})"),
    "Flask": lines(
        python,
        "import flask\napp = flask.Flask('app')\napp.config.from_prefixed_env('APP')",
        "print(app.config['{1}'])",
    ),
}


@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_the_key_that_went_is_gone_and_the_other_survives(program, repo):
    repo.commit(program(["port", "retries"]))
    repo.commit(program(["port"]))

    claims = "--removed=APP_RETRIES", "--removed=APP_PORT"
    found = repo.goalint("audit", "--base=HEAD~1", "--head=HEAD", "--format=json", *claims).json
    statuses = {key: each["status"] for key, each in found["keys"].items()}
    assert statuses == {"APP_RETRIES": "gone", "APP_PORT": "survives"}
