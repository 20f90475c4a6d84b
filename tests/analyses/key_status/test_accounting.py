"""What keeps a key with no known reader from being `gone`, and the innocent twin of each."""

from textwrap import dedent

import pytest

from in_memory import fate_of

KEY = "APP_DB_RETRIES"
READER = {"old.py": f"import os\nprint(os.getenv('{KEY}'))\n"}


def fate(base, head, key=KEY):
    return fate_of(key, base, head)


def status(files, new=False):
    """The key's status when its one known reader is deleted, and `files` are in the head, or on both sides."""
    return fate({**READER, **({} if new else files)}, files).status


def python(source, **others):
    return {"app.py": f"import json, logging, os, subprocess, vendor\n{dedent(source)}\n", **others}


def go(source):
    imports = 'import ("flag"; "fmt"; "os"; "os/exec"; "reflect"; "strings"; "example.org/x/vendor")'
    return {"main.go": f"package main\n{imports}\n{dedent(source)}\n"}


@pytest.mark.parametrize(
    "files",
    [
        python(f"vendor.fetch('{KEY}')"),
        python("vendor.fetch(['A', 'APP_DB_' + 'RETRIES'])"),
        python(f"vendor.parser.add('--x', env_var='{KEY}')"),
        python(f"NAMES = ('{KEY}',)\ndef f():\n for name in NAMES: vendor.fetch(name)"),
        python(f"def a(name): b(name)\ndef b(name): vendor.fetch(name)\na('{KEY}')"),
        python(f"def name(): return '{KEY}'\ndef f(): vendor.fetch(name())"),
        python(f"def f(name='{KEY}'): vendor.fetch(name)"),
        python(f"class C:\n def __init__(self): self.name = '{KEY}'\n def f(self): vendor.fetch(self.name)"),
        python(f"vendor.render('n=${{{KEY}}}')"),
        python(f"vendor.settings().{KEY}"),
        python(f"vendor.Schema({KEY}=int)"),
        python(f"class C(vendor.Base):\n {KEY}: int = 3"),
        python(f"{KEY} = vendor.Value(3)"),
        python(f"class C:\n n: Annotated[int, vendor.Env('{KEY}')]"),
        python(f"subprocess.run(['tool', '--from', '{KEY}'])"),
        python(f"for line in vendor.lines():\n if line.startswith('{KEY}='): print(line)"),
        go(f'type c struct {{ N int `conf:"env:{KEY}"` }}'),
        go(f'var flags = []vendor.Flag{{{{Name: "n", From: "{KEY}"}}}}'),
        go(f'type s struct{{ from string }}\nvar all = []s{{{{"{KEY}"}}}}\nfunc f() {{ vendor.Bind(all[0].from) }}'),
        {"server.ini": f"[server]\nif-env = {KEY}\n"},
        {"supervisord.conf": f"command=work --retries %(ENV_{KEY})s\n"},
        {"settings.yml": f"retries:\n  from_env: {KEY}\n"},
        {"job.json": f'{{"retries": "${{{KEY}}}"}}'},
        {"page.html": f"<p>{{{{ env.{KEY} }}}}</p>"},
        {"a.hcl": f'n = get_env("{KEY}")'},
        {"a.tmpl": f'{{{{ env "{KEY}" }}}}'},
        {"application.yml": f"retries: ${{{KEY}:3}}\n"},
        {"Dockerfile": f"FROM scratch\nENV RETRIES_FROM={KEY}\n"},
        {"compose.yml": f"services:\n  a:\n    command: work --from-env {KEY}\n"},
        {"rules.xyz": f"set retries [lookup {KEY}]\n"},
    ],
)
def test_an_unexplained_spelling_of_the_key_is_a_doubt(files):
    assert status(files) == "unproven"


@pytest.mark.parametrize(
    "files",
    [
        python(f"logging.warning('%s is gone', '{KEY}')  # {KEY}"),
        python(f'def f():\n """{KEY}"""\n raise vendor.Invalid("{KEY} is not a setting now")'),
        go(f'func f() {{ flag.Int("n", 1, "only list files (replaces {KEY})") }}'),
        python(f"vendor.option('--retries', help='was ${KEY}')"),
        python(f"{KEY} = 3\nvendor.use({KEY})"),
        python("import settings\nprint(settings.APP_DB_RETRIES)", **{"settings.py": f"{KEY} = 3\n"}),
        python(f"vendor.app.config['{KEY}'] = 3\nprint(vendor.app.config['{KEY}'])"),
        python(f"print(json.load(open('a.json'))['{KEY}'])"),
        python(f"subprocess.run(['x'], env={{**os.environ, '{KEY}': '1'}})"),
        python(f"vendor.containers.create(environment={{'{KEY}': '1'}})"),
        python(f"env = dict(os.environ)\nenv.pop('{KEY}', None)\nsubprocess.run(['x'], env=env)"),
        python(f"env = {{k: v for k, v in os.environ.items() if k != '{KEY}'}}\nsubprocess.run(['x'], env=env)"),
        python(f"OLD = ['{KEY}']\nprint('no longer read:', ', '.join(OLD))"),
        go(f'type c struct {{ N int `json:"{KEY}" help:"it was {KEY} before"` }}'),
        go(
            f'func f() {{ c := exec.Command("x"); c.Env = []string{{"{KEY}=" + fmt.Sprint(1)}}; os.Unsetenv("{KEY}") }}'
        ),
        {"deploy.yml": f"env:\n  - name: {KEY}\n    value: '1'\n# {KEY}\nnote: we dropped {KEY} last year\n"},
        {"unit.service": f'[Service]\nEnvironment="{KEY}=1"\n'},
        {"launch.json": f'{{"env": {{"{KEY}": "1"}}}}'},
        {
            "Dockerfile": f"FROM scratch\nARG {KEY}\nENV {KEY}=${{{KEY}}}\n",
            "Makefile": f"a:\n\tdocker run --env {KEY} a\n",
        },
        {"tox.ini": f"[testenv]\npassenv =\n    {KEY}\n"},
        {"README.md": f"Use `${{{KEY}}}`.\n", "tests/a.json": f'["{KEY}"]', "CHANGELOG": f"- {KEY}\n"},
    ],
)
def test_an_explained_spelling_is_none(files):
    assert status(files) == "gone"


BY_FIELD = """
    import dataclasses
    def load(kind):
        return kind(**{f.name: os.getenv("APP_" + f.name.upper()) for f in vendor.fields(kind)})
    load(Settings)
    @dataclasses.dataclass
    class Settings:
        port: int
        %s
"""
BY_ATTRIBUTE = """
    class Env:
        def __getattr__(self, name): return os.environ.get("APP_" + name.upper())
    settings = Env()
"""
BY_FLAG = """
    func main() {
        %s
        flag.VisitAll(func(f *flag.Flag) { f.Value.Set(os.Getenv("APP_" + strings.ToUpper(f.Name))) })
    }
"""
BY_LIBRARY = """
    type Config struct { Port int; DB Database }
    type Database struct {
        Host string
        %s
    }
    func main() { var c Config; vendor.Load(&c, vendor.Prefix("app")) }
"""
BY_DATA = "for name in json.load(open('names.json')): print(os.getenv('APP_' + name))"
BY_GLOBALS = "%s\nfor name in list(globals()): globals()[name] = os.getenv('APP_' + name)"
BY_BASE_CLASS = """
    class Parser(vendor.Parser):
        def get(self, section, option): return os.getenv(f"APP_{section}_{option}".upper()) or super().get(option)
    settings = Parser()
    settings.get("db", "host"), %s
"""
BY_PATTERN = """
    func get(name string) string { return os.Getenv(strings.ToUpper(vendor.Words("app_" + name))) }
    func main() { get("port"); %s }
"""
IN_ANOTHER_PACKAGE = {
    "go.mod": "module example.com/a\n",
    "main.go": 'package main\nimport ("example.com/a/store"; "example.org/x/vendor")\n'
    'func main() {\nvar c struct {\nDB store.Config\n}\nvendor.Parse("APP", &c)\n}\n',
}
BY_MEMBER = """
    class Feature(vendor.Choices):
        %s = 1
        def is_on(self): return os.getenv(f"APP_{self.label}")
    [each.is_on() for each in vendor.members(Feature)]
"""
BY_MACRO = {"opt.h": '#define OPT(name) getenv("APP_" #name)\n'}
BY_TEMPLATE = '<%% [:%s].each do |name| %%>\n<%%= name %%>: <%%= ENV["APP_DB_#{name.upcase}"] %%>\n'
OPEN_READS = [
    (python(BY_MEMBER % "DB_RETRIES"), python(BY_MEMBER % "PORT")),
    tuple({**BY_MACRO, "main.c": f"int f() {{ return OPT({name}); }}\n"} for name in ("DB_RETRIES", "PORT")),
    ({"database.yml": BY_TEMPLATE % "retries"}, {"database.yml": BY_TEMPLATE % "host"}),
    tuple({"Makefile": f"n = $($(1)_DB_RETRIES)\na:\n\techo $(call n,{name})\n"} for name in ("APP", "OTHER")),
    (python(BY_BASE_CLASS % "settings.getint('db', 'retries')"), python(BY_BASE_CLASS % "3")),
    (go(BY_PATTERN % 'get("dbRetries")'), go(BY_PATTERN % "")),
    tuple(
        {**IN_ANOTHER_PACKAGE, "store/a.go": f"package store\ntype Config struct {{\n\t{name} int\n}}\n"}
        for name in ("Retries", "Size")
    ),
    (python(BY_FIELD % "db_retries: int"), python(BY_FIELD % "def f(self): db_retries = 3")),
    (
        python(BY_ATTRIBUTE, **{"use.py": "from app import settings\nprint(settings.db_retries)\n"}),
        python(BY_ATTRIBUTE, **{"use.py": "DB_RETRIES = 3\nprint('db_retries is fixed now')\n"}),
    ),
    (
        python(BY_ATTRIBUTE + "    settings.db_retries"),
        python(BY_ATTRIBUTE + "    parser.add_argument('--db-retries')\n    parser.parse_args().db_retries"),
    ),
    (go(BY_FLAG % 'flag.Int("db-retries", 3, "")'), go(BY_FLAG % 'dbRetries := 3\n        flag.Int("retries", 3, "")')),
    (go(BY_LIBRARY % "Retries int"), go(BY_LIBRARY % "" + "    type client struct {\n    retries int\n    }")),
    (python(BY_DATA, **{"names.json": '["DB_RETRIES"]'}), python(BY_DATA, **{"names.json": '["PORT", "db_retries"]'})),
    (python(BY_GLOBALS % "DB_RETRIES = 3"), python(BY_GLOBALS % "PORT = 3")),
    (
        python("vendor.load(os.environ, 'APP')", **{"config.yml": "db:\n  retries: 3\n"}),
        python("vendor.load(os.environ, 'APP')", **{"config.yml": "db:\n  host: a\nhttp:\n  retries: 3\n"}),
    ),
    (python("vendor.Box(os.environ).app_db_retries"), python("vendor.Box(os.environ).app_port\nvendor.x.db_retries")),
]


@pytest.mark.parametrize(("spelled", "twin"), OPEN_READS)
def test_an_old_open_read_is_a_doubt_only_while_the_stem_is_within_its_reach(spelled, twin):
    assert status(spelled) == "unproven"
    assumed = fate({**READER, **twin}, twin)
    assert assumed.status == "gone"
    assert assumed.assumes


@pytest.mark.parametrize("twin", [twin for _, twin in OPEN_READS])
def test_a_new_open_read_is_always_a_doubt(twin):
    assert status(twin, new=True) == "unproven"


@pytest.mark.parametrize(("spelled", "twin"), OPEN_READS)
def test_a_key_that_only_an_open_read_took_is_gone_once_its_stem_is(spelled, twin):
    assert fate(spelled, twin).status == "gone"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (go('func f() { vendor.Parse(vendor.Options{Name: "App"}) }'), "unproven"),
        (go('const name = "app_db"\nfunc f() { vendor.Parse(strings.ToUpper(name) + "_") }'), "unproven"),
        (go("func f() { vendor.FromEnv() }"), "unproven"),
        (python("import envkit\nenvkit.load()"), "unproven"),
        (python("class C(vendor.Base):\n class Meta:\n  prefix = 'APP'"), "unproven"),
        (python("import envkit\nenvkit.load(prefix='OTHER')"), "gone"),
        (python("import envkit\nenvkit.integer('APP_PORT')"), "gone"),
        (python("import dotenv, jinja2\ndotenv.load_dotenv()\njinja2.Environment()"), "gone"),
        (python("logging.getLogger('app')\nvendor.get_logger().info('app')\nvendor.open('/etc/' + 'app')"), "gone"),
        (go('func f() { flag.NewFlagSet("app", 0); vendor.Parse("other") }'), "gone"),
    ],
)
def test_a_new_library_with_no_row_is_suspect_by_its_name_or_by_the_prefix(files, expected):
    assert status(files, new=True) == expected


@pytest.mark.parametrize(("read", "expected"), [("AB", "never-read"), ("A", "unproven"), ("", "unproven")])
def test_a_dead_row_proves_nothing_when_most_rows_have_no_reader(read, expected):
    code = python("\n".join(f"os.getenv('APP_{each}')" for each in read))
    rows = "".join(f"APP_{each}=1\n" for each in "ABCD")
    found = fate({**code, ".env.example": f"{rows}{KEY}=1\n"}, {**code, ".env.example": rows})
    assert found.status == expected
    assert ("env.loaders" in found.remedy) is (expected == "unproven")


@pytest.mark.parametrize(
    "files",
    [
        go(
            'type name string\nfunc (n name) String() string { return "APP_" + string(n) }\n'
            'func main() { os.Getenv(fmt.Sprint(name("DB_RETRIES"))) }'
        ),
        python(
            """
            class Part:
                def __init_subclass__(cls): cls.slug = cls.__name__.upper()
                def retries(self): return os.getenv(f"APP_{self.slug}_RETRIES")
            class Db(Part): pass
            """
        ),
        {
            "main.go": 'package main\nimport ("strings"; "github.com/spf13/viper")\nfunc main() {\n'
            'viper.SetEnvPrefix("app"); viper.SetEnvKeyReplacer(strings.NewReplacer(".", "_")); viper.AutomaticEnv()\n'
            'viper.SetDefault("db", map[string]any{"retries": 3}); viper.AllSettings() }'
        },
    ],
    ids=["a String method", "the name of a subclass", "a default that is a map"],
)
def test_a_key_that_is_made_indirectly_is_read(files):
    assert status(files) == "survives"


@pytest.mark.parametrize(("setting", "expected"), [("retries", "unproven"), ("host", "gone")])
def test_terraform_overrides_its_variables(setting, expected):
    files = {"main.tf": f'variable "{setting}" {{ default = 1 }}\n'}
    assert fate({**files, "a.sh": "echo $TF_VAR_retries\n"}, files, "TF_VAR_retries").status == expected


@pytest.mark.parametrize(("setting", "expected"), [("retries", "unproven"), ("host", "gone")])
def test_a_framework_overrides_the_settings_that_its_file_has(setting, expected):
    assert status({"resources/application.yml": f"app:\n  db:\n    {setting}: 3\n"}) == expected


@pytest.mark.parametrize(
    ("loader", "data", "expected"),
    [
        ("importlib.import_module(vendor.name())", '{"plugin": "examples.old"}', "unproven"),
        ("pkgutil.resolve_name(vendor.name())", '{"plugin": "examples.old:run"}', "unproven"),
        ("importlib.import_module(vendor.name())", '{"plugin": "other"}', "gone"),
        ("pass", '{"see": "examples/old.py"}', "gone"),
    ],
)
def test_an_example_may_be_loaded_by_a_name_in_a_data_file(loader, data, expected):
    files = python(f"import importlib\n{loader}", **{"examples/old.py": READER["old.py"], "plugins.json": data})
    found = fate({**READER, **files}, files)
    assert found.status == expected
    assert [each.site.path for each in (*found.doubts, *found.assumes)] == ["examples/old.py"]


@pytest.mark.parametrize(
    ("source", "key", "expected"),
    [
        ("import boto3", "AWS_PROFILE", "unproven"),
        ("import boto3", "AWS_BUCKET", "gone"),
        ("import requests", "https_proxy", "unproven"),
        ("import json", "HTTPS_PROXY", "gone"),
        ("import vendor\nvendor.app.config.from_prefixed_env('SHOP')", "SHOP_SECRET_KEY", "unproven"),
    ],
)
def test_a_well_known_library_reads_its_own_keys(source, key, expected):
    assert fate({"a.py": f"import os\nos.getenv('{key}')\n"}, {"a.py": source}, key).status == expected


@pytest.mark.parametrize(("source", "expected"), [("env_logger::init();", "unproven"), ("run();", "gone")])
def test_so_does_a_library_of_another_language(source, expected):
    files = {"src/main.rs": f"fn main() {{ {source} }}\n"}
    assert fate({**files, "a.sh": "echo $RUST_LOG\n"}, files, "RUST_LOG").status == expected


@pytest.mark.parametrize(("scanner", "expected"), [("start.sh", "unproven"), ("other.sh", "gone")])
def test_a_script_that_read_the_key_and_still_goes_through_its_prefix_is_a_doubt(scanner, expected):
    scan = {scanner: "env | grep '^APP_' | while IFS== read -r name value; do echo \"$name: $value\"; done\n"}
    assert fate({**scan, "start.sh": f"{scan.get('start.sh', '')}echo ${KEY}\n"}, scan).status == expected


@pytest.mark.parametrize(("name", "expected"), [("db_retries", "unproven"), ("db_host", "gone")])
@pytest.mark.parametrize(
    "files",
    [
        python(
            "FORM = 'APP_{name}'\ndef get(name): return os.getenv(FORM.format(name=vendor.plain(name).upper()))",
            **{"use.py": "from app import get\nimport vendor\nvendor.each(get, 'NAME')"},
        ),
        python(
            "class S:\n def __getattr__(self, name): return os.getenv('APP_' + vendor.plain(name).upper())",
            **{"use.py": "def f(settings): return getattr(settings, 'NAME', 1)"},
        ),
        python(
            "vendor.read('a.ini', 'APP').get('a', 'b', vars=os.environ)",
            **{"a.ini": "[a]\nb = %(NAME)s\n"},
        ),
        python(
            "import environ, kinds\nenviron.to_config(kinds.Top)",
            **{"kinds.py": "import environ\n@environ.config(prefix='APP')\nclass Top:\n NAME = environ.var()"},
        ),
    ],
    ids=["a prefix in a constant", "getattr", "a keyword of a lookup", "a prefix on the type"],
)
def test_a_stem_is_reached_through_what_the_read_names(files, name, expected):
    assert status({path: text.replace("NAME", name) for path, text in files.items()}) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("//go:embed steps/run.txt\nvar steps string", "unproven"),
        ("//go:embed steps\nvar steps embed.FS", "unproven"),
        ('var steps = vendor.Load("run.txt")', "unproven"),
        ('var steps = vendor.Load("dry-run.txt")', "gone"),
    ],
)
def test_a_text_file_that_production_loads_is_no_document(source, expected):
    assert status({**go(source), "steps/run.txt": f"work -n ${KEY}\n"}) == expected


@pytest.mark.parametrize(("field", "expected"), [("Retries", "survives"), ("Host", "gone")])
def test_a_fork_of_a_library_has_its_rows(field, expected):
    kind = f"type C struct {{ Db struct {{ {field} int }} }}"
    source = (
        f'package main\nimport "example.org/fork/envconfig"\n{kind}\nfunc main() {{ envconfig.Process("app", &C{{}}) }}'
    )
    assert status({"main.go": source}) == expected


def test_loading_a_dotenv_file_is_no_escape():
    source = f"import environs\nenv = environs.Env()\nenv.read_env()\nHEADER = {{'name': '{KEY}'}}\n"
    found = fate({**READER, "app.py": source}, {"app.py": source})
    assert (found.status, found.assumes) == ("gone", ())


@pytest.mark.parametrize(("name", "expected"), [("db_retries", "unproven"), ("db_host", "gone")])
@pytest.mark.parametrize(
    ("use", "others"),
    [
        ("print([each == ('app_' + 'NAME').upper() for each in vendor.copy()])", "vendor.keep(os.environ)"),
        ("from pkg.kinds import S as Mine\nvendor.bind(Mine, os.environ)", ""),
        ("import pkg.kinds\nvendor.bind(pkg.kinds.S, os.environ)", ""),
        (
            "from other import opened\nfrom pkg.kinds import S\ndef f():\n with opened() as env: vendor.bind(S, env)",
            "@contextlib.contextmanager\ndef opened(): yield os.environ",
        ),
    ],
    ids=["made in a comparison", "a type by its alias", "a type by its full name", "past a decorator"],
)
def test_a_stem_far_from_the_escape_is_found(use, others, name, expected):
    kinds = f"class S:\n {name}: int = 1\n" if "S" in use else ""
    files = {"other.py": f"import contextlib, os, vendor\n{others}\n", "pkg/__init__.py": "", "pkg/kinds.py": kinds}
    files |= python(use.replace("NAME", name))
    assert status(files) == expected


OVERRIDES = "def override(module):\n for name in dir(module): setattr(module, name, os.getenv('APP_' + name))\n"


@pytest.mark.parametrize(
    ("use", "home", "expected"),
    [
        ("from values import *\noverride(sys.modules[__name__])", "values.py", "unproven"),
        ("import pkg.values\noverride(vendor.wrap(pkg.values))", "pkg/values.py", "unproven"),
        ("override(vendor.load())", "settings/base.py", "unproven"),
        ("override(vendor.load())", "values.py", "gone"),
    ],
)
def test_a_variable_is_a_stem_in_a_module_that_the_read_may_be_given(use, home, expected):
    files = python(f"import sys\n{OVERRIDES}{use}", **{home: "DB_RETRIES = 3\n", "pkg/__init__.py": ""})
    assert status(files) == expected


def test_a_module_that_only_names_itself_takes_no_variables():
    source = (
        "import settings\nlog = logging.getLogger(__name__)\nif __name__ == '__main__': os.getenv('APP_' + input())"
    )
    assert status(python(source, **{"settings.py": "DB_RETRIES = 3\n"})) == "gone"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (go('func f() { vendor.GetInput("dry-run") }'), "unproven"),
        (python("vendor.toolkit().get_input('dry_run')"), "unproven"),
        (python("vendor.get_input('dry run')"), "unproven"),
        (python("vendor.get_input('dry')"), "gone"),
        (python("vendor.is_enabled('dry_run')"), "gone"),
        (python("def get_input(name): return name\nget_input('dry_run')"), "gone"),
    ],
)
def test_a_library_may_make_a_key_of_its_own_name_and_a_string(files, expected):
    key = "INPUT_DRY_RUN"
    assert fate({**files, "old.sh": f"echo ${key}\n"}, files, key).status == expected


@pytest.mark.parametrize(
    ("files", "key", "expected"),
    [
        ({"run.sh": "pg_dump shop\n"}, "PGPASSWORD", "unproven"),
        ({"run.sh": "tar -cJf a.tar.xz .\n"}, "XZ_OPT", "unproven"),
        ({"Makefile": "run:\n\trestic backup .\n"}, "RESTIC_REPOSITORY", "unproven"),
        (python("subprocess.run(['git', 'fetch'])"), "GIT_SSH_COMMAND", "unproven"),
        (python("subprocess.run(['git', 'fetch'])"), "GIT_BRANCH", "gone"),
        ({"run.sh": "sqlite3 shop .dump\n"}, "PGPASSWORD", "gone"),
    ],
)
def test_a_well_known_program_reads_its_own_keys(files, key, expected):
    assert fate({**files, "old.sh": f"echo ${key}\n"}, files, key).status == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.py": "import ferry\n"}, "unproven"),
        ({"a.py": "import os\nfrom ferry_sdk.api import run\nrun(os.getenv('FERRY_HOST'))\n"}, "unproven"),
        ({"a.go": 'package a\nimport (\n\tapi "example.org/x/go-ferry/api"\n)\n'}, "unproven"),
        ({"run.sh": "exec nice ferry serve\n"}, "unproven"),
        ({"run.sh": "python -m ferry\n"}, "unproven"),
        ({"Dockerfile": 'FROM x\nCMD ["ferry", "serve"]\n'}, "unproven"),
        (python("subprocess.run(['ferry', 'serve'])"), "unproven"),
        ({"a.py": "import ferry\n", "ferry.py": ""}, "gone"),
        ({"go.mod": "module example.org/x/ferry\n", "a.go": 'package a\nimport "example.org/x/ferry/pb"\n'}, "gone"),
        ({"a.go": 'package a\nimport "example.org/ferry/tools"\n'}, "gone"),
        ({"run.sh": 'ferry serve "$FERRY_HOST"\n'}, "gone"),
        ({"run.sh": "ferry() { :; }\nferry\necho ferry\n"}, "gone"),
        (
            {"run.sh": "ferry\n", "go.mod": "module example.org/ferry\n", "a.go": "package main\nfunc main() {}\n"},
            "gone",
        ),
    ],
)
def test_outside_code_may_read_the_keys_that_start_with_its_name(files, expected):
    assert fate({**files, "old.sh": "echo $FERRY_PORT\n"}, files, "FERRY_PORT").status == expected


@pytest.mark.parametrize(("library", "key"), [("redis", "REDIS_URL"), ("stripe", "STRIPE_PLAN"), ("json", "JSON_OUT")])
def test_a_library_whose_keys_are_known_is_no_namesake(library, key):
    files = {"a.py": f"import {library}\n"}
    assert fate({**files, "old.sh": f"echo ${key}\n"}, files, key).status == "gone"


@pytest.mark.parametrize(("folder", "expected"), [("profiles", "unproven"), ("reports", "gone")])
def test_a_data_file_is_reached_by_its_folder_and_suffix(folder, expected):
    source = """
        ROOT = vendor.HERE / "profiles"
        def load(name):
            return vendor.merge(ROOT / f"{name}.yaml", {key[4:].lower(): value for key, value in os.environ.items()
                                                        if key.startswith("APP_")})
    """
    assert status(python(source, **{f"{folder}/small.yaml": "db:\n  retries: 3\n"})) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (go('func f(to reflect.Value) { to.Elem().FieldByName("EnvVars").Set(vendor.Names()) }'), "unproven"),
        (go("func f(each *vendor.Flag) { each.EnvVars = append(each.EnvVars, each.Name) }"), "unproven"),
        (python("for each in vendor.params: each.envvar = each.name.upper()"), "unproven"),
        (go('func f(to reflect.Value) { to.Elem().FieldByName("Usage").Set(vendor.Names()) }'), "gone"),
        (go("type job struct{ EnvVars []string }\nfunc f(each *job) { each.EnvVars = nil }"), "gone"),
    ],
)
def test_setting_a_member_that_lists_keys_is_suspect(files, expected):
    assert status(files, new=True) == expected


def test_a_library_is_known_as_a_reader_by_its_owner():
    assert (
        status({"a.go": 'package a\nimport "github.com/namsral/flag"\nfunc f() { flag.Parse() }\n'}, True) == "unproven"
    )


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("n = $($(call upper,$(1)))", "unproven"),
        ("n = $(value $(name))", "unproven"),
        ("n = $($(1)_TAG)", "gone"),
        ("n = $(call upper,$(1))", "gone"),
        ("a:\n\techo $$($(TOOL))", "gone"),
    ],
)
def test_a_makefile_may_compute_the_whole_name_of_a_variable(line, expected):
    assert status({"Makefile": f"{line}\n"}, new=True) == expected


@pytest.mark.parametrize(("name", "expected"), [("db-retries", "unproven"), ("db-host", "gone")])
@pytest.mark.parametrize(
    ("loader", "declared"),
    [
        ('vendor.Parse(vendor.WithPrefix("APP"))', 'vendor.Option("NAME")'),
        ("vendor.FromEnv(flag.CommandLine)", 'set.IntVar(new(int), "app-NAME", 3, "")'),
        ("vendor.FromEnv(flag.CommandLine)", 'set.Int("app-NAME", 3, "how often")'),
    ],
)
def test_a_library_takes_a_stem_from_another_file(loader, declared, name, expected):
    other = f'package main\nimport ("flag"; "example.org/x/vendor")\nfunc add(set *flag.FlagSet) {{ {declared} }}\n'
    assert status({**go(f"func main() {{ {loader} }}"), "other.go": other.replace("NAME", name)}) == expected


@pytest.mark.parametrize(("name", "expected"), [("retries", "unproven"), ("host", "gone")])
def test_a_prefix_may_be_spelled_in_parts(name, expected):
    source = f"vendor.conf.{name} = 3\nvendor.conf.update(vendor.under(os.environ, 'app', 'db'))"
    assert status(python(source)) == expected


@pytest.mark.parametrize(("is_written_now", "expected"), [(True, "unproven"), (False, "gone")])
def test_a_stem_that_the_change_wrote_counts_beyond_the_reach_of_a_prefix(is_written_now, expected):
    loader, far = python("os.getenv('APP_' + input().upper())"), {"far.py": "def f(job): return job['db_retries']\n"}
    assert fate({**READER, **loader, **({} if is_written_now else far)}, {**loader, **far}).status == expected


@pytest.mark.parametrize(("field", "expected"), [("DB_RETRIES", "survives"), ("DB_HOST", "gone")])
def test_the_visible_fields_of_a_struct_have_those_that_it_embeds(field, expected):
    source = f"""
        type common struct{{ {field} int }}
        type all struct{{ common }}
        func f() {{
            for _, each := range reflect.VisibleFields(reflect.TypeOf(all{{}})) {{ os.Getenv("APP_" + each.Name) }}
        }}
    """
    assert status(go(source)) == expected


def test_a_library_that_is_imported_as_one_with_rows_is_still_a_suspect():
    assert status(python("import environ\n@environ.config(prefix='APP')\nclass C: ..."), new=True) == "unproven"


@pytest.mark.parametrize(
    ("names", "expected"),
    [("'db/retries'", "unproven"), ("'DB', 1,\n 'RETRIES'", "unproven"), ("'DB', 1,\n 'HOST'", "gone")],
)
def test_the_loader_of_the_other_rows_takes_a_stem_in_other_shapes(names, expected):
    loader = python(
        "def get(*parts): return os.getenv(vendor.joined(parts))", **{"all.py": f"ALL = ['title', {names}]\n"}
    )
    base, head = ({**loader, ".env.example": f"APP_TITLE=\n{row}"} for row in (f"{KEY}=\n", ""))
    assert fate({**READER, **base}, head).status == expected


def test_a_recursive_walk_that_returns_its_paths_leaves_the_deeper_keys_open():
    source = """
        type all struct{ DB struct{ RETRIES int } }
        type leaf struct{ path []string }
        func leaves(v reflect.Value, path []string) (out []leaf) {
            for i := 0; i < v.NumField(); i++ {
                p := append(append([]string{}, path...), v.Type().Field(i).Name)
                if f := v.Field(i); f.Kind() == reflect.Struct {
                    out = append(out, leaves(f, p)...)
                } else {
                    out = append(out, leaf{p})
                }
            }
            return out
        }
        func f() {
            for _, each := range leaves(reflect.ValueOf(all{}), []string{"APP"}) {
                os.Getenv(strings.Join(each.path, "_"))
            }
        }
    """
    assert status(go(source), new=True) == "unproven"


@pytest.mark.parametrize(("name", "expected"), [("retries", "unproven"), ("host", "gone")])
@pytest.mark.parametrize(
    "user",
    [{"db.py": "def open_db(options):\n return options['NAME']\n"}, {"views/page.html": "<p>{{ .db.NAME }}</p>\n"}],
)
@pytest.mark.parametrize(
    "loader",
    [
        "vendor.load({key.lower(): value for key, value in os.environ.items() if key.startswith('APP_')})",
        "TREE = [key for key in os.environ if key.lower().split('_')[0] == vendor.same('app')]",
    ],
)
def test_the_change_may_ask_a_loader_for_the_last_word_of_a_key(loader, user, name, expected):
    written = {path: text.replace("NAME", name) for path, text in user.items()}
    assert fate({**READER, **python(loader)}, python(loader, **written)).status == expected


@pytest.mark.parametrize(
    ("test", "expected"),
    [("/^APP_/.test(name)", "unproven"), ("name.startsWith('APP_')", "unproven"), ("/^APP_UI_/.test(name)", "gone")],
)
def test_another_language_may_pick_keys_by_their_prefix(test, expected):
    assert status({"options.js": f"export const own = Object.keys(env).filter((name) => {test});\n"}, True) == expected
