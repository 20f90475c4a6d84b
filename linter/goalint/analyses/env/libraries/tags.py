"""Says as data how a Go library turns a struct's tags into keys, and which arguments of a call it fills.

    type Options struct { Port int `arg:"-p,env:PORT"` }
    arg.NewParser(arg.Config{EnvPrefix: "APP_"}, &options)      // reads APP_PORT

    Fills(Tags(key=Tag("arg", "env:([^,]*)")), prefix_field="EnvPrefix")

`Tags` is a naming for `structs.py`, and `Fills` is the `derive` of a `Configures` row (`config_calls.py`).
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from goalint.analyses.env.effects import TracedEffect
from goalint.analyses.env.libraries.arguments import field_of, texts
from goalint.analyses.env.libraries.config_calls import ConfigCall
from goalint.analyses.env.libraries.structs import FieldNaming, Prefixes, StructField, struct_reads
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import EMPTY, NIL, TRUE, Text, either


def expanded(default: str) -> list[str]:
    """The variables that a default value mentions, as in `${HOME}/data`."""
    return re.findall(r"(?<!\\)\$\{?([A-Za-z_]\w*)", default)


class Tag(NamedTuple):
    """Each match of `pattern`, or of its group, in the tag `name`."""

    name: str = ""
    pattern: str = ".+"
    beside: tuple[str, ...] = ()
    """When there are any, the field must have one of these tags too."""

    def of(self, field: StructField) -> list[str]:
        counts = not self.beside or any(map(field.tag, self.beside))
        return re.findall(self.pattern, field.tag(self.name)) if counts else []


_NO_TAG = Tag()


@dataclass(frozen=True)
class Tags:
    """The tags of one library. The fields of a nested struct are read too."""

    key: Tag
    """An empty match stands for the field's name in capitals."""
    prefix: Tag = _NO_TAG
    """What goes before the keys of a nested struct, followed by `separator`."""
    separator: str = ""
    nests: tuple[Tag, ...] = ()
    """These say that the field is a struct, which matters when its type comes from another module."""
    skips: Tag = _NO_TAG
    default: Tag = _NO_TAG
    """A default value in which `$KEY` is expanded."""
    enters_pointers: bool = True
    enters_private: bool = False
    """It enters an embedded struct whose type is not exported."""

    def __call__(self, field: StructField, prefixes: Prefixes) -> Iterator[str | Prefixes]:
        if self.skips.of(field) or not (field.exported or (self.enters_private and field.member.embedded)):
            return
        keys, own_prefix = self.key.of(field), [each + self.separator for each in self.prefix.of(field)]
        yield from (prefixes.prefix + (key or field.member.name.upper()) for key in keys)
        yield from (key for default in self.default.of(field) for key in expanded(default))
        if field.member.type.startswith("*") and not self.enters_pointers:
            return
        if own_prefix or any(tag.of(field) for tag in self.nests) or (field.is_struct and not (keys and field.foreign)):
            yield Prefixes(prefixes.prefix + "".join(own_prefix))


@dataclass(frozen=True)
class Fills:
    """Fills the struct in each recorded argument. With `prefix` or `prefix_field`, the first one is no struct."""

    naming: FieldNaming
    prefix: Callable[[str], str] | None = None
    """Turns the first argument into what goes before each key."""
    prefix_field: str = ""
    """The field of the first argument that goes before each key."""
    off_field: str = ""
    """The field of the first argument with which the environment is ignored."""

    def __call__(self, solver: Solver, configs: list[ConfigCall]) -> Iterator[TracedEffect]:
        for config in configs:
            first, prefixes = config.argument(0), [EMPTY]
            if self.prefix:
                prefixes = [Text(self.prefix(each.head), each.origins) for each in texts(solver, first)]
            elif self.prefix_field:
                prefixes = texts(solver, either(field_of(solver, first, self.prefix_field)))
            if self.off_field and field_of(solver, first, self.off_field) == [TRUE]:
                continue
            # A list of arguments that is not known is recorded as one unknown value.
            targets = config.arguments[bool(self.prefix or self.prefix_field) :] or config.arguments
            for target in (each for each in targets if each != NIL):
                for prefix in prefixes:
                    yield from struct_reads(solver, config, target, self.naming, prefix)
