"""Runs `goalint check` on each of fixtures/RULE/{guilty,innocent}_*.txt, in a real git repository.

A fixture opens with a sentence that tells its story, then header lines, then files:

    A constant split across two packages still names the key.
    args: --removed APP_RETRIES
    -- both/go.mod --
    -- base/main.go --
    -- head/main.go --
        n := os.Getenv(keys.Prefix + "RETRIES") // want G101

`both/` is on both sides, unless `base/` or `head/` has the same path. A file only in `base/` is deleted.

A mark ends its line: `// want G101`, `# want T101 T102`, `<!-- want E105 -->`, also after `;`, `--` or `/*`. A level
and a key may follow a rule: `// want G101:warning:APP_RETRIES`. Marks are cut out before the file is written, so they
work in any format. In `base/` a mark stands for a finding in deleted text. Every finding needs a mark, and every mark
a finding.

Header lines, each optional and repeatable:

    command: evals --run          what is run in place of `check`
    args: --all --removed KEY     more arguments; the range is the head commit against the base commit
    message: fix: a subject       a line of the head's commit message
    env: NAME=value               a variable for the run
    exit: 3                       the exit code; by default 1 when an error is found, else 0
    want: G501 ci/gate.sh:1       a finding whose line cannot hold a mark; the line, or the whole place, may be left out
    waived: G101 main.go:7        a waived finding; these are compared only when one is given
    status: APP_RETRIES gone      the status of a claimed key
    says: some words              text that a finding's message, help or evidence must have
    mode: head/run.sh 755         a file's mode
    link: head/gate.sh ../real.sh a symbolic link and its target
"""

import re
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from goalint.check.plugins import Catalog
from harness import Repo

FIXTURES = Path(__file__).parents[1] / "fixtures"
HEADERS = ("command", "args", "message", "env", "exit", "want", "waived", "status", "says", "mode", "link")
SIDES = ("base", "head")
RULE = r"[A-Z]\d{3}(?::\w+)*"
MARK = re.compile(rf"[ \t]*(?://|#|;|--|<!--|/\*)[ \t]*want[ \t]+({RULE}(?:[ ,]+{RULE})*)[ \t]*(?:-->|\*/)?[ \t]*$")


class Want(NamedTuple):
    rule: str
    details: tuple[str, ...] = ()
    path: str | None = None
    line: int | None = None
    side: str | None = None

    def fits(self, finding: dict) -> bool:
        return (
            self.rule == finding["rule"]
            and all(detail in (finding["level"], finding["key"]) for detail in self.details)
            and all(getattr(self, field) in (None, finding[field]) for field in ("path", "line", "side"))
        )


class Fixture:
    def __init__(self, text: str) -> None:
        header, *parts = re.split(r"^-- ((?:both|base|head)/.+) --$\n?", text, flags=re.MULTILINE)
        self.headers: dict[str, list[str]] = {name: [] for name in HEADERS}
        self.story = ""
        for line in header.splitlines():
            name, colon, value = line.partition(":")
            if colon and name in HEADERS:
                self.headers[name].append(value.strip())
            else:
                self.story += line
        self.wants = [want_in_header(line) for line in self.headers["want"]]
        files = {name: ("100644", content) for name, content in zip(parts[0::2], parts[1::2], strict=True)}
        files |= {name: ("120000", target) for name, target in map(shlex.split, self.headers["link"])}
        self.trees = {side: self._tree(side, files) for side in SIDES}

    def _tree(self, side: str, files: dict[str, tuple[str, str]]) -> dict[str, tuple[str, str]]:
        chosen = {name[5:]: name for home in ("both", side) for name in files if name[:4] == home}
        modes = {name[5:]: mode for name, mode in map(shlex.split, self.headers["mode"]) if name[:4] in ("both", side)}
        tree = {}
        for path, name in chosen.items():
            mode, content = files[name]
            lines = content.split("\n")
            for number, line in enumerate(lines, 1):
                if mark := MARK.search(line):
                    lines[number - 1] = line[: mark.start()]
                    if side == "head" or name[:4] == "base":
                        self.wants += [want_of(word, path, number, side) for word in re.findall(RULE, mark[1])]
            tree[path] = (f"100{modes[path]}" if path in modes else mode, "\n".join(lines))
        return tree

    def commit_to(self, repo: Repo) -> None:
        """Makes the two commits with one git process, and checks the head out when a file is named."""
        stream = b""
        for side, message in zip(SIDES, ("Start", "\n".join(self.headers["message"]) or "Change"), strict=True):
            stream += b"commit refs/heads/main\ncommitter Test <test@example.invalid> 0 +0000\n"
            stream += data(message) + b"deleteall\n"
            for path, (mode, content) in self.trees[side].items():
                stream += f"M {mode} inline {path}\n".encode() + data(content)
        subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.path, input=stream, check=True)
        if self.headers["args"]:
            repo.git("reset", "--quiet", "--hard")

    @property
    def arguments(self) -> list[str]:
        given = shlex.split(" ".join(self.headers["args"]))
        return [*given, "--head", "main", *([] if "--all" in given else ["--base", "main~"])]


def data(text: str) -> bytes:
    return b"data %d\n%b\n" % (len(text.encode()), text.encode())


def want_of(word: str, path: str | None, line: int | None, side: str | None = None) -> Want:
    rule, *details = word.split(":")
    return Want(rule, tuple(details), path, line, side)


def want_in_header(text: str) -> Want:
    word, _, place = text.partition(" ")
    path, line = re.fullmatch(r"(.*?)(?::(\d+))?", place.strip()).groups()
    return want_of(word, path or None, int(line) if line else None)


def differences(wants: list[Want], findings: list[dict]) -> list[str]:
    spare, missing = list(findings), []
    for want in sorted(wants, key=lambda want: (want.path is None, want.line is None, -len(want.details))):
        if found := next((finding for finding in spare if want.fits(finding)), None):
            spare.remove(found)
        else:
            missing.append(f"missing {':'.join((want.rule, *want.details))} at {want.path}:{want.line}")
    unwanted = "unwanted {rule}:{level} at {path}:{line} ({side}): {message}"
    return [*missing, *(unwanted.format_map(finding) for finding in spare)]


@pytest.mark.parametrize("file", sorted(FIXTURES.glob("*/*.txt")), ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_fixture(file, repo):
    fixture, rule = Fixture(file.read_text(encoding="utf-8")), file.parent.name
    assert fixture.story, "a fixture opens with a sentence that tells its story"
    assert file.name.startswith("guilty_" if any(want.rule == rule for want in fixture.wants) else "innocent_")
    fixture.commit_to(repo)

    command = shlex.split(" ".join(fixture.headers["command"]) or "check")
    done = repo.goalint(
        *command, "--format=json", *fixture.arguments, env=dict(line.split("=", 1) for line in fixture.headers["env"])
    )

    report, headers = done.json, fixture.headers
    wrong = differences(fixture.wants, report["findings"])
    assert not wrong, "\n".join([fixture.story, *wrong])
    if headers["waived"]:
        assert differences([want_in_header(line) for line in headers["waived"]], report["waived"]) == []
    for key, status in map(str.split, headers["status"]):
        assert report["keys"].get(key) == {"status": status}, report["keys"]
    said = [text for each in report["findings"] for text in (each["message"], each["help"] or "")]
    said += ["{path}:{line} {note}".format_map(step) for each in report["findings"] for step in each["evidence"]]
    for words in headers["says"]:
        assert any(words in text for text in said), said
    failed = any(finding["level"] == "error" for finding in report["findings"])
    assert done.code == (int(headers["exit"][0]) if headers["exit"] else int(failed))


@pytest.mark.parametrize("kind", ["guilty", "innocent"])
def test_every_rule_has_fixtures(kind):
    covered = {file.parent.name for file in FIXTURES.glob(f"*/{kind}_*.txt")}
    assert covered == {rule.id for rule in Catalog().rules()}


def test_a_finding_needs_a_mark_and_a_mark_a_finding():
    fixture = Fixture("A story.\n-- head/a.py --\nfirst\nsecond  # want T101:error\n")
    finding = {"rule": "T101", "level": "error", "key": None, "path": "a.py", "line": 2, "side": "head", "message": "m"}

    assert fixture.trees == {"base": {}, "head": {"a.py": ("100644", "first\nsecond\n")}}
    assert differences(fixture.wants, [finding]) == []
    assert differences(fixture.wants, []) == ["missing T101:error at a.py:2"]
    assert differences([], [finding]) == ["unwanted T101:error at a.py:2 (head): m"]
    assert len(differences(fixture.wants, [finding | {"level": "warning"}])) == 2
