"""Lists the commands, modules and paths with which a manifest starts a program, whatever its format.

    web: gunicorn shop.wsgi:app             # a Procfile
    [project.scripts] ab = "shop.ab:main"   # pyproject.toml
    services: {test: {command: pytest}}     # a compose file: left out, by the name of the service

Each format is read as values under a *trail* of names. A value counts when its key is one that starts something, such
as `command` or `ExecStart`, and no name in its trail or in the file's path says that it serves development.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from goalint.base.errors import Unreadable
from goalint.formats.ci.files import Format, format_of
from goalint.formats.dockerfiles import is_dockerfile, parse_dockerfile
from goalint.formats.model import file_name

if TYPE_CHECKING:
    from goalint.base.yamlfile import Node

_Values = Iterator[tuple[tuple[str, ...], str]]

_DEVELOPMENT = frozenset(
    """test tests testing e2e lint linter linters ci coverage tox nox pytest mypy ruff pylint flake8 golangci mkdocs
    readthedocs devcontainer lock""".split()  # noqa: SIM905
)
_LINE_FORMATS = (".ini", ".cfg", ".conf", ".service", ".container", ".env")
# Matches the end of `command`, `startCommand`, `ExecStartPre`, `wsgi-file` and `DJANGO_SETTINGS_MODULE`.
_STARTS = re.compile(
    r"(?i)(?:command|cmd|entrypoint|args|^exec\w*|module|app|[aw]sgi(?:.file)?|mount|daemon|handler|class|factory"
    r"|_target_|plugins?|modules|imports|backend|task|^(?:start|serve|env|environment|value|dockerfile))$"
)
# Matches the tables in which every value is an entry point, such as `project.scripts` and `options.entry_points`.
_ENTRY_POINTS = re.compile(r"(?:project|tool\.poetry)\.(?:(?:gui-)?scripts|plugins)|\w+\.entry.points|processes")


def is_launch_manifest(path: str) -> bool:
    """Whether a file's name allows it to be one. No file of a CI system is."""
    name = file_name(path)
    is_known = name.endswith((".yml", ".yaml", ".toml", *_LINE_FORMATS)) or name.startswith(("procfile", "makefile"))
    if not (is_known or name == "package.json" or _is_crontab(path) or is_dockerfile(path)) or _serves_development(
        path
    ):
        return False
    return format_of(path) in (None, Format.TOX, Format.MAKE, Format.NPM)


def launch_lines(path: str, text: str) -> list[str]:
    """A file that cannot be parsed starts nothing."""
    try:
        values = list(_values(path, text))
    except (Unreadable, ValueError, RecursionError):
        return []
    found = []
    for trail, value in values:
        if _ENTRY_POINTS.match(".".join(trail)):
            found.append(value)
        elif _STARTS.search(trail[-1]) and trail[0] != "tool" and not _serves_development(" ".join(trail)):
            # uWSGI's `module = shop` names a module as `python -m shop` does.
            found.append(f"-m {value}" if trail[-1].lower().endswith(("module", "app")) else value)
    return found


def _is_crontab(path: str) -> bool:
    return re.search(r"(?:^|[/.])cron(?:tab|\.d(?:/[^/.]+)?)?$", path) is not None


def _serves_development(names: str) -> bool:
    return not _DEVELOPMENT.isdisjoint(re.findall(r"[a-z0-9]+", names.lower()))


def _values(path: str, text: str) -> _Values:
    name = file_name(path)
    if is_dockerfile(path):
        yield from _of_dockerfile(text)
    elif name.startswith("procfile"):
        yield from (((process, "command"), line) for process, line in re.findall(r"(?m)^([\w-]+):(.*)", text))
    elif _is_crontab(path):
        yield from ((("command",), line.partition("#")[0]) for line in text.split("\n"))
    elif format_of(path) is Format.MAKE:
        from goalint.formats.makefiles import parse_makefile

        for rule in parse_makefile(text).rules:
            for target in {"run", "start", "serve"}.intersection(rule.targets):
                yield from (((target, "command"), line.text) for line in rule.recipe)
    elif name.endswith(_LINE_FORMATS):
        yield from _of_lines(text)
    elif name.endswith((".toml", ".json")):
        import json
        import tomllib

        yield from _of_plain(tomllib.loads(text) if name.endswith(".toml") else json.loads(text), ())
    elif "build:" in text or any(map(_STARTS.search, re.findall(r"""(\w+)["']? *:""", text))):
        from goalint.formats.deployments import parse_deployment

        for document in parse_deployment(text):
            yield from _of_plain(_texts(document), ())


def _of_dockerfile(text: str) -> _Values:
    """What a `RUN` runs is no part of the image's program, but what it compiles is."""
    stage = folder = entry_point = ""
    copied: dict[str, str] = {}
    for keyword, (arguments, _) in parse_dockerfile(text):
        words = re.findall(r'[^\s",\[\]]+', arguments)
        if keyword == "FROM":
            stage, entry_point = "".join(words[1:][-1:]), ""
        elif keyword == "WORKDIR":
            folder = arguments
        elif keyword in ("COPY", "ADD") and len(words) > 1 and not words[-1].endswith((".", "/")):
            copied[file_name(words[-1])] = words[-2]
        elif keyword in ("CMD", "ENTRYPOINT", "HEALTHCHECK", "ENV"):
            # A file that was copied under another name is started by that name.
            sources = (copied.get(file_name(word), "") for word in words)
            line = " ".join([entry_point if keyword == "CMD" else "", arguments, *sources])
            entry_point = arguments if keyword == "ENTRYPOINT" else entry_point
            yield (stage, "command"), f"cd {folder}; {line}"
        elif keyword == "RUN":
            builds = re.findall(r"\bgo (?:build|install) [^&;|]*", arguments)
            yield from (((stage, "command"), build) for build in builds)


def _of_lines(text: str) -> _Values:
    """An INI file, a systemd unit or a dotenv file. A value goes on after a backslash, and over indented lines."""
    section = ""
    for header, key, value in re.findall(
        r"(?m)^(?:\[(.*)\]|[ \t]*([\w.-]+)[ \t]*=((?:\\\n|\n[ \t]+(?![\w.-]+=)(?=\S)|.)*+))", text
    ):
        section = header or section
        if key:
            yield (section, key), value


def _texts(node: Node) -> object:
    """A YAML node as dicts, lists and strings."""
    return {key: _texts(each) for key, each in node.items()} or list(map(_texts, node.elements())) or node.text


def _of_plain(value: object, trail: tuple[str, ...], *, in_list: bool = False) -> _Values:
    """A list of strings is one command. A container's `command` and `args` are one too, in its working folder."""
    if isinstance(value, str) and trail:
        yield trail, value
    elif isinstance(value, list) and all(isinstance(each, str) for each in value):
        yield from _of_plain(" ".join(value), trail)
    elif isinstance(value, list):
        for each in value:
            yield from _of_plain(each, trail, in_list=True)
    elif isinstance(value, dict):

        def texts(*keys: str) -> str:
            return " ".join(text for key in keys for _, text in _of_plain(value.get(key), (key,)))

        # Only in a list does a `name` say what a command is for. Elsewhere it may be the project's.
        trail += tuple(filter(None, [texts("name") if in_list else "", texts("profiles")]))
        parts = ("entrypoint", "command", "args")
        if command := texts(*parts):
            yield (*trail, "command"), f"cd {texts('working_dir', 'workingDir')}; {command}"
        if context := texts("context") or (texts("build") if isinstance(value.get("build"), str) else ""):
            yield (*trail, "dockerfile"), f"{context}/{texts('dockerfile') or 'Dockerfile'}"
        for key, each in value.items():
            yield from _of_plain(each, (*trail, key)) if key not in parts else ()
