"""A key that a home-made loader reads is listed, or else a template that fits it is. Each kind has one program."""

import re

import pytest

from goalint.analyses.env.readset import read_set
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Memory

_GO_PACKAGES = ("os", "io", "fmt", "flag", "strings", "encoding/json")
_LOAD = "def load():\n for k in KEYS: os.getenv(k)\n"
_SOURCE = (
    "type S interface{ Get(string) string }\ntype e struct{}\nfunc (e) Get(k string) string { return os.Getenv(k) }\n"
)
_RECORD = "@dataclasses.dataclass\nclass J:\n k: str\n def get(self): os.getenv(self.k)\nJ('A').get()\n"


def python(source, **modules):
    files = {"app": source, **modules}
    return {
        f"{name}.py": f"import dataclasses, enum, itertools, os, threading\n{text}\n" for name, text in files.items()
    }


def go(source):
    imports = "".join(f'import "{each}"\n' for each in _GO_PACKAGES if re.search(rf"\b{each.split('/')[-1]}\.", source))
    return {"main.go": f"package main\n{imports}{source}\n"}


def analysed(files):
    found = read_set(Program(Memory({path: text.encode() for path, text in files.items()})))
    assert not found.gaps
    return found


EXACT = {
    "imported table": python("from conf import KEYS\nKEYS.append('APP_X')", conf=f"KEYS = []\n{_LOAD}"),
    "top level": python("KEYS = []\ndef add(k): KEYS.append(k)\nadd('APP_X')\nfor k in KEYS: os.getenv(k)"),
    "global passed": python(f"KEYS = []\ndef more(l): l.append('APP_X')\ndef setup(): more(KEYS)\n{_LOAD}"),
    "alias": python("def f():\n a = ['A']\n b = a\n b.append('APP_X')\n for k in a: os.getenv(k)"),
    "nested": python("def f():\n g = {'a': ['A']}\n g['a'].append('APP_X')\n for k in g['a']: os.getenv(k)"),
    "class registry": python(
        "class S:\n all = []\n def __init__(self, k): S.all.append(k)\nS('APP_X')\nfor k in S.all: os.getenv(k)"
    ),
    "made by cls": python(
        "class J:\n def __init__(self, k): self.k = k\n @classmethod\n def of(cls, n): return cls('APP_' + n)\n"
        " def get(self): os.getenv(self.k)\nJ('A').get()\nJ.of('X').get()"
    ),
    "replace": python(f"{_RECORD}dataclasses.replace(J('A'), k='APP_X').get()"),
    "method as a value": python(
        "class J:\n def __init__(self, k): self.k = k\n def load(self): os.getenv(self.k)\n"
        "J('A').load()\nthreading.Thread(target=J('APP_X').load)"
    ),
    "auto": python(
        "class E(enum.Enum):\n def _generate_next_value_(name, *_): return 'APP_' + name\n X = enum.auto()\n"
        "os.getenv(E.X.value)"
    ),
    "str": python("class E(enum.Enum):\n X = 'x'\n def __str__(self): return self.name\nos.getenv(f'APP_{E.X}')"),
    "setdefault": python("def f(**o):\n o.setdefault('p', 'A_')\n os.getenv(o['p'] + 'X')\nf(p='APP_')"),
    "sorted": python("os.getenv(sorted(['A', 'APP_X'], reverse=True)[0])"),
    "function type": go(
        "type source func(string) string\n"
        "func (s source) under(p string) source { return func(k string) string { return s(p + k) } }\n"
        'func run(s source) { s.under("APP_")("X") }\nfunc main() { run(os.Getenv) }'
    ),
    "layers behind an interface": go(
        f"{_SOURCE}type p struct{{ in S; pre string }}\n"
        "func (x p) Get(k string) string { return x.in.Get(x.pre + k) }\n"
        'func run(s S) { s.Get("X") }\nfunc main() { run(p{e{}, "APP_"}) }'
    ),
    "iota": go(
        'type K int\nconst (\nA K = iota\nB\n)\nfunc (k K) String() string { return []string{"A", "X"}[k] }\n'
        'func main() { os.Getenv(fmt.Sprintf("APP_%s", B)) }'
    ),
    "loop from a constant": go(
        'const first = 0\nvar names = []string{"A", "APP_X"}\n'
        "func main() { for k := first; k < 2; k++ { os.Getenv(names[k]) } }"
    ),
    "receiver of a global": go(
        'type M map[string]string\nfunc (m M) Bind(k string) { m["a"] = k }\nvar m = M{}\n'
        'func init() { m.Bind("APP_X") }\nfunc main() { for _, k := range m { os.Getenv(k) } }'
    ),
    "pointer to a list": go(
        'func add(l *[]string) { *l = append(*l, "APP_X") }\n'
        'func main() { l := []string{"A"}; add(&l); for _, k := range l { os.Getenv(k) } }'
    ),
    "writer": go('func main() { b := &strings.Builder{}; io.WriteString(b, "APP_X"); os.Getenv(b.String()) }'),
}
_GET = "def get(k): return os.getenv(k)\nget('X')"
FITTED = {
    "decorator": python(f"def prefixed(f): return lambda k: f('APP_' + k)\n@prefixed\n{_GET}"),
    "registered": python(f"H = {{}}\ndef register(f):\n H[f.__name__] = f\n return f\n@register\n{_GET}"),
    "keywords": python(
        "class C:\n p = 'A_'\n def __init__(self, **o):\n  for k, v in o.items(): setattr(self, k, v)\n"
        "os.getenv(C(p='APP_').p + 'X')"
    ),
    "spread": python(f"{_RECORD}J(**eval(input())).get()"),
    "class as a value": python(
        "class J:\n def __init__(self, k): os.getenv(k)\nJ('A')\nlist(itertools.starmap(J, [('APP_X',)]))"
    ),
    "seems empty": python("def f():\n keys = []\n add = keys.append\n add('APP_X')\n for k in keys: os.getenv(k)"),
    "worklist": python("def f():\n todo = ['A']\n while todo:\n  os.getenv(todo.pop())\n  todo.append('APP_X')"),
    "made from itself": python(
        "class N:\n def __init__(self, p): self.p = p\n def __truediv__(self, k): return N(self.p + '_' + k)\n"
        " def load(self): os.getenv(self.p)\n(N('APP') / 'X').load()"
    ),
    "counter": python("n = 0\ndef f():\n global n\n n += 1\n os.getenv(f'APP_{n}')"),
    "expanded input": python("os.path.expandvars('$A/' + input())"),
    "every caller refuted": go(
        "func pre(p string, n func(string) string) func(string) string {\n"
        "return func(k string) string { return n(p + k) } }\n"
        'func main() { g := os.Getenv; for _, p := range []string{"AP", "P_"} { g = pre(p, g) }; g("X") }'
    ),
    "decoded": go(
        "type C struct{ Key string }\n"
        'func main() { c := C{"A"}; json.Unmarshal([]byte(os.Args[1]), &c); os.Getenv(c.Key) }'
    ),
    "decoded by a helper": go(
        'type C struct{ Key string `json:"key"` }\nfunc read(v any) { json.Unmarshal([]byte(os.Args[1]), v) }\n'
        'func main() { var c C; read(&c); os.Getenv(c.Key + "_X") }'
    ),
    "flag": go('var p = "A_"\nfunc main() { flag.StringVar(&p, "p", "", ""); os.Getenv(p + "X") }'),
    "called by a decoder": go(
        "type S string\nfunc (s *S) UnmarshalText(b []byte) error { *s = S(os.Getenv(string(b))); return nil }"
    ),
}


@pytest.mark.parametrize("kind", EXACT)
def test_the_key_is_listed(kind):
    assert analysed(EXACT[kind]).readers("APP_X")


@pytest.mark.parametrize("kind", FITTED)
def test_a_template_fits_the_key(kind):
    assert any(read.can_block for read in analysed(FITTED[kind]).templates("APP_X"))


@pytest.mark.parametrize(
    "files",
    [
        python(f"def logged(f): return lambda *args, **named: f(*args, **named)\n@logged\n{_GET}"),
        python("def get(k, others=()):\n for each in (k, *others): os.getenv(each)\nget('X')"),
        go('type C struct{ Key string `json:"key"` }\nfunc main() { c := C{"X"}; json.Marshal(&c); os.Getenv(c.Key) }'),
    ],
    ids=["plain decorator", "no aliases", "encoded"],
)
def test_code_that_is_read_completely_has_no_template(files):
    assert [read.key for read in analysed(files).reads] == ["X"]
