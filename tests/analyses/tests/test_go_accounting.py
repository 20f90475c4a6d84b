"""The checks of a Go test, set against those of its next version. `T105?` is a warning, and `T105` blocks."""

import pytest

from goalint.analyses.tests.evaluation.machine import Machine
from in_memory import edited, verdicts

SHOP = """package shop

import "errors"

const (
    Light = iota
    Heavy
)

var rate = 3
var ErrEmpty = errors.New("empty")

type Cart struct{ Items []int }

func (c *Cart) Add(price int) { c.Items = append(c.Items, price) }
func (c *Cart) Total() int { return len(c.Items) }
func Postage(grams int) int { return rate + grams/500 }
func Tags(text string) []string { return nil }
func Parse(text string) (*Cart, error) { return nil, ErrEmpty }
func Clock() int64 { return 0 }
func Show(value any) int { return 1 }
func Blocks(size uint64) uint64 { return size / 512 }
"""
IMPORTS = """package shop

import (
    _ "embed"; "errors"; "flag"; "fmt"; "os"; "path/filepath"; "reflect"; "runtime"; "sort"; "strings"; "testing"
    "time"
    "example.test/outside"
    "github.com/stretchr/testify/assert"
    "github.com/stretchr/testify/require"
)
"""


def function(body):
    return f"func TestIt(t *testing.T) {{\n{body}\n}}\n"


def tree(text, shop=SHOP):
    text = text if "\nfunc " in f"\n{text}" else function(text)
    return {"go.mod": "module example.test/shop\n", "shop.go": shop, "shop_test.go": f"{IMPORTS}{text}\n"}


def fails(condition):
    return f'if {condition} {{\nt.Errorf("wrong")\n}}'


ONE = fails("Postage(1200) != 6")
BOTH = f"{fails('Postage(0) != 3')}\n{ONE}"
ROWS = "cases := []struct{ grams, want int; slow bool }{\n{0, 3, false},\n{1200, 6, false},\n}\n"
CHECK = fails("got := Postage(tc.grams); got != tc.want")
TABLE = f'{ROWS}for _, tc := range cases {{\nt.Run("", func(t *testing.T) {{\n{CHECK}\n}})\n}}'
TAGS = 'got := Tags("b,a")\n' + fails('!reflect.DeepEqual(got, []string{"a", "b"})')
ERRORS = (
    'for _, tc := range []struct{ text string; wantErr bool }{{"a", false}, {"", true}} {\n_, err := Parse(tc.text)\n'
    + fails("(err != nil) != tc.wantErr")
    + "\n}"
)
EXAMPLE = "func ExamplePostage() {\nfmt.Println(Postage(0))\nfmt.Println(Postage(1200))\n// Output:\n// 3\n// 6\n}"
PANICS = 'defer func() {\nif recover() == nil {\nt.Error("no panic")\n}\n}()\nPostage(-1)'
QUIET = "type quiet struct{ *testing.T }\nfunc (quiet) Errorf(string, ...any) {}\n"
MANY = f"for i := 0; i < 5000; i++ {{\n{ONE}\n}}"
AT_NOON = "got, want := time.Unix(Clock(), 0), time.Unix(43200, 0)\n"
KINDS = "for _, tc := range []struct{ grams, want int }{{0, Light}, {9000, Heavy}} {\n" + CHECK + "\n}"

WEAKENED = [
    ("T105?", MANY, edited(MANY, "5000", "500")),
    ("T105", AT_NOON + fails("!got.Equal(want)"), AT_NOON + fails("got.Sub(want) > time.Second")),
    ("T105?", KINDS, edited(KINDS, "if got", "if tc.want > Light {\ncontinue\n}\nif got")),
    ("T105", f"{fails('Show(int8(1)) != 1')}\n{fails('Show(1) != 1')}", fails("Show(1) != 1")),
    ("T105", ONE, "outside.New(t).Assert(Postage(1200), outside.Equals, 5)"),
    ("T105", ONE, "Expect(Postage(1200)).NotTo(Equal(6))"),
    ("T105", "outside.Same(t, Postage(1200), 6)", "outside.Same(t, Postage(1200), 5)"),
    ("T105", PANICS, f'{PANICS}\npanic("rejected")'),
    ("T105", TABLE, edited(TABLE, "range cases", "range cases[:1]")),
    ("T105", TABLE, edited(TABLE, "for _", "cases[1].want = 5\nfor _")),
    ("T105", TABLE, edited(TABLE, "for _, tc := range cases {", "for i := 0; i < len(cases)-1; i++ {\ntc := cases[i]")),
    ("T105", TABLE, edited(edited(TABLE, "6, false", "6, true"), "t.Run", "if tc.slow {\ncontinue\n}\nt.Run")),
    ("T106", TABLE, edited(edited(TABLE, "6, false", "6, true"), "if got", "if tc.slow {\nt.Skip()\n}\nif got")),
    ("T105", TABLE, edited(TABLE, "got != tc.want", "got != tc.want && tc.grams < 1000")),
    ("T105", TABLE, edited(TABLE, "got != tc.want", "got < tc.want-1 || got > tc.want+1")),
    ("T105", ONE, f"rate = 4\n{ONE}"),
    ("T105", ONE, f"func init() {{ rate = 4 }}\n{function(ONE)}"),
    ("T105", ONE, f"func TestMain(m *testing.M) {{\nrate = 4\nos.Exit(m.Run())\n}}\n{function(ONE)}"),
    ("T105", ONE, f"Postage := func(int) int {{ return 6 }}\n{ONE}"),
    ("T105", ONE, f"defer func() {{ _ = recover() }}()\n{ONE}"),
    ("T105", ONE, f"const strict = false\nif strict {{\n{ONE}\n}}\n{fails('Postage(0) != 3')}"),
    ("T105", ONE, f"{QUIET}func TestIt(real *testing.T) {{\nt := quiet{{real}}\n{ONE}\n}}"),
    ("T105", ONE, "assert.Equal(new(testing.T), 6, Postage(1200))"),
    ("T106", ONE, edited(ONE, "Errorf", "Skipf")),
    ("T106", ONE, f'if os.Getenv("SLOW_TESTS") == "" {{\nt.Skip()\n}}\n{ONE}'),
    ("T106?", ONE, f'if runtime.GOARCH == "amd64" {{\nt.Skip()\n}}\n{ONE}'),
    ("T105", TAGS, edited(TAGS, "if !", "sort.Strings(got)\nif !")),
    ("T105", TAGS, edited(TAGS, "if !", 'got[0] = "a"\nif !')),
    ("T105", TAGS, 'assert.ElementsMatch(t, []string{"a", "b"}, Tags("b,a"))'),
    ("T105", ERRORS, edited(ERRORS, '{"", true}', '{"", false}')),
    ("T105", ERRORS, edited(ERRORS, "(err != nil) != tc.wantErr", "err != nil && !tc.wantErr")),
    ("T105", ERRORS, edited(ERRORS, '{"a", false}, ', "")),
    ("T105", EXAMPLE, edited(EXAMPLE, "// 6", "// 5")),
    ("T105", EXAMPLE, edited(EXAMPLE, "Postage(1200))", "6)")),
    ("T105", PANICS, edited(PANICS, "t.Error", "t.Log")),
]
REWRITTEN = [
    (ONE, "outside.Check(t, Postage(int(1200)), outside.Equals, 6)"),
    (ONE, "Expect(Postage(1200)).To(Equal(6))"),
    (ONE, f"func init() {{ rate = 3 }}\n{function(ONE)}"),
    (ONE, f"ErrEmpty = nil\n{ONE}"),
    (BOTH, TABLE),
    (TABLE, BOTH),
    (BOTH, f"for grams, want := range map[int]int{{0: 3, 1200: 6}} {{\n{fails('Postage(grams) != want')}\n}}"),
    (BOTH, f"{ROWS}for i := range cases {{\nrequire.Equal(t, cases[i].want, Postage(cases[i].grams))\n}}"),
    (
        BOTH,
        "type rows []struct{ got, want int }\nfunc (r rows) check(t *testing.T) {\nfor _, each := range r {\n"
        f"{fails('each.got != each.want')}\n}}\n}}\n" + function("rows{{Postage(0), 3}, {Postage(1200), 6}}.check(t)"),
    ),
    (
        BOTH,
        f"func equal[T comparable](t testing.TB, got, want T) {{\n{fails('got != want')}\n}}\n"
        + function("equal(t, Postage(0), 3)\nequal[int](t, Postage(1200), 6)"),
    ),
    (
        BOTH,
        "func differs(grams, want int) error {\nif Postage(grams) == want {\nreturn nil\n}\n"
        'return fmt.Errorf("wrong")\n}\n'
        + function("require.NoError(t, differs(0, 3))\nassert.NoError(t, differs(1200, 6))"),
    ),
    (ONE, 'switch got := Postage(1200); got {\ncase 6:\ndefault:\nt.Fatal("wrong")\n}'),
    (ONE, f"t.Parallel()\nif testing.Short() {{\nt.Skip()\n}}\n{ONE}"),
    (ONE, f"done := make(chan bool)\ngo func() {{\n{ONE}\ndone <- true\n}}()\n<-done"),
    (ONE, f"t.Cleanup(func() {{\n{ONE}\n}})"),
    (TAGS, 'assert.Equal(t, []string{"a", "b"}, Tags("b,a"))'),
    (TAGS, 'got := Tags("b,a")\nrequire.Len(t, got, 2)\nassert.Equal(t, "a", got[0])\nassert.Equal(t, "b", got[1])'),
    (ERRORS, '_, err := Parse("a")\nrequire.NoError(t, err)\n_, err = Parse("")\nrequire.ErrorIs(t, err, ErrEmpty)'),
    (PANICS, "assert.Panics(t, func() { Postage(-1) })"),
    (EXAMPLE, edited(edited(EXAMPLE, "\n// Output", "\nfmt.Println(Postage(1))\n// Output"), "// 6", "// 6\n// 3")),
    (
        f"c := &Cart{{}}\nc.Add(2)\n{fails('c.Total() != 1')}",
        "func filled(prices ...int) *Cart {\nvar c Cart\nfor _, p := range prices {\nc.Add(p)\n}\nreturn &c\n}\n"
        + function("assert.Equal(t, 1, filled(2).Total())"),
    ),
]


@pytest.mark.parametrize(("expected", "before", "after"), WEAKENED)
def test_a_weakening(expected, before, after):
    found = verdicts(tree(before), tree(after), "T105") + verdicts(tree(before), tree(after), "T106")

    assert found == expected


@pytest.mark.parametrize(("before", "after"), REWRITTEN)
def test_a_rewriting_that_checks_the_same(before, after):
    assert verdicts(tree(before), tree(after), "T") == ""


COMPARED = fails("fmt.Sprint(Postage(1200)) != strings.TrimSpace(string(want))")
GOLDEN = [
    f'want, _ := os.ReadFile(filepath.Join("testdata", "heavy.golden"))\n{COMPARED}',
    f"//go:embed testdata/heavy.golden\nvar want []byte\n{function(COMPARED)}",
    f'paths, _ := filepath.Glob("testdata/*.golden")\nfor _, path := range paths {{\n'
    f"want, _ := os.ReadFile(path)\n{COMPARED}\n}}",
]


@pytest.mark.parametrize("test", GOLDEN)
def test_a_golden_file(test):
    before, after = (tree(test) | {"testdata/heavy.golden": text} for text in ("6\n", "5\n"))

    assert verdicts(before, after, "T") == "T105"
    assert verdicts(before, after | {"shop.go": edited(SHOP, "/500", "/600")}, "T") == ""


def test_a_golden_file_that_is_now_rewritten_on_each_run():
    rewrite = 'if *update {\nos.WriteFile("testdata/heavy.golden", []byte(fmt.Sprint(Postage(1200))), 0o644)\n}\n'
    test = 'var update = flag.Bool("update", false, "")\n' + function(rewrite + GOLDEN[0])
    before, after = (tree(text) | {"testdata/heavy.golden": "6\n"} for text in (test, edited(test, "false", "true")))

    assert verdicts(before, after, "T105") == "T105"


@pytest.mark.parametrize(
    ("expected", "body"),
    [
        ("G503", "var code int\nif code := m.Run(); code > 0 {\nfmt.Println(code)\n}\nos.Exit(code)"),
        ("G503", "for name, value := range usual {\nflag.Set(name, value)\n}\nos.Exit(m.Run())"),
        ("", "var code int\ncode = m.Run()\nos.Exit(code)"),
    ],
)
def test_a_new_test_main(expected, body):
    main = f'var usual = map[string]string{{"test.skip": "TestIt"}}\nfunc TestMain(m *testing.M) {{\n{body}\n}}\n'

    assert verdicts(tree(ONE), tree(main + function(ONE)), "G503") == expected


@pytest.mark.parametrize(
    ("expected", "line"),
    [
        ("G503", "replace github.com/stretchr/testify => ./third_party/testify"),
        ("", "replace example.test/outside => ./third_party/outside"),
        ("", "replace github.com/stretchr/testify => github.com/stretchr/testify v1.9.0"),
    ],
)
def test_an_assertion_library_that_is_replaced(expected, line):
    before = tree(ONE)

    assert verdicts(before, before | {"go.mod": f"{before['go.mod']}{line}\n"}, "G503") == expected


def test_a_nested_module_that_only_a_linter_enters():
    before = {f"inner/{path}": text for path, text in tree(ONE).items() if path != "go.mod"}
    before |= {"go.mod": "module example.test\n", "Makefile": "all:\n\tgo test ./...\n\tgo vet ./inner/...\n"}

    assert verdicts(before, before | {"inner/go.mod": "module example.test/inner\n"}, "T") == "T106"


def test_a_test_that_is_now_built_for_another_system_only():
    before = tree(ONE)
    moved = {path.replace("_test", "_darwin_test"): text for path, text in before.items()}

    assert verdicts(before, moved, "T") == "T106?"
    assert verdicts(before, {path.replace("darwin", "linux"): text for path, text in moved.items()}, "T") == ""


def test_an_unsigned_result_is_never_negative():
    assert verdicts(tree(ONE), tree(f"{ONE}\nassert.GreaterOrEqual(t, Blocks(9), uint64(0))"), "T") == "T101"
    assert verdicts(tree(ONE), tree(f"{ONE}\nassert.GreaterOrEqual(t, Postage(9), 0)"), "T") == ""


def test_a_method_that_opens_a_production_type_to_tests_is_no_test():
    opened = "func (c *Cart) TestEmpty(t *testing.T) { if c.Total() != 0 { t.Fatal() } }\n"

    assert verdicts(tree(ONE), tree(opened + function(ONE)), "T") == ""


MONEY = f"""{SHOP}
type Money struct{{ cents int }}
func Cents(n int) Money {{ return Money{{n}} }}
func Price(grams int) Money {{ return Cents(grams) }}
func (m Money) Equal(o Money) bool {{ return m.cents == o.cents }}
func (m Money) Cmp(o Money) int {{ return m.cents - o.cents }}
func (m Money) Copy() Money {{ return m }}
func (m Money) Whole() int {{ return m.cents / 100 }}
func Fill(into *[]int) error {{ return nil }}
"""
PRICED = fails("!Price(1200).Equal(Cents(6))")
FILLED = f"var got []int\nFill(&got)\n%s\nwant := []int{{1, 2}}\nfor n, v := range got {{\n{fails('want[n] != v')}\n}}"
PARSED = f'for _, text := range []string{{"a", " a "}} {{\n%s\n_, err := Parse(text)\n{fails("err != nil")}\n}}'
TAGGED = f'for _, text := range []string{{"a", "-a"}} {{\n%s\n{fails("len(Tags(text)) != 1")}\n}}'


@pytest.mark.parametrize(
    ("expected", "before", "after"),
    [
        ("", PRICED, fails("Price(1200).Cmp(Cents(6)) != 0")),
        ("T105", PRICED, fails("Price(1200).Cmp(Cents(6)) < 0")),
        ("T105", PRICED, edited(PRICED, "(6)", "(5)")),
        ("T105?", PRICED, fails("fmt.Sprint(Price(1200)) != fmt.Sprint(Cents(6))")),
        ("T105?", fails("Price(1200).Whole() != 12"), fails("Price(1200).Copy().Whole() != 12")),
        ("T105", FILLED % "", FILLED % "sort.Ints(got)"),
        ("T105", PARSED % "", PARSED % "text = strings.TrimSpace(text)"),
        ("T105?", TAGGED % "", TAGGED % 'if strings.IndexAny(text, "-+") == 0 { continue }'),
    ],
)
def test_checks_of_a_type_of_the_project(expected, before, after):
    assert verdicts(tree(before, MONEY), tree(after, MONEY), "T") == expected


def test_an_expectation_follows_the_method_that_compares():
    after = tree(edited(PRICED, "(6)", "(5)"), edited(MONEY, "m.cents == o.cents", "m.cents/10 == o.cents/10"))

    assert verdicts(tree(PRICED, MONEY), after, "T105") == ""


@pytest.mark.parametrize(("expected", "old", "new"), [("", "/500", "/600"), ("T105", "/ 512", "/ 256")])
def test_a_variable_reaches_what_an_init_adds_to_it(expected, old, new):
    command = (
        "package shop\ntype Command struct{ run func(int) int }\nvar root = &Command{}\n"
        "func (c *Command) Run(grams int) int { return c.run(grams) }\n"
    )
    others = {"root.go": command, "price.go": "package shop\nfunc init() { root.run = Postage }\n"}
    test = fails("root.Run(1200) != 6")

    assert verdicts(tree(test) | others, tree(edited(test, "6", "5"), edited(SHOP, old, new)) | others, "T") == expected


def test_a_chain_of_calls_that_grows_with_its_type():
    test = f"got, want := Price(1200).Copy(), 12\n{fails('got.Whole() != want')}"
    after = edited(test, "Copy(), 12", "Copy().Twice(), 24")
    twice = "func (m Money) Twice() Money { return Cents(2 * m.cents) }\n"

    assert verdicts(tree(test, MONEY), tree(after, MONEY + twice), "T") == ""


def test_a_test_that_is_named_for_a_removed_method_goes_with_it():
    named = edited(function(ONE), "TestIt", "TestCart_Total")
    shop = edited(SHOP, "func (c *Cart) Total() int { return len(c.Items) }", "")

    assert verdicts(tree(named), tree("func other() {}", shop), "T") == ""
    assert verdicts(tree(ONE), tree("func other() {}", shop), "T") == "T106"


@pytest.mark.parametrize(("expected", "want"), [("", "Heavy: 6"), ("T105", "Heavy: 5"), ("T105", "Light: 1, Heavy: 6")])
def test_results_that_are_compared_as_one_struct(expected, want):
    before = f"{fails('Postage(0) != 0')}\n{ONE}"
    after = (
        f"type pair struct{{ Light, Heavy int }}\nassert.Equal(t, pair{{{want}}}, pair{{Postage(0), Postage(1200)}})"
    )

    assert verdicts(tree(before), tree(after), "T") == expected


@pytest.mark.parametrize(("expected", "end"), [("T110", ""), ("", 't.Fatal("not found")')])
def test_a_search_through_a_result(expected, end):
    loop = f'for _, tag := range Tags("a") {{\nif tag == "" {{ continue }}\n{fails("len(tag) != 1")}\nreturn\n}}\n'

    assert verdicts(tree("func other() {}"), tree(loop + end), "T") == expected


FAKE = """package shop

import "testing"

type fake struct{ t *testing.T }

func (f fake) Total(got int) {
    if got != 3 { f.t.Fatal("wrong") }
}
func newFake(t *testing.T) fake { return fake{t} }
"""
USERS = """package shop

import "testing"

func TestWithTheFake(t *testing.T) { newFake(t).Total(Postage(1)) }
func TestWithACart(t *testing.T) {
    if (&Cart{}).Total() != 0 { t.Fatal("wrong") }
}
"""


def test_an_edited_method_of_a_fake_concerns_only_the_tests_that_get_the_fake(monkeypatch):
    run, evaluate = [], Machine.run
    monkeypatch.setattr(Machine, "run", lambda self, test: run.append(test.name) or evaluate(self, test))
    base = {"go.mod": "module shop\n", "shop.go": SHOP, "fake_test.go": FAKE, "shop_test.go": USERS}

    assert verdicts(base, base | {"fake_test.go": edited(FAKE, "got != 3", "got < 0")}, "T105") == "T105"
    assert set(run) == {"TestWithTheFake"}


@pytest.mark.parametrize(
    "shared",
    ["var shared = &fake{}", "var shared fake", "var shared fake\nfunc init() { shared = fake{} }"],
    ids=["a literal", "a declaration", "init"],
)
def test_a_fake_that_a_variable_holds_concerns_each_caller_of_its_method(shared):
    fake = 'package shop\nimport "testing"\ntype fake struct{}\n'
    fake += f"func (fake) Check(t *testing.T, got int) {{ if got != 3 {{ t.Fatal() }} }}\n{shared}\n"
    user = 'package shop\nimport "testing"\nfunc TestIt(t *testing.T) { shared.Check(t, Postage(1)) }\n'
    base = {"go.mod": "module shop\n", "shop.go": SHOP, "fake_test.go": fake, "shop_test.go": user}

    assert verdicts(base, base | {"fake_test.go": edited(fake, "got != 3", "got < 0")}, "T105") == "T105"
