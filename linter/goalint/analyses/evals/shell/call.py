"""One command on one path, with its words expanded, and the ways in which it can end.

The model of a builtin or a tool takes a `CommandCall`, and returns a state for each outcome:

    call.exit_with(0, "ok")                                    # `echo -n ok` has one outcome
    call.pass_or_fail(call.check(CheckKind.EXISTS, "a.txt"))   # `ls a.txt` has two
    call.as_program()                                          # `./app` has two, and may also change any file

A *check* is a question whose answer may depend on the *work*, the code under test. The *causes* of a value are the
checks that it depends on. A call is never changed: `in_state` and `depending_on` give a new one.
"""

from __future__ import annotations

from collections.abc import Hashable
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple

from goalint.analyses.evals.model import CheckKind, PredicateCheck, Vacancy
from goalint.analyses.evals.shell.premises import Premise, absolute, in_tree
from goalint.analyses.evals.shell.state import FAILED, INPUTS, NONE, REACHED, VACANT, Causes, Context, Influence, State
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
    def causes(self) -> Causes:
        """The causes of its words, and of the input that it has read so far."""
        return self.state.causes_of(INPUTS)

    @property
    def origin(self) -> Hashable:
        """What tells this call from every other, for the names of its symbols."""
        return self.at, self.context.call_path

    def in_state(self, state: State) -> CommandCall:
        return self._replace(state=state)

    def depending_on(self, causes: Causes) -> CommandCall:
        """The call, after it has used something that depends on `causes`."""
        return self.in_state(self.state.adding_causes(INPUTS, causes))

    def unknown(self, purpose: str = "") -> str:
        """A symbol of this call's own. Each `purpose` has a different one."""
        return self.executor.unknowns.text((self.origin, purpose))

    def number(self, least: int = 0) -> str:
        """A symbol for an integer that is at least `least`."""
        return self.executor.unknowns.integer((self.origin, "count"), (least, least + 1))

    def path(self, word: str) -> str:
        return absolute(word, self.state.folder)

    def check(self, kind: CheckKind, *words: str) -> PredicateCheck:
        """Records a check on the files that `words` name. One on the script itself, or on `/tmp`, is a constant."""
        paths = tuple(inner for word in words if (inner := in_tree(self.path(word))))
        if len(words) == 1 and (paths == (self.executor.predicate.path,) or words[0] in _ALWAYS_THERE):
            kind = CheckKind.OWN
        check = PredicateCheck(kind, tuple(map(display, self.argv)), self.context.line or self.at.line, paths)
        self.executor.asked.add(check)
        return check

    def comparison(self) -> PredicateCheck:
        """Records a question about values, which is about the work only if they came from it."""
        return self.check(
            CheckKind.COMPARE if any(check.kind is not CheckKind.OWN for check, _ in self.causes) else CheckKind.OWN
        )

    def exit_with(self, status: int = 0, output: str = "") -> States:
        """Ends in a way that nothing but its words and input decides."""
        state = self.executor.write(self.state, self.context.stdout, output, self.causes)
        return [
            state.with_status(status, self.causes | state.causes_of(REACHED) if status else state.causes_of(REACHED))
        ]

    def known_answer(self, status: int, output: str = "") -> States:
        """Ends a question whose answer is already plain from its words and input."""
        check = self.comparison()
        causes = self.causes | {(check, Influence.FAILED if status else Influence.PASSED)} if self.causes else NONE
        return [self.executor.write(self.state, self.context.stdout, output, self.causes).with_status(status, causes)]

    def outcome(self, check: PredicateCheck, status: int, output: str = "") -> State:
        """One of the ways in which `check` can come out."""
        fed = {each for each, _ in self.causes}
        # This check may notice that its input is empty, so those that fed it no longer count as having found nothing.
        vacant = frozenset(cause for cause in self.state.causes_of(VACANT) if cause[0] not in fed)
        state = self.state.with_causes(VACANT, vacant)
        state = self.executor.write(state, self.context.stdout, output, self.causes | {(check, Influence.OUTPUT)})
        return state.with_status(status, self.causes | {(check, Influence.FAILED if status else Influence.PASSED)})

    def pass_or_fail(
        self, check: PredicateCheck, question: Hashable = None, output: str = "", failure: int = 1
    ) -> States:
        """Both outcomes, or only the earlier one if this path has already asked `question`, a key of `answers`."""
        if question in self.state.answers:
            return [self.outcome(check, self.state.answers[question] and failure, output)]
        ends = [self.outcome(check, 0, output), self.outcome(check, failure, output)]
        return ends if question is None else [end.answered(question, end.status) for end in ends]

    def stdin(self) -> tuple[CommandCall, str]:
        """What it finds on its input, which is then used up."""
        name = self.context.stdin
        if name is None or name not in self.state.files:
            return self.depending_on(frozenset({(self.check(CheckKind.ENVIRONMENT), Influence.OUTPUT)})), self.unknown(
                "input"
            )
        return self.depending_on(self.state.causes_of(name)), self.state.files[name] or ""

    def exists(self, word: str) -> bool | None:
        """Whether a file exists, by what the script did, what it asked before, and the premise. None if unknown."""
        path, tree = self.path(word), self.executor.tree
        if path in self.state.files:
            return self.state.files[path] is not None
        if path == "/dev/null" or in_tree(path) == "" or self.state.answers.get(("exists", path)) == 0:
            return True
        if self.state.answers.get(("exists", path)) == 1:
            return False
        inner = in_tree(path)
        if inner is None or self.executor.premise is Premise.ANYTHING or self._wrote_under(path):
            return None
        if self.executor.premise is Premise.NOTHING:
            return False
        if "*" in inner:
            return False if self.is_empty_glob(word) else None
        if tree is None or tree.has(inner):
            return None if tree is None else True
        return False if all(tree.lacks(each, self.state.program_ran) for each in self._possible_paths(inner)) else None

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
        if not all(tree.matches_nothing(each, self.state.program_ran) for each in self._possible_paths(inner)):
            return False
        return not any(fnmatchcase(made, path) for made in self.state.files)

    def _possible_paths(self, path: str) -> list[str]:
        """What a path from the root would be if the predicate were started in any folder above itself."""
        folders = self.executor.predicate.path.split("/")[:-1]
        return ["/".join([*folders[:end], path]) for end in range(len(folders) + 1)]

    def _wrote_under(self, path: str) -> bool:
        """Whether the script has written a file under `path`."""
        return any(made.startswith(path + "/") for made in self.state.files)

    def found_nothing(self, check: PredicateCheck, reason: str, help: str, path: str = "") -> CommandCall:
        """Records that `check` found nothing to check."""
        self.executor.vacancies[check] = Vacancy(check.line, reason, help, path)
        return self.in_state(self.state.adding_causes(VACANT, frozenset({(check, Influence.FAILED)})))

    def note_empty_loop(self, lines: range) -> State:
        """Records that the loop on these lines had nothing to visit, if that was for want of files."""
        if self.executor.premise is not Premise.AS_IT_IS or self.context.line or not self.state.causes_of(VACANT):
            return self.state
        source = max(self.state.causes_of(VACANT), key=lambda cause: (cause[0].line, cause[0].argv))[0]
        check = PredicateCheck(CheckKind.EXISTS, ("loop",), lines.start)
        self.executor.empty_loops[check] = lines
        reason = f"the loop has nothing to visit, because {self.executor.vacancies[source].reason}"
        return self.found_nothing(check, reason, "count the rounds, and fail when there was none").state

    def forgetting_files(self) -> CommandCall:
        """After a program has run, any file may differ, except a temporary one that it was not told about."""
        state = self.state
        told = " ".join((*self.argv, state.folder, *(" ".join(state.variables.get(n, ())) for n in state.exported)))
        streams = (self.context.stdin, self.context.stdout, self.context.stderr)
        # A temporary file is named by the first four letters of its path: `TEMPORARY`, a slash and a symbol.
        files = {
            path: text
            for path, text in state.files.items()
            if path in streams or path[0] == "|" or (path.startswith(TEMPORARY) and path[:4] not in told)
        }
        return self.in_state(state._replace(files=files, answers={}, program_ran=True))

    def as_program(self, kind: CheckKind = CheckKind.RUN) -> States:
        """Runs something whose result is up to the work. One that has just failed fails again."""
        call = self.stdin()[0] if self.context.stdin else self
        for word in self.argv[1:]:
            call = call.depending_on(self.state.causes_of(self.path(word)))
        check, question = call.check(kind), ("ran", self.argv, self.state.folder, self.context.stdin)
        repeated = question in self.state.answers and not self.state.exported and not self.context.stdin
        call = call.forgetting_files()
        if self.context.stderr != self.context.stdout:
            causes = call.causes | {(check, Influence.OUTPUT)}
            call = call.in_state(self.executor.write(call.state, self.context.stderr, call.unknown("errors"), causes))
        failure = call.outcome(check, FAILED, call.unknown()).answered(question, FAILED)
        return [failure] if repeated else [call.outcome(check, 0, call.unknown()), failure]
