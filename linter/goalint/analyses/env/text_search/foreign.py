"""Finds the places where a file in a language that goalint has no front end for may read a key.

    throw new Error("APP_PORT is gone")        // explained: a message
    process.env.APP_PORT = "80"                // explained: a writer
    const APP_PORT = 80; listen(APP_PORT)      // explained: a constant of that name
    settings.get("APP_PORT"), config.APP_PORT  // not explained, so each is a doubt

Every spelling of the key must be explained. `foreign_reads.py` lists the sure reads, and `data_files.py` accounts for
templates and configuration files.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from goalint.analyses.env.surfaces import foreign_role, has_own_reader
from goalint.analyses.env.text_search.files import files_spelling, without_seams
from goalint.analyses.env.text_search.languages import language_of
from goalint.analyses.env.text_search.lexing import CONTEXT, Source
from goalint.base import limits
from goalint.base.places import Role, Site
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import Program

_ANY_API = (
    r"(?i:\b\w{0,40}env(?:iron(?:ment)?)?(?:_?(?:var(?:iable)?s?|or\w*|int|bool|str\w*|flag|value|os|s|w|a))?)\b!?"
)
"""A name such as `env`, `getenv`, `GetEnvironmentVariable`, `$_ENV` or `envOr`."""
# Matches `.get` and `()::var` after the name of an API.
_MEMBERS = r"(?:\(\))?(?:[?!]?(?:\.|::|->)\w{1,30}){0,2}"
_API_TO_KEY = _MEMBERS + r"""\s*(?:[?!]?\.|[(\[{:]|\?\.\[|\(\s*\w+\s*[:,]|=(?=\s*["']))?\s*[@L]?\\?["'`]?"""
"""What may come between an API's name and the key, as in `.get("`."""
# Matches what stands before the key in `setenv("K"`, `ENV.delete("K"`, `delete process.env.K` and `set -gx K`.
_SETTER = (
    r"(?i:(?:\b_?(?:un)?(?:set|put|stub|delete)_?env\w*|\b(?:set|remove)_var|\benv_remove"
    r"|env\w*(?:\(\))?\.(?:put|set|delete|remove|store))[ (]\s*|\bdelete [\w.$]+[\[{]?|\bset -[gU]*[xe][gU]* )[\"']?\Z"
)
# Matches the start of a call that shows its argument or names a browser's storage: `console.warn(`, `new TypeError(`.
_HARMLESS = (
    r"(?i:\b(?:console|log|logger|(?:local|session)Storage)\.\w+|\buse(?:Local|Session)?Storage(?:<.*>)?"
    r"|\b(?:\w*(?:error|exception)|e?print(?:ln|f)?|warn(?:ing)?|puts|echo|die|raise"
    r"|abort|panic|write-\w+)!?)[ (]\s*\Z"
)
_WORDS = r"[A-Za-z][a-z']*[,:.]? [a-z']+[,:.]? [a-z']+"
"""Three words in a row."""


class _Spelling(NamedTuple):
    """One place where a file has the key as a whole word."""

    path: str
    source: Source
    start: int
    end: int

    @property
    def before(self) -> str:
        return self.source.before(self.start)

    @property
    def after(self) -> str:
        return self.source.code[self.end : self.end + 8 * CONTEXT]


def is_foreign_code(path: str, text: str) -> bool:
    """Whether `foreign_uses` accounts for every place where this file spells a key."""
    language = language_of(path, text)
    return language is not None and not has_own_reader(path)


def _is_searched(path: str) -> bool:
    return language_of(path) is not None or "." not in path.rpartition("/")[2] or has_own_reader(path)


def foreign_uses(program: Program, key: str) -> list[Site]:
    """Where production code in another language may read the key."""
    files = [
        list(islice(_spellings(*file, key), limits.FOREIGN_SPELLINGS + 1)) for file in _sources_spelling(program, key)
    ]
    every = [each for found in files for each in found[: limits.FOREIGN_SPELLINGS]]
    declaring = {each.source for each in every if _declares(each)}
    doubtful = [each for each in every if _is_doubtful(each, declaring)]
    doubtful += (*(each for found in files for each in found[limits.FOREIGN_SPELLINGS :]), *_prefixes(program, key))
    sites = (Site(each.path, each.source.line(each.start)) for each in doubtful)
    return list(dict.fromkeys([*sites, *_in_commands(program, key)]))


def _in_commands(program: Program, key: str) -> Iterator[Site]:
    """Text that a script or a recipe hands to another program is in another language too."""
    for path in program.paths_mentioning(key, Language.SHELL, [Role.PRODUCTION]):
        from goalint.analyses.env.shell_doubts import doubtful_lines
        from goalint.analyses.env.shellflow.locator import Locator

        text = program.snapshot.text_or_none(path) or ""
        yield from (Site(path, line) for line in doubtful_lines(text, key, path, Locator(program.snapshot).texts))
    for path, text in files_spelling(program, key, _is_searched):
        if has_own_reader(path) and program.role(path) is Role.PRODUCTION and not program.excluded(path):
            from goalint.analyses.env.surface_reads import doubtful_sites

            yield from doubtful_sites(path, text, key)


def _sources_spelling(program: Program, word: str) -> Iterator[tuple[str, Source]]:
    """Each production file in another language that spells `word`. A file of type declarations never runs."""
    for path, text in files_spelling(program, word, _is_searched):
        language = language_of(path, text)
        is_live = foreign_role(program, path) is Role.PRODUCTION and not path.endswith(".d.ts")
        if language and is_live and not program.excluded(path) and not has_own_reader(path):
            yield path, Source(without_seams(text), language)


def _spellings(path: str, source: Source, word: str) -> Iterator[_Spelling]:
    for found in re.finditer(rf"(?<!\w){re.escape(word)}(?!\w)", source.code[: source.tests_start]):
        yield _Spelling(path, source, *found.span())


def _prefixes(program: Program, key: str) -> Iterator[_Spelling]:
    """The start of the key as a string, `"APP_"`, in code that names an environment and has the rest of the key."""
    for cut in (found.end() for found in re.finditer(r"_(?=[^_])", key)):
        rest = r"(?i)(?<![a-z0-9])" + "[-_.]?".join(map(re.escape, key[cut:].split("_"))) + r"(?![a-z0-9])"
        for path, source in _sources_spelling(program, key[:cut]):
            if re.search(_ANY_API, source.code) and re.search(rest, source.code):
                yield from islice(_spellings(path, source, key[:cut]), 1)


def _is_doubtful(spelling: _Spelling, declaring: set[Source]) -> bool:
    """`declaring` are the files that have a constant or a variable of the key's name."""
    if _is_written(spelling):
        return False
    if string := spelling.source.string_around(spelling.start):
        return not _is_message(spelling, *string)
    if _follows_api(spelling) or _is_field(spelling):
        return True
    if member := re.search(r"(\w*)[)\]]?[?!]?(?:(?<!\.)\.|::|->)\Z", spelling.before):
        owner = rf"\b(?:class|enum|object|module|struct|namespace|interface) {member[1]}\b"
        return not any(member[1] and re.search(owner, each.code) for each in declaring)
    # Matches `<code>KEY</code>` and a sentence, as markup and here-documents have them.
    line = spelling.before.rpartition("\n")[2] + "\0" + spelling.after.partition("\n")[0]
    return not declaring and not re.search(rf">\0<|{_WORDS} \0|\0 {_WORDS}|\b[A-Za-z]+ \0 [a-z]+ [a-z]+", line)


def _follows_api(spelling: _Spelling) -> bool:
    """Whether the key comes right after something that looks like an environment API or an expansion."""
    before, language = spelling.before, spelling.source.language
    to_key = _API_TO_KEY if before.endswith(("'", '"')) else ""
    if language.may_read and re.search(rf"(?:{language.may_read}){to_key}\Z", before):
        return True
    # Neither "the env APP_PORT" nor `env { APP_PORT = 80 }` reads it.
    is_prose = re.search(r"[\w:.]\s+\Z", before)
    is_setting = re.search(r"""\{\s*["']?\Z""", before) and re.match(r"""["']?\s*[:=]""", spelling.after)
    return re.search(rf"(?:{_ANY_API}){_API_TO_KEY}\Z", before) is not None and not is_prose and not is_setting


def _is_written(spelling: _Spelling) -> bool:
    """Whether the key is set or dropped there, or is only a member of a type."""
    before, after = spelling.before, spelling.after
    # Matches `process.env.K = `, `ENV["K"] = ` and `$ENV{K} = `.
    is_assigned = re.search(r"""[.:]\Z|[\[{]["']?\Z""", before) and re.match(r"""["']?[\]}]?\s*=(?![=~>])""", after)
    # Rust's `command.env("K", value)` sets a key, while `arg.env("K")` reads one.
    is_for_child = spelling.path.endswith(".rs") and re.search(r'\.env\(\s*"\Z', before) and after.startswith('",')
    if (is_assigned and not _is_field(spelling)) or is_for_child or re.search(_SETTER, before):
        return True
    # Matches an open `env: {`, `{ ...process.env,`, `spawn({` or `interface Keys {`, before a member's name.
    opened = r"(?:(?:\b(?:env|environment)[\"']?:|\b(?:spawn|system|exec)\(|\binterface [\w ]+)\s*\{"
    opened += r"|\{\s*\.\.\.process\.env,)(?:[^{}]*[,;\n])?\s*[\"']?\Z"
    return bool(re.match(r"""["']?\??\s*(?::|=>)""", after) and re.search(opened, before))


def _is_message(spelling: _Spelling, start: int, end: int) -> bool:
    """Whether the string from `start` to `end` is only shown, is prose, or gives the key a value."""
    source = spelling.source
    head, tail = source.code[start : spelling.start][-CONTEXT:], source.code[spelling.end : end][:CONTEXT]
    if source.language.reads and re.search(rf"""(?:{source.language.reads})\s*["'`]?\Z""", spelling.before):
        is_quoted_code = len(head) > 1 and head[0] != "`"
        return is_quoted_code and re.match(rf" {_WORDS}", tail) is not None
    if _follows_api(spelling):
        return False
    if re.search(_HARMLESS, source.before(start)):
        return True
    # Matches `$K`, `${K`, `%K`, `{{ .K`, `printenv K` and `--from-env K`, which another program may look up.
    if re.search(r"(?:[$%]|[$%][{(]|\{\{[ .]*|\b(?:printenv|grep) \W?|(?<!\w)--?[a-z][\w-]+[ =])\Z", head):
        return False
    is_prose = re.search(r"[a-z]{2}[:,]? \W?\Z", head) or re.match(r"\W{0,2} \(?[a-z]{2}", tail)
    return bool(is_prose or (head[0] != "/" and re.match(r"=[\w$#{/.-]", tail)))


def _is_field(spelling: _Spelling) -> bool:
    """Whether a bare key is taken out of an object, as in `{K = 1} = env`, or names a field, as in `{K: number()}`."""
    is_listed = re.search(r"(?:[{,]\s*|\n[ \t]*)\Z", spelling.before)
    # Matches the rest of `{K} = x`, `({K}) =>` and `import {K} from "@env"`, but not an import of the tree's own.
    unpacks = r"""(?:\s*[,=][^{};]*|\s+as\b[^{};]*|\s*)\}\s*(?:[=):]|from\s*["'](?![.~]|@/))"""
    return bool(is_listed and re.match(rf"[?!]?\s*:(?!:)|{unpacks}", spelling.after))


def _declares(spelling: _Spelling) -> bool:
    """Whether it is a constant or a variable that gets its value there, as in `const K = 1` and `#define K 1`."""
    before = spelling.before
    if spelling.source.string_around(spelling.start) or _is_field(spelling):
        return False
    is_assigned = re.match(r"(?:\s*:[^=\n]{1,60})?\s*(?:=(?![=~>])|<-)", spelling.after)
    is_defined = re.search(r"(?:#\s*define|\b(?:let|var|def|set)\(?|\benum [\w ]+\{(?:[^{}]*,)?)\s*\Z", before)
    return bool(is_defined or (is_assigned and re.search(r"""(?:\A|[\s$@*{(]|set ")\Z""", before)))
