"""What the standard libraries do that bears on a predicate program's verdict."""

from goalint.analyses.evals.model import CheckKind
from goalint.engine.facts.outline import Language

CONSTANTS = {"__name__": "__main__"}
"""For the solver: a predicate is run as a script, not imported."""

EXITS = frozenset({"sys.exit", "exit", "quit", "os._exit", "SystemExit", "os.Exit", "syscall.Exit"})
"""They end the program with the status in their argument."""

ABORTS = frozenset({"log.Fatal", "log.Fatalf", "log.Fatalln", "os.abort"})
"""They end the program with a failure, and nothing can catch that."""
ABORTING_METHODS = frozenset({"Fatal", "Fatalf", "Fatalln", "check_returncode", "raise_for_status"})
"""They may fail the program, whatever they are called on."""
PANICS = frozenset({"panic", "log.Panic", "log.Panicf", "log.Panicln"})
"""They fail the program, unless it recovers."""
PRINTS = frozenset({"print", "println", "sys.stdout.write", "sys.stderr.write", "traceback.print_exc"})

WORK = {
    **dict.fromkeys(("os.path.exists", "os.path.isfile", "os.path.isdir", "os.Stat", "os.Lstat"), CheckKind.EXISTS),
    **dict.fromkeys(("glob.glob", "glob.iglob", "path/filepath.Glob"), CheckKind.EXISTS),
    **dict.fromkeys(("open", "io.open", "os.ReadFile", "os.Open", "io/ioutil.ReadFile"), CheckKind.CONTENT),
    **dict.fromkeys(("os.system", "subprocess.run", "subprocess.call", "subprocess.getstatusoutput"), CheckKind.RUN),
    **dict.fromkeys(("subprocess.getoutput", "pytest.main"), CheckKind.RUN),
}
"""Functions that look at the work, the code under test. Those that run it return a failure, and do not raise."""

WORK_METHODS = {
    **{(Language.PYTHON, name): CheckKind.EXISTS for name in ("exists", "is_file", "is_dir", "glob", "rglob")},
    **{(Language.PYTHON, name): CheckKind.CONTENT for name in ("read_text", "read_bytes", "open", "stat", "iterdir")},
}
"""The methods of a path that look at the work. They go by name, since a value's type is seldom known."""

TRUE_WHEN_MISSING = frozenset({"os.IsNotExist"})
GLOBS = frozenset({"glob.glob", "glob.iglob", "path/filepath.Glob"})
CHECKED_RUNS = frozenset({"subprocess.check_call", "subprocess.check_output", "unittest.main"})
"""They fail the program when what they run fails."""

WRITES = frozenset({"os.WriteFile", "os.Create", "io/ioutil.WriteFile"})
WRITE_METHODS = frozenset({"write_text", "write_bytes", "touch"})
PATH_WRAPPERS = frozenset({"pathlib.Path", "str", "os.fspath"})
"""Their result names the same file as their argument."""
SEARCHES = frozenset({"strings.Contains", "bytes.Contains", "re.search"})
"""They ask only whether some text is there."""

HARMLESS = frozenset(
    {
        *("len", "str", "bool", "repr", "range", "enumerate", "isinstance", "sum", "all", "any", "list", "sorted"),
        *("time.sleep", "time.time", "os.path.join", "os.path.dirname", "os.path.abspath", "os.getcwd"),
        *("os.remove", "os.unlink", "os.makedirs", "os.chdir", "pathlib.Path"),
        *("os.Remove", "os.RemoveAll", "os.MkdirAll", "os.MkdirTemp", "os.CreateTemp", "os.TempDir", "os.IsNotExist"),
        *("os.Stdout", "os.Stderr", "sys.stdout", "sys.stderr", "sys.executable", "__file__", "__name__"),
        *("sys.path.insert", "sys.path.append", "path/filepath.Join", "subprocess.PIPE", "subprocess.DEVNULL"),
    }
)
"""They neither look at the work nor fail."""

HARMLESS_METHODS = frozenset(
    {"strip", "lower", "upper", "split", "splitlines", "startswith", "endswith", "append", "format", "join", "resolve"}
    | {"write", "read", "close", "flush", "items", "count"}
)

PURE_PACKAGES = frozenset(
    {
        *("math", "json", "re", "string", "itertools", "functools", "collections", "textwrap", "hashlib", "base64"),
        *("typing", "dataclasses", "decimal", "fractions", "operator", "statistics", "tempfile", "logging"),
        *("fmt", "strings", "strconv", "bytes", "errors", "sort", "slices", "maps", "regexp", "reflect", "log"),
        *("encoding/json", "time", "unicode"),
    }
)
"""Their functions compute on their arguments alone."""

IMPURE = frozenset({"input", "eval", "exec", "__import__", "globals", "fmt.Scan", "fmt.Scanln", "fmt.Scanf"})
"""The exceptions to that, and the builtins that reach outside the program."""

GO_BUILTINS = frozenset(
    {"len", "cap", "append", "make", "new", "string", "int", "int64", "float64", "byte", "recover", "min", "max"}
    | {"copy", "delete", "error", "bool", "iota", "_"}
)
"""The built-in names of Go that neither look at the work nor fail."""
