"""`NamedTuple` for nodes that hold each other.

mypy compares named tuples field by field, which takes exponential time on a recursive union of them. So it is shown a
frozen dataclass, which it compares by name.
"""

from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform

if TYPE_CHECKING:

    @dataclass_transform(frozen_default=True)
    class NamedTuple(tuple[Any, ...]):
        _fields: ClassVar[tuple[str, ...]]

        def _replace(self, **changes: Any) -> Self: ...

else:
    from typing import NamedTuple

__all__ = ["NamedTuple"]
