"""The functions that a search's calls need. A kept test gets a copy of them, so each stands alone."""

import io
import itertools
import re


def described(value: object, depth: int = 6) -> str:
    """A value as text, without addresses, private attributes, the order of keys or a float's last digits."""
    name = type(value).__name__
    if isinstance(value, float):
        return repr(float(f"{value:.12g}"))
    if value is None or isinstance(value, (str, bytes, int)):
        return repr(value)
    if isinstance(value, (io.StringIO, io.BytesIO)) and not value.closed:
        return repr(value.getvalue())
    if not depth or isinstance(value, (io.IOBase, type, type(re), type(described))):
        return name
    if isinstance(value, dict):
        pairs = [f"{described(key, depth - 1)}: {described(each, depth - 1)}" for key, each in list(value.items())]
        return "{" + ", ".join(pairs if hasattr(value, "move_to_end") else sorted(pairs)) + "}"
    if isinstance(value, (list, tuple, set, frozenset)) or hasattr(type(value), "__next__"):
        items = [described(each, depth - 1) for each in itertools.islice(value, 200)]  # type: ignore[call-overload]
        form = "{%s}" if isinstance(value, (set, frozenset)) else "(%s)" if isinstance(value, tuple) else "[%s]"
        return form % ", ".join(sorted(items) if form == "{%s}" else items)
    if hasattr(value, "status_code"):
        return f"{value.status_code} {getattr(value, 'text', None) or getattr(value, 'content', '')!r}"
    names = [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]
    fields = {each: getattr(value, each, None) for each in names if not each.startswith("_")}
    text = "" if type(value).__repr__ is object.__repr__ else re.sub(r" at 0x\w+", "", repr(value))
    shown = [
        f"{key}={described(each, depth - 2 if depth > 1 else 0)}" for key, each in fields.items() if key not in text
    ]
    return f"{text or name}({', '.join(sorted(shown))})" if shown else text or name


def file_holding(name: str, content: bytes) -> str:
    """Writes a file into the current folder, and gives its name."""
    with open(name, "wb") as file:
        file.write(content)
    return name
