"""Finds what a shell predicate can exit with, by symbolic execution. Nothing is run.

    ./app || true    # two paths, one for each outcome of ./app; both exit with 0, so the predicate cannot fail

The *work* is the code that the predicate grades. Each command whose result depends on it is a *check*, and forks the
path. A path has a `State` of its own, with exact strings in which unknown stretches are symbols (`unknowns`). The state
also records which checks each variable, each file and the status depend on: their *causes*.

`verdict` is the entry point. It builds on `executor` and `loops` (compound commands), `simple_commands` and `expansion`
(words). What does not depend on this kind of state is in `engine.shell`.
"""
