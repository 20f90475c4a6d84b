"""Which uses of the environment are escapes, and which are explained."""

import pytest

from goalint.analyses.env.readset import read_set
from goalint.base import limits
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Memory

PYTHON = "import json, logging, os, re, subprocess, sys, vendor\nfrom dataclasses import dataclass\n"
GO_IMPORTS = ("encoding/json", "fmt", "log", "os", "os/exec", "regexp", "sort", "strings", "text/template")
GO = "package main\nimport (\n" + "".join(f'"{each}"\n' for each in (*GO_IMPORTS, "example.org/x/vendor")) + ")\n"
ENTRIES = 'm := map[string]string{}\nfor _, e := range os.Environ() { k, v, _ := strings.Cut(e, "="); m[k] = v }\n'


def in_python(source):
    return read_set(Program(Memory({"app.py": (PYTHON + source + "\n").encode()})))


def in_go(body, rest=""):
    return read_set(Program(Memory({"main.go": f"{GO}func main() {{\n{body}\n}}\n{rest}\n".encode()})))


def escapes(found):
    assert not found.gaps
    return [each.via.partition("environment ")[2] for each in found.escapes]


@pytest.mark.parametrize(
    ("source", "what"),
    [
        ("vendor.load(os.environ)", "is passed to vendor.load"),
        ("vendor.load(sources=[{'env': dict(os.environ)}])", "is passed to vendor.load"),
        ("vendor.Loader().load(os.getenv)", "is passed to vendor.Loader().load"),
        ("vendor.render(env=os.environ)", "is passed to vendor.render"),
        ("vendor.use(os.environ.get)", "is passed to vendor.use"),
        ("def get(name): return os.getenv(name)\nget('A')\nvendor.use(get)", "is passed to vendor.use"),
        ("vendor.use(lambda: os.environ)", "is passed to vendor.use"),
        ("def f(A=1, **_): return A\nf(**os.environ)", "is spread over the parameters of f"),
        ("class C(vendor.Model): pass\nC(**os.environ)", "is passed to C"),
        ("for k, v in os.environ.items(): setattr(vendor, k, v)", "is passed to setattr"),
        ("def f(config):\n for k, v in os.environ.items(): config[k] = v", "is put in config"),
        ("vendor.app.config.update(os.environ)", "is put in vendor.app.config"),
        ("vendor.jinja.globals['env'] = os.environ", "is stored in vendor.jinja.globals"),
        ("vendor.source = os.environ", "is stored in vendor.source"),
        ("globals().update(os.environ)", "is put in globals()"),
        ("def f(out): out.write(json.dumps(dict(os.environ)))", "is put in out"),
        ("def a(): return json.dumps(dict(os.environ))\ndef b(t): vendor.use(t)\nb(a())", "is passed to vendor.use"),
        ("TEXT = str(os.environ)\ndef f(): vendor.use(TEXT)", "is passed to vendor.use"),
        ("def g():\n yield os.environ\nfor e in g(): vendor.use(e)", "is passed to vendor.use"),
        ("@vendor.provides\ndef f(): return os.environ", "is returned to the decorator of f"),
        (
            "def later(v): return lambda: v\nvendor.use(later(json.dumps(dict(os.environ)))())",
            "is passed to vendor.use",
        ),
        ("import pickle\npickle.loads(pickle.dumps(os.getenv))(vendor.name())", "is called as"),
        ("print('{0[A]}'.format(os.environ))", "fills a format"),
        ("re.search('A=(.*)', ' '.join(map('='.join, os.environ.items())))", "is searched by"),
        ("pattern = re.compile('A')\n[k for k in os.environ if pattern.match(k)]", "is searched by pattern.match"),
        ("list(filter(vendor.wanted, os.environ))", "is passed to vendor.wanted"),
        ("@dataclass\nclass C:\n env: dict\ndef f(): return C(os.environ)", "is kept in the field env"),
        ("print({k.replace('__', '.'): v for k, v in os.environ.items()}['a.b'])", "is searched by"),
        ("open('/proc/self/environ').read()", "is read from a file"),
        ("import ctypes\nctypes.CDLL(None).getenv(b'A')", "is read through C"),
        (
            "def f(cfg):\n for k, v in os.environ.items():\n  at = cfg.setdefault(k[:2], {})\n  at[k[2:]] = v",
            "is put in",
        ),
    ],
)
def test_an_unexplained_use_in_python_is_an_escape(source, what):
    assert any(each.startswith(what) for each in escapes(in_python(source)))


@pytest.mark.parametrize(
    "source",
    [
        "subprocess.run(['x'], env={**os.environ, 'A': '1'})",
        "env = os.environ.copy()\nenv['A'] = '1'\nenv.pop('B', None)\nenv.update(C='2')\nsubprocess.run('x', env=env)",
        "def run(command, **more): subprocess.run(command, **more)\nrun(['x'], env=dict(os.environ))",
        "vendor.spawn('x', env=os.environ)",
        "print(len(os.environ), sorted(os.environ))",
        "logging.getLogger().debug('%s', json.dumps(dict(os.environ)))",
        "for k, v in sorted(os.environ.items()): print(f'{k} is {v}')",
        "def dump(): return '\\n'.join(f'{k}: {v}' for k, v in os.environ.items())\nprint(dump())",
        "saved = dict(os.environ)\nos.environ.clear()\nos.environ.update(saved)",
        "os.environ['A'] = '1'\nvendor.use(os.environ['B'], os.getenv('C'), os.environ.get('D'))",
        "from typing import Mapping\ndef f(env: Mapping[str, str]): return env.get('A')\nvendor.use(f(os.environ))",
        "for k, v in os.environ.items():\n if k.startswith('OTEL_'): vendor.use(k, v)",
        "vendor.hide(list(os.environ.values()))",
        "print('%(A)s' % os.environ, '{A}'.format(**os.environ))",
        "class C:\n def __init__(self): self.env = dict(os.environ)\n def f(self): return self.env['A']",
    ],
)
def test_an_explained_use_in_python_is_none(source):
    assert escapes(in_python(source)) == []


@pytest.mark.parametrize(
    ("body", "rest", "what"),
    [
        ("vendor.Load(os.Environ())", "", "is passed to vendor.Load"),
        ("vendor.Load(vendor.Options{Lookup: os.LookupEnv})", "", "is put in a vendor.Options"),
        ("c := make(chan string)\nfor _, e := range os.Environ() { c <- e }", "", "is sent through a channel"),
        ('template.New("").Funcs(template.FuncMap{"env": os.Getenv})', "", "is put in a template.FuncMap"),
        (ENTRIES + "var t template.Template\nt.Execute(os.Stdout, m)", "", "is passed to t.Execute"),
        (
            ENTRIES + "vendor.Use(data{Env: m})\n_ = data{}.Env",
            "type data struct{ Env map[string]string }",
            "is passed",
        ),
        (ENTRIES + "b, _ := json.Marshal(m)\nvar c any\njson.Unmarshal(b, &c)", "", "is passed to json.Unmarshal"),
        ('regexp.MustCompile("A").FindString(strings.Join(os.Environ(), ";"))', "", "is searched by"),
        ('for _, e := range os.Environ() { if v := strings.TrimPrefix(e, "A="); v != e { use(v) } }', "", "is"),
        ('for _, e := range os.Environ() { if strings.Index(e, "A=") == 0 { println(e) } }', "", "is searched by"),
        (
            "var b strings.Builder\nfor _, e := range os.Environ() { b.WriteString(e) }\nuse(b.String())",
            "",
            "is passed",
        ),
    ],
)
def test_an_unexplained_use_in_go_is_an_escape(body, rest, what):
    assert any(each.startswith(what) for each in escapes(in_go(body, rest)))


@pytest.mark.parametrize(
    ("body", "rest"),
    [
        ('c := exec.Command("x")\nc.Env = append(os.Environ(), "A=1")\nc.Run()', ""),
        ('c := exec.Cmd{Path: "x", Env: os.Environ()}\nc.Run()', ""),
        (ENTRIES + 'c := exec.Command("x")\nfor k, v := range m { c.Env = append(c.Env, k+"="+v) }\nc.Run()', ""),
        ("all := os.Environ()\nsort.Strings(all)\nlog.Println(len(all), strings.Join(all, `,`))", ""),
        ("for _, e := range os.Environ() { fmt.Fprintln(os.Stderr, e) }", ""),
        (ENTRIES + "b, err := json.Marshal(m)\nvendor.Check(err)\nfmt.Println(string(b))", ""),
        (ENTRIES + 'vendor.Use(m["A"])', ""),
        ('for _, e := range os.Environ() { if strings.HasPrefix(e, "A=") { vendor.Use(e[2:]) } }', ""),
        (
            'c := exec.Command("x")\nc.Env = clean(os.Environ())\nc.Run()',
            "func clean(all []string) (kept []string) {\nfor _, e := range all {\n"
            "if i := strings.IndexByte(e, '='); i > 0 && e[:i] != \"TOKEN\" { kept = append(kept, e) } }\nreturn }",
        ),
    ],
)
def test_an_explained_use_in_go_is_none(body, rest):
    assert escapes(in_go(body, rest)) == []


def test_an_escape_of_a_filtered_copy_is_of_the_keys_that_the_filter_keeps():
    found = in_python("def f(out):\n for k, v in os.environ.items():\n  if k.startswith('OTEL_'): out[k] = v")
    assert [each.key for each in found.escapes] == ["OTEL_{?}"]


def test_a_generator_of_entries_is_read_exactly():
    source = "def entries():\n yield from os.environ.items()\nfor k, v in entries():\n if k == 'PORT': vendor.use(v)"
    assert list(in_python(source).keys) == ["PORT"]


def test_a_mark_that_goes_too_far_is_reported(monkeypatch):
    monkeypatch.setattr(limits, "MARKED_VALUES", 2)
    assert escapes(in_python("print(repr(repr(repr(repr(os.environ)))))")) == ["goes to more than 2 places"]


@pytest.mark.parametrize(
    ("test", "key"),
    [
        ("re.search('TOKEN', k)", "APP_TOKEN_FILE"),
        ("re.match('APP_TOKENS*', k)", "APP_TOKEN"),
        ("re.match('APP_A|APP_B', k)", "APP_B"),
        ("re.match('^(APP_A|APP_B)$', k)", "APP_B"),
        ("re.match('(OLD_)?APP_B', k)", "APP_B"),
        ("re.match('app_', k, re.I)", "APP_B"),
    ],
)
def test_the_template_of_a_pattern_fits_each_key_that_it_matches(test, key):
    assert in_python(f"for k in os.environ:\n if {test}: print(k)").templates(key)


def test_reads_lists_escapes_and_libraries_that_are_named_for_the_environment(repo):
    repo.commit({"app.py": "import envkit, os, vendor\nvendor.use(os.environ)\ndef f(): envkit.load()\n"})

    listed = repo.goalint("reads", "--format=json").json["escapes"]
    assert [(each["path"], each["line"], each["role"]) for each in listed] == [
        ("app.py", 2, "production"),
        ("app.py", 3, "production"),
    ]
    for format in ("text", "markdown"):
        assert "is passed to vendor.use" in repo.goalint("reads", f"--format={format}").out.replace("\\", "")


def test_a_scan_explains_its_entries_when_tests_are_searched_too(repo):
    repo.commit({"app.py": "import os\nfor k, v in os.environ.items():\n if k.startswith('A_'): locals()[k[2:]] = v\n"})

    listed = repo.goalint("reads", "--format=json").json
    assert ([each["template"] for each in listed["unresolved"]], listed["escapes"]) == (["A_{?}"], [])
