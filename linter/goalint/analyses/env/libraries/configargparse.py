"""ConfigArgParse: `env_var`, and the names that `auto_env_var_prefix` derives from flags.

    parser = configargparse.ArgParser(auto_env_var_prefix="app_")
    parser.add("--token", env_var="TOKEN")      # reads TOKEN
    parser.add("-n", "--dry-run")               # reads APP_DRY_RUN

The calls are found by name (`by_name.py`). A flag of an unknown parser takes each prefix that the program gives.
"""

from __future__ import annotations

from collections.abc import Iterator

from goalint.analyses.env.effects import TracedEffect
from goalint.analyses.env.libraries.arguments import members, texts, values
from goalint.analyses.env.libraries.by_name import Unfollowed, by_name
from goalint.analyses.env.libraries.config_calls import ConfigCall, Configures
from goalint.analyses.env.libraries.rows import Makes, ReturnsReceiver, Row, Searches
from goalint.engine.link.words import ASSIGNED
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import HOLE_MARK, NIL, TRUE, UNKNOWN, Declared, Made, Opaque, Term, Text

_PARSER = "configargparse.ArgumentParser"
_CLASSES = ("ArgumentParser", "ArgParser", "Parser")
_SINGLETONS = (
    "init_argument_parser initArgumentParser get_argument_parser getArgumentParser get_arg_parser getArgParser"
)
_PREFIX = "auto_env_var_prefix"
_PLAIN_PARSER = Opaque(Declared(None, "argparse.ArgumentParser()"))


def _prefixes(solver: Solver, parser: Term, everywhere: list[Term]) -> list[Term]:
    if isinstance(parser, Made):
        return values(solver, Arguments.of(parser).get(solver, None, _PREFIX, NIL))
    return [] if parser == _PLAIN_PARSER else everywhere


def _derive(solver: Solver, configs: list[ConfigCall]) -> Iterator[TracedEffect]:
    makers = [config for config in configs if config.row.topic == "parser"]
    everywhere = [config.argument(0) for config in makers]
    inherited = [config.argument(0) for config in makers if config.argument(1) != NIL]  # It has `parents`.
    for config in (config for config in configs if config.row.topic != "parser"):
        flags = [text for each in members(solver, config.argument(0)) for text in texts(solver, each)]
        keys = [key for key in config.texts(solver, 1) if key.head]
        parsers = values(solver, config.receiver) or [UNKNOWN]
        is_evident = any(each.head.startswith("-") for each in flags) or any(key.exact for key in keys)
        if config.row.topic == "common" and not is_evident and not any(isinstance(each, Made) for each in parsers):
            continue
        long = [each for each in flags if each.head.startswith("--") or not each.exact]
        feeds = long[0].head if long and long[0].exact else ""
        yield from (config.read(key, feeds) for key in keys)
        if (keys and all(key.exact for key in keys)) or TRUE in config.arguments[2:]:
            continue
        # Only the first long flag counts, but a wrapper's list holds those of all its callers.
        names = long if config.argument(0).free else long[:1]
        given = dict.fromkeys([*inherited, *(each for one in parsers for each in _prefixes(solver, one, everywhere))])
        for prefix in (text for each in given if each != NIL for text in texts(solver, each)):
            for name in names:
                key = (prefix.head + name.head.strip("-")).replace("-", "_").upper()
                yield config.read(Text(key, prefix.origins + name.origins), "" if HOLE_MARK in key else name.head)


ROWS: list[Row] = [
    by_name(
        "configargparse",
        *(
            Configures(
                f"{_PARSER}.{name}", _derive, topic, keywords=("*", "env_var", "is_config_file", "is_config_file_arg")
            )
            for name, topic in (("add_argument", ""), ("add_arg", ""), ("add", "common"))
        ),
        *(
            Configures(f"configargparse.{name}", _derive, "parser", keywords=(_PREFIX, "parents"))
            for name in (_PREFIX, *_CLASSES, *_SINGLETONS.split())
        ),
    ),
    Searches("configargparse.Action.env_var", Unfollowed((f"{ASSIGNED}env_var",), beside="configargparse")),
    *(Makes(f"configargparse.{name}", _PARSER) for name in _CLASSES),
    *(ReturnsReceiver(f"{_PARSER}.add_{kind}_group") for kind in ("argument", "mutually_exclusive")),
    Makes(f"{_PARSER}.add_subparsers"),
    Makes(f"{_PARSER}.add_subparsers.add_parser", _PARSER),
]
SEEDS = ()
