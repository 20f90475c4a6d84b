"""The disguises of Python, and a run that records the keys that each program reads."""

import json
import os
import re
import subprocess
import sys
from textwrap import indent

from analyses.env.disguises.composer import LAYERS, Dialect, Disguise

_MODULES = """acme argparse ast base64 codecs collections contextlib dataclasses enum functools importlib io itertools
json operator os pathlib pickle queue string threading types"""
_STANDARD = {
    **{rf"\b{name}\.": f"import {name}" for name in _MODULES.split()},
    r"\bsystem\.": "import os as system",
    r"\bfetch_variable\b": "from os import getenv as fetch_variable",
    r"(?<![.\w\"])environ\b": "from os import environ",
    r"(?<![.\w\"'])getenv\(": "from os import *",
}

SPELLINGS = [
    Disguise("variable", "$Key", "$Key = $text"),
    Disguise("grown variable", "$Key", "$Key: str = $head\n$Key += $tail"),
    Disguise("unpacking", "$Key", '$Other, $Key = "OTHER", $text'),
    Disguise("function result", "$Key()", "def $Key():\n    return $text"),
    Disguise("default argument", "$Join($tail)", "def $Join(rest, start=$head):\n    return start + rest"),
    Disguise("keyword arguments", "$Join(b=$tail, a=$head)", "def $Join(*, a, b):\n    return a + b"),
    Disguise("plus", "($head + $tail)"),
    Disguise("adjacent literals", '("$front" "$back")'),
    Disguise("f-string", "$Key", '$Rest = $tail\n$Key = f"$front{$Rest}"'),
    Disguise("percent", '("%s%s" % ($head, $tail))'),
    Disguise("percent by name", '("$front%(rest)s" % {"rest": $tail})'),
    Disguise("format", '"{}{rest}".format($head, rest=$tail)'),
    Disguise("Template", 'string.Template("${a}${b}").substitute(a=$head, b=$tail)'),
    Disguise("join", '"".join([$head, $tail])'),
    Disguise("split and join", '"_".join($dashed.split("-"))', suits=lambda text: "-" not in text),
    Disguise(
        "StringIO",
        "$Key()",
        "def $Key():\n    out = io.StringIO()\n    out.write($head)\n    out.write($tail)\n    return out.getvalue()",
    ),
    Disguise(
        "list builder",
        "$Key()",
        "def $Key():\n    parts = []\n    for part in ($head, $tail):\n        parts.append(part)\n"
        '    return "".join(parts)',
    ),
    Disguise("upper", "$lower.upper()", suits=str.isupper),
    Disguise("lower", "$upper.lower()", suits=str.islower),
    Disguise("strip", "$padded.strip()", suits=lambda text: " " not in text),
    Disguise("removeprefix", '$marked.removeprefix("xx")'),
    Disguise("replace", '$dashed.replace("-", "_")', suits=lambda text: "-" not in text),
    Disguise("slice", "$marked[2:]"),
    Disguise("reversed slice", "$backwards[::-1]"),
    Disguise("bytes", "bytes([$numbers]).decode()"),
    Disguise("chr", '"".join(map(chr, [$numbers]))'),
    Disguise("masked bytes", '"".join(chr(code ^ 21) for code in [$masked])'),
    Disguise("escapes", '"$escaped"'),
    Disguise("hex", 'bytes.fromhex("$hex").decode("ascii")'),
    Disguise("base64", 'base64.b64decode(b"$base64").decode()'),
    Disguise("rot13", 'codecs.decode("$rot13", "rot13")'),
    Disguise("class attribute", "$Names.KEY", 'class $Names:\n    KEY = $text\n    OTHER = "OTHER"'),
    Disguise("enum", "$Names.KEY.value", 'class $Names(enum.Enum):\n    KEY = $text\n    OTHER = "OTHER"'),
    Disguise(
        "property on a field",
        "$Spec($head).key",
        "class $Spec:\n    def __init__(self, start):\n        self._start = start\n\n"
        "    @property\n    def key(self):\n        return self._start + $tail",
    ),
    Disguise(
        "dataclass field",
        "$Spec($text).key",
        '@dataclasses.dataclass\nclass $Spec:\n    key: str\n    help: str = "HELP"',
    ),
    Disguise("dict entry", '$Names["wanted"]', '$Names = {"wanted": $text, "other": "OTHER"}'),
    Disguise("tuple element", "$Names[-1]", '$Names = ("OTHER", $text)'),
    Disguise("lambda", "(lambda rest: $head + rest)($tail)"),
    Disguise("getattr of a name", 'getattr($Names, "K" + "EY")', "class $Names:\n    KEY = $text"),
    Disguise("eval of a sum", "eval(\"'$front' + '$back'\")"),
]

CARRIERS = [
    Disguise("wrapper", "$Env($key)", "def $Env(key):\n    return $read(key)"),
    Disguise(
        "wrapper by keyword", "$Env(key=$key)", "def $Env(default=None, *, key):\n    return $read(key) or default"
    ),
    Disguise(
        "prefix as a default",
        "$Env($key)",
        'def $Env(key, prefix="APP_"):\n    return $read(prefix + key)',
        changes=lambda key: "APP_" + key,
    ),
    Disguise(
        "forwarded arguments",
        "$Outer($key)",
        "def $Inner(key):\n    return $read(key)\n\n\ndef $Outer(*args, **kwargs):\n    return $Inner(*args, **kwargs)",
    ),
    Disguise(
        "cached wrapper", "$Env($key)", "@functools.lru_cache(maxsize=None)\ndef $Env(key):\n    return $read(key)"
    ),
    Disguise("method", "$Source().get($key)", "class $Source:\n    def get(self, key):\n        return $read(key)"),
    Disguise(
        "static method",
        "$Source.find($key)",
        "class $Source:\n    @staticmethod\n    def find(key):\n        return $read(key)",
    ),
    Disguise(
        "class method with a subclass's prefix",
        "$Own.setting($key)",
        'class $Base:\n    prefix = "JOB_"\n\n    @classmethod\n    def setting(cls, key):\n'
        "        return $read(cls.prefix + key)\n\n\n"
        'class $Own($Base):\n    prefix = "WEB_"',
        changes=lambda key: "WEB_" + key,
    ),
    Disguise(
        "method with a prefix field",
        "$Shared.lookup($key)",
        "class $Source:\n    def __init__(self, prefix):\n        self.prefix = prefix\n\n"
        '    def lookup(self, key):\n        return $read(self.prefix + "_" + key)\n\n\n$Shared = $Source("SHOP")',
        changes=lambda key: "SHOP_" + key,
    ),
    Disguise(
        "key in a field",
        "$Option($key).load()",
        "class $Option:\n    def __init__(self, key):\n        self.key = key\n\n    def load(self):\n"
        "        return $read(self.key)",
    ),
    Disguise(
        "subscript", "$Source()[$key]", "class $Source:\n    def __getitem__(self, key):\n        return $read(key)"
    ),
    Disguise(
        "callable object", "$Source()($key)", "class $Source:\n    def __call__(self, key):\n        return $read(key)"
    ),
    Disguise(
        "duck typing",
        "$Ask($Source(), $key)",
        "class $Source:\n    def fetch(self, key):\n        return $read(key)\n\n\ndef $Ask(source, key):\n"
        "    return source.fetch(key)",
    ),
    Disguise("lambda", "(lambda name: $read(name))($key)"),
    Disguise(
        "closure over the key",
        "$Later($key)()",
        "def $Later(key):\n    def now():\n        return $read(key)\n\n    return now",
    ),
    Disguise("partial of a key", "functools.partial($reader, $key)()"),
    Disguise(
        "partial of a prefix",
        "$Env($key)",
        'def $Under(prefix, key):\n    return $read(prefix + key)\n\n\n$Env = functools.partial($Under, "CLI_")',
        changes=lambda key: "CLI_" + key,
    ),
    Disguise("reader passed", "$With($reader, $key)", "def $With(get, key):\n    return get(key)"),
    Disguise("reader as a default", "$With($key)", "def $With(key, get=$reader):\n    return get(key)"),
    Disguise("reader in a variable", "$Env($key)", "$Env = $reader"),
    Disguise("reader in a dict", '$Readers["env"]($key)', '$Readers = {"env": $reader}'),
    Disguise(
        "reader in a field",
        "$Deps($reader).setting($key)",
        "class $Deps:\n    def __init__(self, get):\n        self._get = get\n\n    def setting(self, key):\n"
        "        return self._get(key)",
    ),
]

VALUES = [
    Disguise("os.getenv as a value", "os.getenv"),
    Disguise("os.environ.get as a value", "os.environ.get"),
    Disguise("wrapper as a value", "$Env", "def $Env(key):\n    return $read(key)"),
    Disguise("lambda as a value", "(lambda name: $read(name))"),
    Disguise("method value", "$Source().read", "class $Source:\n    def read(self, key):\n        return $read(key)"),
]

APIS = [
    Disguise("os.getenv", "os.getenv($key)"),
    Disguise("os.environ[]", "os.environ[$key]"),
    Disguise("os.environ.get", 'os.environ.get($key, "none")'),
    Disguise("module alias", "system.environ.get($key)"),
    Disguise("function alias", "fetch_variable($key)"),
    Disguise("imported environ", "environ[$key]"),
    Disguise("star import", "getenv($key)"),
    Disguise("expandvars", 'os.path.expandvars("${" + $key + "}")'),
    Disguise("getattr", 'getattr(os, "get" + "env")($key)'),
    Disguise("__import__", '__import__("o" + "s").environ.get($key)'),
    Disguise("importlib", 'importlib.import_module("os").getenv($key)'),
    Disguise("vars", 'vars(os)["environ"][$key]'),
    Disguise("eval", 'eval("os.get" "env")($key)'),
    Disguise("copy in a variable", "$All[$key]", "$All = dict(os.environ)"),
    Disguise("copy from a function", "$All().get($key)", 'def $All():\n    return {**os.environ.copy(), "EXTRA": "1"}'),
    Disguise("environment passed", "$Pick(os.environ, $key)", "def $Pick(source, key):\n    return source.get(key)"),
    Disguise(
        "copy without a prefix",
        "$All()[$key]",
        'def $All():\n    return {name[4:]: value for name, value in os.environ.items() if name.startswith("OWN_")}',
        changes=lambda key: "OWN_" + key,
    ),
    Disguise(
        "scan for one key",
        "$Env($key)",
        "def $Env(key):\n    for name, value in os.environ.items():\n        if name == key:\n            return value",
    ),
]

VISITS = [
    Disguise("one key", "return [$read($key1)]"),
    Disguise("local", "name = $key1\nreturn [$read(name)]"),
    Disguise("list", "got = []\nfor name in [$key1, $key2]:\n    got.append($read(name))\nreturn got"),
    Disguise("comprehension", "return [$read(name) for name in sorted($Names)]", "$Names = {$key1, $key2}"),
    Disguise(
        "generator", "return [$read(name) for name in $Names()]", "def $Names():\n    yield $key1\n    yield $key2"
    ),
    Disguise("map()", "return list(map($reader, $Names))", "$Names = [$key1]\n$Names.append($key2)"),
    Disguise("dict keys", "return [$read(name) for name in $Limits]", "$Limits = {$key1: 1, $key2: 2}"),
    Disguise("dict items", "return [$read(name) for flag, name in $Names.items()]", "$Names = dict(a=$key1, b=$key2)"),
    Disguise(
        "table of rows",
        'return [$read(row["env"]) for row in $Table]',
        '$Table = [{"env": $key1}, {"env": $key2, "flag": "b"}]',
    ),
    Disguise(
        "dataclass fields",
        "return [$read(field.name) for field in dataclasses.fields($Config)]",
        "@dataclasses.dataclass\nclass $Config:\n    $name1: str\n    $name2: int = 0",
    ),
    Disguise(
        "annotations",
        "return [$read(name) for name in $Config.__annotations__]",
        "class $Config:\n    $name1: str\n    $name2: int",
    ),
    Disguise(
        "vars of an object",
        "return [$read(name) for name in vars($Config())]",
        "class $Config:\n    def __init__(self):\n        self.$name1 = 1\n        self.$name2 = 2",
    ),
]
SCAN = Disguise("prefix scan", "return [value for name, value in os.environ.items() if name.startswith($key1)]")

REFERENCES = [
    Disguise("relative module", "$home.$name", "from . import $home"),
    Disguise("relative name", "$name", "from .$home import $name"),
    Disguise("renamed name", "my_$name", "from sample$number.$home import $name as my_$name"),
    Disguise("renamed module", "my_$home.$name", "import sample$number.$home as my_$home"),
    Disguise("dotted module", "sample$number.$home.$name", "import sample$number.$home"),
    Disguise("star-imported module", "$name", "from .$home import *"),
]


def _files(sample):
    files = {f"src/sample{sample.number}/__init__.py": ""}
    for layer in LAYERS:
        run = [f"def run():\n{indent(sample.body, '    ')}"] if layer == "app" else []
        if code := "\n\n\n".join([*sample.code[layer], *run]):
            imports = [line for pattern, line in _STANDARD.items() if re.search(pattern, code)]
            imports += ["import os"] if "(os" in code and "import os" not in imports else []
            files[f"src/sample{sample.number}/{layer}.py"] = "\n".join([*imports, *sample.imports[layer], "", code, ""])
    return files


PYTHON = Dialect(VISITS, SPELLINGS, CARRIERS, APIS, VALUES, REFERENCES, SCAN, _files)

_DRIVER = """
import base64, codecs, dataclasses, enum, importlib, json, os, string, sys

class Recording(type(os.environ)):
    def __getitem__(self, key):
        if not self.copied:
            self.seen.add(key)
        return super().__getitem__(key)

    def __iter__(self):
        self.copied = True
        return super().__iter__()

os.environ.__class__ = Recording
found = []
for number in range(int(sys.argv[1])):
    os.environ.seen, os.environ.copied = set(), False
    values = importlib.import_module(f"sample{number}.app").run()
    found.append([*os.environ.seen, *values])
print(json.dumps(found))
"""


def run_python(folder, samples):
    """The keys that each program reads.

    A copy looks every key up, which is no read. Each key's value is its name, so what comes back tells the rest.
    """
    environment = os.environ | {key: key for sample in samples for key in sample.keys}
    command = [sys.executable, "-B", "-c", _DRIVER, str(len(samples))]
    done = subprocess.run(command, cwd=folder / "src", env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [set(keys) for keys in json.loads(done.stdout)]
