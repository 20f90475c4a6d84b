"""The text, JSON, Markdown and CI reports, and how they leave the program."""

import os
import pty
import random
import re
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from goalint.base.escape import markdown_code, markdown_text, printable
from goalint.check.reports import markdown
from goalint.check.reports.render import FORMATS

pytestmark = pytest.mark.usefixtures("pack")

AWKWARD_NAME = "a,b:c%\n::error::x\x1b[2J.txt"
AWKWARD_LINE = "BAD \x1b[31m\u202e\r::error::y ##[error] <img src=x> [a](http://example.invalid) ``` | @all %0A"


def test_a_finding_shows_its_proof(repo):
    base = repo.commit({"main.txt": "first\n"})
    repo.stage({"main.txt": "first\n\tsay 界 BAD things\n"})

    assert repo.goalint("check", "--staged").out == (
        "error[Z001] found say 界 BAD things\n"
        "  --> main.txt:2:8\n"
        "   |\n"
        " 2 |     say 界 BAD things\n"
        "   |            ^^^ here\n"
        "   = main.txt:1 the file\n"
        "help: say less\n"
        "\n"
        f"compared the index against HEAD ({base[:12]}): 1 file changed\n"
        "failed: 1 error\n"
    )


def test_a_long_line_is_cut_around_the_mark(repo):
    repo.write({"a": f"{'x' * 100_000} BAD {'y' * 100_000}\n"})

    _, _, _, source, marks, *_ = repo.goalint("check").out.split("\n")

    assert (len(source) < 200, source.index("BAD")) == (True, marks.index("^^^"))


def test_json_has_the_contracts_names_and_its_gaps(repo):
    repo.write({"a": "BAD\n", "broken.py": "def (:\n"})

    report = repo.check("--select", "Z").json

    (finding,) = report["findings"]
    assert {"version", "findings", "waived", "gaps", "summary"} <= report.keys()
    assert {"rule", "name", "level", "confidence", "message", "path", "line", "key", "fingerprint"} <= finding.keys()
    assert finding["evidence"] == [{"path": "a", "line": 1, "side": "head", "note": "the file"}]
    assert report["gaps"] == [{"path": "broken.py", "line": 1, "reason": "it has a syntax error"}]
    for format in ("text", "markdown", "github", "sarif"):
        assert "it has a syntax error" in repo.goalint("check", "--select=Z", "--format", format).out


@pytest.mark.parametrize("format", FORMATS)
def test_the_repositorys_text_stays_text(repo, format):
    repo.write({AWKWARD_NAME: f"{AWKWARD_LINE}\n", os.fsdecode(b"\xff"): "BAD\n"})

    done = repo.goalint("check", "--format", format)

    assert done.code == 1
    assert done.out.replace("\n", "").isprintable()
    assert len(re.findall(r"^\s*::", done.out, re.MULTILINE)) == (2 if format == "github" else 0)


def test_github_annotations_escape_their_properties(repo):
    repo.write({AWKWARD_NAME: "BAD 100%\n"})

    first = repo.goalint("check", "--format", "github").out.split("\n")[0]

    properties = "file=a%2Cb%3Ac%25%0A%3A%3Aerror%3A%3Ax\\x1b[2J.txt,line=1,col=1,endColumn=4,title=Z001 bad-word"
    assert first.startswith(f"::error {properties}::found BAD 100%25%0A")


def test_gitlab_gets_one_array_with_distinct_fingerprints(repo):
    repo.write({"a": "BAD\nBAD\nMEH\n"})

    issues = repo.goalint("check", "--format", "gitlab").json

    assert [(each["check_name"], each["severity"], each["location"]) for each in issues] == [
        (rule, severity, {"path": "a", "lines": {"begin": line}})
        for line, (rule, severity) in enumerate([("Z001", "critical"), ("Z001", "critical"), ("Z002", "minor")], 1)
    ]
    assert len({each["fingerprint"] for each in issues}) == 3


def test_markdown_renders_no_markup_of_the_repositorys(repo):
    repo.write({AWKWARD_NAME: AWKWARD_LINE.replace("\r", "") + "\n"})
    for approval in ("", "<b>me</b> | *yes*"):
        page = (
            MarkdownIt().enable("table").render(repo.goalint("check", "--format=markdown", "--approved", approval).out)
        )

        assert not {"a", "img", "b", "em"} & set(re.findall(r"<(\w+)", page))
        assert "&lt;img src=x&gt;" in page


def test_escaped_markdown_reads_back_as_the_same_text():
    chance, parser = random.Random(3), MarkdownIt().enable(["table", "strikethrough"])
    pieces = [*"\\`*_[]()<>|~&#!-+.:@ a1\n", "&amp;", "http://", "<b>", "``"]
    for _ in range(1000):
        text = "".join(chance.choices(pieces, k=chance.randrange(1, 9))).strip() or "a"
        for written, kind in ((markdown_text(text), "text"), (markdown_code(text), "code_inline")):
            _, inline, _ = parser.parse(written)
            assert {child.type for child in inline.children} == {kind}, written
            assert "".join(child.content for child in inline.children).replace("\u2060", "") == printable(text)


def test_markdown_stays_within_a_job_summary_and_says_what_it_cut(repo, monkeypatch):
    monkeypatch.setattr(markdown, "MAX_BYTES", 2000)
    repo.write({"a": "MEH\n" * 100 + "BAD\n"})

    page = repo.goalint("check", "--format", "markdown").out

    assert (len(page) < 2100, "Z001" in page, "more findings did not fit" in page) == (True, True, True)


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_colour_on_a_terminal(repo, env, coloured):
    repo.write({"a": "1\n"})
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", **env}

    subprocess.run(
        [sys.executable, "-m", "goalint", "check"], cwd=repo.path, env=environment, stdout=terminal, check=True
    )

    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert (b"passed" in shown, b"\x1b[" in shown) == (True, coloured)


def test_output_goes_to_the_file_and_keeps_the_exit_code(repo, tmp_path):
    repo.write({"a": "BAD\n"})
    file = tmp_path / "new folder/report.json"

    done = repo.check("--output", file)

    assert (done.code, done.out, file.read_text()) == (1, "", repo.check().out)
    assert os.listdir(file.parent) == ["report.json"]


def test_output_replaces_a_link_instead_of_writing_through_it(repo, tmp_path):
    (tmp_path / "precious").write_text("kept")
    (repo.path / "report.json").symlink_to(tmp_path / "precious")

    repo.check("--output", "report.json")

    assert ((tmp_path / "precious").read_text(), (repo.path / "report.json").is_symlink()) == ("kept", False)


def test_output_that_does_not_fit_leaves_the_old_file(repo, tmp_path):
    (tmp_path / "out").mkdir()
    file = tmp_path / "out/report.sarif"
    file.write_text("kept")
    command = ["sh", "-c", 'ulimit -f 1; exec "$@"', "sh", sys.executable, "-B", "-m", "goalint", "check", "--no-cache"]

    done = subprocess.run(
        [*command, "--format=sarif", "-o", file], cwd=repo.path, capture_output=True, text=True, check=False
    )

    assert (done.returncode, "cannot write" in done.stderr) == (2, True)
    assert (file.read_text(), os.listdir(file.parent)) == ("kept", ["report.sarif"])
