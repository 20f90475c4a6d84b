"""What the libraries and programs that plans use do, as rows. Functions go by their full names."""

from __future__ import annotations

from typing import NamedTuple

from goalint.engine.facts.outline import Language


def _names(prefix: str, names: str) -> list[str]:
    return [prefix + name for name in names.split()]


IMPLIED_IMPORTS: dict[str, list[str]] = {
    Language.GO: _names(
        "",
        "bufio bytes context crypto/tls encoding/json errors flag fmt io io/ioutil net net/http net/url os os/exec "
        "path/filepath regexp strconv strings time",
    ),
    Language.PYTHON: _names(
        "",
        "asyncio contextlib glob httpx json os pickle re requests shlex shutil ssl subprocess tempfile time "
        "urllib uvicorn yaml",
    ),
}
"""The packages that a block uses with no import, since its reader knows them."""
PACKAGES = frozenset(package for packages in IMPLIED_IMPORTS.values() for package in packages)

# Processes


class Launcher(NamedTuple):
    """A function that starts a program."""

    position: int = 0
    spread: bool = False
    """Each argument from `position` on is one word."""
    shell: bool = False
    """It always hands a line to the shell. Any other does so under `shell=True`."""
    waits: bool = False
    """It waits for the program with no limit, unless it is given `timeout`."""


LAUNCHERS = {
    **dict.fromkeys(_names("subprocess.", "run call check_call check_output"), Launcher(waits=True)),
    "subprocess.Popen": Launcher(),
    **dict.fromkeys(("os.system", "os.popen", "subprocess.getoutput"), Launcher(shell=True, waits=True)),
    "asyncio.create_subprocess_shell": Launcher(shell=True),
    "asyncio.create_subprocess_exec": Launcher(spread=True),
    "os/exec.Command": Launcher(spread=True, waits=True),
    "os/exec.CommandContext": Launcher(1, spread=True),
}


class Command(NamedTuple):
    """A use of a program: its name and subcommands, and the options of which it needs one."""

    words: str
    options: str = ""
    effect: str = ""


DISCARDS_WORK = (
    Command("git worktree remove", "f --force", "deletes the worktree with every uncommitted change in it"),
    Command("git reset", "--hard", "discards every uncommitted change"),
    Command("git clean", "f --force", "deletes every untracked file"),
    Command("git push", "f --force", "overwrites whatever others pushed in the meantime"),
    Command("git branch", "D", "deletes the branch even when its commits are merged nowhere"),
    Command("git stash clear", effect="deletes every stash"),
)
DELETES_DATA = (
    Command("dropdb", effect="deletes the database"),
    Command("docker volume rm", effect="deletes the volume's data"),
    Command("docker volume prune", effect="deletes the data of every stopped service"),
    *(Command(f"docker{gap}compose down", "v --volumes", "deletes the services' volumes") for gap in " -"),
    *(Command(f"redis-cli {verb}", effect="deletes every key") for verb in ("flushall", "flushdb")),
    *(Command(f"kubectl delete {kind}", effect="deletes the stored data") for kind in ("pvc", "namespace")),
    Command("terraform destroy", effect="deletes the resources with their data"),
    Command("aws s3 rm", "--recursive", "deletes every object under that prefix"),
    Command("aws s3 rb", "--force", "deletes the bucket with its objects"),
    Command("prisma migrate reset", effect="deletes the database's rows"),
)
REMOTE_PROGRAMS = (
    *(Command(f"git {verb}") for verb in ("clone", "fetch", "pull", "push", "ls-remote")),
    *map(Command, _names("", "curl wget ssh scp rsync gh docker kubectl aws npx claude codex gemini")),
)
"""Those that wait on another machine."""
GRANTS_TOO_MUCH = (
    Command("docker", "--privileged", "gives the container the host's devices and capabilities"),
    *(Command(f"chmod {mode}", effect="lets every user change the files") for mode in ("777", "0777", "a+rwx", "666")),
    Command("claude", "--dangerously-skip-permissions", "lets the agent run any command with no approval"),
    Command("codex", "--dangerously-bypass-approvals-and-sandbox --yolo", "lets the agent run any command"),
    Command("gemini", "--yolo", "lets the agent run any command with no approval"),
)
SKIPS_VERIFICATION = (Command("curl", "k --insecure"), Command("wget", "--no-check-certificate"))
SQL_CLIENTS = frozenset({"psql", "mysql", "mariadb", "sqlite3", "duckdb", "clickhouse-client"})
HOST_OPTIONS = ("--host", "--bind", "--listen", "--addr", "--address", "--ip")

# Files

TREE_REMOVERS = frozenset({"os.RemoveAll", "shutil.rmtree"})
FILE_REMOVERS = frozenset({"os.Remove", "os.remove", "os.unlink"})
MOVERS = frozenset({"os.Rename", "os.rename", "os.replace", "shutil.move"})
FILE_WRITERS = frozenset({"os.WriteFile", "os.Create", "io/ioutil.WriteFile", ".write_text", ".write_bytes"})
"""They empty the file first. A name that starts with a dot is a method of any object. `open` goes by its mode."""
FILE_READERS = frozenset({"os.ReadFile", "io/ioutil.ReadFile", "json.load", ".read_text", ".read_bytes"})
FOLDER_LISTERS = frozenset(
    {"os.ReadDir", "io/ioutil.ReadDir", "path/filepath.Glob", "os.listdir", "os.scandir", "glob.glob"}
    | {".glob", ".rglob", ".iterdir"}
)
ENCODERS = frozenset({"Marshal", "MarshalIndent", "Encode", "dump", "dumps", "safe_dump", "model_dump_json"})
DECODERS = frozenset({"Unmarshal", "Decode", "ReadAll", "Copy", "json"})
LINE_SCANNERS = {"bufio.NewScanner": "Buffer"}
"""Those that stop at a line of 64 KB, with the method that raises the limit."""
WHOLE_READERS = frozenset({"io.ReadAll", "io/ioutil.ReadAll"})
SIZE_LIMITS = frozenset({"MaxBytesReader", "MaxBytesHandler", "LimitReader"})

# Databases

SQL_METHODS = {
    **dict.fromkeys(_names("", "Exec Query QueryRow execute executemany executescript fetch fetchrow fetchval"), 0),
    **dict.fromkeys(_names("", "ExecContext QueryContext QueryRowContext"), 1),
}
"""The position of the statement."""
AUTOCOMMITTING = frozenset({"Exec", "ExecContext"})
STORE_READS = frozenset({"get", "exists", "find", "load", "has"})
STORE_WRITES = frozenset({"set", "setex", "put", "save", "update", "insert", "create", "add"})
"""The first words of the methods of a store or a repository."""
EXCLUSIONS = frozenset({"lock", "mutex", "nx", "setnx", "tx", "transaction", "atomic", "integrity", "singleflight"})
"""A word of a name that keeps a second caller out, or notices one."""
SCHEMA_DROPS = frozenset({"drop_table", "drop_column", "drop_all", "drop_database", "DropTable", "DropColumn"})

# Networks

HTTP_REQUESTS = frozenset(
    {
        *_names("net/http.", "Get Head Post PostForm DefaultClient.Do DefaultClient.Get DefaultClient.Post"),
        *_names("requests.", "get post put patch delete head request"),
        "urllib.request.urlopen",
    }
)
"""They wait with no limit, unless they are given `timeout` or a request with a context."""
UNTIMED_SESSION_METHODS = frozenset({"call_tool"})
"""Those of an MCP session, which is known by its variable's name."""
UNTIMED_CLIENTS = {"http.Client": "Timeout"}
"""The types that wait with no limit, unless this field is set."""
DEADLINES = frozenset(
    _names("", "wait_for timeout fail_after move_on_after WithTimeout WithDeadline NewRequestWithContext WithContext")
)
IGNORES_STATUS = HTTP_REQUESTS - {"urllib.request.urlopen"} | {*_names("httpx.", "get post put"), ".Do"}
"""They give an error page as they give any other response."""
STATUS_WORDS = frozenset({"StatusCode", "Status", "status_code", "raise_for_status", "ok", "is_success"})
BLOCKING = frozenset(
    {"time.sleep", *(name for name, row in LAUNCHERS.items() if row.waits), *HTTP_REQUESTS}
    | {*_names("httpx.", "get post put")}
)


class Listener(NamedTuple):
    """A function that accepts connections, and the argument that holds its address."""

    position: int | None
    keyword: str = ""


LISTENERS = {
    **dict.fromkeys(_names("net/http.", "ListenAndServe ListenAndServeTLS"), Listener(0)),
    **dict.fromkeys(("net.Listen", "crypto/tls.Listen"), Listener(1)),
    **dict.fromkeys((".run", ".run_app", "uvicorn.Config"), Listener(None, "host")),
    **dict.fromkeys((".Run", ".Start", ".Listen", ".add_insecure_port"), Listener(0)),
    **dict.fromkeys((".HTTPServer", ".ThreadingHTTPServer", ".TCPServer", ".bind"), Listener(0)),
    **dict.fromkeys((".serve", ".start_server"), Listener(1, "host")),
}
SERVER_TYPES = {"http.Server": "Addr"}
REQUEST_TYPES = ("Request", "gin.Context", "echo.Context", "fiber.Ctx", "UploadFile")
ROUTE_DECORATORS = frozenset({"route", "get", "post", "put", "patch", "delete"})
ROUTERS = _names(
    "",
    "HandleFunc( http.Handler gin.Context echo.Context fiber.Ctx FastAPI( APIRouter( Flask( Blueprint( urlpatterns "
    "web.Application( Starlette( BaseHTTPRequestHandler express( NextResponse",
)
"""Text that marks a file which registers or wraps routes."""

EVALUATORS = frozenset({"eval", "exec", "pickle.loads", "pickle.load", "yaml.unsafe_load"})


class Setting(NamedTuple):
    """A keyword argument or a field, with the value that makes it unsafe."""

    name: str
    value: object
    kind: str
    effect: str


_ANY_PEER = "accepts any certificate, so whoever is on the path can pose as the server"
_ANY_SITE = "lets a page on any site call the service from a visitor's browser and read the answer"
_ANY_COMMAND = "lets the agent run any command with no approval"
UNSAFE_SETTINGS = (
    Setting("InsecureSkipVerify", True, "unverified-peer", _ANY_PEER),
    *(Setting(name, False, "unverified-peer", _ANY_PEER) for name in ("verify", "verify_ssl", "check_hostname")),
    Setting("verify_signature", False, "unverified-peer", "accepts a token that anyone made"),
    *(Setting(name, "*", "open-origin", _ANY_SITE) for name in ("allow_origins", "AllowedOrigins", "AllowOrigins")),
    Setting("CheckOrigin", True, "open-origin", _ANY_SITE),
    Setting("permission_mode", "bypassPermissions", "excess-privilege", _ANY_COMMAND),
    Setting("privileged", True, "excess-privilege", "gives the container the host's devices and capabilities"),
)


class Markup(NamedTuple):
    """A language of tags, known by one of them in a string."""

    name: str
    tag: str
    escape: str
    kind: str
    effect: str


MARKUPS = (
    Markup(
        "Rich's markup",
        r"\[/(?:dim|bold|red|green|yellow|cyan|blue|magenta|italic)\b",  # [/bold]
        "rich.markup.escape",
        "unescaped-markup",
        "Text such as `[/tmp]` raises `MarkupError`, each time that it is shown.",
    ),
    Markup(
        "HTML",
        r"</(?:div|span|p|li|td|h\d|a|b)>",  # </div>
        "html.escape",
        "script-injection",
        "Text such as `<img src=x onerror=…>` runs in the browser of whoever views it.",
    ),
)
