"""The calls of a named function, and the strings that it is given. docs/api.md describes each name."""

from goalint.engine.queries.calls import HOLE, Call, calls_to

__all__ = ["HOLE", "Call", "calls_to"]
