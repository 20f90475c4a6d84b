"""Finds a key next to the environment API of a language that goalint has no front end for.

    process.env.APP_PORT                       // a use: the key follows a name such as `env` or `getenv`
    const PORT = "APP_PORT"; getenv(PORT)      // a use through a constant
    throw new Error("APP_PORT is gone")        // no use

It matches text, with the comments taken out. A use is a doubt about a removal, and is not listed as a read.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from goalint.analyses.env.surfaces import has_own_reader
from goalint.analyses.env.text_search.files import files_spelling, without_seams
from goalint.base.places import Role, Site
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import Program


class ForeignLanguage(NamedTuple):
    """What goalint knows of another language."""

    names: str
    """Its suffixes and whole file names, in lower case."""
    comment: str
    """A regular expression for its comments."""
    api: str = ""
    """A regular expression for what stands before a key that is read, apart from the calls that `_ANY_API` knows."""


# Matches `// remark` and `/* remark */`, but not the slashes of `https://`.
_SLASHES = r"(?<![:\\])//.*|/\*[\s\S]*?(?:\*/|\Z)"
# Matches `# remark`, but not `$#`, `#{name}` or `#[derive]`.
_HASH = r"(?<![$\w])#(?![{\[]).*"
# Matches `-- remark`.
_DASHES = r"--.*"
# Matches `$`, `${`, `$env:` and `${env.` before a key.
_DOLLAR = r"\$\{?(?:env[.:])?"
_ANY_API = (
    r"(?i:\b\w{0,40}env(?:iron(?:ment)?)?(?:_?(?:var(?:iable)?s?|or\w*|int|bool|str\w*|flag|value|os|s|w|a))?)\b!?"
)
"""A name such as `env`, `getenv`, `GetEnvironmentVariable`, `$_ENV` or `envOr`."""

FOREIGN_LANGUAGES = (
    ForeignLanguage("js jsx mjs cjs ts tsx mts cts vue svelte astro coffee", _SLASHES, r"\bconfigService\b"),
    ForeignLanguage("rs", _SLASHES, r"\bvar(?:_os)?\b"),
    ForeignLanguage("rb rake erb gemspec ru cr gemfile rakefile vagrantfile fastfile", _HASH),
    ForeignLanguage("java kt kts scala sc groovy gradle jenkinsfile", _SLASHES, r"\$\{"),
    ForeignLanguage(
        "c h cc cpp cxx hh hpp m mm cu d zig v", _SLASHES, r"\bgetEnvVarOwned\(\w+,|_dupenv_s\([^\"]{0,80}"
    ),
    ForeignLanguage("cs fs fsx vb swift dart", _SLASHES, r"\b[cC]onfiguration\b"),
    ForeignLanguage("php", f"{_SLASHES}|{_HASH}", r"\$_SERVER"),
    ForeignLanguage("pl pm raku r jl nim tcl ex exs nix bzl bazel star tiltfile pyx ipynb awk jq nu", _HASH),
    ForeignLanguage("lua hs elm ml", _DASHES),
    ForeignLanguage("erl hrl", r"%.*"),
    ForeignLanguage("clj cljs el lisp scm rkt", r";.*"),
    ForeignLanguage("ps1 psm1", rf"<#[\s\S]*?(?:#>|\Z)|{_HASH}"),
    ForeignLanguage("bat cmd", r"(?im:^[ \t@]*(?:rem\b|::).*)", r"[%!]|(?i:\bdefined )"),
    ForeignLanguage("tf hcl tfvars cue jsonnet libsonnet pkl", f"{_SLASHES}|{_HASH}", r"\bextVar\b"),
    ForeignLanguage("cmake cmakelists.txt", _HASH),
    ForeignLanguage("fish csh tcsh justfile just procfile service earthfile caddyfile", _HASH, rf"{_DOLLAR}|\bset -q "),
    ForeignLanguage("tmpl tpl gotmpl template j2 jinja jinja2 ejs hbs", r"\{\{-? */\*.*|\{#.*|" + _HASH, _DOLLAR),
    ForeignLanguage(
        "yml yaml toml ini cfg conf properties xml package.json", rf"<!--[\s\S]*?(?:-->|\Z)|{_HASH}", _DOLLAR
    ),
)

_CONFIG_FORMATS = FOREIGN_LANGUAGES[-1]
"""In these formats `env` opens a block of settings, so only a call or an expansion reads."""

# Matches `"text"` and `'text'`, but not the character `'x'`.
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.){2,}+'"""
# Matches `.get` and `()::var` after the name of an API.
_MEMBERS = r"(?:\(\))?(?:[?!]?(?:\.|::|->)\w{1,30}){0,2}"
_API_TO_KEY = _MEMBERS + r"""\s*(?:[?!]?\.|[(\[{:]|\?\.\[|\(\s*\w+\s*[:,]|=(?=\s*["']))?\s*[@L]?\\?["'`]?"""
"""What may come between an API's name and the key, as in `.get("`."""
_CONTEXT_CHARACTERS = 160
_OCCURRENCES = 500
"""How many places in one file are looked at. One with more is taken to use the key."""
# Matches `AppTest.java`, `app.spec.ts` and `e2e/login.js`.
_TEST_NAME = (
    r"(?:Tests?|IT|Spec|_spec|\.(?:test|spec|cy|e2e|stories))\.\w+$|(?:^|/)(?:spec|e2e|__mocks__|[\w.]+\.Tests)/"
)


@cache
def _by_name() -> dict[str, ForeignLanguage]:
    return {name: language for language in FOREIGN_LANGUAGES for name in language.names.split()}


def _language_of(path: str) -> ForeignLanguage | None:
    name = path.rpartition("/")[2].lower()
    return _by_name().get(name) or _by_name().get(name.rpartition(".")[2])


def is_foreign(path: str) -> bool:
    """Whether the path is code, or a template, in a language that only `foreign_uses` looks at."""
    return _language_of(path) is not None and not has_own_reader(path)


def has_code_name(path: str) -> bool:
    """Whether the name is that of code in another language, as opposed to a template or a configuration file."""
    return _language_of(path) in FOREIGN_LANGUAGES[:-2]


def is_foreign_code(path: str, text: str) -> bool:
    """Whether `foreign_uses` accounts for every place where this file spells a key."""
    return (_language_of(path) or _by_shebang(text)) in FOREIGN_LANGUAGES[:-2] and not has_own_reader(path)


def _may_be_foreign(path: str) -> bool:
    return is_foreign(path) or "." not in path.rpartition("/")[2]


def foreign_uses(program: Program, key: str) -> list[Site]:
    """Where production code in another language may read the key. Comments, tests and messages do not count."""
    sites = []
    for path, code, language in _code_spelling(program, key):
        for count, (line, start, end) in enumerate(_occurrences(code, key)):
            if count > _OCCURRENCES:
                sites.append(Site(path, line))
                break
            if _is_read(code, start, end, language) or _is_read_by_name(program, code, start, end):
                sites.append(Site(path, line))
    return list(dict.fromkeys([*sites, *_in_scripts(program, key)]))


def _in_scripts(program: Program, key: str) -> Iterator[Site]:
    """Text that a script hands to another program is in another language too."""
    for path in program.paths_mentioning(key, Language.SHELL, [Role.PRODUCTION]):
        from goalint.analyses.env.shell_doubts import doubtful_lines

        yield from (Site(path, line) for line in doubtful_lines(program.snapshot.text_or_none(path) or "", key))


def _code_spelling(program: Program, word: str) -> Iterator[tuple[str, str, ForeignLanguage]]:
    """Each production file in another language that spells `word`, as its path, its code and its language."""
    for path, text in files_spelling(program, word, _may_be_foreign):
        language = _language_of(path) or _by_shebang(text)
        is_live = program.role(path) is Role.PRODUCTION and not re.search(_TEST_NAME, path)
        if language and is_live and not program.excluded(path) and not has_own_reader(path):
            yield path, without_seams(_without_comments(text, language)), language


def _by_shebang(text: str) -> ForeignLanguage | None:
    found = re.match(r"#!.*?\b(node|deno|bun|tsx|ruby|perl|php|lua|pwsh|fish|tcsh|awk|nu|Rscript|elixir)\b", text[:200])
    suffixes = {"ruby": "rb", "perl": "pl", "pwsh": "ps1", "Rscript": "r", "elixir": "ex"}
    return found and _by_name().get(suffixes.get(found.group(1), found.group(1)), FOREIGN_LANGUAGES[0])


def _without_comments(text: str, language: ForeignLanguage) -> str:
    code = re.sub(
        f"({_STRING})|{language.comment}", lambda found: found.group(1) or "\n" * found.group().count("\n"), text
    )
    # Rust keeps a file's tests in a module at its end.
    return re.split(r"#\[cfg\(test\)\]\s*mod \w+ \{", code, maxsplit=1)[0]


def _occurrences(code: str, word: str) -> Iterator[tuple[int, int, int]]:
    """The line, the start and the end of each whole `word`."""
    line, counted = 1, 0
    for found in re.finditer(rf"(?<!\w){re.escape(word)}(?!\w)", code):
        line, counted = line + code.count("\n", counted, found.start()), found.start()
        yield line, found.start(), found.end()


def _is_read(code: str, start: int, end: int, language: ForeignLanguage) -> bool:
    """Whether the text around the key at `code[start:end]` reads it."""
    before, after, key = (
        code[max(start - _CONTEXT_CHARACTERS, 0) : start],
        code[end : end + 20 * _CONTEXT_CHARACTERS],
        code[start:end],
    )
    if re.search(rf"""\b{re.escape(key)}["']?\s*[:=]\s*["']?{_DOLLAR}\Z""", before):
        return False  # `KEY: ${KEY}` only passes it on.
    is_quoted = before.endswith(("'", '"'))
    if language.api and re.search(rf"(?:{language.api}){_API_TO_KEY if is_quoted else ''}\Z", before):
        return True
    if language is _CONFIG_FORMATS:
        # Matches `env.`, `env("`, `env:`, `!ENV ` and `%(ENV_` before the key.
        return re.search(r"""\benv(?:\.|["']?[ (,]+["']|:)\Z|!ENV +\Z|%\(ENV_\Z""", before) is not None
    if re.search(rf"(?:{_ANY_API}){_API_TO_KEY}\Z", before):
        # Neither "the env APP_PORT" nor `env { APP_PORT = 80 }` reads it.
        is_prose = re.search(r"[\w:.]\s+\Z", before) is not None
        is_setting = re.search(r"""\{\s*["']?\Z""", before) and re.match(r"""["']?\s*[:=]""", after)
        return not is_prose and not is_setting
    # Matches what follows the key in `const {APP_PORT} = process.env` and in `"APP_PORT" in process.env`.
    is_unpacked = re.match(r"[^{};()]*\}\s*=\s*[\w.]*\benv\b|[\"']\s+in\s+[\w.]*\benv\b", after) is not None
    return is_unpacked or (_is_name(before, after) and _reads_any_key(code))


def _is_name(before: str, after: str) -> bool:
    """Whether the word is a whole string, or the key of an object such as a schema."""
    return (before[-1:] in ("'", '"', "`") and after[:1] == before[-1:]) or after.startswith(":")


@lru_cache(maxsize=1)
def _reads_any_key(code: str) -> bool:
    """Whether the code reads a key that is a variable, or hands the whole environment to something."""
    # Matches `getenv(name)` and `ENV[name]`.
    by_variable = rf"(?:{_ANY_API})(?:(?:\.|::)(?:get|fetch|var|var_os))?[(\[{{]\s*[&$]?[A-Za-z_]\w*\s*[,)\]}}.]"
    return re.search(rf"{by_variable}|\((?:process\.env|ENV)[,)]|\bruntimeEnv\b", code) is not None


def _is_read_by_name(program: Program, code: str, start: int, end: int) -> bool:
    """Whether the key is a constant's value, and some file reads the environment by that constant."""
    before = code[max(start - _CONTEXT_CHARACTERS, 0) : start]
    # Matches `PORT = "` and `PORT: &str = "` before the key.
    constant = re.search(r"""\b([A-Z][A-Z0-9_]+)\s*(?::[^=\n]{1,30})?[=:]?\s*["']\Z""", before)
    if constant is None or code[end : end + 1] != before[-1]:
        return False
    return any(
        re.search(
            rf"(?:{_ANY_API})(?:(?:\.|::)\w+)?[(\[]\s*(?:\w+(?:\.|::))*\Z", other[max(at - _CONTEXT_CHARACTERS, 0) : at]
        )
        for _, other, _ in _code_spelling(program, constant.group(1))
        for _, at, _ in _occurrences(other, constant.group(1))
    )
