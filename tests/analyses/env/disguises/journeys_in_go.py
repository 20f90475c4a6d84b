"""The ways in which Go carries the environment, and takes a key from it."""

from analyses.env.disguises.composer import Disguise
from analyses.env.disguises.in_go import GO
from analyses.env.disguises.journeys import Journeys

_MODULE = (
    "module example.com/shop\n\ngo 1.24\n\nrequire example.org/acme v1.0.0\n\nreplace example.org/acme => ../acme\n"
)
_LIBRARY = """package acme

import ("maps"; "os"; "reflect"; "regexp"; "strings")

func Keep[T any](value T) T { return value }
func Call[T any](get func() T) T { return get() }
func Visit[T any](value T, visit func(T)) { visit(value) }
func Ask(get func(string) string, name string) string { return get(name) }
func Pick(source map[string]string, name string) string { return source[name] }
func Merge(into, source map[string]string) { maps.Copy(into, source) }
func Render(text string, source map[string]string) string { return source[strings.Trim(text, "<>")] }
func Parse(entries []string) map[string]string {
	all := map[string]string{}
	for _, entry := range entries { name, value, _ := strings.Cut(entry, "="); all[name] = value }
	return all
}
func Fill(target any, prefix string) { Bind(target, prefix, Parse(os.Environ())) }
func Bind(target any, prefix string, source map[string]string) {
	v := reflect.ValueOf(target).Elem()
	name := regexp.MustCompile(`(.)([A-Z])`).ReplaceAllString(v.Type().Field(0).Name, "${1}_$2")
	if tag := v.Type().Field(0).Tag.Get("acme"); tag != "" { name = tag }
	v.Field(0).SetString(source[prefix+strings.ToUpper(name)])
}
type Box struct{ Value any }
func (b *Box) Put(value any) { b.Value = value }
func (b *Box) Take() any { return b.Value }
"""


def _through(name, body, beside=""):
    """A carrier that is a function from `value` to `out`."""
    return Disguise(name, "$Through($it)", f"{beside}func $Through(value $type) (out $type) {{\n{body}\nreturn\n}}")


SOURCES = {
    "env": [
        Disguise(
            "map of entries",
            "$Parse($entries)",
            "func $Parse(entries []string) map[string]string {\nall := map[string]string{}\n"
            'for _, entry := range entries {\nname, value, _ := strings.Cut(entry, "=")\nall[name] = value\n}\n'
            "return all\n}",
        ),
        Disguise("map by unknown code", "acme.Parse($entries)"),
    ],
    "entries": [Disguise("os.Environ", "os.Environ()"), Disguise("syscall.Environ", "syscall.Environ()")],
    "getter": [Disguise("os.Getenv", "os.Getenv")],
}

PASSES = [
    Disguise("unknown function", "acme.Keep($it)"),
    Disguise("unknown caller of a closure", "acme.Call(func() $type { return $it })"),
    _through("callback of unknown code", "acme.Visit(value, func(given $type) { out = given })"),
    _through("unknown object", "var box acme.Box\nbox.Put(value)\nout = box.Take().($type)"),
    Disguise("literal of an unknown type", "(&acme.Box{Value: $it}).Take().($type)"),
    Disguise("function result", "$Get()", "func $Get() $type { return $it }"),
    Disguise("global", "$Shared", "var $Shared = $it"),
    Disguise(
        "global set later",
        "$Get()",
        "var $Shared $type\n\nvar $Once sync.Once\n\n"
        "func $Get() $type {\n$Once.Do(func() { $Shared = $it })\nreturn $Shared\n}",
    ),
    Disguise("field", "(&$Held{Value: $it}).Value", "type $Held struct{ Value $type }"),
    _through("pointer", "$Set(&out, value)", "func $Set(target *$type, value $type) { *target = value }\n\n"),
    Disguise(
        "closure", "$Later($it)()", "func $Later(value $type) func() $type { return func() $type { return value } }"
    ),
    Disguise("nested containers", '(map[string][]any{"all": {1, $it}})["all"][1].($type)'),
    _through("list", "all := list.New()\nall.PushBack(value)\nout = all.Front().Value.($type)"),
    _through("sync.Map", "var all sync.Map\nall.Store(1, value)\nfound, _ := all.Load(1)\nout = found.($type)"),
    Disguise("context", "context.WithValue(context.Background(), 1, $it).Value(1).($type)"),
    Disguise("reflection", "reflect.ValueOf($it).Interface().($type)"),
    _through(
        "iterator",
        "for each := range $Each(value) {\nout = each\n}",
        "func $Each(value $type) func(func($type) bool) {\nreturn func(yield func($type) bool) { yield(value) }\n}\n\n",
    ),
    _through("channel", "pipe := make(chan $type, 1)\npipe <- value\nout = <-pipe"),
    _through(
        "channel from a goroutine",
        "pipe := make(chan $type)\ngo $Send(pipe, value)\nfor each := range pipe {\nout = each\n}",
        "func $Send(pipe chan<- $type, value $type) {\npipe <- value\nclose(pipe)\n}\n\n",
    ),
    _through(
        "select on a global channel",
        "$Pipe <- value\nselect {\ncase out = <-$Pipe:\ndefault:\n}",
        "var $Pipe = make(chan $type, 1)\n\n",
    ),
    _through("panic", "defer func() { out = recover().($type) }()\nif value != nil {\npanic(value)\n}"),
]

COPIES = [
    _through("unknown merge", "out = map[string]string{}\nacme.Merge(out, value)"),
    _through("maps.Copy", "out = map[string]string{}\nmaps.Copy(out, value)"),
    Disguise("iterator of pairs", "maps.Collect(maps.All($it))"),
    _through(
        "channel of pairs",
        "pipe := make(chan [2]string, len(value))\nfor name, text := range value {\npipe <- [2]string{name, text}\n}\n"
        "close(pipe)\nout = map[string]string{}\nfor pair := range pipe {\nout[pair[0]] = pair[1]\n}",
    ),
    _through("JSON", "raw, _ := json.Marshal(value)\njson.Unmarshal(raw, &out)"),
    _through(
        "JSON in a stream",
        "var stream bytes.Buffer\njson.NewEncoder(&stream).Encode(value)\njson.NewDecoder(&stream).Decode(&out)",
    ),
    _through(
        "lines of text",
        'var text strings.Builder\nfor name, each := range value {\nfmt.Fprintf(&text, "%s=%s\\x00", name, each)\n}\n'
        'out = map[string]string{}\nfor _, line := range strings.Split(text.String(), "\\x00") {\n'
        'name, each, _ := strings.Cut(line, "=")\nout[name] = each\n}',
    ),
]

NAMES = [
    Disguise("whole key", '"$whole"'),
    Disguise("named key", "$Key", 'const $Key = "$whole"'),
    Disguise("prefix and stem", '($Prefix + "$stem")', 'const $Prefix = "SHOP_"'),
    Disguise(
        "stem in lower case",
        '$Key("$snake")',
        'func $Key(word string) string { return "SHOP_" + strings.ToUpper(word) }',
    ),
    Disguise("flag's name", 'strings.ToUpper(strings.ReplaceAll("shop-"+"$flag", "-", "_"))'),
]

_DECODED = (
    "var settings $Settings\nraw, _ := json.Marshal($env)\njson.Unmarshal(raw, &settings)\ngot = []string{settings.%s}"
)
_FILLED = "var settings $Settings\n%s\ngot = []string{settings.%s}"
_EXECUTED = (
    'var out strings.Builder\ntemplate.Must(template.New("").%s).Execute(&out, %s)\ngot = append(got, out.String())'
)
_EMBEDDED = "//go:embed %s\nvar $Text string"
_SETTINGS = "type $Settings struct{ $camel string }"
USES = [
    Disguise("index", "got = append(got, $env[$name])"),
    Disguise("scan", "for name, value := range $env {\nif name == $name {\ngot = append(got, value)\n}\n}"),
    Disguise(
        "switch", 'for name, value := range $env {\nswitch name {\ncase "$whole":\ngot = append(got, value)\n}\n}'
    ),
    Disguise(
        "scan of entries",
        'for _, entry := range $entries {\nif value, ok := strings.CutPrefix(entry, $name+"="); ok {\n'
        "got = append(got, value)\n}\n}",
    ),
    Disguise("getter", "got = append(got, $getter($name))"),
    Disguise("getter given to unknown code", "got = append(got, acme.Ask($getter, $name))"),
    Disguise("lookup by unknown code", "got = append(got, acme.Pick($env, $name))"),
    Disguise("JSON tag", _DECODED % "Value", 'type $Settings struct {\nValue string `json:"$whole"`\n}'),
    Disguise("JSON field", _DECODED % "$whole", "type $Settings struct{ $whole string }"),
    Disguise("field bound by unknown code", _FILLED % ('acme.Bind(&settings, "SHOP_", $env)', "$camel"), _SETTINGS),
    Disguise("prefix given to unknown code", _FILLED % ('acme.Fill(&settings, "SHOP_")', "$camel"), _SETTINGS),
    Disguise(
        "tag of unknown code",
        _FILLED % ('acme.Fill(&settings, "")', "Value"),
        'type $Settings struct {\nValue string `acme:"$whole"`\n}',
    ),
    Disguise(
        "field names",
        "source := $env\nfor _, field := range reflect.VisibleFields(reflect.TypeOf($Settings{})) {\n"
        "words := regexp.MustCompile(`[A-Z][a-z]*`).FindAllString(field.Name, -1)\n"
        'got = append(got, source["SHOP_"+strings.ToUpper(strings.Join(words, "_"))])\n}',
        _SETTINGS,
    ),
    Disguise(
        "flags",
        'get, flags := $getter, flag.NewFlagSet("", 0)\nflags.String("$flag", "", "")\n'
        "flags.VisitAll(func(each *flag.Flag) {\n"
        'got = append(got, get("SHOP_"+strings.ToUpper(strings.ReplaceAll(each.Name, "-", "_"))))\n})',
    ),
    Disguise("os.Expand", 'got = append(got, os.Expand("${"+$name+"}", $getter))'),
    Disguise("template", _EXECUTED % ('Parse("{{.$whole}}")', "$env")),
    Disguise("template function", _EXECUTED % ('Funcs(template.FuncMap{"v": $getter}).Parse(`{{v "$whole"}}`)', "nil")),
    Disguise("template of unknown code", 'got = append(got, acme.Render("<$whole>", $env))'),
    Disguise("template in a file", _EXECUTED % ("Parse($Text)", "$env"), _EMBEDDED % "$bracefile"),
    Disguise("expanded file", "got = append(got, os.Expand($Text, $getter))", _EMBEDDED % "$dollarfile"),
    Disguise(
        "names in a file",
        "var names []string\njson.Unmarshal([]byte($Text), &names)\ngot = append(got, $env[names[0]])",
        _EMBEDDED % "$listfile",
    ),
]


def _files(journey):
    return GO.files(journey) | {"/".join(place): text for place, text in journey.data.items()} | {"go.mod": _MODULE}


def _entry(journey, keys, runs):
    imports = ['"fmt"', '"os"', *(['"example.com/shop/app"'] if runs else [])]
    values = ["os.Args", *(f'os.Getenv("{key}")' for key in keys), *([f"app.Run{journey.number}()"] if runs else [])]
    body = "".join(f"fmt.Println({value})\n" for value in values)
    return {
        "main.go": f"package main\n\nimport ({'; '.join(imports)})\n\nfunc main() {{\n{body}}}\n",
        "go.mod": _MODULE,
    }


_OUTSIDE = {"../acme/go.mod": "module example.org/acme\n\ngo 1.24\n", "../acme/acme.go": _LIBRARY}
GO_JOURNEYS = Journeys(GO, SOURCES, PASSES, COPIES, NAMES, USES, _files, _entry, _OUTSIDE)
