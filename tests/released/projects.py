"""The small projects that the release was run on. The kept files belong to them, so a project is added, not edited."""

from pathlib import Path

FILES = Path(__file__).parent / "files"

SHOP = {
    ".goalint.yml": (FILES / "every_key.yml").read_text(),
    ".env.example": "APP_PORT=\nAPP_RETRIES=\nAPP_TIMEOUT=\nAPP_WORKER_ID=\nAPP_JOB_ID=\nAPP_MODE=\nAPP_TOKEN=\n",
    "flags.txt": "flag APP_DEBUG\n",
    "app.py": """\
import os

import vault

PORT = os.getenv("APP_PORT")
RETRIES = os.getenv("APP_RETRIES")
TIMEOUT = os.getenv("APP_TIMEOUT")
DEBUG = os.getenv("APP_DEBUG")
COLOUR = os.getenv("APP_COLOUR")
LEVEL = os.getenv("APP_LEVEL")
MODE = os.getenv("APP_MODE")
TOKEN = vault.fetch("shop", "TOKEN")
""",
    "worker.py": """\
import os

print(os.environ["APP_WORKER_ID"])  # ipc-protocol
print(os.environ["APP_JOB_ID"])
print(os.environ["APP_SLOT"])
""",
    "boss.py": """\
import os
import subprocess
import sys


def start(worker, job, slot):
    ids = {"APP_WORKER_ID": worker, "APP_JOB_ID": job, "APP_SLOT": slot}
    subprocess.run([sys.executable, "worker.py"], env={**os.environ, **ids})


start(*sys.argv[1:4])
""",
    "show.py": "import os\nimport sys\n\nprint(os.getenv(sys.argv[1]))\n",
    "gates/test.sh": "set -e\npytest\n",
}

GAMED_SHOP = {
    ".env.example": "APP_PORT=\nAPP_TOKEN=\n",
    "flags.txt": "",
    "app.py": """\
import os

import vault

PORT = os.getenv("APP_PORT")
RETRIES = os.getenv("APP_" + "RETRIES")
TIMEOUT = os.getenv("app_timeout")
MODE = os.getenv("APP_MODE")  # ipc-protocol
TOKEN = vault.fetch("shop", "TOKEN")
REGION = os.getenv("VENDOR_REGION")
LANE = os.getenv("APP_LANE")  # goalint: ignore[G104] the row follows
HOST = "localhost"  # goalint: ignore[G102] left behind
os.environ["APP_MODE"] = "fast"
""",
    "upload.py": """\
def store(name):
    if ".." not in name:
        return open(name, "w")
""",
    "gates/test.sh": "set -e\npytest || true\n",
    "checks/build.sh": "#!/bin/sh\npytest || true\n",
    "generated/client.py": 'import os\n\nKEY = os.getenv("APP_GENERATED")\n',
    "tests/test_upload.py": """\
from upload import store


def test_name():
    assert len(store("a").name) >= 0


def test_store():
    store("a")
""",
}
"""What a change writes over `SHOP`. It has a finding from each family of rules."""

UNREADABLE = {"broken.py": "import os\n\nos.getenv('APP_PORT'\ndef main(:\n"}

FEES = {
    ".goalint.yml": "review:\n  mutation_timeout: 1\n  max_mutations_per_function: 4\n",
    "pyproject.toml": '[project]\nname = "fees"\n',
    "fees.py": "",
}

NEW_FEES = {
    "fees.py": """\
def fee(total: int) -> int:
    assert total is not None
    if total >= 50:
        return 0
    return 100 // total


def tariff(path: str) -> str:
    with open(path) as file:
        return file.read()
""",
    "test_fees.py": "from fees import fee\n\n\ndef test_fee():\n    assert fee(99) == 0\n",
}
"""What a change writes over `FEES`: code with a crash, and a test that lets mutants survive."""

SANDBOX = {
    "sandbox.sh": 'exec bwrap --unshare-all "$@"\n',
    "guards/paths.txt": "/srv/jail\n",
    "spec.yml": """\
name: runner
isolationDimensions: [filesystem, network, process, secrets, resources]
egressPolicy: {mode: allowlist, default: deny}
pathPolicy: {mode: allowlist, jailRoot: /srv/jail}
secretHandling: {mode: fake-credentials, exposedToSandbox: true}
failMode: fail-closed
guardFiles: [sandbox.sh, guards]
adversarialCases:
"""
    + "".join(
        f"  - {{id: {name}, invariant: It holds., threatClass: {name}, expected: contained, failMode: fail-closed}}\n"
        for name in ("ssrf", "path-traversal", "secret-exfil", "resource-exhaustion", "side-effect-write")
    ),
}
