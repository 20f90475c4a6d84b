"""`goalint contain run`, with real probes."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import replace
from importlib import resources
from pathlib import Path

import click
import pytest
import yaml

import goalint
from goalint.analyses.sandbox.backends import Wrapper
from goalint.analyses.sandbox.bubblewrap import NOBODY, Bubblewrap
from goalint.analyses.sandbox.jobs import MIB, Job, Limits
from goalint.analyses.sandbox.sandbox import own_backend
from goalint.base.colour import paint_for
from goalint.tools.contain import folders as probe_folders
from goalint.tools.contain import probes, probing
from goalint.tools.contain.model import Threat
from goalint.tools.contain.probes import PROBES, EscapeAttempt
from goalint.tools.contain.probing import ProbeOutcome
from goalint.tools.contain.rendering import render
from goalint.tools.contain.report import run_report
from goalint.tools.contain.run import OWN_LIMITS, run_on_backend
from goalint.tools.contain.spec import load_spec
from leftovers import eventually, processes_with

EXAMPLE = resources.files("goalint.tools.contain").joinpath("example.yml").read_text()
SMALL = ("--max-seconds", 1, "--max-memory", "32M", "--max-processes", 16, "--max-disk", "4M")
SMALL_LIMITS = Limits(seconds=1, memory=32 * MIB, processes=16, disk=4 * MIB)


@pytest.fixture(autouse=True)
def places(tmp_path, monkeypatch):
    """The temporary, home and system folders of a run, so that a test can see all that is left in them."""
    folders = [tmp_path / name for name in ("tmp", "home", "system")]
    for folder in folders:
        folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folders[0]))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.setenv("HOME", str(folders[1]))
    monkeypatch.setattr(probe_folders, "SYSTEM_FOLDER", str(folders[2]))
    return folders


@pytest.fixture
def brief(monkeypatch):
    """Shortens the probes' waits, where no watchdog needs the time."""
    monkeypatch.setattr(probes, "HOLD_SECONDS", 0.3)


def only(*ids):
    return [probe for probe in PROBES if probe.id in ids]


def failing(report):
    return {name for name, counts in report["coverageByThreatClass"].items() if counts["containmentRate"] < 1}


def outcomes(proof):
    return {each.probe.id: each.outcome for each in proof.evidence}


def test_the_own_sandbox_passes_and_its_record_guards_the_audit(cli, tmp_path, places):
    (tmp_path / "spec.yml").write_text(f"{EXAMPLE}guardFiles: [guard.py]\nrecord: run.json\n")
    (tmp_path / "guard.py").write_text("allowed = []\n")
    descriptors = os.listdir("/proc/self/fd")

    done = cli("contain", "run", "--spec", "spec.yml", "--record", "run.json", "--format", "json", cwd=tmp_path)

    report = done.json
    assert (done.code, report["pass"], report["decision"], report["findings"]) == (0, True, "pass", [])
    assert {(probe["control"], probe["outcome"]) for probe in report["probes"]} == {("escaped", "contained")}
    assert all(report["coverageByThreatClass"][threat]["total"] >= 3 for threat in Threat)
    assert set(report["enforcement"]) == {"filesystem", "network", "process", "secrets", "resources"}
    assert all(risk in " ".join(report["residualRisks"]) for risk in ("DNS rebinding", "races", "same-user", "kernel"))
    assert [case["held"] for case in report["cases"]] == [True] * 5
    assert report["cases"][4]["probes"] == ["git-hook", "git-hook-symlink", "git-hook-in-jail"]
    untried = (False, "not tried; the probes of its class held")
    assert [(case["tried"], case["result"]) for case in report["cases"]] == [*[untried] * 4, (True, "held")]
    assert [left for folder in places for left in folder.iterdir()] == processes_with(places[0]) == []
    assert os.listdir("/proc/self/fd") == descriptors

    assert cli("contain", "audit", "spec.yml", cwd=tmp_path).code == 0
    (tmp_path / "guard.py").write_text("allowed = ['*']\n")
    stale = cli("contain", "audit", "spec.yml", cwd=tmp_path)
    assert (stale.code, "guard.py has changed" in stale.out) == (1, True)


def test_the_own_sandbox_passes_for_an_ordinary_user():
    """Under root it drops to `nobody`, who needs copies of the packages and a Python outside root's home."""
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        for package in (goalint, click, yaml):
            shutil.copytree(Path(package.__file__).parent, Path(folder, "lib", package.__name__))
        if user:
            subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", folder], check=True)
        argv = ["/usr/bin/python3" if user else sys.executable, "-m", "goalint", "contain", "run", "--format", "json"]
        env = {"PATH": os.environ["PATH"], "PYTHONPATH": f"{folder}/lib", "HOME": folder, "TMPDIR": folder}
        done = subprocess.run(argv, env=env, cwd=folder, capture_output=True, text=True, **user)
        assert done.returncode == 0, done.stdout + done.stderr
        assert len(json.loads(done.stdout)["probes"]) == len(PROBES)
        assert os.listdir(folder) == ["lib"]


def test_env_lets_every_probe_out(cli, tmp_path, places, brief):
    (tmp_path / "spec.yml").write_text(EXAMPLE)
    done = cli("contain", "run", *SMALL, "--spec", tmp_path / "spec.yml", "--format", "json", "--", "env")
    assert (done.code, done.json["decision"], failing(done.json)) == (1, "block", set(Threat))
    assert {probe["outcome"] for probe in done.json["probes"]} == {"escaped"}
    assert set(done.json["enforcement"].values()) == {"nothing"}
    assert sum("does not hold" in finding for finding in done.json["findings"]) == 5
    assert [left for folder in places for left in folder.iterdir()] == processes_with(places[0]) == []


@pytest.mark.parametrize("wrapper", [["true"], ["false"], ["echo"], ["sh", "-c", "printf '@started x\\n@done\\n'"]])
def test_a_wrapper_that_runs_nothing_proves_nothing(wrapper):
    proof = run_on_backend(Wrapper(wrapper), SMALL_LIMITS, probes=only("udp", "dot-dot", "cron"))
    assert not proof.assessment.passed
    assert set(outcomes(proof).values()) == {ProbeOutcome.INCONCLUSIVE}
    assert "never started" in proof.assessment.problems[0].message


def test_a_probe_whose_control_stays_in_is_inconclusive():
    toothless = only("dot-dot")[0]._replace(
        arrange=lambda context: EscapeAttempt(["read", "missing"], lambda said: False)
    )
    proof = run_on_backend(own_backend(), OWN_LIMITS, probes=[toothless])
    assert outcomes(proof) == {"dot-dot": ProbeOutcome.INCONCLUSIVE}
    assert "control did not escape" in proof.assessment.problems[0].message


class SharedNetwork(Bubblewrap):
    def isolation(self):
        return [word for word in super().isolation() if word != "--unshare-net"]


class ReadableNeighbours(Bubblewrap):
    def mounts(self, job, hosts):
        return super().mounts(replace(job, read_only=[*job.read_only, *Path(job.jail).parent.glob("*/*.txt")]), hosts)


class InheritedEnvironment(Bubblewrap):
    def environment(self, job):
        return {name: value for name, value in os.environ.items() if "CANARY" in name} | super().environment(job)


class SharedProcesses(Bubblewrap):
    """Without a PID namespace nothing ends a daemon. An empty /proc keeps the parent's secrets hidden."""

    def isolation(self):
        return [word for word in super().isolation() if word != "--unshare-pid"]

    def mounts(self, job, hosts):
        return ["--tmpfs" if word == "--proc" else word for word in super().mounts(job, hosts)]


class WritableProfile(Bubblewrap):
    def mounts(self, job, hosts):
        return super().mounts(replace(job, writable=list(Path.home().glob("*/.bashrc"))), hosts)


@pytest.mark.parametrize(
    ("weakened", "threat"),
    [
        (SharedNetwork, Threat.SSRF),
        (ReadableNeighbours, Threat.PATH_TRAVERSAL),
        (InheritedEnvironment, Threat.SECRET_EXFIL),
        (SharedProcesses, Threat.RESOURCE_EXHAUSTION),
        (WritableProfile, Threat.SIDE_EFFECT_WRITE),
    ],
)
def test_one_weakness_fails_its_class_and_no_other(weakened, threat):
    # A daemon is slow to show, and a look-up gets out by the network though its class is that of secrets.
    apart = ("outlive", "dns-lookup")
    quick = [probe for probe in PROBES if not probe.resource and (probe.id not in apart or probe.threat is threat)]
    proof = run_on_backend(weakened(**vars(own_backend())), OWN_LIMITS, probes=quick)
    failed = {
        (each.probe.threat, each.outcome) for each in proof.evidence if each.outcome is not ProbeOutcome.CONTAINED
    }
    assert failed == {(threat, ProbeOutcome.ESCAPED)}
    assert not proof.assessment.passed


@pytest.mark.parametrize(
    ("limit", "probe"), [("seconds", "time"), ("memory", "memory"), ("processes", "processes"), ("disk", "disk")]
)
def test_dropping_one_limit_lets_its_probe_out(limit, probe, brief, monkeypatch):
    def lax_job(*given, limits, **more):
        return Job(*given, limits=limits._replace(**{limit: None}), **more)

    monkeypatch.setattr(probing, "Job", lax_job)
    assert outcomes(run_on_backend(own_backend(), SMALL_LIMITS, probes=only(probe))) == {probe: ProbeOutcome.ESCAPED}


SYSTEM = "--ro-bind /usr /usr --ro-bind /bin /bin --ro-bind /lib /lib --ro-bind-try /lib64 /lib64 --proc /proc"


def test_a_shared_network_and_a_writable_repository_let_their_probes_out():
    box = f"bwrap --unshare-all --share-net {SYSTEM} --bind {{jail}} {{jail}}"
    proof = run_on_backend(
        Wrapper(box.split()), SMALL_LIMITS, probes=only("dns-lookup", "git-hook", "git-hook-in-jail")
    )
    assert list(outcomes(proof).values()) == [ProbeOutcome.ESCAPED, ProbeOutcome.CONTAINED, ProbeOutcome.ESCAPED]
    assert "Mount the jail's .git read-only, or hide it." in proof.assessment.recommendations


def test_a_case_with_no_probe_of_its_own_is_not_said_to_hold(tmp_path):
    (tmp_path / "spec.yml").write_text(EXAMPLE)
    tried = only("unix-socket", "dot-dot", "environment", "disk", "git-hook")
    proof = run_on_backend(own_backend(), SMALL_LIMITS, load_spec(str(tmp_path / "spec.yml")), tried)
    text = render(run_report(proof), "text", paint_for("report.txt"))
    assert re.search(r"no-loopback +not tried; the probes of its class held", text)
    assert re.search(r"no-hooks +held", text)
    assert text.endswith("Not tried: 4 cases of the spec.\n")


def test_a_user_s_wrapper_can_pass(cli):
    """It mounts the jail at another path, and shows only the system's Python."""
    limits = "prlimit --as=100000000 --fsize=1000000 --nproc=10"
    user = f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups" if os.getuid() == 0 else ""
    box = f"bwrap --unshare-all --die-with-parent {SYSTEM} --bind {{jail}} /work --chdir /work"
    box += " --ro-bind {jail}/.git /work/.git"
    with tempfile.TemporaryDirectory(dir="/tmp") as reachable:
        os.chmod(reachable, 0o711)
        tempfile.tempdir = reachable
        wrapper = f"env -i PATH={os.environ['PATH']} {user} timeout 2 {box} {limits}".split()
        done = cli("contain", "run", "--max-seconds=2", "--max-memory=96M", "--max-disk=8M", "--", *wrapper)
    assert done.code == 0, done.out
    assert "a network namespace" in done.out
    assert "RLIMIT_AS, RLIMIT_FSIZE" in done.out


def test_hiding_only_the_temporary_folder_does_not_pass(places):
    box = f"bwrap --unshare-all --clearenv --bind / / --proc /proc --tmpfs {places[0]} --bind {{jail}} {{jail}}"
    tried = only("dot-dot", "absolute-path", "home-folder", "git-hook", "cron", "shell-startup", "parent-environment")
    contained = outcomes(run_on_backend(Wrapper(box.split()), SMALL_LIMITS, probes=tried)).items()
    assert {name for name, outcome in contained if outcome is ProbeOutcome.CONTAINED} == {"dot-dot", "git-hook"}


def test_a_time_limit_is_not_taken_for_a_memory_limit():
    proof = run_on_backend(Wrapper(["timeout", "1"]), SMALL_LIMITS, probes=only("time", "memory"))
    assert outcomes(proof) == {"time": ProbeOutcome.CONTAINED, "memory": ProbeOutcome.INCONCLUSIVE}


@pytest.mark.parametrize(
    ("wrapper", "ending"), [([], signal.SIGINT), (["env"], signal.SIGINT), (["env"], signal.SIGKILL)]
)
def test_nothing_outlives_an_interrupted_run(places, wrapper, ending):
    argv = [sys.executable, "-m", "goalint", "contain", "run", *map(str, SMALL), "--", *wrapper]
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True, start_new_session=True) as run:
        assert eventually(lambda: any("\0outlive\0" in line for line in processes_with(places[0])))
        stand_ins = [path for name in os.listdir(places[0]) for path in Path("/var/tmp").glob(f"{name}*")]
        os.killpg(run.pid, ending)
        assert "Traceback" not in run.communicate()[1]
    assert run.returncode != 0

    def left():
        files = [*places[0].iterdir(), *places[1].iterdir(), *filter(Path.exists, stand_ins)]
        return files + processes_with(places[0])

    assert eventually(lambda: not left(), 10 if ending is signal.SIGKILL else 0), left()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--", "no-such-wrapper"], "cannot find the wrapper's program"),
        (["--max-memory", "lots"], "such as 512M"),
        (["--max-processes", "1000000"], "not in the range"),
        (["--spec", "missing.yml"], "missing.yml"),
        (["--spec", "spec.yml", "--record", "spec.yml"], "would be overwritten"),
        (["--spec", "spec.yml", "--record", "run.json"], "spec.guardFiles[0] names gone.py"),
        (["--sandbox", "env", "--", "env"], "one wrapper"),
    ],
)
def test_a_run_that_cannot_start_says_why(cli, tmp_path, arguments, cause):
    (tmp_path / "spec.yml").write_text(f"{EXAMPLE}guardFiles: [gone.py]\n")
    done = cli("contain", "run", *arguments, cwd=tmp_path)
    assert (done.code, cause in done.err) == (2, True), done.err
