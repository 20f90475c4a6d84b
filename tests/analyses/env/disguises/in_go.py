"""The disguises of Go, and a run that records the keys that each program reads."""

import os
import re
import subprocess

from analyses.env.disguises.composer import LAYERS, Dialect, Disguise

_MODULE = "module example.com/shop\n\ngo 1.24\n"
_STANDARD = {
    **{name: f'"{name}"' for name in ("bytes", "fmt", "os", "reflect", "strings", "syscall")},
    **{name: f'"{name}"' for name in ("context", "flag", "maps", "regexp", "sync")},
    **{name: f'"encoding/{name}"' for name in ("base64", "hex", "json")},
    "acme": '"example.org/acme"',
    "list": '"container/list"',
    "template": '"text/template"',
    "system": 'system "os"',
}


def _returning(body, name="$Key"):
    return f"func {name}() string {{\n{body}\n}}"


def _reading(body, name="$Env"):
    return f"func {name}(key string) string {{\n{body}\n}}"


SPELLINGS = [
    Disguise("constant", "$Key", 'const $Key = "$literal"'),
    Disguise("constant sum", "$Key", 'const (\n$Start = "$front"\n$Key = $Start + "$back"\n)'),
    Disguise("typed constant", "string($Key)", 'type $Kind string\n\nconst $Key $Kind = "$literal"'),
    Disguise("variable", "$Key", "var $Key = $text"),
    Disguise("function result", "$Key()", _returning("return $text")),
    Disguise("named result", "$Key()", "func $Key() (key string) {\nkey = $head\nkey += $tail\nreturn\n}"),
    Disguise("joining function", "$Join($head, $tail)", "func $Join(a, b string) string { return a + b }"),
    Disguise("plus", "($head + $tail)"),
    Disguise("Sprintf", 'fmt.Sprintf("%s%v", $head, $tail)'),
    Disguise("Sprintf with text", 'fmt.Sprintf("$front%s", $tail)'),
    Disguise("Sprintf by index", 'fmt.Sprintf("%[2]s%[1]s", $tail, $head)'),
    Disguise("Join", 'strings.Join([]string{$head, $tail}, "")'),
    Disguise("Split and Join", 'strings.Join(strings.Split($dashed, "-"), "_")', suits=lambda text: "-" not in text),
    Disguise(
        "Builder",
        "$Key()",
        _returning("var b strings.Builder\nb.WriteString($head)\nb.WriteString($tail)\nreturn b.String()"),
    ),
    Disguise(
        "Buffer in a loop",
        "$Key()",
        _returning(
            "b := &bytes.Buffer{}\nfor _, part := range []string{$head, $tail} {\n"
            'fmt.Fprintf(b, "%s", part)\n}\nreturn b.String()'
        ),
    ),
    Disguise("ToUpper", "strings.ToUpper($lower)", suits=str.isupper),
    Disguise("ToLower", "strings.ToLower($upper)", suits=str.islower),
    Disguise("TrimSpace", "strings.TrimSpace($padded)", suits=lambda text: " " not in text),
    Disguise("TrimPrefix", 'strings.TrimPrefix($marked, "xx")'),
    Disguise("ReplaceAll", 'strings.ReplaceAll($dashed, "-", "_")', suits=lambda text: "-" not in text),
    Disguise(
        "Replacer", "$Swap.Replace($dashed)", 'var $Swap = strings.NewReplacer("-", "_")', lambda text: "-" not in text
    ),
    Disguise("slice", "$marked[2:]"),
    Disguise("slice to a length", '($text + "_OLD")[:$size]'),
    Disguise("bytes", "string([]byte{$numbers})"),
    Disguise("runes", "string([]rune{$runes})"),
    Disguise("escapes", '"$escaped"'),
    Disguise("hex", "$Key()", _returning('raw, _ := hex.DecodeString("$hex")\nreturn string(raw)')),
    Disguise(
        "base64",
        '$Decode("$base64")',
        "func $Decode(text string) string {\nraw, err := base64.StdEncoding.DecodeString(text)\n"
        "if err != nil {\npanic(err)\n}\nreturn string(raw)\n}",
    ),
    Disguise(
        "masked bytes",
        "$Key()",
        _returning("raw := []byte{$masked}\nfor i := range raw {\nraw[i] ^= 21\n}\nreturn string(raw)"),
    ),
    Disguise(
        "struct field",
        "$Spec.Key",
        'type $Kind struct{ Key, Help string }\n\nvar $Spec = $Kind{Key: $text, Help: "HELP"}',
    ),
    Disguise(
        "method on fields",
        "$New($head).Key()",
        "type $Kind struct{ start string }\n\nfunc $New(start string) *$Kind { return &$Kind{start: start} }\n\n"
        + _returning("return k.start + $tail", "(k *$Kind) Key"),
    ),
    Disguise("map entry", '$Names["wanted"]', 'var $Names = map[string]string{"wanted": $text, "other": "OTHER"}'),
    Disguise("list element", "$Names[1]", 'var $Names = []string{"OTHER", $text}'),
    Disguise("closure", "func(rest string) string { return $head + rest }($tail)"),
]

CARRIERS = [
    Disguise("wrapper", "$Env($key)", _reading("return $read(key)")),
    Disguise(
        "wrapper with a default",
        '$Env($key, "none")',
        'func $Env(key, otherwise string) string {\nif value := $read(key); value != "" {\nreturn value\n}\n'
        "return otherwise\n}",
    ),
    Disguise(
        "prefixing wrapper", "$Env($key)", _reading('return $read("APP_" + key)'), changes=lambda key: "APP_" + key
    ),
    Disguise("generic wrapper", "$Env[int]($key, 1)", "func $Env[T any](key string, _ T) string { return $read(key) }"),
    Disguise(
        "variadic wrapper",
        "$Env($key)",
        "func $Env(names ...string) (value string) {\nfor _, name := range names {\nvalue += $read(name)\n}\n"
        "return value\n}",
    ),
    Disguise(
        "method", "($Source{}).Get($key)", "type $Source struct{}\n\n" + _reading("return $read(key)", "($Source) Get")
    ),
    Disguise(
        "method with a prefix field",
        '$New("SHOP").Lookup($key)',
        "type $Source struct{ prefix string }\n\nfunc $New(prefix string) *$Source { return &$Source{prefix} }\n\n"
        + _reading('return $read(s.prefix + "_" + key)', "(s *$Source) Lookup"),
        changes=lambda key: "SHOP_" + key,
    ),
    Disguise(
        "method of the key's type",
        "$Kind($key).Value()",
        "type $Kind string\n\n" + _returning("return $read(string(k))", "(k $Kind) Value"),
    ),
    Disguise(
        "key in a field",
        "(&$Option{Key: $key}).Load()",
        "type $Option struct{ Key string }\n\n" + _returning("return $read(o.Key)", "(o *$Option) Load"),
    ),
    Disguise(
        "embedded method",
        "($Outer{}).Fetch($key)",
        "type $Inner struct{}\n\ntype $Outer struct{ $Inner }\n\n" + _reading("return $read(key)", "($Inner) Fetch"),
    ),
    Disguise(
        "interface",
        "$Ask($Source{}, $key)",
        "type $Any interface{ Get(string) string }\n\ntype $Source struct{}\n\n"
        + _reading("return $read(key)", "($Source) Get")
        + "\n\nfunc $Ask(from $Any, key string) string { return from.Get(key) }",
    ),
    Disguise(
        "interface in a variable",
        "$Default.Find($key)",
        "type $Any interface{ Find(string) string }\n\ntype $Source struct{}\n\nvar $Default $Any = &$Source{}\n\n"
        + _reading("return $read(key)", "(*$Source) Find"),
    ),
    Disguise("closure", "func(name string) string { return $read(name) }($key)"),
    Disguise(
        "closure over the key",
        "$Later($key)()",
        "func $Later(key string) func() string {\nreturn func() string { return $read(key) }\n}",
    ),
    Disguise(
        "closure over a prefix",
        '$Under("JOB_")($key)',
        "func $Under(prefix string) func(string) string {\n"
        "return func(key string) string { return $read(prefix + key) }\n}",
        changes=lambda key: "JOB_" + key,
    ),
    Disguise(
        "reader passed",
        "$With($reader, $key)",
        "func $With(get func(string) string, key string) string { return get(key) }",
    ),
    Disguise("reader in a variable", "$Env($key)", "var $Env = $reader"),
    Disguise("reader returned", "$Pick()($key)", "func $Pick() func(string) string { return $reader }"),
    Disguise(
        "reader in a map", '$Readers["env"]($key)', 'var $Readers = map[string]func(string) string{"env": $reader}'
    ),
    Disguise(
        "reader in a field",
        "$New($reader).Setting($key)",
        "type $Deps struct{ getenv func(string) string }\n\n"
        "func $New(getenv func(string) string) *$Deps {\nd := new($Deps)\nd.getenv = getenv\nreturn d\n}\n\n"
        + _reading("return d.getenv(key)", "(d *$Deps) Setting"),
    ),
]

VALUES = [
    Disguise("os.Getenv as a value", "os.Getenv"),
    Disguise("aliased os.Getenv as a value", "system.Getenv"),
    Disguise("wrapper as a value", "$Env", _reading("return $read(key)")),
    Disguise("closure as a value", "func(name string) string { return $read(name) }"),
    Disguise(
        "method value",
        "($Source{}).Read",
        "type $Source struct{}\n\n" + _reading("return $read(key)", "($Source) Read"),
    ),
]

_COPY = "all := map[string]string{}\nfor _, entry := range os.Environ() {\n%s\n}\nreturn all"
APIS = [
    Disguise("os.Getenv", "os.Getenv($key)"),
    Disguise("import alias", "system.Getenv($key)"),
    Disguise("dot import", "Getenv($key)"),
    Disguise("os.LookupEnv", "$Env($key)", _reading("value, _ := os.LookupEnv(key)\nreturn value")),
    Disguise("syscall.Getenv", "$Env($key)", _reading("value, _ := syscall.Getenv(key)\nreturn value")),
    Disguise("os.ExpandEnv", 'os.ExpandEnv("${" + $key + "}")'),
    Disguise("os.Expand", 'os.Expand("$" + $key, os.Getenv)'),
    Disguise(
        "copy from a function",
        "$All()[$key]",
        "func $All() map[string]string {\n"
        + _COPY % 'name, value, _ := strings.Cut(entry, "=")\nall[name] = value'
        + "\n}",
    ),
    Disguise(
        "copy in a variable",
        "$All[$key]",
        "var $All = func() map[string]string {\n"
        + _COPY % 'pair := strings.SplitN(entry, "=", 2)\nall[pair[0]] = pair[1]'
        + "\n}()",
    ),
    Disguise(
        "copy without a prefix",
        "$All()[$key]",
        "func $All() map[string]string {\n"
        + _COPY
        % 'if rest, ok := strings.CutPrefix(entry, "OWN_"); ok {\nat := strings.Index(rest, "=")\n'
        "all[rest[:at]] = rest[at+1:]\n}" + "\n}",
        changes=lambda key: "OWN_" + key,
    ),
    Disguise(
        "scan for one key",
        "$Env($key)",
        _reading(
            'for _, entry := range os.Environ() {\nif strings.HasPrefix(entry, key+"=") {\n'
            'return entry[len(key)+1:]\n}\n}\nreturn ""'
        ),
    ),
]

_FIELDS = (
    "t := reflect.TypeOf(target).Elem()\nfor i := 0; i < t.NumField(); i++ {\n"
    "got = append(got, $read(%s))\n}\nreturn got"
)
VISITS = [
    Disguise("one key", "got = append(got, $read($key1))"),
    Disguise("local", "name := $key1\ngot = append(got, $read(name))"),
    Disguise("list", "for _, name := range []string{$key1, $key2} {\ngot = append(got, $read(name))\n}"),
    Disguise(
        "list by index",
        "for i := 0; i < len($Names); i++ {\ngot = append(got, $read($Names[i]))\n}",
        "var $Names = [...]string{$key1, $key2}",
    ),
    Disguise(
        "appended list",
        "for _, name := range $Names() {\ngot = append(got, $read(name))\n}",
        "func $Names() []string {\nvar names []string\nnames = append(names, $key1)\nreturn append(names, $key2)\n}",
    ),
    Disguise(
        "map keys",
        "for name := range $Limits {\ngot = append(got, $read(name))\n}",
        "var $Limits = map[string]int{$key1: 1, $key2: 2}",
    ),
    Disguise(
        "map values",
        "for _, name := range $Names {\ngot = append(got, $read(name))\n}",
        'var $Names = map[string]string{"a": $key1, "b": $key2}',
    ),
    Disguise(
        "table of structs",
        "for _, row := range $Table {\ngot = append(got, $read(row.Env))\n}",
        'var $Table = []struct{ Flag, Env string }{{"a", $key1}, {Flag: "b", Env: $key2}}',
    ),
    Disguise(
        "struct tags",
        "got = $Load(&$Config{})",
        'type $Config struct {\nA string `json:"a" env:"$name1"`\nB int `env:"$name2"`\n}\n\n'
        "func $Load(target any) (got []string) {\n" + _FIELDS % 't.Field(i).Tag.Get("env")' + "\n}",
    ),
    Disguise(
        "field names",
        "got = $Load(new($Config))",
        "type $Config struct{ $name1, $name2 string }\n\nfunc $Load(target any) (got []string) {\n"
        + _FIELDS % "t.Field(i).Name"
        + "\n}",
    ),
]
SCAN = Disguise(
    "prefix scan",
    "for _, entry := range os.Environ() {\nif strings.HasPrefix(entry, $key1) {\n"
    'got = append(got, strings.SplitN(entry, "=", 2)[1])\n}\n}',
)

REFERENCES = [
    Disguise("package", "$home.$name", '"example.com/shop/$home"'),
    Disguise("renamed package", "my$home.$name", 'my$home "example.com/shop/$home"'),
    Disguise("dot-imported package", "$name", '. "example.com/shop/$home"'),
]


def _files(sample):
    files = {"go.mod": _MODULE}
    for layer in LAYERS:
        run = [f"func Run{sample.number}() (got []string) {{\n{sample.body}\nreturn got\n}}"] if layer == "app" else []
        if code := "\n\n".join([*sample.code[layer], *run]):
            imports = [line for name, line in _STANDARD.items() if re.search(rf"\b{name}\.[A-Z]", code)]
            imports += ['. "os"'] if re.search(r"(?<![.\w])Getenv\(", code) else []
            imports += ['_ "embed"'] if "//go:embed" in code else []
            heading = "".join(f"import {line}\n" for line in (*imports, *sample.imports[layer]))
            files[f"{layer}/sample{sample.number}.go"] = f"package {layer}\n\n{heading}\n{code}\n"
    return files


GO = Dialect(VISITS, SPELLINGS, CARRIERS, APIS, VALUES, REFERENCES, SCAN, _files)

_DRIVER = """package app

import (
	"os"
	"testing"
)

func TestAll(t *testing.T) {
	for _, run := range []func() []string{%s} {
		os.Getenv("next sample")
		for _, value := range run() {
			os.Getenv(value)
		}
	}
}
"""


def run_go(folder, samples):
    """The keys that each program reads, from one build of them all.

    Go's log has no entry for a lookup in a copy. Each key's value is its name, so the driver logs what came back too.
    """
    (folder / "app/all_test.go").write_text(_DRIVER % ", ".join(f"Run{sample.number}" for sample in samples))
    environment = os.environ | {key: key for sample in samples for key in sample.keys} | {"CGO_ENABLED": "0"}
    command = ["go", "test", "-vet=off", "-gcflags=-N -l", "./app", "-args", f"-test.testlogfile={folder / 'log'}"]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    parts = (folder / "log").read_text().split("getenv next sample\n")[1:]
    return [set(re.findall(r"^getenv (.*)$", part, re.MULTILINE)) for part in parts]
