"""Writes calls of one Python function: the plain one, those with a hostile argument, and those with a fault.

For `def save(db: Database, n: int)` in `shop.py`, the plain call is `shop.save(fake_db, 2)`, and a hostile one passes
0. `fake_db` is a stand-in: a mock (`stand_ins.py`), which a fault makes fail. A collaborator is an object that stands
for the outside world, as `db` does. Library calls are patched with stand-ins too. All of it is source code, as text.
"""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator, Mapping, Sequence

from goalint.engine.facts.nodes import Function, Op, walk
from goalint.tools.review.inputs.dependencies import DependencyKind, collaborator_kind, qualified, uses_of
from goalint.tools.review.inputs.functions import ChangedFunction
from goalint.tools.review.probes.cases import (
    MARKER,
    MOST_CASES,
    SQL_INJECTION,
    Case,
    Stress,
    Unprobeable,
    Value,
    runs_on_purpose,
)
from goalint.tools.review.probes.values import Values, variations
from goalint.tools.review.python.files import driven
from goalint.tools.review.python.guesses import boundaries, examples, guess, looked_up_keys
from goalint.tools.review.python.modules import Declaration, Module, Modules
from goalint.tools.review.python.stand_ins import InjectedFault, PythonStandIn
from goalint.tools.review.python.terms import from_source
from goalint.tools.review.python.values import MOCK, PythonTypes, guess_by_name, parameters
from goalint.tools.review.search.terms import Kind, Term

_HARMLESS = (
    r"(.*\.)?(staticmethod|classmethod|property|cached_property|cache|lru_cache|contextmanager|override|final)\b.*"
)
"""A decorator that a probe can call through: `functools.lru_cache(8)`."""
_COMPARISONS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__")


class PythonCalls:
    def __init__(
        self, function: ChangedFunction, modules: Modules, module: Module, tests: Sequence[ast.Module]
    ) -> None:
        self._function, self._module = function, module
        self.node = node_of(module.tree, function)
        self._decorators = [ast.unparse(each) for each in self.node.decorator_list]
        self._require_callable()
        self.types = PythonTypes(modules, module, looked_up_keys(self.node))
        self.stand_ins: list[PythonStandIn] = []
        self._patches: list[str] = []
        has_receiver = bool(function.definition.owner) and "staticmethod" not in self._decorators
        named = parameters(self.node)[1 if has_receiver else 0 :]
        self._positional = [each.arg for each, _ in named if each not in self.node.args.kwonlyargs]
        from_tests = examples(tests, self.node.name, self._positional)
        self._defaults = {each.arg for each, default in named if default}
        self._arguments = {each.arg: self._values(each, default, from_tests.get(each.arg)) for each, default in named}
        self._add_other_stand_ins()
        self._owner = self._instance(modules)

    def _require_callable(self) -> None:
        if unknown := [each for each in self._decorators if not re.fullmatch(_HARMLESS, each)]:
            raise Unprobeable(f"@{unknown[0].partition('(')[0]} decides how it is called")
        if "." in self._function.definition.owner:
            raise Unprobeable("it belongs to a nested class")

    def _values(self, parameter: ast.arg, default: ast.expr | None, example: ast.expr | None) -> Values:
        """A stand-in, or values by the annotation, or a guess. `example` is what a test passes for the parameter."""
        name, annotation = parameter.arg, parameter.annotation
        values = self.types.of(self._module, annotation)
        takes_none = default is not None and ast.unparse(default) == "None"
        if values is MOCK or (values is None and not example) or self._is_collaborator(name, annotation, values):
            declared = ast.unparse(annotation) if annotation else ""
            if stand_in := self._collaborator(name, declared, only_known=values is None):
                return Values(stand_in.variable, real=False)
        if values is None:
            values = guess(self.types, name, example or (None if takes_none else default), self.node)
            values = values._replace(hostile=(*values.hostile, Value("None", Stress.UNDECLARED)))
        edges = [code for code in boundaries(self.node, name) if code[0].isdigit() == values.plain[0].isdigit()]
        hostile = [*([Value("None")] if takes_none else []), *values.hostile]
        if values.plain in ("2", "2.5", "'abc'"):  # The plain values of int, float and str.
            hostile += map(Value, edges)
        if values.plain == "'abc'" and re.search(r"url|uri|endpoint", name):
            values = values._replace(plain="'http://service.invalid/a'")
        if values.plain == "'abc'" and isinstance(default, ast.Constant) and isinstance(default.value, str):
            # A text with a default is mostly a format or a mode, which few other texts could be.
            return Values(ast.unparse(default), tuple(map(Value, edges)), values.real)
        return Values(ast.unparse(example) if example else values.plain, tuple(hostile), values.real)

    def _is_collaborator(self, name: str, annotation: ast.expr | None, values: Values | None) -> bool:
        """A class of the project that stands for the outside world is mocked, not built."""
        built = (
            values is not None and re.match(r"[\w.]+\.[A-Z]\w*\(", values.plain) and not values.plain.startswith("io.")
        )
        return bool(
            built and annotation and collaborator_kind(self._function.definition.file, "", ast.unparse(annotation))
        )

    def _collaborator(self, spelt: str, declared: str, only_known: bool) -> PythonStandIn | None:
        """A stand-in for `spelt`, if the body calls it or a method of it. With `only_known`, a method is not enough
        unless `uses_of` takes `spelt` for a dependency.
        """
        file = self._function.definition.file
        kind = collaborator_kind(file, spelt, declared)
        calls = rf"(?<![\w.]){re.escape(spelt)}(\.\w+)?\("
        known = any(use.name == spelt for use in uses_of(self._function.definition))
        called = re.search(rf"(?<![\w.]){re.escape(spelt)}\(", ast.unparse(self.node))
        if not re.search(calls, ast.unparse(self.node)) or (only_known and not known and not called):
            return None
        return self._stand_in(spelt, qualified(file, declared) or spelt, kind, called=False)

    def _stand_in(self, spelt: str, name: str, kind: DependencyKind | None, called: bool) -> PythonStandIn:
        variable = "fake_" + re.sub(r"\W", "_", spelt.removeprefix("self.").strip("_"))
        self.stand_ins.append(PythonStandIn(self.node, variable, spelt, name, kind, called))
        return self.stand_ins[-1]

    def _add_other_stand_ins(self) -> None:
        """Those for what is no parameter: a library's function, a variable of the module, a field of `self`."""
        module, top = self._module.name, {each.id for each in _assigned(self._module.tree)}
        for use in uses_of(self._function.definition):
            spelt = use.callee if use.is_library else use.name
            if any(each.spelt == spelt for each in self.stand_ins):
                continue
            if use.is_library:
                variable = self._stand_in(spelt, use.name, use.kind, called=True).variable
                in_module = spelt.isidentifier() and not use.name.startswith("pathlib.")
                target = f"{module}.{spelt}" if in_module else use.name
                self._patches.append(f"mock.patch({target!r}, {variable}, create=True)")
            elif spelt in top:
                variable = self._stand_in(spelt, spelt, use.kind, called=False).variable
                self._patches.append(f"mock.patch('{module}.{spelt}', {variable})")
            elif re.fullmatch(r"self\.\w+", spelt) and not self._holds_a_container(spelt):
                self._stand_in(spelt, spelt, use.kind, called=False)

    def _holds_a_container(self, spelt: str) -> bool:
        # Finds `self.cache = {}`, `self.queue: list = []` or `self.store = defaultdict(`.
        assignment = rf"{re.escape(spelt)}(: [^=\n]+)? = ([\[{{]|\w*[dD]ict\()"
        return bool(re.search(assignment, ast.unparse(self._module.tree)))

    def _instance(self, modules: Modules) -> Values | None:
        """The object that a method is called on."""
        owner = self._function.definition.owner
        if not owner or self.node.name == "__init__" or {"staticmethod", "classmethod"} & set(self._decorators):
            return None
        found = modules.lookup(self._module, owner)
        if not isinstance(found, Declaration) or not isinstance(found.node, ast.ClassDef):
            raise Unprobeable(f"its class {owner} is not at the top of its module")
        mocked = {each.spelt.removeprefix("self.").strip("_"): each.variable for each in self.stand_ins}
        fields, real = [], True
        for module, name, annotation, optional in self.types.constructor(found):
            values = self.types.of(module, annotation, depth=1)
            if name not in mocked and (values is None or values is MOCK) and not optional:
                stand_in = self._collaborator(f"self.{name}", "", only_known=False)
                uses_text = re.search(
                    rf"self\._?{name}\.(strip|split|lower|upper|append|items|get)\(", ast.unparse(self.node)
                )
                if stand_in and uses_text:
                    self.stand_ins.remove(stand_in)
                elif stand_in:
                    mocked[name] = stand_in.variable
            if name in mocked or not optional:
                values = MOCK._replace(plain=mocked[name]) if name in mocked else values or guess_by_name(name)
                fields.append(f"{name}={values.plain}")
                real = real and values.real
        return Values(f"{self.types.spelling(found)}({', '.join(fields)})", real=real)

    @property
    def well_typed(self) -> bool:
        return not self.stand_ins and self._owner is None and self._has_real_arguments

    @property
    def _has_real_arguments(self) -> bool:
        return all(each.real for each in self._arguments.values())

    @property
    def _is_property(self) -> bool:
        return any(each.endswith("property") for each in self._decorators)

    @property
    def _callee(self) -> str:
        definition = self._function.definition
        path = [self._module.name, definition.owner, "" if definition.name == "__init__" else definition.name]
        return f"subject.{definition.name}" if self._owner else ".".join(filter(None, path))

    def plain(self) -> Case:
        return self._case("ordinary arguments", Stress.PLAIN, {})

    def hostile(self) -> Iterator[Case]:
        return (self._case(*variation) for variation in variations(self._arguments))

    def terms(self) -> list[Term]:
        """The plain call and the hostile ones, for a search. One with a guessed argument is `undeclared`."""
        if self.stand_ins or any(each.endswith("contextmanager") for each in self._decorators):
            return []
        varied = [chosen for _, stress, chosen in variations(self._arguments) if stress is Stress.EDGE_VALUE]
        calls = [
            self._term({}),
            *(self._term(chosen) for chosen in varied[:MOST_CASES] if not self._injected(chosen)),
        ]
        return [each for each in calls if not any("Mock" in part.value for part in each.walk())]

    def _term(self, chosen: Mapping[str, str]) -> Term:
        parts = []
        for name, values in self._arguments.items():
            part = from_source(chosen.get(name, values.plain), name if name in self._positional else f"{name}=")
            left_out = name in self._defaults and name not in chosen
            parts.append(Term(Kind.DEFAULT, parts=(part._replace(name=""),), name=part.name) if left_out else part)
        modules, guessed = " ".join(sorted({self._module.name, *self.types.imports})), not self._has_real_arguments
        if self._owner is None:
            return Term(Kind.CALL, self._callee, tuple(parts), type=modules, undeclared=guessed)
        receiver = from_source(self._owner.plain, "self")._replace(type=modules)
        if self.node.name in _COMPARISONS and not self.node.args.args[-1].annotation and not chosen:
            parts = [receiver._replace(name=part.name) for part in parts]
        access = "attribute" if self._is_property else ""
        return Term(Kind.METHOD, self.node.name, (receiver, *parts), type=access, undeclared=guessed)

    def faulty(self, fault: InjectedFault) -> Case:
        case = self._case(fault.label, fault.stress, {}, fault.setting)
        return case._replace(fault_reached=fault.reached, writes=fault.writes)

    def _case(self, label: str, stress: Stress, chosen: Mapping[str, str], fault: str = "") -> Case:
        setup = [line for each in self.stand_ins for line in each.setup] + ([fault] if fault else [])
        if self._owner:
            setup.append(f"subject = {self._owner.plain}")
            attributes = [each for each in self.stand_ins if each.spelt.startswith("self.")]
            unset = (each for each in attributes if f"={each.variable}" not in self._owner.plain)
            setup += [f"{each.spelt.replace('self', 'subject', 1)} = {each.variable}" for each in unset]
        setup += [f"cleanup.enter_context({patch})" for patch in self._patches]
        leaked = [each.leaked for each in self.stand_ins if each.leaked]
        leaks = " or ".join(f"({each})" if len(leaked) > 1 else each for each in leaked)
        return Case(label, stress, tuple(setup), self._call(chosen), leaked=leaks, injected=self._injected(chosen))

    def _injected(self, chosen: Mapping[str, str]) -> str:
        """A condition that holds if an injection string among the `chosen` arguments ran as code."""
        text = "".join(code for name, code in chosen.items() if not runs_on_purpose(name))
        if SQL_INJECTION in text:
            return " or ".join(each.injected for each in self.stand_ins if each.injected)
        return f"os.path.exists({MARKER!r})" if MARKER in text else ""

    def _call(self, chosen: Mapping[str, str]) -> str:
        given, skipped = [], False
        for name, values in self._arguments.items():
            optional = name in self._defaults and not values.plain.startswith("fake_")
            if name not in chosen and optional:
                skipped = True
                continue
            code = chosen.get(name, values.plain)
            given.append(code if name in self._positional and not skipped else f"{name}={code}")
        return self._run_to_end(self._callee if self._is_property else f"{self._callee}({', '.join(given)})")

    def _run_to_end(self, call: str) -> str:
        """A coroutine, a generator or a context manager does nothing until it is awaited, iterated or entered."""
        node = self._function.definition.node
        assert isinstance(node, Function)
        generates = any(isinstance(each, Op) and each.op.startswith("yield") for each in walk(node.body))
        if node.is_async and generates:
            raise Unprobeable("it is an asynchronous generator")
        if any(each.endswith("contextmanager") for each in self._decorators):
            return f"{call}(lambda: None)()"
        return driven(call, "iterate" if generates else "await" if node.is_async else "")


def node_of(tree: ast.Module, function: ChangedFunction) -> ast.FunctionDef | ast.AsyncFunctionDef:
    first, last = function.lines
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and first <= node.lineno <= last:
            return node
    raise Unprobeable(f"it was not found in {os.path.basename(function.path)}")


def _assigned(tree: ast.Module) -> Iterator[ast.Name]:
    """The module's variables that hold what a call gave, as a connection is made."""
    for node in tree.body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.Call | ast.Constant):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            yield from (target for target in targets if isinstance(target, ast.Name))
