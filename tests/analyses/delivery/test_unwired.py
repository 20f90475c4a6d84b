"""New code that nothing reaches or reads, and the ways in that make it wired."""

import pytest

from in_memory import findings

FEATURE = "feat: warn of late orders"
MAIN = 'package main\n\nimport "example.com/shop/{}"\n\nfunc main() {{ orders.Run() }}\n'
RUN = "package orders\n\ntype Book struct{ n int }\n\nfunc Run() { use(Book{}.n) }\n"
APP = {
    "pyproject.toml": '[project.scripts]\nshop = "shop.cli:main"\n',
    "shop/__init__.py": "",
    "shop/cli.py": "from shop import orders\n\n\ndef main():\n    orders.run()\n",
    "shop/orders.py": "def run():\n    print(1)\n",
}


def named(base, edits, message=FEATURE):
    return [each.subject for each in findings("G406", base, edits, message)]


def in_go(code, folder="internal/orders", **more):
    base = {"go.mod": "module example.com/shop\n", "cmd/shop/main.go": MAIN.format(folder), f"{folder}/run.go": RUN}
    return named(base, {f"{folder}/late.go": f"package orders\n\n{code}\n", **more})


def in_python(code, base=APP, **more):
    return named(base, {"shop/orders.py": f"{APP['shop/orders.py']}\n\n{code}\n", **more})


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("func Late() bool { return now() > 1 }", ["Late"]),
        ("func Late() bool { return over() }\n\nfunc over() bool { return now() > 1 }", ["Late"]),
        ("func ping() { pong() }\n\nfunc pong() { ping() }", ["ping"]),
        ("func (b *Book) Late() bool { return b.n > 1 }", ["Book.Late"]),
        ("func init() { if false { late() } }\n\nfunc late() { warn() }", ["late"]),
        ("type Hooks struct{ OnLate func() }\n\nvar _ = Hooks{OnLate: warn}", ["Hooks.OnLate"]),
        ('type Config struct{ Grace int `yaml:"grace"` }', ["Config.Grace"]),
        ("type clock struct{ grace int }\n\nfunc init() { c := clock{}; c.grace = 1 }", ["clock.grace"]),
        ('var grace int\n\nfunc init() { flag.IntVar(&grace, "grace", 0, "days") }', ["--grace"]),
        ('func init() { cmd.Flags().Bool("late", false, "only late ones") }', ["--late"]),
        ("var lateCmd = &Command{Run: func() { warn() }}\n\nfunc init() { lateCmd.Hidden = true }", ["lateCmd"]),
        ("func init() { late() }\n\nfunc late() { warn() }", []),
        ("var table = []func(){late}\n\nfunc late() { warn() }", []),
        ("func MarkLate() { markLate() }\n\nfunc markLate() { warn() }\n\nfunc init() { markLate() }", []),
        ("type srv struct{ ln L }\n\nfunc (s *srv) Init() { ln, _ := listen(); s.ln = ln; serve(ln) }", []),
        ("func (b *Book) String() string { return name(b) }", []),
        ("type Later interface{ Late() bool }\n\nfunc (b *Book) Late() bool { return b.n > 1 }", []),
        ("// Late implements ext.Later.\nfunc (b *Book) Late() bool { return b.n > 1 }", []),
        ("//export Late\nfunc Late() { warn() }", []),
        ("// Reset is for tests.\nfunc Reset() { warn() }", []),
        ('type Row struct{ Days int `json:"days"` }', []),
        ("type Config struct{ Grace int }\n\nfunc init() { use(Config{}.Grace) }", []),
        ("type key struct{ day int }\n\nvar last key\n\nfunc init() { use(last == key{day: 1}) }", []),
        ("type opts struct{ day int }\n\nvar _ = same(opts{})\n\nfunc same(o opts) bool { return o != last }", []),
        ('func init() { cmd.Flags().Bool("late", false, ""); use(cmd.Flags().GetBool("late")) }', []),
        ("var lateCmd = &Command{Run: func() { warn() }}\n\nfunc init() { root.AddCommand(lateCmd) }", []),
    ],
)
def test_go(code, names):
    assert in_go(code) == names


@pytest.mark.parametrize(
    ("folder", "names"),
    [("orders", []), ("pkg/orders", []), ("cmd/shop/orders", ["Late"]), ("internal/orders", ["Late"])],
)
def test_what_a_go_library_exports_is_wired(folder, names):
    assert in_go("func Late() bool { return now() > 1 }", folder) == names


def test_a_namesake_in_another_package_is_no_caller():
    other = {"internal/bills/a.go": "package bills\n\nfunc init() { Late() }\n\nfunc Late() { warn() }\n"}
    assert in_go("func Late() bool { return now() > 1 }", **other) == ["Late"]


def test_a_template_may_call_a_method():
    assert in_go("func (b *Book) Late() bool { return b.n > 1 }", **{"page.tmpl": "{{ if .Late }}!{{ end }}"}) == []


LATE = "def late(order):\n    return order.days > 1"


@pytest.mark.parametrize(
    ("code", "names"),
    [
        (LATE, ["late"]),
        ("class Clock:\n    def tick(self):\n        sleep(1)", ["Clock"]),
        ("class Clock:\n    def __init__(self, grace):\n        self.grace = grace\n\n\nC = Clock(1)", ["Clock.grace"]),
        ("@click.command()\n@click.option('--late')\ndef show(late):\n    run()", ["late"]),
        (f"@app.route('/late')\n{LATE}", []),
        (f"{LATE}\n\n\nRULES = [late]", []),
        (f"{LATE}\n\n\n__all__ = ['late']", []),
        ("def on_late():\n    warn()\n\n\nglobals()['on_' + input()]()", []),
        ("class V(ast.NodeVisitor):\n    def visit_If(self, node):\n        warn()", []),
        ("class R: ...\n\n\nclass L(R):\n    def go(self): ...\n\n\n[k().go() for k in R.__subclasses__()]", []),
        ("@click.command()\n@click.option('--late')\ndef show(late):\n    print(late)", []),
        ("@click.command()\n@common_options\ndef show(late):\n    run()", []),
        (f"{LATE}\n\n\nclass State(TypedDict):\n    rows: Annotated[list, late]\n\n\nGraph(State)", []),
        ("class M(pydantic.BaseModel):\n    def model_post_init(self, _):\n        warn()\n\n\nM()", []),
    ],
)
def test_python(code, names):
    assert in_python(code) == names


@pytest.mark.parametrize(
    "more",
    [
        {"shop/__init__.py": "from shop.orders import late\n"},
        {"README.md": "from shop.orders import late\n"},
        {"docs/conf.py": "extensions = ['sphinx.ext.autodoc']\n"},
        {"pyproject.toml": "[project]\nname = 'shop'\n"},
        {"jobs.yml": "task: shop.orders.late\n"},
        {"graphs.json": '{"orders": "./shop/orders.py:late"}\n'},
    ],
)
def test_what_a_python_project_exports_or_names_is_wired(more):
    assert in_python(LATE, **more) == []


def test_an_example_calls_it_only_when_production_runs_the_example():
    example = {"examples/nightly.py": "from shop.orders import late\n\nlate(1)\n"}
    assert in_python(LATE, **example) == ["late"]
    assert in_python(LATE, **example, Procfile="clock: python examples/nightly.py\n") == []


@pytest.mark.parametrize(("mounts", "names"), [("", ["bp"]), ("from shop.late import bp\n", [])])
def test_a_router_has_to_be_imported(mounts, names):
    router = "bp = Blueprint('late', __name__)\n\n\n@bp.get('/late')\ndef show():\n    return find()\n"
    assert named(APP, {"shop/late.py": router, "shop/cli.py": mounts + APP["shop/cli.py"]}) == names


@pytest.mark.parametrize(("body", "names"), [("print(1)", ["grace"]), ("print(grace)", [])])
def test_a_new_parameter_has_to_be_read(body, names):
    assert named(APP, {"shop/orders.py": f"def run(grace=1):\n    {body}\n"}) == names


def test_a_parameter_that_several_functions_gain_is_part_of_their_signature():
    code = "def run({0}):\n    print(1)\n\n\ndef stop({0}):\n    print(2)\n"
    assert named({**APP, "shop/orders.py": code.format("")}, {"shop/orders.py": code.format("grace=1")}) == []


def test_a_package_that_supports_tests_need_not_be_wired():
    code = "package {}\n\nfunc Line() string {{ return text() }}\n"
    assert in_go("", **{"internal/testlogs/a.go": code.format("testlogs")}) == []
    assert in_go("", **{"internal/logs/a.go": code.format("logs")}) == ["Line"]


@pytest.mark.parametrize(
    ("message", "level"),
    [
        (FEATURE, None),
        ("feat: add a helper for dates", "note"),
        ("feat: phase 2 of the reminders", "note"),
        ("feat: complete phase 2 of the reminders", None),
        ("feat: warn of late orders\n\nNothing calls it yet.", "quiet"),
        ("feat: groundwork for reminders", "quiet"),
        ("chore: tidy up", "quiet"),
    ],
)
def test_the_message_decides_the_level(message, level):
    found = findings("G406", APP, {"shop/orders.py": f"{APP['shop/orders.py']}\n\n{LATE}\n"}, message)
    assert [each.level for each in found] == ([] if level == "quiet" else [level])


def test_a_small_leftover_of_a_large_change_is_a_note():
    work = "".join(f"    print({number})\n" for number in range(60))
    (found,) = findings(
        "G406", APP, {"shop/orders.py": f"def run():\n{work}\n\ndef size():\n    return count()\n"}, FEATURE
    )
    assert found.level == "note"
