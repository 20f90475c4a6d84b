"""Turns a policy file's text into a `Policy`, or says what is wrong with it and where."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable
from typing import NoReturn

from goalint.base.errors import GoalintError, Unreadable
from goalint.base.findings import Level
from goalint.base.places import Site
from goalint.base.spelling import nearest
from goalint.base.yamlfile import Node, parse_typed_yaml
from goalint.repo.policy.model import (
    BUILT_IN_METRICS,
    DEFAULT_EVALS,
    FULL_NAME,
    OFF,
    EnvPolicy,
    LoaderRow,
    MetricPolicy,
    Policy,
    RegistrySource,
)

Keys = tuple[str, ...]

REVIEW_NUMBERS = {
    "mutation_kill_threshold": (0, 100),
    "mutation_timeout": (0, 86_400),
    "max_mutations_per_function": (0, 100_000),
    "max_adversarial_tests": (0, 100_000),
    "p1_threshold": (0, 100_000),
}
PERSISTENCE = ("auto", "always", "never", "ask")
KNOWN_KEYS: dict[Keys, Keys] = {
    (): ("version", "env", "protected", "evals", "exclude", "rules", "review", "metrics", "plans"),
    ("env",): ("prefixes", "registry", "ipc", "allow", "loaders"),
    ("env", "registry"): ("path", "pattern"),
    ("env", "ipc"): ("markers", "keys"),
    ("env", "loaders"): ("function", "key", "prefix"),
    ("metrics", "NAME"): ("ratchet", "calls", "keys", "registry"),
    ("metrics", "NAME", "keys"): ("function", "key", "prefix"),
    ("metrics", "NAME", "registry"): ("path", "pattern"),
    ("review",): (*REVIEW_NUMBERS, "test_persistence"),
}
LEVELS = (*(level.value for level in reversed(Level)), OFF)


def parse_policy(text: str, path: str) -> Policy:
    """The policy that `text` holds. `path` names the file in errors and findings."""
    try:
        return _PolicyReader(path).policy(parse_typed_yaml(text))
    except Unreadable as error:
        raise GoalintError(f"{path}:{error.line}: {error.reason}") from None


def _refuse(node: Node, reason: str) -> NoReturn:
    raise Unreadable(reason, node.line)


def _name(keys: Keys) -> str:
    return f"`{'.'.join(keys)}`" if keys else "the policy"


def _known_in(keys: Keys) -> Keys:
    return KNOWN_KEYS[("metrics", "NAME", *keys[2:]) if keys[:1] == ("metrics",) else keys]


def _unknown_key(key: str, keys: Keys) -> str:
    """The error for a key that its section lacks, with the section or the spelling that was likely meant."""
    homes = [(*section, key) for section, known in KNOWN_KEYS.items() if key in known]
    close = nearest(key, _known_in(keys), cutoff=0.6)
    if homes and not close:
        return f"unknown key {key!r} in {_name(keys)}; did you mean {_name(homes[0])}? Check its indentation"
    return f"unknown key {key!r} in {_name(keys)}; did you mean {close or nearest(key, _known_in(keys))!r}?"


class _PolicyReader:
    """Checks each section of a policy as it reads it, and notes the line of each setting."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._lines: dict[Keys, int] = {}

    def policy(self, root: Node) -> Policy:
        top = self._section(root, ())
        if "version" in top and top["version"].text not in ("1", "1.0"):
            _refuse(top["version"], f"version {top['version'].text!r} is not supported; write `version: 1`")

        def patterns(key: str) -> Keys:
            return self._texts(top.get(key), (key,), _check_path_pattern)

        return Policy(
            path=self._path,
            env=self._env(top["env"]) if "env" in top else None,
            protected=patterns("protected") if "protected" in top else None,
            evals=patterns("evals") if "evals" in top and not top["evals"].is_null else DEFAULT_EVALS,
            exclude=patterns("exclude"),
            rules=self._rules(top.get("rules")),
            review=self._review(top.get("review")),
            lines=self._lines,
            metrics=self._metrics(top.get("metrics")),
            plans=patterns("plans"),
        )

    def _env(self, node: Node) -> EnvPolicy:
        env = self._section(node, ("env",))
        ipc = self._section(env.get("ipc"), ("env", "ipc"))
        return EnvPolicy(
            prefixes=self._texts(env.get("prefixes"), ("env", "prefixes"), _check_key),
            registry=tuple(map(self._registry, self._list(env.get("registry"), ("env", "registry")))),
            ipc_markers=self._texts(ipc.get("markers"), ("env", "ipc", "markers")),
            ipc_keys=self._texts(ipc.get("keys"), ("env", "ipc", "keys"), _check_key),
            allow=self._texts(env.get("allow"), ("env", "allow")),
            loaders=tuple(map(self._loader, self._list(env.get("loaders"), ("env", "loaders")))),
        )

    def _metrics(self, node: Node | None) -> dict[str, MetricPolicy]:
        found: dict[str, MetricPolicy] = {}
        for written, value in self._mapping(node, ("metrics",)).items():
            name, line = written.strip().lower(), self._lines["metrics", written]
            if not re.fullmatch(r"[a-z][\w.-]*", name) or name in found:
                raise Unreadable(f"{written!r} cannot name a metric; write a word such as `old-client`, once", line)
            self._lines["metrics", name] = line
            found[name] = self._metric(value, name)
        return found

    def _metric(self, node: Node, name: str) -> MetricPolicy:
        keys = ("metrics", name)
        own = self._section(node, keys)
        if "ratchet" in own and own["ratchet"].boolean is None:
            _refuse(own["ratchet"], f"`metrics.{name}.ratchet` must be true or false")
        metric = MetricPolicy(
            ratchet="ratchet" in own and bool(own["ratchet"].boolean),
            calls=self._texts(own.get("calls"), (*keys, "calls"), _check_function),
            keys=tuple(self._loader(each, (*keys, "keys")) for each in self._list(own.get("keys"), (*keys, "keys"))),
            registry=tuple(
                self._registry(each, (*keys, "registry"))
                for each in self._list(own.get("registry"), (*keys, "registry"))
            ),
        )
        for row in metric.keys:
            _check_function(own["keys"], row.function)
        if name in BUILT_IN_METRICS and metric[1:] != MetricPolicy()[1:]:
            _refuse(node, f"`{name}` is built in, and takes only `ratchet`; give your own metric another name")
        if metric.ratchet and name in ("symbols", "coverage"):
            _refuse(own["ratchet"], f"`{name}` cannot be ratcheted, since a tree alone has no such count")
        if (metric.calls and metric.keys) or (metric.registry and not metric.keys):
            _refuse(node, f"{_name(keys)} takes either `calls`, or `keys` with an optional `registry`")
        return metric

    def _registry(self, node: Node, keys: Keys = ("env", "registry")) -> RegistrySource:
        row = {"path": node} if node.text else self._section(node, keys)
        if "path" not in row:
            _refuse(node, f"each entry of {_name(keys)} needs a `path`")
        path = posixpath.normpath(self._text(row["path"], (*keys, "path")).replace("\\", "/"))
        _check_path_pattern(row["path"], path)
        pattern = None
        if "pattern" in row and not row["pattern"].is_null:
            pattern = self._text(row["pattern"], (*keys, "pattern"))
            _check_row_pattern(row["pattern"], pattern)
        self._lines[*keys, path] = node.line
        return RegistrySource(path, pattern, Site(self._path, row.get("pattern", node).line))

    def _loader(self, node: Node, keys: Keys = ("env", "loaders")) -> LoaderRow:
        row = {"function": node} if node.text else self._section(node, keys)
        if "function" not in row:
            _refuse(node, f"each entry of {_name(keys)} needs a `function`")
        function = self._text(row["function"], (*keys, "function"))
        key = self._text(row["key"], (*keys, "key")) if "key" in row else "0"
        if not (key.isidentifier() or (key.isdecimal() and len(key) < 4)):
            _refuse(row["key"], "a loader's `key` is an argument's position, from 0, or its name")
        prefix = self._text(row["prefix"], (*keys, "prefix")) if "prefix" in row and row["prefix"].value else ""
        self._lines[*keys, function] = node.line
        return LoaderRow(function, int(key) if key.isdecimal() else key, prefix)

    def _rules(self, node: Node | None) -> dict[str, str]:
        levels = {}
        for selector, value in self._mapping(node, ("rules",)).items():
            level = OFF if value.boolean is False else value.keyword
            if not selector.strip():
                _refuse(value, "`rules` has an empty key; name a rule")
            if level not in LEVELS:
                _refuse(value, f"the level of {selector} is {value.text or ''!r}; write one of {', '.join(LEVELS)}")
            levels[selector] = level
        return levels

    def _review(self, node: Node | None) -> dict[str, object]:
        settings: dict[str, object] = {}
        for key, value in self._section(node, ("review",)).items():
            if key in REVIEW_NUMBERS:
                number, (low, high) = Node(value.text or "").plain(), REVIEW_NUMBERS[key]
                if isinstance(number, bool) or not isinstance(number, int | float) or not low <= number <= high:
                    _refuse(value, f"`review.{key}` must be a number from {low} to {high}")
                settings[key] = number
            else:
                settings[key] = value.keyword
                if settings[key] not in PERSISTENCE:
                    _refuse(value, f"`review.{key}` must be one of {', '.join(PERSISTENCE)}")
        return settings

    def _section(self, node: Node | None, keys: Keys) -> dict[str, Node]:
        entries = self._mapping(node, keys)
        for key in entries:
            if key not in _known_in(keys):
                raise Unreadable(_unknown_key(key, keys), self._lines[*keys, key])
        return entries

    def _mapping(self, node: Node | None, keys: Keys) -> dict[str, Node]:
        if node is None or node.is_null:
            return {}
        if not isinstance(node.value, dict):
            _refuse(node, f"{_name(keys)} must be a mapping of `key: value` lines")
        self._lines.update(((*keys, key), line) for key, line in node.key_lines.items())
        return node.value

    def _list(self, node: Node | None, keys: Keys) -> Iterable[Node]:
        if node is None or node.is_null:
            return ()
        if not isinstance(node.value, list):
            example = f'["{node.text}"]' if node.text else "lines that start with `- `"
            _refuse(node, f"{_name(keys)} must be a list, such as {example}")
        return node.value

    def _texts(self, node: Node | None, keys: Keys, check: Callable[[Node, str], None] | None = None) -> Keys:
        texts = []
        for element in self._list(node, keys):
            texts.append(self._text(element, keys))
            self._lines[*keys, texts[-1]] = element.line
            if check:
                check(element, texts[-1])
        return tuple(dict.fromkeys(texts))

    def _text(self, node: Node, keys: Keys) -> str:
        if not (node.text and node.text.strip()):
            _refuse(node, f"{_name(keys)} needs text here; quote a value that starts with `!`, `#`, `[` or `{{`")
        return node.text.strip("\n")


def _check_key(node: Node, key: str) -> None:
    if not re.fullmatch(r"[\w.-]+", key):
        _refuse(node, f"{key!r} cannot be part of a key; write plain names with no wildcard, one an entry")


def _check_function(node: Node, name: str) -> None:
    if not re.fullmatch(FULL_NAME, name):
        _refuse(node, f"{name!r} is not a function's full name, such as `shop.legacy.fetch` or `net/http.Client.Get`")


def _check_path_pattern(node: Node, pattern: str) -> None:
    if ".." in pattern.split("/") or pattern.startswith("./"):
        _refuse(node, f"{pattern!r} can match nothing; write it from the repository's root, with no `./` or `..`")
    # Only these characters can make a pattern invalid, and importing pathspec is slow.
    if any(letter in pattern for letter in "[\\!"):
        from pathspec import GitIgnoreSpec

        try:
            valid = GitIgnoreSpec.from_lines([pattern]).patterns[0].include is not None
        except (ValueError, re.error):
            valid = False
        if not valid:
            _refuse(node, f"{pattern!r} is not a valid gitignore pattern")


def _check_row_pattern(node: Node, pattern: str) -> None:
    try:
        groups = re.compile(pattern).groups
    except (re.error, OverflowError, RecursionError) as error:
        _refuse(node, f"the registry pattern {pattern!r} is not a valid regular expression: {error}")
    if not groups:
        _refuse(node, f"the registry pattern {pattern!r} has no group; put parentheses around the key")
