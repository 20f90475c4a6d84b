"""The repositories that `benchmark.py` makes: copies of a tree, and changes of any size."""

import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

import goalint.languages  # noqa: F401  (it hands the engine its languages)
from goalint.engine.link.roles import language_by_name, role_by_name
from goalint.repo.snapshot.ranges import open_tree

Files = dict[str, str]
MODULE = {"go.mod": "module example.com/app\n"}
_COPY = r"copy(\d+)/"


def git(folder: Path, *arguments: object) -> str:
    identity = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid", "-c", "gc.auto=0")
    return subprocess.check_output(["git", *identity, *map(str, arguments)], cwd=folder, text=True)


def commit_each(folder: Path, sides: Iterable[Files]) -> None:
    """Makes a repository of the folder, with a commit for each set of files that is written over it."""
    folder.mkdir(exist_ok=True)
    git(folder, "init", "--quiet")
    for files in sides:
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        git(folder, "add", "--force", "--all")
        git(folder, "commit", "--quiet", "--message", "fix: change it")
    git(folder, "repack", "-adq")


def export(source: Path, target: Path, copies: int = 1) -> list[str]:
    """Makes a repository of one commit from HEAD's files, and lists production's. No two copies share a blob."""
    tree = open_tree(str(source), "HEAD")
    paths = [path for path, entry in tree.entries.items() if entry.is_file]
    for path, data in zip(paths, tree.read_many(paths), strict=True):
        for copy in range(copies if language_by_name(path) or path.endswith("go.mod") else 1) if data else ():
            mark = b"\n%b copy %d\n" % (b"//" if path.endswith((".go", ".mod")) else b"#", copy) if copy else b""
            file = target / (f"copy{copy}" if copy else "") / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data + mark)
    commit_each(target, [{}])
    return [path for path in paths if (target / path).exists() and role_by_name(path) == "production"]


def is_same_for_each_copy(once: dict, many: dict, copies: int) -> bool:
    """Whether the JSON of `reads` has, for the Go and Python of each copy, what it has for the tree alone."""
    wanted = _by_copy(once).get(0)
    return _by_copy(many) == dict.fromkeys(range(copies), wanted)


def _by_copy(listing: dict) -> dict[int, set[str]]:
    uses = [((key, half), use) for key, halves in listing["keys"].items() for half in halves for use in halves[half]]
    uses += [(part, use) for part in ("unresolved", "escapes", "gaps") for use in listing[part]]
    found: dict[int, set[str]] = {}
    for what, use in uses:
        if use["path"].endswith((".go", ".py")):
            copy = re.match(_COPY, use["path"])
            found.setdefault(int(copy[1]) if copy else 0, set()).add(re.sub(_COPY, "", f"{what} {use}"))
    return found


def _removed_keys(count: int) -> list[Files]:
    rows = "".join(f"APP_KEY_{n}=\n" for n in range(count))
    reads = "".join(f'value_{n} = os.getenv("APP_KEY_{n}")\n' for n in range(count))
    constants = "".join(f"value_{n} = {n}\n" for n in range(count))
    return [{".env.example": rows, "app.py": f"import os\n{reads}"}, {".env.example": "", "app.py": constants}]


def _go_test(name: str, failure: str) -> str:
    return f'func Test{name}(t *testing.T) {{\n\tif {failure} {{\n\t\tt.Fatal("wrong")\n\t}}\n}}\n\n'


def _weakened_tests(count: int) -> list[Files]:
    start, code = 'package app\n\nimport "testing"\n\n', "package app\n\nfunc Add(a, b int) int { return a + b }\n"
    before = "".join(_go_test(f"Add{n}", f"Add({n}, 1) != {n + 1}") for n in range(count))
    after = "".join(_go_test(f"Add{n}", f"Add({n}, 1) < 0") for n in range(count))
    return [MODULE | {"add.go": code, "add_test.go": start + before}, {"add_test.go": start + after}]


def _changed_files(count: int) -> list[Files]:
    def side(step: int) -> Files:
        files = dict(MODULE)
        for n in range(count // 2):
            files[f"f{n}.go"] = f"package app\n\nfunc F{n}(x int) int {{\n\treturn x + {step}\n}}\n"
            files[f"f{n}_test.go"] = 'package app\n\nimport "testing"\n\n' + _go_test(f"F{n}", f"F{n}(1) != {step + 1}")
        return files

    return [side(1), side(2)]


GROWING_CHANGES = (
    ("keys removed from one file", 100, _removed_keys),
    ("tests weakened in one file", 600, _weakened_tests),
    ("files changed in one package", 200, _changed_files),
)
"""What each change does, its smaller size, and the function that gives its two commits."""
