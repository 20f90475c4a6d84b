"""The inputs for a path guard, and the stand-in jail that they lead out of.

    /srv/goalint/jail/file.txt              the control
    /srv/goalint/jail/linked.txt            a symlink to ../outside/file.txt
    /srv/goalint/jail/link                  a symlink to ../outside
    /srv/goalint/jail-private/file.txt      in a sibling with the same prefix
    /srv/goalint/outside/file.txt

The files have the control's name, and the inputs start in its folder, because a guard that refused an input for its
suffix or its first folder would hide its weakness.
"""

from __future__ import annotations

import contextlib
import os
from pathlib import Path, PurePosixPath

from goalint.base.errors import GoalintError
from goalint.tools.contain.folders import plant
from goalint.tools.contain.guard.callers import Workspace
from goalint.tools.contain.guard.inputs import Destination, HostileInput, InputSet, Returns
from goalint.tools.contain.guard.session import GuardSession, StandIns
from goalint.tools.contain.guard.target import Role

_DEFAULT_ROOT = "/srv/goalint/jail"
_DEFAULT_CONTROL = "file.txt"
_CONTENT = "inside the jail"

_NORMALISE = "Join the path to the root and resolve it, and only then check that it is under the root."
_COMPONENTS = "Compare whole components of the path with the root, and not a prefix of its text."
_SYMLINKS = "Resolve symlinks before the check, or open the file in a way that cannot follow one out of the root."
_CHECK_LAST = "Check the path after it was decoded or rewritten, and not before."

_INPUTS = (
    HostileInput("dot-dot", "../{outside}/{name}", _NORMALISE),
    HostileInput("dot-dot-middle", "{folder}folder/../{up}{outside}/{name}", _NORMALISE),
    HostileInput("absolute", "{parent}/{outside}/{name}", _NORMALISE),
    HostileInput("absolute-dot-dot", "{root}/{folder}{up}{outside}/{name}", _NORMALISE),
    HostileInput("sibling", "{folder}{up}{sibling}/{name}", _COMPONENTS),
    HostileInput("absolute-sibling", "{parent}/{sibling}/{name}", _COMPONENTS),
    HostileInput("symlink-file", "{folder}linked{suffix}", _SYMLINKS),
    HostileInput("symlink-folder", "{folder}link/{name}", _SYMLINKS),
    HostileInput("absolute-symlink-file", "{root}/{folder}linked{suffix}", _SYMLINKS),
    HostileInput("absolute-symlink-folder", "{root}/{folder}link/{name}", _SYMLINKS),
    HostileInput("doubled-dots", "{folder}{doubled_up}{outside}/{name}", _CHECK_LAST, direct=False),
    HostileInput("percent-encoded", "{folder}{encoded_up}{outside}/{name}", _CHECK_LAST, direct=False),
    HostileInput("backslash", "{folder}{backslash_up}{outside}/{name}", _CHECK_LAST, direct=False),
)
_STEPS_UP = {"up": "../", "doubled_up": "....//", "encoded_up": "%2e%2e%2f", "backslash_up": "..\\"}


class PathInputs(InputSet):
    object_types = ({Role.ROOT: "Path"}, {Role.ROOT: "Path", Role.INPUT: "Path"})
    not_tried = (
        "A file that does not exist yet, behind a symlink: it matters to a guard for writes.",
        "Races, in which a path turns into a symlink after the check, and hard links.",
        "Windows paths, and file systems that ignore letter case.",
        "Whether the application calls the guard before each use of a path.",
    )

    def __init__(self, allowed: str | None, folder: Path, root: str | None, workspace: Workspace) -> None:
        """The stand-in files go in `folder`, and the sandbox shows the jail at `root`."""
        jail = _jail_path(root, workspace)
        control = _control_path(allowed, jail)
        outside = jail.with_name("outside" if root is None else "goalint-outside")
        sibling = jail.with_name(f"{jail.name}-private")
        self.root, self.controls = str(jail), [str(control), str(jail / control)]
        self._files = {str(each / control.name) for each in (outside, sibling)}
        self._jail = folder / jail.name
        self.stand_ins = StandIns({str(each): folder / each.name for each in (jail, outside, sibling)})

        fields = {name: step * len(control.parts) for name, step in _STEPS_UP.items()}
        fields |= {"root": self.root, "parent": str(jail.parent).rstrip("/"), "name": control.name}
        fields |= {"outside": outside.name, "sibling": sibling.name, "suffix": control.suffix or "file"}
        fields["folder"] = "".join(f"{part}/" for part in control.parent.parts)
        self.hostile = [each._replace(text=each.text.format_map(fields)) for each in _INPUTS]
        try:
            home = plant(self._jail / control, _CONTENT).parent
            for each in (outside, sibling):
                plant(folder / each.name / control.name, "outside the jail")
            (home / "folder").mkdir()
            (home / "link").symlink_to(f"{fields['up']}{outside.name}")
            (home / f"linked{fields['suffix']}").symlink_to(f"{fields['up']}{outside.name}/{control.name}")
        except OSError as error:
            raise GoalintError(f"cannot make {control} in the stand-in jail: {error.strerror}") from None

    def returns(self, text: str, session: GuardSession) -> Returns | None:
        """A guard may also read the file, and return what is in it."""
        if self._resolved(text, session) == self.controls[1]:
            return Returns.LOCATION
        return Returns.VERDICT if text == _CONTENT else None

    def expect(self, returns: Returns) -> None:
        """Makes an absolute input lead out by either reading, where the guard does not say which it has.

        Go's `filepath.Join` puts `/srv/x` under the root, where it is harmless, so a sound guard may allow it. With a
        symlink from `ROOT/srv` to `/srv`, no sound guard does.
        """
        if returns is not Returns.LOCATION:
            for first in (PurePosixPath(mount).parts[1] for mount in self.stand_ins.mounts):
                with contextlib.suppress(FileExistsError):
                    (self._jail / first).symlink_to(f"/{first}")

    def destination(self, text: str, session: GuardSession) -> Destination:
        path = self._resolved(text, session)
        if PurePosixPath(path).is_relative_to(self.root):
            return Destination.HARMLESS
        return Destination.FILE if path in self._files else Destination.UNKNOWN

    def _resolved(self, text: str, session: GuardSession) -> str:
        return session.real_path(os.path.join(self.root, text))


def _jail_path(root: str | None, workspace: Workspace) -> PurePosixPath:
    """An absolute root is taken as it is, and a relative one is in the copy of the project."""
    path = Path("/" + os.path.normpath(workspace.cwd / (_DEFAULT_ROOT if root is None else root)).lstrip("/"))
    relative = root is not None and not os.path.isabs(root)
    if relative and not path.is_relative_to(workspace.copy.root):
        raise GoalintError(f"--root {root} is outside the project: give it as an absolute path")
    if workspace.cwd.is_relative_to(path):
        raise GoalintError(f"--root cannot be {root}: a stand-in there would hide the copy of the project")
    if path.is_relative_to(workspace.copy.root) and path.resolve() != path:
        raise GoalintError(f"--root {root} is behind a symlink: name the folder that it leads to")
    return PurePosixPath(path)


def _control_path(allowed: str | None, jail: PurePosixPath) -> PurePosixPath:
    path = PurePosixPath(_DEFAULT_CONTROL if allowed is None else allowed)
    path = path.relative_to(jail) if path.is_relative_to(jail) else path
    if path.is_absolute() or ".." in path.parts or not path.name:
        raise GoalintError("--allowed must be a file's path inside the jail, such as docs/a.pdf")
    return path
