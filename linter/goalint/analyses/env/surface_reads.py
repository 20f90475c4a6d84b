"""What one workflow, task, container or dotenv file reads and sets.

    PORT: 80                # a write by the operator, who runs the program, and not by a parent process
    run: curl "$HOST"       # a read, since the value comes from outside
    HOST: ${HOST}           # no read, since it is only passed on under the same name

Each format's parser gives its settings and its embedded shell, which `shellflow` follows. A key that the file has set
for that shell is no read.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable

from goalint.analyses.env.model import HOLE, Read, Usage, Write, spells
from goalint.analyses.env.shellflow.abstract_shell import OVER_LIMIT
from goalint.analyses.env.shellflow.interpreter import Interpreter
from goalint.analyses.env.surfaces import Kind, Links, kind_of
from goalint.analyses.env.text_search.foreign_reads import reads_in
from goalint.base.errors import Unreadable
from goalint.base.places import Gap, Role, Site
from goalint.formats import deployments, dockerfiles, dotenv, justfiles, makefiles, taskfiles, workflows
from goalint.formats.model import UNKNOWN, Setting, Snippet, snippet_at

# Matches `$PORT` and `${PORT`.
_EXPANSION = r"\$\{?([A-Za-z_]\w*)"
_FOLDED_LINES = 20
"""How far past the last line of a snippet a key is looked for, since YAML may have folded several lines into it."""
_SET_BY_GITHUB = ("GITHUB_", "RUNNER_", "ACTIONS_")
_SET_BY_MAKE = frozenset(
    {"MAKE", "MAKEFLAGS", "MFLAGS", "MAKECMDGOALS", "MAKEFILE_LIST", "MAKELEVEL", "MAKE_VERSION", "CURDIR", "RM", "PWD"}
)


class _Collector:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.source = text.split("\n")
        self.reads: list[Read] = []
        self.writes: list[Write] = []
        self.gaps: list[Gap] = []
        self.snippets: list[Snippet] = []
        self.links = Links([], [], {})

    def read(self, key: str, line: int, via: str) -> None:
        """Adds a read. What it feeds is its line without the key, which stays the same when the key is renamed."""
        feed = " ".join(self.source[line - 1][:200].replace(key, "…").split())
        self.add(Read(key, Site(self.path, line), via, Role.PRODUCTION, feeds=frozenset([f"`{feed}`"])))

    def add(self, read: Read) -> None:
        """Adds a read, unless its line only passes the key on, as `KEY: ${KEY}` and `KEY=$(KEY)` do."""
        key = re.escape(read.key)
        line = self.source[read.site.line - 1]
        passes = len(re.findall(rf"""\b{key}["']?\s*(?:[:?]?=|:)\s*["']?\$\$?[({{]?{key}\b""", line))
        if not passes or passes < len(re.findall(rf"\$[({{]?{key}\b", line)):
            self.reads.append(read)

    def set(self, settings: Iterable[Setting], via: str) -> None:
        for setting in settings:
            if setting.key.isidentifier():
                site = Site(self.path, setting.line)
                self.writes.append(Write(setting.key, site, via, Role.PRODUCTION, operator=True))

    def run(self, snippet: Snippet, via: str, own: Iterable[str] = ()) -> None:
        """Follows embedded shell. `own` are the keys that the file has set for it."""
        self.snippets.append(snippet)
        if "=" not in snippet.text and not re.search(r"\$|env|ENV|export| -e |gomplate|dockerize", snippet.text):
            return
        usage = Interpreter(self.path, lambda _template, _script: []).follow_snippet(snippet.text)
        self.gaps += (gap._replace(line=snippet.line_of(1)) for gap in usage.gaps if gap.reason == OVER_LIMIT)
        known = set(own)
        for read in usage.reads:
            if read.key not in known and not read.key.startswith(_SET_BY_GITHUB):
                site = Site(self.path, self.line(snippet, read.site.line, read.key))
                self.add(read._replace(site=site, via=f"{read.via} in {via}", trail=()))
        lines = (self.line(snippet, write.site.line, write.key) for write in usage.writes)
        self.set((Setting(write.key, None, line) for write, line in zip(usage.writes, lines, strict=True)), via)

    def run_other(self, program: Snippet, interpreter: str, via: str, own: Iterable[str] = ()) -> None:
        """Takes embedded code in another language as the input of its interpreter."""
        for read in reads_in("", f"#!{interpreter}\n{program.text}"):
            if read.key not in own and not read.key.startswith(_SET_BY_GITHUB):
                self.read(read.key, program.line_of(read.site.line - 1), f"{read.via} in {via}")
        name = "python" if re.search(r"python|\buv\b", interpreter) else "interpreter"
        self.run(Snippet(f"{name} - <<'.'\n{program.text}\n.", (program.lines[0], *program.lines)), via, own)

    def line(self, snippet: Snippet, line: int, key: str) -> int:
        """The line of the file that has the key. One line of a snippet may be folded from several of the file."""
        first = snippet.line_of(line)
        last = snippet.line_of(line + 1) if line < len(snippet.lines) else first + _FOLDED_LINES
        return next((n for n, text in enumerate(self.source[first - 1 : last], first) if key in text), first)


def usage_in(path: str, kind: Kind, text: str) -> tuple[Usage, Links]:
    """Raises `Unreadable` for a workflow, Taskfile or compose file that is not YAML."""
    found = _collected(path, kind, text)
    reads = {(read.site, read.key): read for read in found.reads}
    writes = {(write.site, write.key): write for write in found.writes}
    usage = Usage(tuple(reads[place] for place in sorted(reads)), tuple(writes[place] for place in sorted(writes)))
    return usage._replace(gaps=tuple(found.gaps)), found.links


def doubtful_sites(path: str, text: str, key: str) -> list[Site]:
    """Where a surface's commands spell the key in a way that following them does not explain."""
    from goalint.analyses.env.shell_doubts import doubtful_lines

    try:
        found = _collected(path, kind_of(path) or Kind.MANIFEST, text)
    except Unreadable:
        return []  # The file is a gap.
    spelling = (snippet for snippet in found.snippets if spells(snippet.text, key))
    return [Site(path, found.line(each, line, key)) for each in spelling for line in doubtful_lines(each.text, key)]


def _collected(path: str, kind: Kind, text: str) -> _Collector:
    found = _Collector(path, text)
    _READERS[kind](found, text)
    return found


def _workflow(found: _Collector, text: str) -> None:
    workflow = workflows.parse_workflow(text)
    found.set(workflow.settings, "env:")
    set_by_earlier_steps: dict[str, set[str]] = {}
    for step in workflow.steps:
        earlier = set_by_earlier_steps.setdefault(step.job, set())
        own = [*earlier, *(setting.key for setting in step.env)]
        if script := step.script:
            found.run(script, "run:", own)
        elif step.run:
            found.run_other(step.run, step.shell, "run:", own)
        if step.run and "GITHUB_ENV" in step.run.text:
            for number, line in enumerate(step.run.text.split("\n"), 1):
                # Matches `echo "PORT=` and `NOTES<<`.
                if row := re.search(r"""(?:^\s*|(?:echo|printf) +["']?)([A-Z_][A-Z0-9_]*)(?:=|<<)""", line):
                    earlier.add(row.group(1))
                    found.set([Setting(row.group(1), None, step.run.line_of(number))], "GITHUB_ENV")


def _deployment(found: _Collector, text: str) -> None:
    if deployments.is_compose(found.path):
        found.set(deployments.deployment_settings(deployments.parse_deployment(text)), "environment:")
        for number, line in enumerate(found.source, 1):
            for key in re.findall(_EXPANSION, re.split(r"(?:^|\s)#", line)[0]):
                if key.isupper():
                    found.read(key, number, "${…} in a compose file")
    elif re.search(rf"\b{deployments.BLOCK}:|kind: *(?:ConfigMap|Secret)", text):
        try:
            found.set(deployments.deployment_settings(deployments.parse_deployment(text)), "env:")
        except Unreadable:
            found.set(deployments.templated_settings(text), "env:")


def _makefile(found: _Collector, text: str) -> None:
    makefile = makefiles.parse_makefile(text)
    own = makefile.own_names
    for name, line in makefile.references:
        if name.isupper() and name not in own and name not in _SET_BY_MAKE and not _only_exports(makefile, name, line):
            found.read(name, line, "$(…) in a Makefile")
    exported = {variable.name for variable in makefile.variables if variable.exported}
    found.set(
        (Setting(each.name, each.value, each.line) for each in makefile.variables if each.name in exported), "export"
    )
    for rule in makefile.rules:
        # With .ONESHELL, what an earlier line assigns is set for the later ones.
        shared = re.findall(r"\b(\w+)=", " ".join(line.text for line in rule.recipe)) if makefile.one_shell else []
        for command in rule.recipe:
            found.run(makefile.script(command), "a recipe", [*(own & exported), *shared])
    for variable in makefile.variables:
        # Make runs `$(shell …)` and `!=` even if no recipe uses the value.
        if variable.operator == "!=" or variable.value.startswith("$(shell "):
            command = makefiles.RecipeLine(variable.value, variable.line, ignores_errors=False)
            found.run(makefile.script(command), "a recipe", own & exported)
    hides = {"in a Makefile": sorted(own), "in a recipe": sorted(own & exported)}
    found.links = Links([each.replace(UNKNOWN, HOLE) for each in makefile.included_paths], [], hides)


def _justfile(found: _Collector, text: str) -> None:
    justfile = justfiles.parse_justfile(text)
    found.set(justfile.settings, "export")
    for name, line in justfile.lookups:
        found.read(name.replace("*", HOLE), line, "env() in a justfile")
    for command in justfile.commands:
        found.run(command.script, "a recipe" if command.in_recipe else "a justfile", command.exported)
    for program in justfile.programs:
        found.run_other(program, program.text.partition("\n")[0], "a recipe")
    exported = sorted(setting.key for setting in justfile.settings)
    found.links = Links(justfile.imports, justfile.modules, {"in a recipe": exported})


def _taskfile(found: _Collector, text: str) -> None:
    taskfile = taskfiles.parse_taskfile(text)
    found.set(taskfile.settings, "env:")
    for name, line in taskfile.fields:
        if name.isupper():
            found.read(name, line, "a variable in a Taskfile")
    for name, line in taskfile.lookups:
        found.read(name, line, "env in a Taskfile")
    for command in taskfile.commands:
        found.run(command, "a task")
    includes = [re.sub(r"\{\{.*?\}\}", HOLE, each) for each in taskfile.includes]
    found.links = Links(includes, [], {"a variable in a Taskfile": sorted(taskfile.shared)})


def _procfile(found: _Collector, text: str) -> None:
    for number, line in enumerate(found.source, 1):
        if process := re.match(r"\s*[\w-]+\s*:(.*)", line):
            found.run(snippet_at(process[1], number), "a Procfile")


def _only_exports(makefile: makefiles.Makefile, name: str, line: int) -> bool:
    """Whether this is the `ifdef KEY` right before a line that sets or exports that key."""
    return any(variable.name == name and variable.line == line + 1 for variable in makefile.variables)


def _dockerfile(found: _Collector, text: str) -> None:
    own: set[str] = set()
    for instruction in dockerfiles.parse_dockerfile(text):
        keyword, arguments = instruction
        if keyword in ("CMD", "ENTRYPOINT", "HEALTHCHECK"):
            # These run in the container, where the operator can override any ENV.
            found.run(arguments._replace(text=_as_shell(arguments.text)), keyword)
        elif keyword == "RUN":
            # `RUN <<EOF` hands its here-document to a shell.
            found.run(
                arguments._replace(text=re.sub(r"\A<<-?\S+$", r"sh \g<0>", arguments.text, flags=re.M)), keyword, own
            )
        found.set(instruction.settings, keyword)
        own.update(setting.key for setting in instruction.settings)


def _as_shell(command: str) -> str:
    """A command in Docker's JSON form, or the command of a `HEALTHCHECK`, as shell."""
    # Takes off `--interval=5s CMD `, but for its line breaks.
    command = re.sub(r"\A(?:--\S+\s+|\\\n\s*)*CMD\s", lambda found: "\n" * found.group().count("\n"), command)
    try:
        argv = json.loads(command.replace("\\\n", " ")) if command.lstrip().startswith('["') else None
    except (ValueError, RecursionError):
        return command
    return " ".join("'" + str(word).replace("'", "'\\''") + "'" for word in argv) if argv else command


def _dotenv(found: _Collector, text: str) -> None:
    own = set()
    for row in dotenv.rows(text):
        if not row.commented:
            own.add(row.key)
            found.set([Setting(row.key, row.value, row.line)], "dotenv")
            for key in re.findall(r"\$\{([A-Z_][A-Z0-9_]*)", row.value):
                if key not in own:
                    found.read(key, row.line, "${…} in a dotenv file")


_READERS = {
    Kind.WORKFLOW: _workflow,
    Kind.COMPOSE: _deployment,
    Kind.MANIFEST: _deployment,
    Kind.MAKE: _makefile,
    Kind.JUST: _justfile,
    Kind.TASK: _taskfile,
    Kind.PROCFILE: _procfile,
    Kind.DOCKERFILE: _dockerfile,
    Kind.DOTENV: _dotenv,
}
