"""Folders as the parts of a tree's paths. The root is the empty string."""


def ancestors(folder: str) -> list[str]:
    """`folder` and each one above it, ending with the root, which is ""."""
    found = [folder]
    while folder:
        folder = folder.rpartition("/")[0]
        found.append(folder)
    return found


def joined(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name
