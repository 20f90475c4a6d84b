"""The names that a language itself supplies: keywords, built-ins, exceptions and the standard library.

Python's come from the running interpreter. Those of other languages are rows.
"""

from __future__ import annotations

import builtins
import contextlib
import importlib
import keyword
import re
import sys
from collections.abc import Set
from functools import cache

_ANY_LANGUAGE = """
    break case catch class const continue default do else enum false finally for function goto if import in interface
    let new nil null private public return static struct super switch this throw true try var void while self cls args
    kwargs NaN Inf inf nan EOF stdin stdout stderr PATH HOME UTC utf8 ASCII SELECT INSERT UPDATE DELETE FROM WHERE
    JOIN LEFT ORDER GROUP BY LIMIT OFFSET IS NOT NULL AND OR IN FOR COUNT BEGIN COMMIT ROLLBACK GET POST PUT PATCH
    HEAD SIGINT SIGTERM SIGKILL SIGPIPE ENOENT EINTR EAGAIN EPIPE
"""
_GO = """
    chan defer fallthrough func go map package range select type iota append cap clear close complex copy delete imag
    len make max min panic print println real recover any bool byte comparable complex64 complex128 error float32
    float64 int int8 int16 int32 int64 rune string uint uint8 uint16 uint32 uint64 uintptr init main err ok ctx
    goroutine Error String Unwrap Is As Close Read Write Flush Seek Lock Unlock RLock RUnlock TryLock Wait Add Done
    Err Do Load Store Swap CompareAndSwap Signal Broadcast Stop Reset Len Less Next Scan Text Bytes Buffer Mutex
    RWMutex WaitGroup Once Context Canceled DeadlineExceeded WithCancel WithTimeout Reader Writer ReadCloser ReadAll
    ReadFull ReadString WriteString ReadFile WriteFile NewReader NewScanner MaxScanTokenSize ErrUnexpectedEOF
    ErrNotExist ErrNoRows Errorf Sprintf Printf Println Fatal Fatalf Marshal Unmarshal omitempty Atoi Itoa ParseInt
    TrimSpace HasPrefix Duration Sleep After Before Equal Sub Ticker Timer MaxInt MaxInt32 MaxInt64 ServeHTTP
    ResponseWriter WriteHeader Header Body StatusCode Timeout Commit Rollback GOMAXPROCS
"""
_GO_PACKAGES = """
    aes ast atomic base32 base64 big binary bits bufio bytes cipher cmp context crc32 crypto csv debug embed encoding
    errors exec expvar filepath flag fmt fnv fs gob gzip hash heap hex hmac html http httptest httputil io ioutil iter
    json list log maps math md5 mime multipart net netip os path pem pprof rand reflect regexp rsa runtime sha1 sha256
    sha512 signal slices slog sort sql strconv strings subtle sync syscall tar template testing time tls unicode
    unsafe url user utf16 utf8 x509 xml zip zlib
"""
_SHELL = """
    then elif fi esac done until select alias cd command declare echo eval exec exit export getopts local mapfile
    printf read readonly set shift shopt source test trap unset wait errexit nounset pipefail IFS PIPESTATUS OPTARG
    PWD bash sh awk cat cp cut find grep head ls mkdir mktemp mv rm sed sort tail tee tr wc xargs
"""
_OTHER = """
    async await typeof instanceof undefined of extends throws synchronized volatile final sizeof unsigned int long
    char float double boolean bool string number require fn mut match impl unsafe length size push pop shift slice
    splice map filter reduce forEach find includes indexOf join split sort then equals hashCode toString toFixed
    parseInt parseFloat isNaN setTimeout setInterval fetch Error TypeError RangeError ReferenceError SyntaxError
    Exception RuntimeException NullPointerException IllegalArgumentException IllegalStateException
    IndexOutOfBoundsException IOException ArrayIndexOutOfBoundsException ConcurrentModificationException HashMap
    ArrayList BigDecimal StringBuilder malloc free memcpy strlen strcpy printf size_t Some None Ok Err unwrap clone
"""
_OTHER_PACKAGES = """
    Array Object Math JSON Promise Number String Date Map Set console process fs std java System Integer List Objects
    Arrays Collections Optional Thread Option Result Vec
"""
_PYTHON_MODULES = """
    abc asyncio bisect collections collections.abc concurrent.futures contextlib copy csv dataclasses datetime decimal
    enum errno fractions functools hashlib heapq io itertools json logging math operator os os.path pathlib pickle
    queue random re shlex shutil signal socket statistics string struct subprocess sys tempfile threading time typing
    urllib.error urllib.parse warnings weakref
"""
"""The modules whose members are known by name. Only these are imported, whatever a reply says."""
_PYTHON_EXTRAS = """
    batched sumprod ShutDown QueueShutDown override TypeIs ReadOnly PythonFinalizationError WindowsError __init__
    __main__ __slots__ __all__ __file__ __post_init__ __getattr__ __missing__ rollback commit execute executemany
    fetchone fetchall IntegrityError OperationalError assertEqual assertRaises setUp tearDown NoneType PYTHONPATH
    PYTHONHASHSEED pytest
"""
"""Names of newer Pythons, and well-known ones that no module above lists."""
_PYTHON_OBJECTS = """
    deque Counter OrderedDict defaultdict Decimal datetime timedelta timezone Path Pattern Match TextIOWrapper Thread
    Condition Event Queue Future Executor Popen CompletedProcess Logger
"""
"""The classes, beside the built-in ones, whose methods a claim may name."""


class StandardNames:
    """The standard names of the languages that files with these suffixes are written in."""

    def __init__(self, suffixes: Set[str]) -> None:
        other = bool(suffixes - {".py", ".pyi", ".go"})
        self._python = bool(suffixes & {".py", ".pyi", ""})
        rows = {_GO: ".go" in suffixes, _SHELL: other, _OTHER: other}
        packages = {_GO_PACKAGES: ".go" in suffixes, _OTHER_PACKAGES: other}
        self._packages = {name for row, applies in packages.items() if applies for name in row.split()}
        self._names = {name for row, applies in rows.items() if applies for name in row.split()}
        self._names |= {*_ANY_LANGUAGE.split(), *self._packages}

    def has(self, name: str) -> bool:
        return name in self._names or (self._python and name in _python_names())

    def has_member(self, package: str, member: str) -> bool:
        """Where a package's members are not listed, any name passes."""
        if self._python and package in sys.stdlib_module_names:
            members = _python_members().get(package)
            if members is None or member in members:
                return True
        return package in self._packages

    def has_parameter(self, name: str) -> bool:
        return self._python and name in _python_parameters()


@cache
def _python_members() -> dict[str, dict[str, object]]:
    modules = {"builtins": vars(builtins)}
    for name in _PYTHON_MODULES.split():
        with contextlib.suppress(ImportError):
            module = importlib.import_module(name)
            public = getattr(module, "__all__", None) or [each for each in dir(module) if not each.startswith("_")]
            modules[name] = {each: getattr(module, each, None) for each in public}
    return modules


@cache
def _python_objects() -> list[tuple[str, object]]:
    """Each listed module's members, and the attributes of the commonest classes."""
    members = [member for module in _python_members().values() for member in module.items()]
    wanted = {*_PYTHON_OBJECTS.split(), *vars(builtins)}
    classes = [value for name, value in members if name in wanted and isinstance(value, type)]
    return members + [(name, getattr(each, name, None)) for each in classes for name in dir(each)]


@cache
def _python_names() -> frozenset[str]:
    language = [*keyword.kwlist, *keyword.softkwlist, *sys.stdlib_module_names, *_PYTHON_EXTRAS.split()]
    return frozenset([*language, *(name for name, _ in _python_objects())])


@cache
def _python_parameters() -> frozenset[str]:
    names = {"default", "end", "sep", "flush", "strict", "maxlen", "tzinfo", "days", "hours", "minutes", "seconds"}
    for _, value in _python_objects():
        names.update(re.findall(r"(\w+)=", str(getattr(value, "__text_signature__", ""))))
        if code := getattr(value.__init__ if isinstance(value, type) else value, "__code__", None):  # type: ignore[misc]
            names.update(
                getattr(code, "co_varnames", ())[
                    : getattr(code, "co_argcount", 0) + getattr(code, "co_kwonlyargcount", 0)
                ]
            )
    return frozenset(names)
