"""alecthomas/kingpin: `Envar`, and the names that `DefaultEnvars` derives from flags.

    app := kingpin.New("app", "").DefaultEnvars()
    app.Flag("token", "").Envar("TOKEN").String()       // reads TOKEN
    app.Command("run", "").Flag("dry-run", "").Bool()   // reads APP_DRY_RUN

The calls are found by name (`by_name.py`). A flag of an unknown application counts for each that has `DefaultEnvars`.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator

from goalint.analyses.env.effects import TracedEffect
from goalint.analyses.env.libraries.arguments import UNKNOWN_TEXT, texts, values
from goalint.analyses.env.libraries.by_name import by_name
from goalint.analyses.env.libraries.config_calls import ConfigCall, Configures
from goalint.analyses.env.libraries.rows import Makes, ReturnsReceiver, Row
from goalint.engine.facts.nodes import start_of
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import HOLE_MARK, UNKNOWN, Made, Outside, Text

_PATHS = ("github.com/alecthomas/kingpin", "gopkg.in/alecthomas/kingpin.v2")
_CHAINED = """DefaultEnvars Terminate Writer ErrorWriter UsageWriter UsageTemplate UsageFuncs Validate Version Author
Action PreAction Interspersed Command Alias Default Help HelpLong Hidden"""
"""The methods that return their application or one of its commands, which stands for the application here."""


def _applications(solver: Solver, config: ConfigCall) -> Iterator[tuple[Hashable, list[Text]]]:
    """Each application that a call is made on, or None if it is not known, and its names."""
    for each in values(solver, config.receiver) or [UNKNOWN]:
        if isinstance(each, Made) and each.args:
            yield each.head.place, texts(solver, each.args[0])
        else:
            # The package's own application is named after the executable.
            yield "global" if isinstance(each, Outside) else None, [UNKNOWN_TEXT]


def _chain(config: ConfigCall) -> tuple[Hashable, ...]:
    """What the calls in `app.Flag(…).Short(…).Envar(…)` have in common, then the calls of the wrappers around them."""
    (where, at), *callers = (frame.place for frame in config.traced.frames)
    return (where, start_of(at)), *callers


def _derive(solver: Solver, configs: list[ConfigCall]) -> Iterator[TracedEffect]:
    def calls(topic: str) -> list[ConfigCall]:
        return [config for config in configs if config.row.topic == topic]

    flags = [(config, name) for config in calls("flag") if config.arguments[1:] for name in config.texts(solver, 0)]
    feeds = {_chain(config): f"--{name.head}" for config, name in flags if name.exact}
    named = {_chain(config) for config in calls("none")}
    for config in calls("key"):
        for key in (each for each in config.texts(solver, 0) if each.head):
            named.add(_chain(config))
            yield config.read(key, feeds.get(_chain(config), ""))
    automatic = [each for config in calls("automatic") for each in _applications(solver, config)]
    for config, name in flags if automatic else ():
        if _chain(config) in named or _chain(config)[:1] in named:
            continue
        owners = {owner for owner, _ in _applications(solver, config)}
        for owner, prefixes in automatic:
            for prefix in prefixes if owner is None or owners & {owner, None} else ():
                spelled = re.sub(rf"[^a-zA-Z0-9_{HOLE_MARK}]+", "_", f"{prefix.head}_{name.head}").upper()
                yield config.read(Text(spelled, prefix.origins + name.origins), f"--{name.head}" if name.exact else "")


ROWS: list[Row] = [
    by_name(
        "kingpin",
        Configures(f"{_PATHS[0]}.Envar", _derive, "key"),
        Configures(f"{_PATHS[0]}.OverrideDefaultFromEnvar", _derive, "key"),
        Configures(f"{_PATHS[0]}.NoEnvar", _derive, "none"),
        Configures(f"{_PATHS[0]}.DefaultEnvars", _derive, "automatic"),
        Configures(f"{_PATHS[0]}.Flag", _derive, "flag"),
    ),
    *(Makes(f"{path}.New", f"{path}.Application") for path in _PATHS),
    *(ReturnsReceiver(f"{path}.Application.{name}") for path in _PATHS for name in _CHAINED.split()),
]
SEEDS = ()
