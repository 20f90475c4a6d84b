"""What the sandbox must mount and set, so that a language's own programs work on a copy."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from goalint.analyses.runners.copies import Copy
from goalint.analyses.sandbox.sandbox import Job, Limits


class Toolchain(NamedTuple):
    read_only: Sequence[str] = ()
    writable: Sequence[str] = ()
    variables: Mapping[str, str] = {}

    def joined(self, other: Toolchain) -> Toolchain:
        """Both toolchains at once. This one comes first on `PATH`."""
        variables = {**self.variables, **other.variables}
        variables["PATH"] = os.pathsep.join(each.variables["PATH"] for each in (self, other) if each.variables)
        return Toolchain([*self.read_only, *other.read_only], [*self.writable, *other.writable], variables)

    def job(self, argv: Sequence[str], copy: Copy, folder: str = "", seconds: float | None = None) -> Job:
        """A command that starts in `folder` of the copy."""
        limits, variables = Limits(seconds=seconds), {"SHELL": "/bin/sh", **self.variables}
        return Job(argv, copy.jail, copy.root / folder, self.read_only, self.writable, variables, limits)
