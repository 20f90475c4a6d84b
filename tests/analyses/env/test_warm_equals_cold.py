"""After random edits to files of any kind, a run that reuses what it can reports what a fresh one does.

`WARM_SEEDS=300 scripts/test tests/analyses/env/test_warm_equals_cold.py` tries more histories.
"""

import os
import random
import re
from unittest import mock

import pytest

from goalint.analyses.env.incremental import answers, reach

SEEDS = range(int(os.environ.get("WARM_SEEDS", "4")))
STEPS = 6
KEYS = [f"APP_{letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"]
POLICY = {".goalint.yml": "version: 1\nenv:\n  prefixes: [APP_]\nexclude: [legacy/]\n"}
READER = 'import os\n\n\ndef main():\n    return os.getenv("KEY")\n'
GO_READER = 'package {}\n\nimport "os"\n\nfunc {}() {{ os.Getenv("KEY") }}\n'
EMBEDDING = (
    'package main\n\nimport (\n\t_ "embed"\n\t"os"\n)\n\n{}\nvar raw string\n\nfunc main() {{ os.ExpandEnv(raw) }}\n'
)
TEMPLATES = ['{"a": "${KEY}"}\n', '{\n"a": "${KEY}",\n"b": "$KEY"\n}\n', "{}\n"]
# What each file may hold. Each `KEY` becomes a random key.
VARIANTS = {
    ".env.example": ["KEY=\n" * 12],
    "README.md": ["# Shop\n", "Set `KEY`.\n", "It is ${KEY}.\n"],
    "app.py": [
        READER,
        "from shop.vendor import client\nimport legacy.old\n",
        'import importlib\n\nimportlib.import_module("docs.worker")\n',
        'import os\n\nos.path.expandvars(open("conf/settings.txt").read())\n',
        'import subprocess\n\n\ndef start():\n    subprocess.run(["python", "-m", "tests.job"])\n',
        'HOOKS = ["shop.ab_test.main"]\n',
    ],
    "shop/__init__.py": [""],
    "shop/vendor/client.py": [READER],
    "shop/ab_test.py": [READER, READER.replace("main", "other")],
    "docs/worker.py": [READER, "import tests.job\n"],
    "tests/job.py": [READER],
    "legacy/old.py": [READER],
    "go.mod": ["module example.com/app\n", "module example.com/other\n"],
    "main.go": [
        *(EMBEDDING.format(line) for line in ("//go:embed config.json", "//go:embed conf/settings.txt", "// None.")),
        'package main\n\nimport _ "example.com/app/examples/lib"\n',
    ],
    "examples/lib/lib.go": [GO_READER.format("lib", "init")],
    "examples/server/main.go": [GO_READER.format("main", "main"), GO_READER.format("server", "Start")],
    "start.sh": [
        "#!/bin/sh\nenvsubst < config.json > out.json\n",
        "#!/bin/sh\nenvsubst < README.md\nenvsubst < conf/settings.txt\n",
        '#!/bin/sh\n. ./conf/shell.conf\nfor each in conf/*.conf; do . "$each"; done\n',
        '#!/bin/sh\nfor name in $(cat conf/names.txt); do printenv "$name"; done\n',
        '#!/bin/sh\nfor each in conf/*.txt; do envsubst < "$each"; done\n',
        "#!/bin/sh\npython -m tests.job\ngo run ./examples/server\n",
    ],
    "debian/app.postinst": ['#!/bin/sh\necho "$KEY"\n', 'echo "$KEY"\n'],
    "config.json": TEMPLATES,
    "conf/settings.txt": TEMPLATES,
    "conf/names.txt": ["KEY\nKEY\n"],
    "conf/shell.conf": ['echo "$KEY"\n', "KEY=1\n"],
    "Dockerfile": ["FROM python\nARG KEY\n", 'FROM python\nCMD ["python", "tests/job.py"]\n'],
    "Procfile": ["web: gunicorn shop.ab_test:main\n", "web: python app.py $KEY\n"],
    "pyproject.toml": ['[project.scripts]\nab = "shop.ab_test:main"\n', '[project]\nname = "shop"\n'],
    "compose.yml": [f"services:\n  web:\n    command: {each}\n" for each in ("python docs/worker.py", "app ${KEY}")],
    "k8s/pod.yaml": [f"containers:\n  - command: [{each}]\n" for each in ("go, run, ./examples/server", "app")],
    "deploy/app.service": [f"[Service]\nExecStart=python {each}\n" for each in ("/opt/legacy/old.py", "app.py")],
    "Makefile": ["all:\n\techo $(KEY)\n", "include conf/rules.inc\nrun:\n\tpython tests/job.py\n"],
    "conf/rules.inc": ["build:\n\techo $(KEY)\n"],
    "justfile": ['build:\n    echo "$KEY"\n'],
    "web/api.ts": ["export const a = process.env.KEY;\n", "export const a = 1;\n"],
    "web/logo.png": ["\0KEY"],
}
OPENED_BY_OTHERS = ["config.json", *(path for path in VARIANTS if path.startswith("conf/"))]


def written(path, chance):
    return re.sub("KEY", lambda _: chance.choice(KEYS), chance.choice(VARIANTS[path]))


def edit(files, chance):
    """The paths that one random edit writes, or deletes with None."""
    path, kind = chance.choice([*VARIANTS, *OPENED_BY_OTHERS * 3]), chance.randrange(10)
    if kind < 6 or path not in files:
        return {path: written(path, chance)}
    if kind == 6:
        return {path: None}
    if kind == 7:
        return {path: None, chance.choice(["docs/", "tests/", "moved/"]) + path.rpartition("/")[2]: files[path]}
    lines = files[path].splitlines(keepends=True) or [""]
    place = chance.randrange(len(lines))
    lines[place] = "" if kind == 8 else f"\n{lines[place]}"
    return {path: "".join(lines)}


@pytest.mark.parametrize("seed", SEEDS)
def test_random_edits_of_any_kind_of_file(repo, tmp_path, seed):
    chance, cache = random.Random(seed), {"GOALINT_CACHE_DIR": str(tmp_path / "cache")}
    files = {path: written(path, chance) for path in VARIANTS if chance.random() < 0.9}
    repo.commit(files | POLICY)
    repo.goalint("reads", env=cache)
    for _ in range(STEPS):
        edits = edit(files, chance) | (edit(files, chance) if chance.random() < 0.3 else {})
        files = {path: text for path, text in (files | edits).items() if text is not None}
        repo.stage(edits)
        for command in (("check", "--staged"), ("audit", "--staged", "--removed", chance.choice(KEYS)), ("reads",)):
            warm = repo.goalint(*command, "--format=json", "--jobs=1", env=cache)
            # Even with no cache, the head would be answered from the base, or not at all.
            with (
                mock.patch.object(answers, "_irrelevant_edit", return_value=None),
                mock.patch.object(reach.Reach, "questions", None),
            ):
                cold = repo.goalint(*command, "--format=json", "--jobs=1", "--no-cache", env=cache)
            assert warm.json == cold.json, (command, edits)
        repo.commit()


def test_a_template_that_gains_a_key(repo, tmp_path):
    cache = {"GOALINT_CACHE_DIR": str(tmp_path / "cache")}
    repo.commit(POLICY | {".env.example": "APP_A=\n", "run.sh": "envsubst < a.json\n", "a.json": '"${APP_A}"\n'})
    repo.goalint("audit", "--removed", "APP_B", env=cache)
    repo.stage({"a.json": '"${APP_A} ${APP_B}"\n'})
    audit = repo.goalint("audit", "--staged", "--removed", "APP_B", "--format=json", env=cache)
    assert audit.json["keys"]["APP_B"]["status"] == "survives"
    assert repo.check("--staged", env=cache).rules == ["G104"]


def test_a_template_that_leaves_the_tree(repo):
    repo.commit(POLICY | {".env.example": "APP_A=\n", "run.sh": "envsubst < a.json\n", "a.json": "{}\n"})
    repo.stage({"a.json": None})
    assert repo.check("--staged").rules == ["G103"]


@pytest.mark.parametrize(
    "edits",
    [{"README.md": "Set `APP_A`.\n"}, {"docs/new.md": "export PATH=$HOME\n"}, {"log/run.json": '{"APP_A": "$1"}'}],
)
def test_a_change_to_documents_analyses_nothing(repo, edits):
    repo.commit(POLICY | {".env.example": "APP_A=\n", "app.py": READER, "README.md": "# Shop\n"})
    repo.stage(edits)
    with mock.patch.object(answers, "_analysed") as analysed:
        assert repo.check("--staged", "--no-cache").rules == []
    assert not analysed.called
