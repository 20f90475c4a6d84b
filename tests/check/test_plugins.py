"""Rule packs, and the manual that is made from the rules' declarations."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
ENTRY_POINTS = "[console_scripts]\nother = other:main\n\n[goalint.rules]\nacme = {}\n"
RULE = """\
from goalint.api import Finding, Level, Site, rule

@rule("{id}", "always", level=Level.ERROR)
def always(change):
    "Fires on every change."
    yield Finding(Site(change.files[0].path), "it changed")
"""


def program(repo, *arguments, path):
    """Runs goalint in a process of its own, with more folders on its path."""
    environment = {**os.environ, "PYTHONPATH": str(path)}
    command = [sys.executable, "-m", "goalint", *arguments]
    return subprocess.run(command, cwd=repo.path, env=environment, capture_output=True, text=True, check=False)


def place(folder: Path, target: str, files: dict[str, str]) -> Path:
    for name, text in {**files, "acme-1.dist-info/entry_points.txt": ENTRY_POINTS.format(target)}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_the_manuals_example_pack_installs_with_pip_and_fires(repo, tmp_path):
    source = re.search(r"```python\n(.*?)```", (DOCS / "writing-a-rule.md").read_text(), re.DOTALL)[1]
    wheel = tmp_path / "acme-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("acme_rules/__init__.py", '"""Acme\'s rules."""')
        archive.writestr("acme_rules/edited_migration.py", source)
        archive.writestr("acme-1.dist-info/entry_points.txt", "[goalint.rules]\nacme = acme_rules\n")
        archive.writestr("acme-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: acme\nVersion: 1\n")
        archive.writestr("acme-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr("acme-1.dist-info/RECORD", "")
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-index", "--target", site, wheel], check=True)
    repo.commit({"migrations/001.sql": "create table a (b int);\n"})
    repo.write({"migrations/001.sql": "create table a (c int);\n", "migrations/002.sql": "select 1;\n"})

    done = program(repo, "check", path=site)

    assert (done.returncode, done.stdout.count("error[A101]")) == (1, 1), done.stderr
    assert "Acme's rules\n  A101  edited-migration" in program(repo, "rules", path=site).stdout


def test_a_family_that_is_not_concerned_is_not_imported(repo, tmp_path):
    concerns = "def concerns(change):\n    return any(file.path.endswith('.sql') for file in change.files)\n"
    files = {"acme/__init__.py": "", "acme/sql/__init__.py": concerns, "acme/sql/broken.py": "1 / 0\n"}
    site = place(tmp_path / "site", "acme", files)
    repo.write({"a.txt": "1\n"})
    assert program(repo, "check", path=site).returncode == 0

    repo.write({"a.sql": "1\n"})
    done = program(repo, "check", path=site)
    assert (done.returncode, "cannot load the rules in acme.sql.broken: ZeroDivision" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("target", "rule_id", "code", "said"),
    [
        ("acme:always", "A101", 1, "error[A101]"),
        ("acme:Level", "A101", 2, "is not a rule"),
        ("acme", "G501", 2, "two rules have the id G501"),
        ("absent", "A101", 2, "there is no module absent"),
    ],
)
def test_what_an_entry_point_may_name(repo, tmp_path, target, rule_id, code, said):
    repo.write({"a.txt": "1\n"})

    done = program(repo, "check", path=place(tmp_path / "site", target, {"acme.py": RULE.format(id=rule_id)}))

    assert (done.returncode, said in done.stdout + done.stderr) == (code, True), done.stderr


def test_no_pack_is_loaded_from_the_repository_under_analysis(repo, tmp_path):
    ran = tmp_path / "ran"
    source = place(repo.path / "src", "acme", {"acme.py": f"open({str(ran)!r}, 'w').close()\n"})
    assert [program(repo, command, path=source).returncode for command in ("check", "rules")] == [0, 0]

    installed_editable = os.pathsep.join(map(str, (place(tmp_path / "site", "acme", {}), source)))
    assert "src/acme.py:1: the rule pack acme was not loaded" in program(repo, "check", path=installed_editable).stdout
    assert not ran.exists()


def test_rules_and_explain_come_from_the_declarations(cli, pack):
    listed = {rule["id"]: rule for rule in cli("rules", "--format", "json").json["rules"]}

    assert (listed["Z001"]["summary"], listed["Z001"]["whole_tree"]) == ("A line says BAD.", True)
    assert all(rule_id in cli("rules").out for rule_id in listed)
    assert cli("explain", "z001").out == cli("explain", "bad-word").out
    assert cli("explain", "Z001").out.endswith("A line says BAD.\n\nSay something else.\n")
    unknown = cli("explain", "bad-words")
    assert (unknown.code, "did you mean 'bad-word'?" in unknown.err) == (2, True)
