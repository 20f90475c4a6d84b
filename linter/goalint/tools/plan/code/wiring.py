"""Holds a plan's code against the repository: calls of what is not there, and set-up code that nothing calls.

store.FetchAll(ids)        # `store` is the repository's own package, and neither it nor a step has `FetchAll`
def init_metrics(): ...    # no step, no other block and no file of the repository calls it
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.guards.naming import words_of
from goalint.analyses.plans.purposes import Purpose
from goalint.engine.facts.nodes import Field, Function, Name
from goalint.engine.link.files import Definition
from goalint.tools.plan.code.fault import Fault
from goalint.tools.plan.code.tree import PlanCode, PlannedCall, title
from goalint.tools.plan.codebase import Codebase
from goalint.tools.plan.packages import is_standard

_ACTS_WHEN_CALLED = frozenset(
    {"init", "initialize", "setup", "start", "register", "install", "cleanup", "prune", "purge", "migrate", "enforce"}
)
"""A function whose name starts with one of these has no use but to be called by the product."""
_DESCRIBES = re.compile(r"(?i)(?:produces|expected)\b")
"""Matches the start of `Produces: init_metrics()`, which is no step that calls it."""


def unknown_callees(code: PlanCode, repository: Codebase) -> Iterator[Fault]:
    for call in code.calls:
        home = _own_package(call, repository)
        # Any mention that is no call through a package may be the step that writes it. A type implies its `New`.
        unqualified = re.compile(rf"(?<![\w.]){re.escape(call.method)}\b|\btype {call.method.removeprefix('New')} ")
        if home and not repository.spells(call.method) and not unqualified.search(code.plan.text):
            attack = f"The plan's code calls {call.spelling}, which is not in `{home}`, and no step writes it."
            fault = code.fault("missing-symbol", call.where, call.node, attack, "Call what exists, or add that step.")
            if not repository.is_planned_elsewhere(call.method):
                yield fault._replace(subject=call.spelling)


def _own_package(call: PlannedCall, repository: Codebase) -> str | None:
    """The package or module of the repository that a call goes through."""
    match call.node.callee:
        case Field(Name(package)) if not is_standard(package):
            support = call.where.file.support
            imported = call.name.rpartition(".")[0] or package
            if support.folder_is_namespace:
                own = [path for path in repository.paths_named(package) if f"/{imported}".endswith(f"/{path}")]
                homes = own if call.name else repository.paths_named(package)
                homes = [each for each in homes if repository.is_imported(each)]
            else:  # With no import, the name is as likely a variable's.
                homes = repository.paths_named(f"{imported.replace('.', '/')}.py") if "." in imported else []
            return homes[0] if len(homes) == 1 and not repository.program.vendored(f"{homes[0]}/") else None
    return None


def unwired_code(code: PlanCode, repository: Codebase) -> Iterator[Fault]:
    for function in code.functions:
        words = words_of(function.name)
        is_decorated = isinstance(function.node, Function) and function.node.decorators
        if len(words) < 2 or words[0] not in _ACTS_WHEN_CALLED or is_decorated or function.owner:
            continue
        if not _is_named_again(code, function) and not repository.spells(function.name):
            attack = f"The plan writes {title(function)}, and no step calls it from the product, so it never runs."
            yield code.fault(
                "unwired-code", function, function.node, attack, "Add the step that calls it, and say where."
            )


def _is_named_again(code: PlanCode, function: Definition) -> bool:
    name = re.compile(rf"\b{re.escape(function.name)}\b")
    own = code.block_of(function)
    if any(
        function.name in each.words for each in code.definitions if each.file is function.file and each is not function
    ):
        return True
    blocks = (block.text for block in code.blocks if block.is_product and block is not own)
    steps = (
        each.words for each in code.plan.prose if each.purpose is Purpose.STEP and not _DESCRIBES.match(each.words)
    )
    return any(map(name.search, (*blocks, *steps)))
