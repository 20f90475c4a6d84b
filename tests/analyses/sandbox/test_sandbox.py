"""The sandbox as `review` and `evals --run` use it. Every runaway here is bounded, in case the sandbox fails."""

import dataclasses
import os
import shutil
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from goalint.analyses.sandbox.sandbox import MIB, Job, Limits, Resource, Sandbox, choose, own_backend, python_mounts
from goalint.base.errors import GoalintError
from leftovers import eventually, processes_with


@pytest.fixture
def own():
    with choose() as sandbox:
        yield sandbox


@pytest.fixture(params=[{}, {"wrapper": "env"}, {"disabled": True}], ids=["own", "wrapper", "none"])
def each(request):
    with choose(**request.param) as sandbox:
        yield sandbox


@pytest.fixture
def jail(tmp_path):
    (tmp_path / "jail").mkdir()
    return tmp_path / "jail"


@pytest.fixture
def mark():
    return f"mark-{uuid.uuid4().hex}"


def shell(script, jail, **options):
    return Job(["sh", "-c", script], jail, **options)


def python(source, jail, **limits):
    mounts = python_mounts(sys.executable)
    return Job([sys.executable, "-I", "-S", "-c", source], jail, read_only=mounts, limits=Limits(**limits))


def test_a_command_gets_its_folder_input_and_variables(each, jail, monkeypatch):
    monkeypatch.setenv("FAKE_TOKEN", "canary")
    (jail / "inner").mkdir()
    script = 'cat > kept; echo "$GIVEN|$FAKE_TOKEN"; echo oops > /dev/stderr; exit 7'
    result = each.run(shell(script, jail, cwd="inner", stdin=b"x" * 300_000, env={"GIVEN": "a 'b' $c"}))
    assert (result.status, result.stdout, result.stderr, result.exceeded) == (7, "a 'b' $c|\n", "oops\n", None)
    assert (jail / "inner/kept").stat().st_size == 300_000


def test_statuses_are_a_shell_s(each, jail):
    assert each.run(Job(["no-such-program"], jail)).status == 127
    assert each.run(shell("kill -9 $$", jail)).status == 137
    assert each.run(shell("echo a; echo b >&2", jail, merge_output=True)).stdout == "a\nb\n"


def test_time_and_output_are_limited(each, jail):
    assert each.run(shell("sleep 20", jail, limits=Limits(seconds=0.1))).timed_out
    flood = each.run(shell("yes | head -c 5000000", jail, limits=Limits(output=1000)))
    assert (flood.exceeded, len(flood.stdout)) == (Resource.OUTPUT, 1000)


def test_a_background_process_ends_with_the_run(each, jail, mark):
    assert each.run(shell(f"sh -c 'sleep 20; :' {mark} & echo started", jail)).stdout == "started\n"
    assert eventually(lambda: not processes_with(mark), 5)


def test_a_server_outlives_the_thread_that_started_it(each, jail):
    with ThreadPoolExecutor(1) as pool:
        server = pool.submit(each.start, shell("while read n; do echo $((n * 2)); done; echo bye >&2", jail)).result()
    with server:
        for number in (1, 21):
            server.stdin.write(b"%d\n" % number)
            server.stdin.flush()
            assert int(server.stdout.readline()) == number * 2
        server.stdin.close()
        assert server.wait().stderr == "bye\n"


def test_threads_share_a_sandbox(own, jail):
    with ThreadPoolExecutor(4) as pool:
        outputs = pool.map(lambda number: own.run(shell(f"echo {number}", jail)).stdout, range(12))
        assert list(map(int, outputs)) == list(range(12))


def test_closing_ends_the_runs_of_other_threads(each, jail, mark):
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(each.run, shell(f": > up; sleep 20; : {mark}", jail))
        assert eventually((jail / "up").exists)
        each.close()
        with pytest.raises(GoalintError, match="closed"):
            waiting.result()
    assert processes_with(mark) == []


@pytest.mark.parametrize("disabled", [False, True])
def test_killing_goalint_kills_its_commands(jail, mark, disabled):
    program = (
        "import sys; from goalint.analyses.sandbox.sandbox import Job, choose\n"
        f"choose(disabled={disabled}).run(Job(['sh', '-c', ': > up; sleep 20; : {mark}'], sys.argv[1]))"
    )
    with subprocess.Popen([sys.executable, "-c", program, jail]) as goalint:
        assert eventually((jail / "up").exists)
        goalint.kill()
    assert eventually(lambda: not processes_with(mark), 10)


def test_the_jail_s_repository_can_be_neither_written_nor_replaced(own, jail):
    (jail / ".git/hooks").mkdir(parents=True)
    for script in ("mkdir -p .git/hooks && : > .git/hooks/pre-commit", ": > .git/config", "mv .git old"):
        assert not own.run(shell(script, jail)).ok
    assert [path.name for path in jail.rglob("*")] == [".git", "hooks"]


def test_only_a_job_that_asks_may_listen_on_a_low_port(own, jail):
    job = python("import socket; socket.socket().bind(('127.0.0.1', 80))", jail)
    assert "PermissionError" in own.run(job).stderr
    assert own.run(dataclasses.replace(job, low_ports=True)).ok


def test_only_the_named_mounts_are_there(own, jail, tmp_path):
    for name in ("shown", "hidden"):
        (tmp_path / name).mkdir(mode=0o700)
        (tmp_path / name / "file").write_text(name)
    (tmp_path / "alias").symlink_to("shown")
    script = "cat ../alias/file ../shown/file ../hidden/file; echo x > ../shown/file; echo x > ../cache/new"
    mounts = {"read_only": [tmp_path / "alias", tmp_path / "missing"], "writable": [tmp_path / "cache"]}
    assert own.run(shell(script, jail, **mounts)).stdout == "shownshown"
    assert (tmp_path / "shown/file").read_text() == "shown"
    assert (tmp_path / "cache/new").read_text() == "x\n"


def test_the_system_is_read_only_and_its_secrets_are_absent(own, jail):
    script = "for p in / /usr /dev /etc /proc/sys/kernel/hostname; do [ -w $p ] && echo $p; done; ls -d /etc/shadow"
    assert own.run(shell(script, jail)).stdout == ""


def test_the_copy_belongs_to_the_command_but_what_it_links_to_does_not(own, jail, tmp_path):
    for name in ("hard", "soft"):
        (tmp_path / name).write_text("")
    (jail / "hard").hardlink_to(tmp_path / "hard")
    (jail / "soft").symlink_to(tmp_path / "soft")
    (jail / "run.sh").write_text("echo ran")
    assert own.run(shell("chmod +x run.sh && ./run.sh", jail)).stdout == "ran\n"
    assert {(tmp_path / name).stat().st_uid for name in ("hard", "soft")} == {os.getuid()}


FORK = """
import os, time
for count in range(60):
    try:
        if os.fork() == 0:
            time.sleep(10)
            os._exit(0)
    except OSError:
        print(count)
        break
else:
    time.sleep(10)
"""


def test_the_kernel_refuses_processes_past_the_limit_for_root_too(own, jail):
    job = python(FORK, jail, processes=20)
    # The watchdog counts bubblewrap's own processes too, so it may step in first.
    result = own.run(job)
    assert result.exceeded is Resource.PROCESSES or int(result.stdout) < 20
    assert own.run(shell("grep processes /proc/self/limits; id -u", jail, limits=job.limits)).stdout.split()[2:] == [
        *("20", "20", "processes"),
        str(os.getuid()),
    ]


def test_the_command_is_never_the_machine_s_root(own, jail):
    assert own.run(shell(": > made", jail)).ok
    assert (jail / "made").stat().st_uid == (os.getuid() or 65534)
    assert "not permitted" in own.run(shell("chmod a+r /dev/null", jail)).stderr


def test_the_watchdog_counts_processes_where_the_kernel_does_not(jail):
    with Sandbox(dataclasses.replace(own_backend(), setpriv=None)) as fallback, choose(disabled=True) as bare:
        assert bare.run(python(FORK, jail, processes=20)).exceeded is Resource.PROCESSES
        result = fallback.run(python(FORK, jail, processes=20))
        assert result.exceeded is Resource.PROCESSES or int(result.stdout) < 20


def test_memory_is_limited_in_all_and_shared_pages_count_once(own, jail):
    spread = "import os, time\nos.fork(); os.fork()\nheld = b'x' * (30 << 20)\ntime.sleep(10)"
    assert own.run(python(spread, jail, memory=80 * MIB)).exceeded is Resource.MEMORY
    shared = "import os, time\nheld = b'x' * (30 << 20)\nos.fork(); os.fork()\ntime.sleep(0.3)"
    assert own.run(python(shared, jail, memory=80 * MIB)).ok
    assert "MemoryError" in own.run(python("b'x' * (100 << 20)", jail, memory=80 * MIB)).stderr


def test_disk_is_limited_for_one_file_for_many_and_in_tmp(own, jail):
    limits = Limits(disk=4 * MIB)
    many = "for n in 1 2 3 4; do head -c 3000000 /dev/zero > $n; done"
    assert "No space left" in own.run(shell(f"cd /tmp; {many}", jail, limits=limits)).stderr
    assert not own.run(shell("head -c 9000000 /dev/zero > one", jail, limits=limits)).ok
    assert (jail / "one").stat().st_size == 4 * MIB
    assert own.run(shell(f"{many}; sleep 10", jail, limits=limits)).exceeded is Resource.DISK


def test_the_filter_refuses_user_namespaces_and_reserving_disk(own, jail):
    assert "not permitted" in own.run(shell("unshare --user true", jail)).stderr
    assert "supported" in own.run(shell("fallocate --keep-size --length 4096 $(mktemp)", jail)).stderr


def test_pytest_runs_inside(own, jail):
    (jail / "test_it.py").write_text(
        "import multiprocessing, socket\n"
        "def test_it(tmp_path):\n"
        "    with multiprocessing.Lock(), socket.create_server(('localhost', 0)) as server:\n"
        "        socket.create_connection(server.getsockname()).close()\n"
    )
    result = own.run(Job([sys.executable, "-m", "pytest"], jail, read_only=python_mounts(sys.executable)))
    assert "1 passed" in result.stdout, result


def test_go_builds_inside(own, jail, tmp_path):
    root = subprocess.check_output(["go", "env", "GOROOT"], text=True).strip()
    (jail / "go.mod").write_text("module example.test/sum\n\ngo 1.18\n")
    (jail / "sum.go").write_text("package sum\n\nfunc Sum(a, b int) int { return a + b }\n")
    cache = tmp_path / "cache"
    job = Job([f"{root}/bin/go", "build"], jail, read_only=[root], writable=[cache], env={"GOCACHE": str(cache)})
    assert own.run(job).ok
    assert list(cache.glob("*/*-d"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"wrapper": "true"}, "did not run a command"),
        ({"wrapper": "no-such-wrapper {jail}"}, "cannot find"),
        ({"wrapper": "env 'open"}, "no closing quotation"),
        ({"wrapper": " "}, "needs a command"),
        ({"wrapper": "env", "disabled": True}, "exclude each other"),
    ],
)
def test_a_bad_choice_is_refused(options, cause):
    with pytest.raises(GoalintError, match=cause):
        choose(**options)


def test_without_bubblewrap_it_says_why_and_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(GoalintError, match=r"(?s)not installed.*--sandbox WRAPPER.*--no-sandbox"):
        choose()
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    assert shutil.which("bwrap")
    with pytest.raises(GoalintError, match=r"(?s)No permissions to create.*user namespaces.*--no-sandbox"):
        choose()


def test_a_python_s_prefix_is_not_mounted_whole(tmp_path):
    for path in ("home/bin/python3", "home/lib/os.py", "home/.ssh/key", "venv/lib/python3/site-packages/project.pth"):
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text(f"{tmp_path}/home/.ssh\n")
    (tmp_path / "venv/pyvenv.cfg").write_text(f"home = {tmp_path}/home/bin\n")
    mounts = {os.path.relpath(path, tmp_path) for path in python_mounts(f"{tmp_path}/venv/bin/python")}
    assert mounts == {"venv/lib", "venv/pyvenv.cfg", "home/bin", "home/lib"}
