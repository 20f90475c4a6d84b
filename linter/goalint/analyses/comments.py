"""The comments of any file, so that text in a string is never taken for a suppression."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from goalint.base.places import Site
from goalint.engine.facts.nodes import end_of, start_of
from goalint.engine.facts.outline import Language
from goalint.engine.language import support_for
from goalint.engine.link.files import Comment
from goalint.engine.link.program import Program

# Matches `"text"` and `'text'`. Each syntax below matches strings first, to skip them, and captures a comment.
_QUOTED = r"""(?<!\w)(?:"(?:[^"\\\n]|\\.){0,2000}"|'(?:[^'\\\n]|\\.){0,2000}')"""
# Matches `# remark`.
_HASH = rf"{_QUOTED}|(?P<comment>(?<!\S)[#].*)"
# Matches a line such as `; remark`.
_INI = r"^[ \t]*(?P<comment>[#;].*)"
# Matches `// remark` and `/* remark */`.
_SLASH = rf"{_QUOTED}|`[^`]*`|(?P<comment>//.*|/\*(?s:.*?)(?:\*/|\Z))"
# Matches `<!-- remark -->` outside a code span.
_MARKUP = r"`[^`\n]+`|(?P<comment><!--(?s:.*?)(?:-->|\Z))"
# Matches a fenced block of Markdown, and captures what is in it.
_FENCE = r"^[ \t]*(?P<mark>`{3,}|~{3,}).*\n(?P<fenced>(?s:.*?))(?:^[ \t]*(?P=mark)|\Z)"
_SYNTAX_BY_SUFFIX = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), f"{_FENCE}|{_MARKUP}"),
    **dict.fromkeys((".html", ".xml"), _MARKUP),
    **dict.fromkeys((".ini", ".cfg"), _INI),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".jsonc", ".json5", ".groovy", ".gradle"), _SLASH),
    **dict.fromkeys((".c", ".h", ".cc", ".cpp", ".cs", ".java", ".kt", ".rs", ".swift", ".php", ".mod"), _SLASH),
    **dict.fromkeys((".txt", ".rst", ".json", ".csv", ".tsv", ".patch", ".diff", ".golden", ".txtar"), ""),
}


def comments_in(program: Program, path: str, text: str, *, in_fences: bool) -> list[Comment]:
    """The comments in `text`, the file at `path`. `in_fences` takes a Markdown file's code as code, not as a sample."""
    language = Language.PYTHON if path.endswith(".pyi") else program.language(path)
    if language is Language.SHELL:
        from goalint.languages.shell.frontend import parse_shell

        return [Comment(comment.at.site(path), comment.text) for comment in parse_shell(text).comments]
    if language:
        return _placed(path, text, _parsed_spans(language, text))
    syntax = _SYNTAX_BY_SUFFIX.get(posixpath.splitext(path)[1].lower(), _HASH)
    return _placed(path, text, _spans(syntax, text, 0, len(text), in_fences)) if syntax else []


@lru_cache(maxsize=256)
def _parsed_spans(language: Language, text: str) -> tuple[tuple[int, int], ...]:
    """The parser counts bytes, and a span characters."""
    data, offset, position, spans = text.encode(errors="replace"), 0, 0, []
    for at in support_for(language).comments(data):
        start = position + len(data[offset : start_of(at)].decode())
        offset, position = end_of(at), start + len(data[start_of(at) : end_of(at)].decode())
        spans.append((start, position))
    return tuple(spans)


def _spans(syntax: str, text: str, start: int, end: int, in_fences: bool) -> Iterator[tuple[int, int]]:
    for found in re.compile(syntax, re.MULTILINE).finditer(text, start, end):
        if found["comment"]:
            yield found.span("comment")
        elif in_fences and found.groupdict().get("fenced"):
            yield from _spans(_HASH, text, *found.span("fenced"), in_fences=False)


def _placed(path: str, text: str, spans: Iterable[tuple[int, int]]) -> list[Comment]:
    comments, line, offset = [], 1, 0
    for start, end in spans:
        line += text.count("\n", offset, start)
        offset = start
        last = line + text.count("\n", start, end)
        site = Site(path, line, start - text.rfind("\n", 0, start), last, end - text.rfind("\n", 0, end))
        comments.append(Comment(site, text[start:end]))
    return comments
