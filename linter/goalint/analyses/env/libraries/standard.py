"""What the standard libraries of Go and Python do with the environment, a row for each function (see `rows.py`).

Numbers are positions of arguments. `Compares` rows matter in a scan, such as `strings.HasPrefix(entry, "PORT=")`.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from goalint.analyses.env.effects import CallContext, Effect, EffectKind
from goalint.analyses.env.libraries.rows import (
    CallsOnEach,
    Compares,
    EnvironmentField,
    Expands,
    FillsTemplate,
    Launches,
    LooksUp,
    Reads,
    Row,
    WholeEnvironment,
    Writes,
)
from goalint.engine.solve import containers
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import NIL, Bound, Term, alternatives, either
from goalint.engine.solve.types import made

COMMAND = "os/exec.Cmd"
COMMAND_ENV = EnvironmentField(COMMAND, "Env", via="cmd.Env")
# Matches `{PORT` in `"{PORT}"`, and nothing in `"{{PORT}}"`.
_BRACES = r"(?<!\{)\{([A-Za-z_]\w*)"


@dataclass(frozen=True)
class MakesCommand(Row):
    """Makes an `exec.Cmd` from the arguments from `argv` on."""

    argv: int = 0

    def result(self, solver: Solver, given: Arguments) -> Term:
        return made(COMMAND, Arguments(given.place, (given.rest(solver, self.argv),), ("Args",)))


@dataclass(frozen=True)
class RunsCommand(Row):
    """A method that starts an `exec.Cmd`."""

    def effects(self, context: CallContext, given: Arguments) -> Iterable[Effect]:
        command = given.get(context.solver, 0)
        argv, env = (context.solver.objects.member(command, name) for name in ("Args", "Env"))
        # A field that was never assigned looks like a method to the solver.
        env = either(NIL if isinstance(each, Bound) else each for each in alternatives(env))
        yield Effect(EffectKind.LAUNCH, (argv, env), COMMAND_ENV.via)


@dataclass(frozen=True)
class CommandEnviron(Row):
    """`cmd.Environ()`, which returns the command's `Env`, or this process's environment when that is not set."""

    def result(self, solver: Solver, given: Arguments) -> Term:
        env = solver.objects.member(given.get(solver, 0), "Env")
        return containers.ENVIRON_ITEMS if isinstance(env, Bound) else env


_GO_SYSTEM = ("os", "syscall", "golang.org/x/sys/unix", "golang.org/x/sys/windows")

GO_READERS: list[Row] = [
    *(Reads(f"{package}.Getenv") for package in _GO_SYSTEM),
    *(WholeEnvironment(f"{package}.Environ") for package in _GO_SYSTEM),
    Reads("os.LookupEnv"),
    Expands("os.ExpandEnv"),
    Expands("os.Expand", through=1),
    *(Compares(f"strings.{name}") for name in ("HasPrefix", "CutPrefix")),
    *(Compares(f"strings.{name}", "ends") for name in ("HasSuffix", "CutSuffix")),
    Compares("strings.Contains", "contains"),
    Compares("strings.EqualFold", "folded"),
    Compares("regexp.MatchString", "search", subject=1, operand=0),
    *(Compares(f"slices.{name}", "equals") for name in ("Contains", "Index")),
    *(Compares(f"{package}.Match", "glob", subject=1, operand=0) for package in ("path/filepath", "path")),
    *(CallsOnEach(f"slices.{name}", function=1, over=0) for name in ("ContainsFunc", "IndexFunc")),
]
GO_WRITERS: list[Row] = [
    *(Writes(f"{package}.Setenv") for package in _GO_SYSTEM),
    *(Writes(f"testing.{kind}.Setenv", key=1, value=2) for kind in ("T", "B", "F", "TB")),
    MakesCommand("os/exec.Command"),
    MakesCommand("os/exec.CommandContext", argv=1),
    CommandEnviron(f"{COMMAND}.Environ"),
    *(RunsCommand(f"{COMMAND}.{name}") for name in ("Run", "Start", "Output", "CombinedOutput")),
    *(Launches(f"{package}.Exec", argv=1, env=2) for package in ("syscall", "golang.org/x/sys/unix")),
    Launches("os.StartProcess", argv=1, env=2, env_field="Env"),
]
PYTHON_READERS: list[Row] = [
    Reads("os.getenv"),
    Reads("os.getenvb"),
    WholeEnvironment("os.environ"),
    WholeEnvironment("os.environb"),
    *(LooksUp(f"dict.{name}") for name in ("get", "pop", "setdefault", "__getitem__", "__contains__")),
    *(LooksUp(f"operator.{name}") for name in ("getitem", "contains")),
    *(Expands(f"{module}.expandvars") for module in ("os.path", "posixpath", "ntpath")),
    *(FillsTemplate(f"str.{name}") for name in ("substitute", "safe_substitute")),
    *(FillsTemplate(f"str.{name}", _BRACES) for name in ("format", "format_map")),
    Compares("str.startswith"),
    Compares("str.endswith", "ends"),
    *(Compares(f"re.{name}", "pattern", subject=1, operand=0) for name in ("match", "fullmatch")),
    Compares("re.search", "search", subject=1, operand=0),
    *(Compares(f"fnmatch.{name}", "glob") for name in ("fnmatch", "fnmatchcase", "filter")),
    CallsOnEach("map"),
    CallsOnEach("filter"),
]
PYTHON_WRITERS: list[Row] = [
    Writes("os.putenv"),
    *(Launches(f"subprocess.{name}") for name in ("run", "call", "check_call", "check_output", "Popen")),
    *(
        Launches(name, shell=True)
        for name in ("os.system", "os.popen", "subprocess.getoutput", "subprocess.getstatusoutput")
    ),
    *(
        Launches(f"os.{name}", argv=1, env=2)
        for name in ("execv", "execvp", "execve", "execvpe", "posix_spawn", "posix_spawnp")
    ),
    *(Launches(f"os.{name}", argv=2, env=3) for name in ("spawnv", "spawnvp", "spawnve", "spawnvpe")),
    *(Launches(f"os.{name}", argv=1, spread=True) for name in ("execl", "execlp")),
    Launches("asyncio.create_subprocess_exec", spread=True),
    Launches("asyncio.create_subprocess_shell", shell=True),
]
