"""Makes a `Reads` row for each function that a policy names under `env.loaders`, as one that reads a given key."""

from __future__ import annotations

import re
from dataclasses import dataclass

from goalint.analyses.env.libraries.rows import Reads, Row
from goalint.engine.link.names import External
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import Term
from goalint.repo.policy.model import LoaderRow


@dataclass(frozen=True)
class Loads(Reads):
    """A `Reads` whose `key` does not count a method's receiver, since a policy counts as a call is written."""

    def key_of(self, solver: Solver, given: Arguments) -> Term:
        receiver = solver.objects.type_of(given.get(solver, 0))
        is_method = receiver == External(self.name.rpartition(".")[0])
        return super().key_of(solver, given._replace(values=given.values[is_method:]))


def loader_rows(loader: LoaderRow) -> list[Row]:
    name = re.sub(r"/v\d+\.", ".", loader.function)  # Drops a Go module's major version, as in `lib/v2.Get`.
    owner, _, word = name.rpartition(".")
    position, keyword = (loader.key, "key") if isinstance(loader.key, int) else (None, loader.key)
    # An object that a class outside the tree makes is known as the result of calling it.
    return [Loads(each, position, keyword, loader.prefix) for each in (name, f"{owner}().{word}")]
