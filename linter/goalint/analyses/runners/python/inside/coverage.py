"""Notes the edges between the lines of the changed functions that a call takes.

A place is a file's number and a line in one integer, and an edge is a place with the line before it.
`tools/review/search/model.py` reads them.
"""

from __future__ import annotations

import functools
import sys
import threading
from types import CodeType, FrameType
from typing import Any

from .errors import real_path


class Spans:
    """The files of the changed functions, in order, each with their first and last lines."""

    def __init__(self, spans: dict[str, list[list[int]]]) -> None:
        self._spans = spans
        self.file_number = functools.lru_cache(maxsize=None)(self._file_number)

    def _file_number(self, name: str, line: int) -> int | None:
        path = real_path(name)
        within = any(first <= line <= last for first, last in self._spans.get(path, ()))
        return list(self._spans).index(path) if within else None

    def holding(self, code: CodeType) -> int | None:
        """The number of the file, if the code is a changed function's."""
        return self.file_number(code.co_filename, code.co_firstlineno)


class Coverage:
    def __init__(self, spans: Spans) -> None:
        self._spans, self._last = spans, 0
        self._edges: set[int] = set()

    def __enter__(self) -> Coverage:
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)
        return self

    def __exit__(self, *_: object) -> None:
        sys.settrace(None)

    def fields(self) -> dict[str, Any]:
        return {"edges": list(self._edges), "last": self._last}

    def _on_call(self, frame: FrameType, event: str, _: object) -> Any:
        number = self._spans.holding(frame.f_code)
        if number is None:
            return None

        def on_line(frame: FrameType, event: str, _: object) -> Any:
            if event == "line":
                place = number << 20 | frame.f_lineno
                self._edges.add((self._last & 0xFFFFF) << 32 | place)
                self._last = place
            return on_line

        return on_line
