"""Tables of what libraries do with paths and URLs: which calls open them, make them safe, or judge them."""

from __future__ import annotations

from enum import Enum, StrEnum, auto
from typing import NamedTuple


class Target(StrEnum):
    PATH = "path"
    URL = "URL"


class Protection(Enum):
    """What kind of protection a test gives."""

    DENYLIST = auto()
    """It refuses only the bad text that it looks for, which is its *needle*."""
    CONFINES = auto()
    """It leaves no way out, so a denylist beside it does no harm."""


class Opens(NamedTuple):
    """A function that reaches what some of its arguments name."""

    target: Target
    positions: tuple[int, ...] = (0,)


def _rows(prefix: str, names: str, target: Target, *positions: int) -> dict[str, Opens]:
    """A row for each of `names`. `positions` are those of the arguments that it opens: by default, the first."""
    return {prefix + name: Opens(target, positions or (0,)) for name in names.split()}


_VERBS = "get post put patch delete head options"

OPENERS = {
    **_rows("", "open io.open io.FileIO codecs.open aiofiles.open gzip.open tarfile.open zipfile.ZipFile", Target.PATH),
    **_rows("os.", "open remove unlink rmdir mkdir makedirs listdir scandir chmod", Target.PATH),
    **_rows("os.", "rename replace symlink link Rename Symlink Link", Target.PATH, 0, 1),
    **_rows("shutil.", "copy copy2 copyfile copytree move rmtree", Target.PATH, 0, 1),
    **_rows("", "flask.send_file pandas.read_csv PIL.Image.open sqlite3.connect", Target.PATH),
    **_rows(
        "", "starlette.responses.FileResponse fastapi.responses.FileResponse aiohttp.web.FileResponse", Target.PATH
    ),
    **_rows("os.", "Open OpenFile Create ReadFile WriteFile ReadDir Remove RemoveAll Mkdir MkdirAll", Target.PATH),
    **_rows("io/ioutil.", "ReadFile WriteFile ReadDir", Target.PATH),
    **_rows("net/http.", "ServeFile", Target.PATH, 2),
    **_rows("requests.", _VERBS, Target.URL),
    **_rows("httpx.", _VERBS, Target.URL),
    **_rows("", "requests.request httpx.request httpx.stream aiohttp.request urllib3.request", Target.URL, 1),
    **_rows("urllib.request.", "urlopen urlretrieve", Target.URL),
    **_rows("", "http.client.HTTPConnection http.client.HTTPSConnection socket.create_connection", Target.URL),
    **_rows("net/http.", "Get Head Post PostForm", Target.URL),
    **_rows("", "net/http.NewRequest net.Dial net.DialTimeout", Target.URL, 1),
    **_rows("net/http.", "NewRequestWithContext", Target.URL, 2),
    **_rows("net/http/httputil.", "NewSingleHostReverseProxy", Target.URL),
}
"""The sinks, by their full names."""
OPENER_KEYWORDS = frozenset({"url", "file", "path", "filename", "path_or_file", "src", "dst", "host"})
"""The keywords under which a sink takes its path or URL."""

PATH_METHODS = frozenset({"open", "read_text", "read_bytes", "write_text", "write_bytes", "unlink", "mkdir", "iterdir"})
"""Methods that open the path that they are called on."""
PATH_TAKING_METHODS = {"save": 0, "extract": 0, "File": 0, "FileAttachment": 0, "SendFile": 0, "SaveUploadedFile": 1}
"""Methods of uploads, archives and web frameworks, with the position of the path."""
CLIENT_METHODS = {**dict.fromkeys([*_VERBS.split(), "Get", "Head", "Post", "PostForm", "fetch"], 0), "request": 1}
"""Methods of an HTTP client, with the position of the URL."""
CLIENT = r"(?i)client|session|http|requests|urllib3|pool"
"""What an HTTP client's name or type has in it, as `self.session` and `*http.Client` do."""

OPENER_WORDS = frozenset(
    {*(name.rpartition(".")[2] for name in OPENERS), *PATH_METHODS, *PATH_TAKING_METHODS, *CLIENT_METHODS}
)
"""A function that has none of these words opens nothing."""

SANITISERS = frozenset(
    {
        *("basename", "Base", "secure_filename", "get_valid_filename", "safe_join", "SecureJoin", "Localize"),
        *("quote", "quote_plus", "urlencode", "QueryEscape", "PathEscape", "slugify"),
        *("int", "len", "Atoi", "UUID", "hexdigest", "EncodeToString", "Sum256", "splitext", "Ext"),
    }
)
"""Calls whose result cannot lead where their argument did."""
HARMLESS_PARTS = frozenset({"scheme", "Scheme", "port", "Port", "suffix", "suffixes", "stem", "query", "RawQuery"})
"""Parts of a parsed URL or path that do not say where it leads."""

NORMALISERS = frozenset(
    {"realpath", "resolve", "abspath", "normpath", "relpath", "EvalSymlinks", "Abs", "Clean", "Join", "Rel"}
)
"""Calls whose result has no `..` but at its start."""
RELATIVISERS = frozenset({"relpath", "relative_to", "Rel"})
"""Calls whose result starts with `..` just when a path is outside a root."""
SPLITTERS = frozenset({"parts", "split", "Split", "FieldsFunc", "SplitSeq", "FieldsFuncSeq"})
"""Calls and attributes that give a path's components."""

CONSTANTS = {
    **dict.fromkeys(("os.pardir", "os.path.pardir"), ".."),
    **dict.fromkeys(("os.sep", "os.path.sep", "os.PathSeparator", "path/filepath.Separator"), "/"),
}
"""For the solver: the strings that libraries have names for."""
REGEX_COMPILERS = frozenset({"re.compile", "regex.compile", "re2.compile", "regexp.MustCompile", "regexp.Compile"})
"""For the solver: calls whose result stands for the pattern that they are given."""
ROOT_MAKERS = frozenset(
    {
        *("os.path.join", "os.path.dirname", "os.path.abspath", "os.path.realpath", "os.fspath"),
        *("str", "str.resolve", "str.absolute", "str.joinpath"),
        *("path.Join", "path/filepath.Join", "path/filepath.Abs", "path/filepath.Clean"),
    }
)
"""For the solver: calls whose result is left unknown, because they make the root that a guard confines to.

The `..` in `abspath(join(dirname(__file__), ".."))` is not text that a guard looks for.
"""

CONFINERS = {
    **dict.fromkeys(("is_relative_to", "relative_to", "commonpath", "commonprefix", "safe_join"), Target.PATH),
    **dict.fromkeys(("Rel", "relpath", "IsLocal", "ValidPath", "SecureJoin", "Localize"), Target.PATH),
    **dict.fromkeys(("getaddrinfo", "gethostbyname", "gethostbyname_ex"), Target.URL),
    **dict.fromkeys(("LookupIP", "LookupHost", "LookupIPAddr", "LookupNetIP", "ResolveIPAddr"), Target.URL),
}
"""Calls that show a value being judged by where it leads, not by how it is spelt."""
ROOT_TESTS = frozenset({"is_relative_to", "IsLocal"})
"""Calls that answer whether a path stays under a root."""
CHARACTER_TESTS = frozenset({"isalnum", "isalpha", "isdigit", "isdecimal", "isidentifier"})
"""Methods that are true only of text that can lead nowhere."""

GETTERS = frozenset(
    {"get", "getlist", "pop", "get_argument", "Get", "Query", "FormValue", "PostFormValue", "PathValue", "Param"}
)
"""Methods that pick one entry out of their owner."""

OWN_SOURCES = frozenset(
    {
        *("getenv", "environ", "Getenv", "LookupEnv", "getcwd", "Getwd", "UserHomeDir", "Executable", "__file__"),
        *("listdir", "scandir", "walk", "glob", "rglob", "iterdir", "ReadDir", "Glob", "mkdtemp", "MkdirTemp"),
    }
)
"""Sources of values that the operator or the machine chose, not an outsider."""
OUTSIDE_GLOBALS = frozenset({"request", "argv", "Args", "stdin", "Stdin"})
"""Globals that hold what an outsider sent."""
OUTSIDE_CALLS = frozenset({"input", "recv", "Arg"})
"""Calls that return what an outsider sent."""

BAD_NEEDLES = {
    Target.PATH: (
        r"(?i)(?<![.\w])\.\.(?![.\w])|%2e|^/?etc(/|$)|^/(proc|sys|root)(/|$)|passwd|/shadow|\.ssh|id_rsa|\\windows"
    ),
    Target.URL: (
        r"(?i)localhost|(?<![\d.])(127|169\.254|192\.168|172\.16)(\.|$)|^10\.|0\.0\.0\.0|::1\b"
        r"|^metadata(\.|$)|^\.?internal$|^(file|gopher):"
    ),
}
"""What a denylist looks for: `../` or `/etc/` in a path, and `localhost` or `169.254.` in a URL."""
DENYLIST_NAME = r"(?i)block|deny|denied|black|forbid|bann?ed|bad|danger|disallow|unsafe|restricted|suspicious"
"""What a denylist is called, such as `blocked_hosts`."""
