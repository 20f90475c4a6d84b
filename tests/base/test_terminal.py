"""The progress bar and the colours."""

import contextlib
import os
import pty
import subprocess
import sys

import pytest

from goalint.base.colour import Paint

WORK = """
import sys, threading
from goalint.base import progress

progress._QUIET_SECONDS = {quiet}
items = list(progress.track(range(4), "commits", 4))
print(items, threading.active_count(), sorted({{"tqdm", "multiprocessing"}} & set(sys.modules)))
"""


def work(quiet, stderr):
    command = [sys.executable, "-c", WORK.format(quiet=quiet)]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=stderr, text=True, check=True)


def on_a_terminal(quiet):
    """What the work printed, and what it drew."""
    screen, terminal = pty.openpty()
    done, drawn = work(quiet, terminal), b""
    os.close(terminal)
    with contextlib.suppress(OSError):
        while more := os.read(screen, 4096):
            drawn += more
    os.close(screen)
    return done.stdout, drawn.decode()


def test_long_work_draws_a_bar_and_wipes_it_and_leaves_the_process_free_to_fork():
    printed, drawn = on_a_terminal(quiet=0)

    assert printed == "[0, 1, 2, 3] 1 ['tqdm']\n"
    assert ("commits" in drawn, "1/4" in drawn, drawn.split("\r")[-2].strip()) == (True, True, "")


def test_short_work_draws_nothing_and_imports_nothing():
    assert on_a_terminal(quiet=60) == ("[0, 1, 2, 3] 1 []\n", "")


def test_a_pipe_gets_no_bar():
    done = work(0, subprocess.PIPE)

    assert (done.stdout, done.stderr) == ("[0, 1, 2, 3] 1 []\n", "")


@pytest.mark.parametrize(("colour", "codes"), [("red", "\x1b[31m\x1b[1m"), ("bold", "\x1b[1m"), ("dim", "\x1b[2m")])
def test_text_is_coloured_only_when_that_is_enabled(colour, codes):
    assert Paint(True)("failed", colour) == f"{codes}failed\x1b[0m"
    assert (Paint()("failed", colour), Paint(True)("", colour)) == ("failed", "")
