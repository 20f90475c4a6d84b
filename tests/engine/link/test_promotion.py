"""Production is what is reached, whatever a folder or a file is called. Running tests reaches nothing."""

import pytest

from goalint.analyses.env.readset import read_set
from goalint.base.cache import Cache
from goalint.engine.link.program import Program
from goalint.engine.link.workspace import Workspace
from goalint.repo.snapshot.trees import Memory

PYTHON = 'import os\ndef main():\n    return os.getenv("{}")\nclass Hook: pass\n'
GO = 'package main\nimport "os"\nfunc main() {{ os.Getenv("{}") }}\n'
TREE = {
    "go.mod": "module example.com/app\n",
    "shop/__init__.py": "",
    "shop/ab_test.py": PYTHON.format("AB"),
    "shop/vendor/__init__.py": "",
    "shop/vendor/client.py": PYTHON.format("CLIENT"),
    "shop/docs/__init__.py": "",
    "shop/docs/models.py": PYTHON.format("MODELS"),
    "shop/docs/tests.py": PYTHON.format("DOCS_TESTS"),
    "docs/worker.py": PYTHON.format("WORKER"),
    "tests/job.py": PYTHON.format("JOB"),
    "tests/test_job.py": PYTHON.format("TEST"),
    "tests/start.sh": 'echo "$START"\n',
    "examples/web/serving.py": PYTHON.format("SERVING"),
    "examples/web/Dockerfile": 'CMD ["python", "serving.py"]\n',
    "examples/server/main.go": GO.format("SERVER"),
    "internal/vendor/client.go": 'package vendor\nimport "os"\nfunc init() { os.Getenv("OWN") }\n',
    "site-packages/copied.py": PYTHON.format("COPIED"),
    "legacy/old.py": PYTHON.format("OLD"),
    ".venv/lib/python3.12/site-packages/library.py": PYTHON.format("LIBRARY"),
    "lib/site-packages/wheel.py": PYTHON.format("WHEEL"),
    "lib/site-packages/wheel-1.0.dist-info/RECORD": "",
    "vendor/modules.txt": "# example.org/lib v1.0.0\n",
    "vendor/example.org/lib/go.mod": "module example.org/lib\n",
    "vendor/example.org/lib/lib.go": 'package lib\nimport "os"\nfunc init() { os.Getenv("LIB") }\n',
}
POD = "kind: Pod\nspec:\n  containers:\n    - name: {}\n      command: [{}]\n      args: [{}]\n"


def keys_with(path, text):
    tree = Memory({name: each.encode() for name, each in (TREE | {path: text}).items()})
    return " ".join(sorted(read_set(Program(tree, exclude=("legacy/",))).keys))


@pytest.mark.parametrize(
    ("code", "keys"),
    [
        ("from shop.vendor import client", "CLIENT"),
        ("import copied", "COPIED"),
        ("import legacy.old", "OLD"),
        ("importlib.import_module('docs.worker')", "WORKER"),
        ("importlib.import_module('.ab_test', 'shop')", "AB"),
        ("sys.path.insert(0, 'docs')\n__import__('worker')", "WORKER"),
        ("BASE = 'docs'\ndef load(name):\n    import_module(f'{BASE}.{name}')\nload('worker')", "WORKER"),
        ("def load(name):\n    import_module('tests.' + name)", "JOB"),
        ("runpy.run_module('tests.job')", "JOB"),
        ("runpy.run_path(os.path.join(HERE, 'docs', 'worker.py'))", "WORKER"),
        ("spec_from_file_location('w', Path(__file__).parent / 'docs' / 'worker.py')", "WORKER"),
        ("for path in Path('docs').glob('*.py'):\n    runpy.run_path(path)", "WORKER"),
        ("pkgutil.iter_modules(['docs'])", "WORKER"),
        ("import shop.docs\npkgutil.walk_packages(shop.docs.__path__)", "MODELS"),
        ("exec(open('docs/worker.py').read())", "WORKER"),
        ("MIDDLEWARE = ['shop.ab_test.Hook']", "AB"),
        ("INSTALLED_APPS = ['django.contrib.admin', 'shop.docs']", "MODELS"),
        ("Celery('shop', include=['tests.job'])", "JOB"),
        ("uvicorn.run('shop.ab_test:main')", "AB"),
        ("subprocess.run([sys.executable, '-m', 'tests.job'])", "JOB"),
        ("os.system('celery -A shop.ab_test worker')", "AB"),
        ("subprocess.run(['sh', 'tests/start.sh'])", "START"),
        ("subprocess.run(['go', 'run', './examples/server'])", "SERVER"),
        ("WORKER = 'docs/worker.py'", "WORKER"),
        ("setup(tests_require=['pytest'], entry_points='''\n[console_scripts]\nab = shop.ab_test:main\n''')", "AB"),
        ("", ""),
        ("import library, wheel", ""),
        ("# see docs/worker.py\ndef f():\n    '''Like docs.worker.'''", ""),
        ("raise Error('see docs/worker.py for more')", ""),
        ("print('python docs/worker.py')", ""),
        ("URL = 'https://example.com/app/docs/worker.py'", ""),
        ("NAMES = ['worker', 'job', 'docs.worker.missing', 'serving:main']", ""),
        ("EXPECTED = ['tests/test_job.py']", ""),
        ("subprocess.run([sys.executable, '-m', 'pytest', os.path.join('tests', 'test_job.py')])", ""),
        ("session.run('mypy', 'docs/worker.py')", ""),
        ("find_packages(exclude=['tests.job'])", ""),
    ],
)
def test_what_python_code_reaches(code, keys):
    assert keys_with("app.py", f"import os, sys\nfrom pathlib import Path\n{code}\n") == keys


@pytest.mark.parametrize(
    ("path", "text", "keys"),
    [
        ("main.go", 'package main\nfunc main() { exec.Command("go", "run", "./examples/server") }', "SERVER"),
        ("main.go", 'package main\nfunc main() { exec.Command("python3", "-m", "tests.job") }', "JOB"),
        ("main.go", 'package main\nfunc main() { exec.Command("go", "test", "./examples/server") }', ""),
        ("main.go", 'package main\nimport _ "example.org/lib"\n', ""),
        ("main.go", 'package main\nimport _ "example.com/app/internal/vendor"\n', "OWN"),
        ("run.sh", "exec python3 -u -m tests.job", "JOB"),
        ("run.sh", "go run example.com/app/examples/server", "SERVER"),
        ("run.sh", "APP_ENV=test gunicorn -w 2 --chdir examples/web 'serving:main()'", "SERVING"),
        ("run.sh", "pytest tests/test_job.py\npython -m unittest tests.test_job\nshellcheck tests/start.sh", ""),
        ("Procfile", "web: gunicorn shop.ab_test:main\ntest: python tests/job.py\n", "AB"),
        ("Dockerfile", 'FROM python\nCMD ["python", "/app/tests/job.py"]', "JOB"),
        ("Dockerfile", "FROM python\nWORKDIR /app/docs\nENTRYPOINT python worker.py", "WORKER"),
        ("Dockerfile", "FROM python\nCOPY examples/web /app\nCMD uvicorn serving:main", "SERVING"),
        ("Dockerfile", "FROM python\nENV DJANGO_SETTINGS_MODULE=docs.worker", "WORKER"),
        ("Dockerfile", "FROM golang AS build\nRUN go build -o /app ./examples/server", "SERVER"),
        ("Dockerfile", "FROM python\nCOPY tests/job.py .\nRUN python tests/job.py\nCMD pytest tests/job.py", ""),
        ("Dockerfile", "FROM python AS test\nCMD python tests/job.py", ""),
        ("Dockerfile", 'FROM python\nCOPY docs/worker.py /usr/bin/start\nENTRYPOINT ["start"]', "WORKER"),
        ("Dockerfile", 'FROM python\nENTRYPOINT ["pytest"]\nCMD ["tests/job.py"]', ""),
        ("deploy/crontab", "# * * * * * python /app/tests/job.py\n0 * * * * python /app/docs/worker.py", "WORKER"),
        ("run.sh", "python -c 'from docs import worker; worker.main()'", "WORKER"),
        ("Dockerfile.test", "FROM python\nCMD python tests/job.py", ""),
        ("compose.yml", "name: test\nservices:\n  jobs:\n    command: sh -c 'sleep 1 && tests/start.sh'", "START"),
        ("compose.yml", "services:\n  web:\n    build: ./examples/web", "SERVING"),
        ("compose.yml", "services:\n  unit-tests:\n    command: python tests/job.py", ""),
        ("compose.yml", "services:\n  web:\n    entrypoint: pytest\n    command: tests/job.py", ""),
        ("compose.yml", "services:\n  web:\n    volumes: [./tests/job.py]", ""),
        ("compose.yml", "services: [command:", ""),
        ("k8s/pod.yaml", POD.format("jobs", "python, -m", "tests.job"), "JOB"),
        ("k8s/pod.yaml", POD.format("smoke-test", "python, -m", "tests.job"), ""),
        ("deploy/app.service", "[Service]\nExecStart=/usr/bin/python3 \\\n  /opt/app/docs/worker.py", "WORKER"),
        ("supervisord.conf", "[program:jobs]\ncommand=python -m tests.job\n", "JOB"),
        ("uwsgi.ini", "[uwsgi]\nmodule = shop.ab_test\nwsgi-file = legacy/old.py\n", "AB OLD"),
        ("pyproject.toml", '[project.scripts]\nab-test = "shop.ab_test:main"', "AB"),
        ("pyproject.toml", '[project.entry-points."shop.hooks"]\none = "docs.worker"', "WORKER"),
        ("pyproject.toml", '[tool.poetry.scripts]\nab = "shop.ab_test:main"', "AB"),
        ("pyproject.toml", '[[tool.mypy.overrides]]\nmodule = "tests.job"\n[tool.ruff]\nsrc = ["docs/worker.py"]', ""),
        ("setup.cfg", "[options.entry_points]\nconsole_scripts =\n    ab=shop.ab_test:main\n", "AB"),
        ("conf/app.yml", "plugins:\n  - docs.worker\n", "WORKER"),
        ("tox.ini", "[testenv]\ncommand = python tests/job.py", ""),
        ("package.json", '{"scripts": {"start": "python docs/worker.py", "test": "python tests/job.py"}}', "WORKER"),
        ("Makefile", "run:\n\tpython docs/worker.py\ntest:\n\tpython tests/job.py\n", "WORKER"),
        (".github/workflows/build.yml", "jobs:\n  a:\n    env: {JOB: tests/job.py}", ""),
        ("examples/Procfile", "web: python tests/job.py", ""),
        ("debian/app.postinst", '#!/bin/sh\necho "$POSTINST"', "POSTINST"),
        ("cgi/form.cgi", '#!/usr/bin/python3\nimport os\nos.getenv("FORM")', "FORM"),
    ],
)
def test_what_another_file_reaches(path, text, keys):
    windows = "\ufeff" + text.replace("\n", "\r\n")
    assert [keys_with(path, f"{text}\n"), keys_with(path, windows)] == [keys] * 2


def test_a_first_line_is_read_once_and_never_in_an_image(tmp_path):
    class Counting(Memory):
        def read(self, path):
            opened.append(path)
            return super().read(path)

    files = {"a.png": b"1", "b.json": b"2", "c.dat": b"3", "d.postinst": b"#!/bin/sh\n"}
    for expected in (["c.dat", "d.postinst"], []):
        opened, workspace = [], Workspace(Cache(str(tmp_path)))
        assert Program(Counting(files), workspace).all_paths["shell"] == ["d.postinst"]
        assert opened == expected
        workspace.close()


def test_an_executable_file_is_a_script_whatever_its_suffix(repo):
    repo.write({"start.txt": '#!/bin/sh\necho "$APP_PORT"\n'})
    (repo.path / "start.txt").chmod(0o755)
    repo.commit()
    assert list(repo.goalint("reads", "--format=json").json["keys"]) == ["APP_PORT"]
