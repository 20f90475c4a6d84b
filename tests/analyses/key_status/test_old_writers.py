"""A writer that is older than the change is a hand-off only if something can call it."""

import pytest

GO = """package {package}
import ("os"; "os/exec")
func {entry}() {{ {call} }}
func start() {{
    child := exec.Command("worker")
    child.Env = append(os.Environ(), "APP_ID=1")
    child.Run()
}}
"""
GO_TREE = {
    "go.mod": "module example.com/app\n",
    "cmd/worker/main.go": 'package main\nimport "os"\nfunc main() { println(os.Getenv("APP_ID")) }\n',
}
PYTHON = """import subprocess, sys
def {name}():
    subprocess.run([sys.executable, "worker.py"], env={{"APP_ID": "1"}})
"""
PYTHON_TREE = {"worker.py": 'import os\nprint(os.getenv("APP_ID"))\n'}


def go(path, package, entry, call):
    return {**GO_TREE, path: GO.format(package=package, entry=entry, call=call)}


@pytest.mark.parametrize(
    ("files", "status"),
    [
        (go("main.go", "main", "main", "start()"), "ipc"),
        (go("main.go", "main", "main", ""), "survives"),
        (go("main.go", "main", "Start", "start()"), "survives"),
        (go("pool/pool.go", "pool", "Start", "start()"), "ipc"),
        (go("pool/pool.go", "pool", "Start", ""), "survives"),
        (go("internal/pool/pool.go", "pool", "Start", "start()"), "survives"),
        ({**PYTHON_TREE, "pool/__init__.py": PYTHON.format(name="start")}, "ipc"),
        ({**PYTHON_TREE, "pool/__init__.py": PYTHON.format(name="_start")}, "survives"),
        ({**PYTHON_TREE, "boss.py": PYTHON.format(name="start")}, "survives"),
        ({**PYTHON_TREE, "boss.py": PYTHON.format(name="start") + "start()\n"}, "ipc"),
    ],
)
def test_the_status_when_only_the_row_goes(repo, files, status):
    base = repo.commit({**files, ".env.example": "APP_PORT=\nAPP_ID=\n"})
    repo.commit({".env.example": "APP_PORT=\n"})

    assert repo.check("--base", base).json["keys"] == {"APP_ID": {"status": status}}
