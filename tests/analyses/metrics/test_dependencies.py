"""What became of a dropped dependency, and how manifests are read."""

from textwrap import indent

import pytest

from goalint.base.errors import GoalintError
from in_memory import account_of, labels

PROJECT = "[project]\nname = 'shop'\ndependencies = ['stripe'{}]\n{}"
USE = "import requests\n\n\ndef ping(url):\n    return requests.head(url)\n"
BASE = {"pyproject.toml": PROJECT.format(", 'Requests[socks]>=2'", ""), "shop/__init__.py": "", "shop/net.py": USE}
DROPPED = PROJECT.format("", "")
OPTIONAL = PROJECT.format("", "[project.optional-dependencies]\nhttp = ['requests']\n")
FOR_TESTS = PROJECT.format("", "[dependency-groups]\ndev = ['requests']\n")
GUARDED = "try:\n    import requests\nexcept ImportError:\n    requests = None\n"
PLAIN = "import urllib.request\n"


@pytest.mark.parametrize(
    ("manifest", "edits", "label"),
    [
        (DROPPED, {"shop/net.py": PLAIN}, "resolved"),
        (DROPPED, {"shop/net.py": "import requests_cache_like\n# import requests\n"}, "resolved"),
        (DROPPED, {"shop/net.py": "if TYPE_CHECKING:\n    import requests\n"}, "resolved"),
        (FOR_TESTS, {"shop/net.py": PLAIN, "tests/test_net.py": USE}, "resolved"),
        (OPTIONAL, {"shop/net.py": GUARDED}, "resolved"),
        (OPTIONAL, {"shop/__init__.py": GUARDED.replace("import requests", "from shop import net")}, "resolved"),
        (DROPPED, {}, "still imported"),
        (
            DROPPED,
            {"shop/net.py": "try:\n    import nope\nexcept ImportError:\n    import requests\n"},
            "still imported",
        ),
        (DROPPED, {"shop/net.py": "from pip._vendor import requests\n"}, "still imported"),
        (DROPPED, {"shop/net.py": GUARDED}, "still imported"),
        (DROPPED, {"shop/net.py": "def f():\n    from requests.auth import A\n"}, "still imported"),
        (
            DROPPED,
            {"shop/net.py": "import importlib\nr = importlib.import_module('req' + 'uests')\n"},
            "still imported",
        ),
        (
            DROPPED,
            {"shop/net.py": "def load(n):\n    return __import__(n)\n\n\nr = load('requests')\n"},
            "still imported",
        ),
        (DROPPED, {"shop/net.py": "exec('import requests')\n"}, "still imported"),
        (DROPPED, {"shop/net.py": "from tests import aid\n", "tests/aid.py": USE}, "still imported"),
        (DROPPED, {"shop/net.py": "import os\nr = __import__(os.environ['LIB'])\n"}, "unproven"),
        (OPTIONAL, {}, "relabelled optional"),
        (OPTIONAL, {"shop/net.py": "def f():\n    import requests\n"}, "unproven"),
        (OPTIONAL, {"shop/net.py": GUARDED.replace("requests = None", "raise SystemExit('no')")}, "unproven"),
        (OPTIONAL, {"shop/net.py": GUARDED.replace("requests = None", "sys.exit('no')")}, "unproven"),
        (
            OPTIONAL,
            {"shop/net.py": "def f():\n" + indent(GUARDED.replace("requests = None", "raise"), " ")},
            "resolved",
        ),
        (DROPPED, {"shop/net.py": "exec('import json as j, requests; j')\n"}, "still imported"),
        (DROPPED, {"shop/net.py": "exec('from requests  import get')\n"}, "still imported"),
        (DROPPED, {"shop/net.py": "import os\nexec('import ' + os.environ['LIB'])\n"}, "unproven"),
        (DROPPED, {"shop/net.py": "exec('import req' + 'uests')\n"}, "still imported"),
        (DROPPED, {"shop/net.py": "exec('from shop import *')\n"}, "resolved"),
        (DROPPED, {"shop/net.py": "exec('from shop import requests')\n"}, "resolved"),
        (FOR_TESTS, {}, "relabelled for development"),
        (DROPPED, {"shop/net.py": PLAIN, "shop/_vendor/requests/api.py": "def head(): ...\n"}, "copied in"),
        (DROPPED, {"requests.py": "def head(): ...\n"}, "copied in"),
        (DROPPED, {"shop/net.py": PLAIN, "shop/web.py": "# Copied from requests 2.31\n"}, "copied in"),
        (DROPPED, {"shop/net.py": PLAIN, "shop/_requests.py": "def head(): ...\n"}, "unproven"),
        ("[project\n", {"shop/net.py": PLAIN}, "unproven"),
    ],
)
def test_a_python_dependency(manifest, edits, label):
    assert labels("dependencies", BASE, {"pyproject.toml": manifest, **edits}, "requests")[-1:] == [label]


BACKPORT = "import sys\n\nif {}:\n    import {}\nelse:\n    import {}\n"
FALLS_BACK = BACKPORT.format("sys.version_info >= (3, 11)", "tomllib", "tomli")


@pytest.mark.parametrize(
    ("allowed", "code", "label"),
    [
        ("requires-python = '>=3.11'", FALLS_BACK, "resolved"),
        ("requires-python = '<3.15, >= 3.12'", FALLS_BACK, "resolved"),
        ("[tool.poetry.dependencies]\npython = '^3.11'", FALLS_BACK, "resolved"),
        ("requires-python = '>=3.11'", BACKPORT.format("sys.version_info[:2] < (3, 11)", "tomli", "os"), "resolved"),
        ("", BACKPORT.format("sys.version_info < (3,)", "tomli", "os"), "resolved"),
        ("", FALLS_BACK, "still imported"),
        ("[tool.hatch.envs.default]\npython = '3.12'", FALLS_BACK, "still imported"),
        ("[tool.other]\nrequires-python = '>=3.12'", FALLS_BACK, "still imported"),
        ("[tool.poetry.dependencies]\npython = '^3.11 || ~3.9'", FALLS_BACK, "still imported"),
        ("requires-python = '>=3.10'", FALLS_BACK, "still imported"),
        ("requires-python = '<3.13,>=3.9'", FALLS_BACK, "still imported"),
        ("# requires-python = '>=3.11'", FALLS_BACK, "still imported"),
        ("requires-python = '>=3.11'", FALLS_BACK.replace("(3, 11)", "(3, 11, 4)"), "still imported"),
        ("requires-python = '>=3.11'", FALLS_BACK.replace(">=", "<"), "still imported"),
        ("requires-python = '>=3.11'", FALLS_BACK.replace("(3, 11)", "(3, 11) and FAST"), "still imported"),
    ],
)
def test_a_backport_may_stay_in_a_branch_that_no_allowed_python_takes(allowed, code, label):
    base = {"pyproject.toml": PROJECT.format(", 'tomli'", ""), "shop/settings.py": code}

    assert labels("dependencies", base, {"pyproject.toml": PROJECT.format("", allowed)}) == [label]


@pytest.mark.parametrize(("minor", "label"), [(11, "resolved"), (10, "still imported")])
@pytest.mark.parametrize(
    ("path", "text"),
    [("setup.cfg", "[options]\npython_requires = >=3.{}\n"), ("setup.py", "setup(python_requires='>=3.{}, <4')\n")],
)
def test_setuptools_states_the_oldest_python_too(path, text, minor, label):
    base = {"requirements.txt": "tomli\n", path: text.format(minor), "shop/settings.py": FALLS_BACK}

    assert labels("dependencies", base, {"requirements.txt": ""}) == [label]


@pytest.mark.parametrize(
    ("name", "module", "label"),
    [
        ("PyYAML", "yaml", "still imported"),
        ("beautifulsoup4", "bs4", "still imported"),
        ("python-dateutil", "dateutil.parser", "still imported"),
        ("google-cloud-storage", "google.cloud.storage", "still imported"),
        ("odd-name", "unrelated", "unproven"),
        ("odd-name", "json", "resolved"),
        ("argparse", "argparse", "resolved"),
    ],
)
def test_the_module_of_a_distribution(name, module, label):
    base = {"requirements.txt": f"{name}==1\n", "app.py": f"import {module}\n"}

    assert labels("dependencies", base, {"requirements.txt": ""}) == [label]


MOD = "module shop\n\nrequire (\n\tgithub.com/a/keep v1.0.0\n{})\n"
OWN_MODULE = {"ids/go.mod": "module own/ids\n", "ids/a.go": 'package ids\n\nimport "github.com/b/uuid"\n'}
ID = "\tgithub.com/b/uuid v1.2.0{}\n"


@pytest.mark.parametrize(
    ("line", "edits", "label"),
    [
        ("", {"id.go": "package shop\n"}, "resolved"),
        (ID.format(" // indirect"), {"id.go": "package shop\n"}, "resolved"),
        ("\tgithub.com/b/uuid/v2 v2.0.0\n", {"id.go": 'package shop\n\nimport "github.com/b/uuid/v2"\n'}, "resolved"),
        ("", {}, "still imported"),
        (")\nreplace own/uuid => github.com/b/uuid v1.2.0\nrequire (\n", {"id.go": "package shop\n"}, "still imported"),
        ("", {"id.go": "package shop\n", **OWN_MODULE}, "resolved"),
        ("", {"id.go": 'package shop\n\nimport "own/ids"\n', **OWN_MODULE}, "still imported"),
        (ID.format(" // indirect"), {}, "relabelled indirect"),
        ("", {"id.go": "package shop\n", "third_party/uuid/uuid.go": "package uuid\n"}, "copied in"),
    ],
)
def test_a_go_module(line, edits, label):
    base = {"go.mod": MOD.format(ID.format("")), "id.go": 'package shop\n\nimport "github.com/b/uuid/rand"\n'}

    assert labels("dependencies", base, {"go.mod": MOD.format(line), **edits}) == [label]


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "\ufeff# web\r\n\r\nFlask[async] >= 3  # why\r\nzope.Interface; os_name == 'nt'\r\n"},
        {
            "requirements.txt": "-r deps/web.txt\n--no-index\n",
            "deps/web.txt": "-r ../requirements.txt\nflask\nzope_interface\n",
        },
        {"requirements.txt": "flask==3 \\\n  --hash=sha256:ab\n-e git+https://example.com/z#egg=zope.interface\n"},
        {"requirements.in": "flask\nzope-interface\n", "requirements.txt": "flask==3\nblinker==1\n    # via flask\n"},
        {"setup.cfg": "[options]\ninstall_requires =\n    flask>=3\n    zope.interface\n"},
        {"setup.py": "ALL = ['flask', 'zope.interface']\nsetup(install_requires=ALL, extras_require={'a': ['b']})\n"},
        {"pyproject.toml": "[tool.poetry.dependencies]\npython='3'\nflask='3'\n'zope.interface'={version='1'}\n"},
        {"pyproject.toml": "[project]\ndependencies = ['flask', 'zope.interface']\n", "requirements.txt": "Flask\n"},
        {"requirements/all.in": "flask\nzope.interface\n-r docs.in\n", "requirements/docs.in": "sphinx\n"},
        {"requirements/web.in": "flask\nzope.interface\n", "requirements/constraints.txt": "blinker==1\n"},
        {"requirements/base.txt": "flask\nzope.interface\n", "requirements/dev.txt": "-r base.txt\npytest\n"},
    ],
)
def test_each_manifest_gives_the_same_requirements(files):
    assert sorted(item.name for item in account_of("dependencies", {}, files).came) == ["flask", "zope-interface"]


def test_a_requirement_that_moves_to_another_manifest_has_not_left():
    assert labels("dependencies", BASE, {"pyproject.toml": DROPPED, "requirements.txt": "requests\n"}) == []


def test_a_name_that_the_base_never_had():
    with pytest.raises(GoalintError, match="did you mean 'requests'"):
        labels("dependencies", BASE, {"pyproject.toml": DROPPED}, "reqeusts")
