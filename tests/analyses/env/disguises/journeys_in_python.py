"""The ways in which Python carries the environment, and takes a key from it."""

from analyses.env.disguises.composer import Disguise
from analyses.env.disguises.in_python import PYTHON
from analyses.env.disguises.journeys import Journeys

_LIBRARY = """
def keep(value): return value
def call(function, *arguments): return function(*arguments)
def merge(*layers): return {name: value for layer in layers for name, value in layer.items()}
def pick(source, name): return source[name]
def render(template, values): return template.replace("<", "{").replace(">", "}").format_map(values)
def bind(kind, values): return kind(**{name: values["SHOP_" + name.upper()] for name in kind.__annotations__})
def fill(target, prefix):
    import os
    vars(target).update({name: os.environ[prefix + name.upper()] for name in target.__annotations__})
    return target
class Box:
    def put(self, value): self.value = value
    def take(self): return self.value
"""

SOURCES = {
    "env": [
        Disguise("os.environ", "os.environ"),
        Disguise("imported environ", "environ"),
        Disguise("os.environ.copy", "os.environ.copy()"),
        Disguise("map of entries", 'dict(entry.split("=", 1) for entry in $entries)'),
    ],
    "entries": [Disguise("entries", '[f"{name}={value}" for name, value in os.environ.items()]')],
    "getter": [Disguise("os.getenv", "os.getenv"), Disguise("os.environ.get", "os.environ.get")],
}

PASSES = [
    Disguise("unknown function", "acme.keep($it)"),
    Disguise("unknown caller of a closure", "acme.call(lambda: $it)"),
    Disguise("unknown caller of a function", "acme.call($Same, $it)", "def $Same(value):\n    return value"),
    Disguise("unknown object", "$Box.take()", "$Box = acme.Box()\n$Box.put($it)"),
    Disguise(
        "unknown base class",
        "$Own($it).take()",
        "class $Own(acme.Box):\n    def __init__(self, value):\n        self.put(value)",
    ),
    Disguise("function result", "$Get()", "def $Get():\n    return $it"),
    Disguise("keyword arguments", "$Last(given=$it)", "def $Last(**named):\n    return named.popitem()[1]"),
    Disguise("global", "$Shared", "$Shared = $it"),
    Disguise(
        "global set later",
        "$Get()",
        "$Shared = None\n\n\ndef $Start():\n    global $Shared\n    $Shared = $it\n\n\n"
        "def $Get():\n    $Start()\n    return $Shared",
    ),
    Disguise("field", "$Held($it).value", "class $Held:\n    def __init__(self, value):\n        self.value = value"),
    Disguise(
        "field set by name",
        "$Hold($it).value",
        'class $Held:\n    pass\n\n\ndef $Hold(value):\n    held = $Held()\n    setattr(held, "value", value)\n'
        "    return held",
    ),
    Disguise("namespace", "types.SimpleNamespace(value=$it).value"),
    Disguise("closure", "$Later($it)()", "def $Later(value):\n    return lambda: value"),
    Disguise("nested containers", '{"all": [(1, $it)]}["all"][0][1]'),
    Disguise(
        "list filled by a callee",
        "$Through($it)",
        "def $Add(found, value):\n    found.append(value)\n\n\n"
        "def $Through(value):\n    found = []\n    $Add(found, value)\n    return found.pop()",
    ),
    Disguise("deque", "collections.deque([$it]).popleft()"),
    Disguise("generator", "next($Each($it))", "def $Each(value):\n    yield value"),
    Disguise("delegating generator", "[*$Each()][0]", "def $Each():\n    yield from itertools.repeat($it, 1)"),
    Disguise(
        "value sent to a generator",
        "$Through($it)",
        "def $Echo():\n    yield (yield)\n\n\n"
        "def $Through(value):\n    echo = $Echo()\n    next(echo)\n    return echo.send(value)",
    ),
    Disguise(
        "context manager",
        "$Through()",
        "@contextlib.contextmanager\ndef $Opened():\n    yield $it\n\n\n"
        "def $Through():\n    with $Opened() as value:\n        return value",
    ),
    Disguise("queue", "$Waiting.get()", "$Waiting = queue.Queue()\n$Waiting.put($it)"),
    Disguise(
        "queue from a thread",
        "$Through($it)",
        "def $Through(value):\n    waiting = queue.SimpleQueue()\n"
        "    threading.Thread(target=waiting.put, args=(value,)).start()\n    return waiting.get()",
    ),
    Disguise(
        "exception",
        "$Through($it)",
        "def $Through(value):\n    try:\n        raise LookupError(value)\n    except LookupError as error:\n"
        "        return error.args[0]",
    ),
]

COPIES = [
    Disguise("unknown merge", 'acme.merge({"A": "1"}, $it)'),
    Disguise("spread keywords", "$All(**$it)", "def $All(**named):\n    return named"),
    Disguise("ChainMap", "collections.ChainMap({}, $it)"),
    Disguise("zip", "$Zip($it)", "def $Zip(source):\n    return dict(zip(source.keys(), source.values()))"),
    Disguise(
        "generator of pairs",
        "dict($Pairs($it))",
        "def $Pairs(source):\n    for name in source:\n        yield name, source[name]",
    ),
    Disguise("JSON", "json.loads(json.dumps(dict($it)))"),
    Disguise("pickle", "pickle.loads(pickle.dumps(dict($it)))"),
    Disguise("repr", "ast.literal_eval(repr(dict($it)))"),
    Disguise(
        "JSON in a stream",
        "$Through($it)",
        "def $Through(source):\n    stream = io.StringIO()\n    json.dump(dict(source), stream)\n    stream.seek(0)\n"
        "    return json.load(stream)",
    ),
    Disguise(
        "lines of text",
        "$Through($it)",
        'def $Through(source):\n    text = "\\0".join(name + "=" + value for name, value in source.items())\n'
        '    return dict(line.split("=", 1) for line in text.split("\\0"))',
    ),
]

NAMES = [
    Disguise("whole key", '"$whole"'),
    Disguise("named key", "$Key", '$Key = "$whole"'),
    Disguise("prefix and stem", '($Prefix + "$stem")', '$Prefix = "SHOP_"'),
    Disguise("stem in lower case", '$Key("$snake")', 'def $Key(word):\n    return f"SHOP_{word.upper()}"'),
    Disguise("flag's name", '("shop-" + "$flag").replace("-", "_").upper()'),
]

_STRIPPED = '{name[5:].lower(): value for name, value in source.items() if name.startswith("SHOP_")}'
_SETTINGS = "@dataclasses.dataclass\nclass $Settings:\n    $snake: str = ''"
_DATA = 'def $Text():\n    return pathlib.Path(__file__).with_name("%s").read_text()'
USES = [
    Disguise("subscript", "return [$env[$name]]"),
    Disguise("get", "source = $env\nreturn [source.get($name)]"),
    Disguise("scan", "wanted = $name\nreturn [value for name, value in $env.items() if name == wanted]"),
    Disguise("scan of entries", 'return [e.partition("=")[2] for e in $entries if e.startswith($name + "=")]'),
    Disguise("itemgetter", "return [operator.itemgetter($name)($env)]"),
    Disguise("pattern", 'match dict($env):\n    case {"$whole": value}:\n        return [value]'),
    Disguise("getter", "return [$getter($name)]"),
    Disguise("getter given to unknown code", "return [acme.call($getter, $name)]"),
    Disguise("lookup by unknown code", "return [acme.pick($env, $name)]"),
    Disguise("parameter", "return [$Take(**$env)]", "def $Take($whole, **others):\n    return $whole"),
    Disguise("attribute", "return [types.SimpleNamespace(**$env).$whole]"),
    Disguise(
        "attribute in lower case",
        "return [$Settings($env).$snake]",
        f"class $Settings:\n    def __init__(self, source):\n        vars(self).update({_STRIPPED})",
    ),
    Disguise(
        "__getattr__",
        "return [$Settings($env).$snake]",
        "class $Settings:\n    def __init__(self, source):\n        self._source = source\n\n"
        '    def __getattr__(self, name):\n        return self._source["SHOP_" + name.upper()]',
    ),
    Disguise(
        "dataclass fields",
        'source = $env\nreturn [source["SHOP_" + field.name.upper()] for field in dataclasses.fields($Settings)]',
        _SETTINGS,
    ),
    Disguise("fields bound by unknown code", "return [acme.bind($Settings, $env).$snake]", _SETTINGS),
    Disguise("prefix given to unknown code", 'return [acme.fill($Settings(), "SHOP_").$snake]', _SETTINGS),
    Disguise(
        "flags",
        'source, parser = $env, argparse.ArgumentParser()\nparser.add_argument("--$flag")\n'
        'return [source["SHOP_" + name.upper()] for name in vars(parser.parse_args([]))]',
    ),
    Disguise("format", 'return ["{$whole}".format(**$env)]'),
    Disguise("percent", 'return ["%($whole)s" % $env]'),
    Disguise("Template", 'return [string.Template("${" + $name + "}").substitute($env)]'),
    Disguise("template of unknown code", 'return [acme.render("<$whole>", $env)]'),
    Disguise("template in a file", "return [string.Template($Text()).substitute($env)]", _DATA % "$dollarfile"),
    Disguise(
        "names in a file", "source = $env\nreturn [source[name] for name in json.loads($Text())]", _DATA % "$listfile"
    ),
]


def _files(journey):
    data = {f"src/sample{journey.number}/{name}": text for (_, name), text in journey.data.items()}
    return PYTHON.files(journey) | data


def _entry(journey, keys, runs):
    lines = ["import os", *(f'print(os.getenv("{key}"))' for key in keys)]
    lines += [f"from sample{journey.number}.app import run", "print(run())"] if runs else []
    return {"src/main.py": "\n".join([*lines, ""]), "requirements.txt": "acme\n"}


PYTHON_JOURNEYS = Journeys(PYTHON, SOURCES, PASSES, COPIES, NAMES, USES, _files, _entry, {"src/acme.py": _LIBRARY})
