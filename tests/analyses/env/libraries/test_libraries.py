"""Each config library is run for real, and the keys that change what it loads must be exactly goalint's answer.

A sample program prints all that it loaded. Its header lists the keys that it reads, and near misses that it ignores.
For a library that loads all under a prefix, it also lists the templates that goalint must give.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from goalint.analyses.env.readset import read_set
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Memory

HERE = Path(__file__).parent
VALUE = "7"
DRIVER = """
import contextlib, io, json, os, runpy, sys

def output(key):
    os.environ.clear()
    os.environ.update({key: sys.argv[2]} if key else {})
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        runpy.run_path(sys.argv[1], run_name="__main__")
    return printed.getvalue()

print(json.dumps([key for key in sys.argv[3:] if output(key) != output("")]))
"""


def listed(source, word):
    return {key for line in re.findall(rf"(?m)^(?://|#) {word}: (.*)", source) for key in line.split()}


def static_keys(files, source):
    found = read_set(Program(Memory({name: text.encode() for name, text in files.items()})))
    assert ({read.key for read in found.unresolved}, found.gaps) == (listed(source, "templates"), [])
    return set(found.keys)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    subprocess.run(["go", "build", "-buildvcs=false", "-o", f"{folder}/", "./..."], cwd=HERE / "go", check=True)
    return folder


@pytest.mark.parametrize("sample", sorted(HERE.glob("go/*/main.go")), ids=lambda sample: sample.parent.name)
def test_a_go_library(sample, built):
    source = sample.read_text()
    answer = static_keys({"main.go": source, "go.mod": (HERE / "go/go.mod").read_text()}, source)

    def output(env):
        return subprocess.check_output([built / sample.parent.name], env=env, cwd=built)

    tried = answer | listed(source, "reads") | listed(source, "ignores")
    assert answer == {key for key in tried if output({key: VALUE}) != output({})} == listed(source, "reads")


@pytest.mark.parametrize("sample", sorted(HERE.glob("python/*.py")), ids=lambda sample: sample.stem)
def test_a_python_library(sample, tmp_path):
    source = sample.read_text()
    answer = static_keys({"settings.py": source}, source)

    tried = answer | listed(source, "reads") | listed(source, "ignores")
    real = subprocess.check_output([sys.executable, "-c", DRIVER, sample, VALUE, *tried], cwd=tmp_path, env=os.environ)
    assert answer == set(json.loads(real)) == listed(source, "reads")


def test_a_loader_of_ones_own_is_a_row_in_the_policy(repo):
    policy = "env:\n  loaders:\n    - function: knobs.fetch\n      key: 1\n      prefix: APP_\n"
    repo.write({".goalint.yml": policy, "app.py": 'import knobs\n\nknobs.fetch(int, "RETRIES")\n'})

    assert list(repo.goalint("reads", "--format=json").json["keys"]) == ["APP_RETRIES"]
