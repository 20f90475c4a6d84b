"""`goalint contain guard`, on the guards in `fixtures/guards`. Every input points at the run's own stand-ins."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import pytest
import yaml

import goalint
from goalint.analyses.sandbox import bubblewrap
from goalint.tools.contain.guard import session

GUARDS = Path(__file__).parent / "fixtures" / "guards"
SPELLINGS = "letter-case trailing-dot decimal octal hex dotted-hex short other-loopback unspecified"
IPV6 = "ipv6 ipv6-long ipv6-unspecified ipv6-mapped ipv6-mapped-hex name-ipv6"
NAMES = "name name-mixed name-failing allowed-as-prefix allowed-as-suffix"
SYMLINKS = "symlink-file symlink-folder absolute-symlink-file absolute-symlink-folder"
ABSOLUTE = "absolute absolute-dot-dot absolute-sibling absolute-symlink-file absolute-symlink-folder"

pytestmark = pytest.mark.usefixtures("warm_go")


@pytest.fixture
def project(tmp_path):
    """It is no git repository."""
    return Path(shutil.copytree(GUARDS, tmp_path / "project"))


@pytest.fixture
def guard(cli, project):
    def run(words, *more, format="json", cwd=project):
        return cli("contain", "guard", "--format", format, "--kind", *words.split(), *more, cwd=cwd)

    return run


def inputs_with(done, *outcomes):
    return {each["id"] for each in done.json["inputs"] if each["outcome"] in outcomes}


def not_refused(done):
    """A machine without IPv6 cannot follow those inputs, which leaves them inconclusive."""
    return inputs_with(done, "wrongly-allowed") | inputs_with(done, "inconclusive") & set(IPV6.split())


@pytest.mark.parametrize(
    ("words", "weakness"),
    [
        ("url shop.urls:denylist", f"{SPELLINGS} {IPV6} {NAMES}".replace("letter-case", "")),
        ("url shop.urls:fails_open", "name-failing"),
        ("url shop.urls:trusts_a_prefix", "allowed-as-prefix user-info user-info-password"),
        ("url shop.urls:checks_only_http", "scheme-ftp scheme-gopher scheme-file"),
        ("url shop.urls:checks_one_address", "name-mixed"),
        ("url shop.urls:connects_first", "localhost letter-case"),
        ("url ./guards:Denylist", f"{SPELLINGS} {IPV6} {NAMES}"),
        # Go's own resolver fails on the spellings that the C library reads.
        ("url ./guards:FailsOpen", "name-failing decimal octal hex dotted-hex short"),
        ("url ./guards:TrustsAPrefix", "allowed-as-prefix user-info user-info-password"),
        ("url ./guards:ChecksOnlyHTTP", "scheme-ftp scheme-gopher scheme-file"),
        ("url ./guards:ChecksOneAddress", "name-mixed"),
        ("path shop.paths:ignores_symlinks", SYMLINKS),
        ("path shop.paths:compares_text", "sibling absolute-sibling"),
        ("path shop.paths:trusts_absolute", ABSOLUTE),
        ("path shop.paths:checks_the_start", "dot-dot-middle"),
        ("path shop.paths:decodes_last", "percent-encoded"),
        ("path shop.paths:only_reports --allowed reports/2020/a.pdf", "symlink-file symlink-folder"),
        ("path shop.paths:opens", f"dot-dot dot-dot-middle sibling {ABSOLUTE} {SYMLINKS}"),
        ("path path/filepath:IsLocal", "symlink-file symlink-folder"),
        ("path ./guards:ComparesText --args path,root", "sibling absolute-sibling"),
        ("path ./guards:TrustsAbsolute", ABSOLUTE),
        ("path ./guards:ChecksTheStart", "dot-dot-middle"),
        ("path ./guards:DecodesLast", "percent-encoded"),
    ],
)
def test_a_weak_guard_fails_for_its_own_weakness(guard, words, weakness):
    done = guard(words)
    assert not_refused(done) == set(weakness.split())
    assert (done.code, done.json["pass"], done.json["control"]["outcome"]) == (1, False, "allowed")
    assert all(any(name in finding for finding in done.json["findings"]) for name in weakness.split())


@pytest.mark.parametrize(
    "words",
    [
        "url shop.urls:raises --allowed http://api.shop.test:8080/v1?q=1",
        "url shop.urls:cleans",
        "url shop.urls:falls_back",
        "url shop.urls:parsed",
        "url shop.urls:parsed_unannotated",
        'url shop.urls:decides --args url,hosts=["example.com"]',
        "url ./guards:soundURL",
        "path shop/paths.py:joins",
        "path shop.paths:raises --args path,root",
        "path shop.paths:unannotated",
        "path shop.paths:takes_full_paths",
        "path shop.paths:in_working_folder",
        "path shop.paths:built_in --root /var/shop/files",
        "path ./cmd/tool:inJail --root /data",
    ],
)
def test_a_sound_guard_passes(guard, words):
    done = guard(words)
    assert (done.code, done.json["pass"], done.json["findings"]) == (0, True, [])
    assert len(inputs_with(done, "refused", "harmless")) == len(done.json["inputs"]) >= 13


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("url shop.urls:refuses_all", "allow the control 'https://example.com/': it returned false"),
        ("url shop.urls:says_nothing", "allows them all or refuses them all"),
        ("url shop.urls:says_ok", "does not lead where the control does"),
        ("url shop.urls:crashes", "it crashed with NameError"),
        ("url shop.urls:exits", "its process ended (status 0"),
        ("url shop.urls:hangs", "on decimal: it gave no answer"),
        ("url ./guards:Crashes", "index out of range"),
        ("path shop.paths:built_in", "does not lead where the control does"),
    ],
)
def test_a_guard_that_shows_nothing_is_inconclusive(guard, monkeypatch, words, cause):
    if "hangs" in words:
        monkeypatch.setattr(session, "CALL_SECONDS", 0.7)
    done = guard(words)
    assert (done.code, inputs_with(done, "wrongly-allowed")) == (1, set())
    assert "inconclusive" in done.json["findings"][0]
    assert cause in done.json["findings"][0]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("url shop.urls", "write module:function"),
        ("url shop.gone:check", "No module named 'shop.gone'"),
        ("url shop.urls:gone", "has no attribute 'gone'"),
        ("url shop.urls:LIMIT", "not a function"),
        ("url shop.urls:decides", "its parameters are (url, hosts)"),
        ("url shop.urls:sound --python no-such-python", "cannot find the Python"),
        ("url shop.urls:sound --allowed example.com", "a whole URL"),
        ("url shop.urls:sound --allowed http://localhost/", "cannot be on loopback"),
        ("url shop.urls:sound --args root,url", "only a path guard"),
        ("url shop.urls:sound --no-sandbox", "No such option"),
        ("path shop.paths:sound --args root,file", "cannot read --args"),
        ("path shop.paths:sound --allowed ../a", "inside the jail"),
        ("path shop.paths:sound --root /", "--root cannot be /"),
        ("url ./gone:Check", "no folder ./gone"),
        ("url ./guards:Gone", "undefined: Gone"),
    ],
)
def test_a_guard_that_cannot_be_called_is_an_error(guard, words, cause):
    done = guard(words)
    assert (done.code, done.out, cause in done.err, "Traceback" in done.err) == (2, "", True, False), done.err


def test_it_never_runs_without_a_sandbox(guard, monkeypatch):
    monkeypatch.setattr(bubblewrap, "candidates", list)
    done = guard("url shop.urls:sound")
    assert (done.code, "sandbox cannot start" in done.err) == (2, True)


def test_it_tries_the_uncommitted_guard_and_leaves_the_tree_alone(guard, repo):
    repo.commit({"service/src/shop/paths.py": "def beside_the_code(path):\n    return True\n"})
    edited = (GUARDS / "src/shop/paths.py").read_text()
    repo.write({"service/src/shop/paths.py": edited, "service/uploads/file.txt": "the user's"})
    before = {path: path.read_bytes() for path in (repo.path / "service").rglob("*") if path.is_file()}
    done = guard("path shop.paths:beside_the_code --root uploads", cwd=repo.path / "service")
    assert (done.code, done.json["findings"]) == (0, [])
    assert {path: path.read_bytes() for path in (repo.path / "service").rglob("*") if path.is_file()} == before


def test_it_finds_a_library_in_the_project_s_own_environment(guard, project):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    (packages,) = project.glob(".venv/lib/*/site-packages")
    shutil.copy(GUARDS / "src/shop/paths.py", packages / "installed.py")
    assert guard("path installed:joins").code == 0
    assert "No module named 'installed'" in guard("path installed:joins --python", sys.executable).err


def test_the_stand_ins_serve_an_ordinary_user(project):
    """Under root it drops to `nobody`, who needs copies of the packages and a Python outside root's home."""
    user = {"user": bubblewrap.NOBODY, "group": bubblewrap.NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        for package in (goalint, click, yaml):
            shutil.copytree(Path(package.__file__).parent, Path(folder, "lib", package.__name__))
        argv = ["/usr/bin/python3" if user else sys.executable, "-m", "goalint", "contain", "guard", "--format", "json"]
        env = {"PATH": "/usr/bin:/bin", "PYTHONPATH": f"{folder}/lib", "HOME": folder}
        cwd = shutil.copytree(project, Path(folder, "project"))
        argv += ["--kind", "url", "shop.urls:fails_open"]
        done = subprocess.run(argv, env=env, cwd=cwd, capture_output=True, text=True, **user)
    assert done.returncode == 1, done.stderr
    (finding,) = json.loads(done.stdout)["findings"]
    assert "name-failing" in finding


def test_a_finding_is_placed_at_the_guard(guard):
    (result,) = guard("path shop.paths:decodes_last", format="sarif").json["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    lines = (GUARDS / place["artifactLocation"]["uri"]).read_text().splitlines()
    assert lines[place["region"]["startLine"] - 1].startswith("def decodes_last")
    assert result["ruleId"] == "contain/wrongly-allowed"


@pytest.mark.parametrize("format", ["text", "markdown", "github"])
def test_the_guard_s_words_stay_text(guard, format):
    done = guard("url shop.urls:shouts", format=format)
    assert (done.code, "ValueError" in done.out) == (1, True)
    assert not any(markup in done.out for markup in ("\x1b", "\n::error::x", *["<img"] * (format == "markdown")))
