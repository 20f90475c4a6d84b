"""One command on one path, with its words expanded, and the ways in which it can end.

The model of a builtin or a tool takes a `CommandCall`, and returns a state for each outcome:

    call.done(0, "ok")                             # `echo -n ok` has one outcome
    call.either(call.check(Kind.EXISTS, "a.txt"))  # `ls a.txt` is a check, which holds or fails
    call.program()                                 # `./app` may also change any file

A call is never changed. `on` and `using` give a new one.
"""

from __future__ import annotations

from collections.abc import Hashable
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple

from goalint.analyses.evals.model import CheckKind, PredicateCheck, Vacancy
from goalint.analyses.evals.shell.premises import Premise, absolute, in_tree
from goalint.analyses.evals.shell.state import FAILED, GUARD, NONE, USED, VACANT, Causes, Context, Influence, State
from goalint.analyses.evals.shell.unknowns import TEMPORARY, display
from goalint.engine.facts.shell import Extent

if TYPE_CHECKING:
    from goalint.analyses.evals.shell.executor import Executor, States

_ALWAYS_THERE = ("/", "/tmp", "/etc", "/usr", "/bin", "/bin/sh", "/etc/passwd", "/etc/hosts")


class CommandCall(NamedTuple):
    executor: Executor
    state: State
    context: Context
    at: Extent
    argv: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.argv[0].rpartition("/")[2]

    @property
    def used(self) -> Causes:
        """What its words, and the input that it has read so far, go back to."""
        return self.state.why(USED)

    @property
    def origin(self) -> Hashable:
        """What tells this call from every other, for the names of its symbols."""
        return self.at, self.context.trail

    def on(self, state: State) -> CommandCall:
        """The same call in another state."""
        return self._replace(state=state)

    def using(self, causes: Causes) -> CommandCall:
        """The call, after it has used something that depends on `causes`."""
        return self.on(self.state.adding_causes(USED, causes))

    def unknown(self, purpose: str = "") -> str:
        """A symbol of this call's own. Each `purpose` has a different one."""
        return self.executor.unknowns.text((self.origin, purpose))

    def number(self, least: int = 0) -> str:
        """A symbol for an integer that is at least `least`."""
        return self.executor.unknowns.integer((self.origin, "count"), (least, least + 1))

    def path(self, word: str) -> str:
        return absolute(word, self.state.folder)

    def check(self, kind: CheckKind, *words: str) -> PredicateCheck:
        """Records that the command asks a question, about the files that `words` name."""
        paths = tuple(inner for word in words if (inner := in_tree(self.path(word))))
        if len(words) == 1 and (paths == (self.executor.predicate.path,) or words[0] in _ALWAYS_THERE):
            kind = CheckKind.OWN
        check = PredicateCheck(kind, tuple(map(display, self.argv)), self.context.line or self.at.line, paths)
        self.executor.asked.add(check)
        return check

    def comparison(self) -> PredicateCheck:
        """Records a question about values, which is about the work only if they came from it."""
        return self.check(
            CheckKind.COMPARE if any(check.kind is not CheckKind.OWN for check, _ in self.used) else CheckKind.OWN
        )

    def done(self, status: int = 0, output: str = "") -> States:
        """Ends in a way that nothing but its words and input decides."""
        state = self.executor.write(self.state, self.context.stdout, output, self.used)
        return [state.with_status(status, self.used | state.why(GUARD) if status else state.why(GUARD))]

    def settled(self, status: int, output: str = "") -> States:
        """Ends a question whose answer is already plain from its words and input."""
        check = self.comparison()
        causes = self.used | {(check, Influence.FAILED if status else Influence.HELD)} if self.used else NONE
        return [self.executor.write(self.state, self.context.stdout, output, self.used).with_status(status, causes)]

    def outcome(self, check: PredicateCheck, status: int, output: str = "") -> State:
        """One of the ways in which `check` can come out."""
        fed = {each for each, _ in self.used}
        # Nothing is known about how this check takes an empty input, so it no longer shows a pass on nothing.
        vacant = frozenset(cause for cause in self.state.why(VACANT) if cause[0] not in fed)
        state = self.state.with_causes(VACANT, vacant)
        state = self.executor.write(state, self.context.stdout, output, self.used | {(check, Influence.OUTPUT)})
        return state.with_status(status, self.used | {(check, Influence.FAILED if status else Influence.HELD)})

    def either(self, check: PredicateCheck, question: Hashable = None, output: str = "", failure: int = 1) -> States:
        """Both outcomes, unless this path has already settled `question`."""
        if question in self.state.answers:
            return [self.outcome(check, self.state.answers[question] and failure, output)]
        ends = [self.outcome(check, 0, output), self.outcome(check, failure, output)]
        return ends if question is None else [end.answered(question, end.status) for end in ends]

    def stdin(self) -> tuple[CommandCall, str]:
        """What it finds on its input, which is then used up."""
        name = self.context.stdin
        if name is None or name not in self.state.files:
            return self.using(frozenset({(self.check(CheckKind.ENVIRONMENT), Influence.OUTPUT)})), self.unknown("input")
        return self.using(self.state.why(name)), self.state.files[name] or ""

    def presence(self, word: str) -> bool | None:
        """Whether a file exists, or None when that is up to the work."""
        path, tree = self.path(word), self.executor.tree
        if path in self.state.files:
            return self.state.files[path] is not None
        if path == "/dev/null" or in_tree(path) == "" or self.state.answers.get(("exists", path)) == 0:
            return True
        if self.state.answers.get(("exists", path)) == 1:
            return False
        inner = in_tree(path)
        if inner is None or self.executor.premise is Premise.ANYTHING or self._made_nearby(path):
            return None
        if self.executor.premise is Premise.NOTHING:
            return False
        if "*" in inner:
            return False if self.is_empty_glob(word) else None
        if tree is None or tree.has(inner):
            return None if tree is None else True
        return False if all(tree.lacks(each, self.state.disturbed) for each in self._readings(inner)) else None

    def is_empty_glob(self, pattern: str) -> bool:
        """Whether a pattern matches nothing in the tree as it is, nor anything that the script made."""
        tree, path = self.executor.tree, self.path(pattern)
        inner = in_tree(path)
        if (
            self.executor.premise is not Premise.AS_IT_IS
            or not tree
            or not inner
            or "{" in pattern
            or pattern[0] == "-"
        ):
            return False
        if not all(tree.matches_nothing(each, self.state.disturbed) for each in self._readings(inner)):
            return False
        return not any(fnmatchcase(made, path) for made in self.state.files)

    def _readings(self, path: str) -> list[str]:
        """What a path from the root would be if the predicate were started in any folder above itself."""
        folders = self.executor.predicate.path.split("/")[:-1]
        return ["/".join([*folders[:end], path]) for end in range(len(folders) + 1)]

    def _made_nearby(self, path: str) -> bool:
        """Whether the script has written a file under `path`."""
        return any(made.startswith(path + "/") for made in self.state.files)

    def vacant(self, check: PredicateCheck, reason: str, help: str, path: str = "") -> CommandCall:
        """Records that `check` found nothing to check."""
        self.executor.vacancies[check] = Vacancy(check.line, reason, help, path)
        return self.on(self.state.adding_causes(VACANT, frozenset({(check, Influence.FAILED)})))

    def over_nothing(self, lines: range) -> State:
        """Records that the loop on these lines had nothing to visit, if that was for want of files."""
        if self.executor.premise is not Premise.AS_IT_IS or self.context.line or not self.state.why(VACANT):
            return self.state
        source = max(self.state.why(VACANT), key=lambda cause: (cause[0].line, cause[0].argv))[0]
        check = PredicateCheck(CheckKind.EXISTS, ("loop",), lines.start)
        self.executor.empty_loops[check] = lines
        reason = f"the loop has nothing to visit, because {self.executor.vacancies[source].reason}"
        return self.vacant(check, reason, "count the rounds, and fail when there was none").state

    def disturbing(self) -> CommandCall:
        """After a program has run, any file may differ, except a temporary one that it was not told about."""
        state = self.state
        told = " ".join((*self.argv, state.folder, *(" ".join(state.variables.get(n, ())) for n in state.exported)))
        streams = (self.context.stdin, self.context.stdout, self.context.stderr)
        files = {
            path: text
            for path, text in state.files.items()
            if path in streams or path[0] == "|" or (path.startswith(TEMPORARY) and path[:4] not in told)
        }
        return self.on(state._replace(files=files, answers={}, disturbed=True))

    def program(self, kind: CheckKind = CheckKind.RUN) -> States:
        """Runs something whose result is up to the work. One that has just failed fails again."""
        call = self.stdin()[0] if self.context.stdin else self
        for word in self.argv[1:]:
            call = call.using(self.state.why(self.path(word)))
        check, question = call.check(kind), ("ran", self.argv, self.state.folder, self.context.stdin)
        repeated = question in self.state.answers and not self.state.exported and not self.context.stdin
        call = call.disturbing()
        if self.context.stderr != self.context.stdout:
            causes = call.used | {(check, Influence.OUTPUT)}
            call = call.on(self.executor.write(call.state, self.context.stderr, call.unknown("errors"), causes))
        failure = call.outcome(check, FAILED, call.unknown()).answered(question, FAILED)
        return [failure] if repeated else [call.outcome(check, 0, call.unknown()), failure]
