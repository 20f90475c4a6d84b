"""A check that solves only what the edit reaches must report what one that solves both whole trees does.

`REACH_SEEDS=100 scripts/test tests/analyses/env/test_reach.py` tries more edits.
"""

import os
import random
import re
from functools import cached_property

import pytest

from analyses.env.disguises.composer import samples
from analyses.env.disguises.in_go import GO
from analyses.env.disguises.in_python import PYTHON
from goalint.analyses.env.analysis import Pass
from goalint.analyses.env.incremental import answers
from goalint.analyses.env.readset import read_set
from goalint.analyses.key_status.read_changes import ReadChanges
from goalint.check.change import Change
from goalint.check.model import GateSettings
from goalint.check.run import judge
from goalint.engine.link.program import Program
from goalint.engine.link.workspace import Workspace
from goalint.repo.policy.model import EnvPolicy, Policy
from goalint.repo.snapshot.span import Span
from goalint.repo.snapshot.trees import Memory

SEEDS = range(int(os.environ.get("REACH_SEEDS", "2")))
POLICY = Policy(env=EnvPolicy(prefixes=("ZZ_",)))
ADDITIONS = {
    ".go": ["func added() int { return 1 }\n", 'func added() string { return os.Getenv("NEW") }\n', "var unused = 1\n"],
    ".py": ["def added():\n    return 1\n", 'def added():\n    return os.getenv("NEW")\n', "unused = 1\n"],
}
GO_MOD = "module example.com/{}\n"
GO_READER = 'package main\n\nimport "os"\n\nfunc main() {{ os.Getenv("{}") }}\n'


class SolvedWhole(Change):
    @cached_property
    def read_changes(self):
        return ReadChanges(*(read_set(Program(tree, Workspace(jobs=1))) for tree in (self.base, self.head)))


def outcome(kind, before, after):
    """The findings on keys, and the reads that are new and lost."""
    base, head = (Memory({path: text.encode() for path, text in files.items()}) for files in (before, after))
    change = kind(Span(base, head, "an edit"), policy=POLICY, workspace=Workspace(jobs=1))
    findings = [(each.rule.id, each.finding) for each in judge(change, GateSettings(select=("G1", "G3"))).results]
    reads = change.read_changes
    return findings, reads.new if reads else [], reads.lost if reads else []


def new_keys(before, after):
    found = outcome(Change, before, before | after)
    assert found == outcome(SolvedWhole, before, before | after)
    return [read.key for read in found[1]]


@pytest.fixture
def analysed(monkeypatch):
    """The questions that were answered by an analysis, and not by an earlier answer."""
    asked, analyse = [], answers._analysed
    monkeypatch.setattr(answers, "_analysed", lambda *given: asked.append(given[1]) or analyse(*given))
    return asked


def edited(files, chance):
    """The files after one random edit, and whether that changed a string in a file that does not import `os`."""
    path = chance.choice([path for path in files if path[-3:] in ADDITIONS and files[path]])
    text, kind = files[path], chance.randrange(8)
    lines = text.splitlines(keepends=True)
    place, other = chance.randrange(len(lines)), chance.randrange(len(lines))
    if kind < 3 and (strings := list(re.finditer(r'"[A-Z]\w*', text))):
        end = chance.choice(strings).end()
        return files | {path: f"{text[:end]}X{text[end:]}"}, not re.search(r"\bos\b", text)
    if kind == 3:
        return {name: each for name, each in files.items() if name != path}, False
    if kind == 4:
        del lines[place]
    elif kind == 5:
        lines.insert(other, lines[place])
    elif kind == 6:
        lines[place] = re.sub(r"[a-z]\w*(?=[(.])", lambda _: chance.choice(re.findall(r"\w+", text)), lines[place])
    else:
        lines.append(chance.choice(ADDITIONS[path[-3:]]))
    return files | {path: "".join(lines)}, False


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("dialect", [GO, PYTHON], ids=["go", "python"])
def test_random_edits(dialect, seed):
    chance, moved, far = random.Random(seed), 0, 0
    for sample in samples(dialect, seed, 30):
        for _ in range(3):
            files, is_far = edited(sample.files, chance)
            for sides in ((sample.files, files), (files, sample.files)):
                found = outcome(Change, *sides)
                assert found == outcome(SolvedWhole, *sides), sides
                moved += bool(found[1])
                far += is_far and bool(found[1])
    assert far > 0
    assert 20 < moved < 160


def test_a_constant_three_packages_from_its_read():
    files = {
        "go.mod": GO_MOD.format("app"),
        "brand/brand.go": 'package brand\n\nconst Name = "OLD"\n',
        "keys/keys.go": 'package keys\n\nimport "example.com/app/brand"\n\nvar Prefix = brand.Name + "_"\n',
        "conf/conf.go": 'package conf\n\nimport (\n\t"os"\n\n\t"example.com/app/keys"\n)\n\n'
        "func Get(name string) string { return os.Getenv(keys.Prefix + name) }\n",
        "main.go": 'package main\n\nimport "example.com/app/conf"\n\nfunc main() { conf.Get("PORT") }\n',
    }
    assert new_keys(files, {"brand/brand.go": 'package brand\n\nconst Name = "NEW"\n'}) == ["NEW_PORT"]


def test_a_new_assignment_to_a_variable_that_a_key_is_made_of():
    main = 'package main\n\nimport "os"\n\nvar prefix = "OLD_"\n\nfunc main() { os.Getenv(prefix + "PORT") }\n'
    files = {"main.go": main, "other.go": "package main\n\nfunc other() { println(prefix) }\n"}
    assert new_keys(files, {"other.go": 'package main\n\nfunc other() { prefix = "NEW_" }\n'}) == ["NEW_PORT"]


@pytest.mark.parametrize("header", ["", "/*\ntype of the store\n*/\n"])
def test_a_constant_in_another_module(header):
    reader = (
        header + 'package main\n\nimport (\n\t"os"\n\n\t"example.com/lib"\n)\n\nfunc main() { os.Getenv(lib.Key) }\n'
    )
    files = {"a/go.mod": GO_MOD.format("a"), "a/main.go": reader, "b/go.mod": GO_MOD.format("lib")}
    before, after = ({"b/lib.go": f'package lib\n\nconst Key = "{key}"\n'} for key in ("OLD", "NEW"))
    assert new_keys(files | before, after) == ["NEW"]


def test_the_first_file_of_a_module():
    files = {"a/go.mod": GO_MOD.format("a"), "a/main.go": GO_READER.format("OLD"), "b/go.mod": GO_MOD.format("b")}
    assert new_keys(files, {"b/main.go": GO_READER.format("NEW")}) == ["NEW"]


@pytest.mark.parametrize("launch", ["python examples/job.py", 'name=jo; python "examples/${name}b.py"'])
def test_an_edit_to_an_example_that_a_script_starts(launch):
    files = {"run.sh": f"#!/bin/sh\n{launch}\n", "examples/job.py": "import os\n"}
    assert new_keys(files, {"examples/job.py": 'import os\n\nos.getenv("NEW")\n'}) == ["NEW"]


@pytest.mark.parametrize("launch", ["python examples/job.py", 'name=jo; python "examples/${name}b.py"'])
def test_a_script_that_begins_to_start_an_example(launch):
    files = {"run.sh": "#!/bin/sh\n", "examples/job.py": 'import os\n\nos.getenv("NEW")\n'}
    assert new_keys(files, {"run.sh": f"#!/bin/sh\n{launch}\n"}) == ["NEW"]


@pytest.mark.parametrize(
    "launch",
    [
        "python -m examples.job",
        'for each in job other; do python "examples/$each.py"; done',
        'start() { python "examples/${1}.py"; }\nstart job',
        'folder=examples name=job\npython "$folder/$name.py"',
    ],
)
def test_a_constant_that_only_a_started_example_reads(launch):
    reader = "import os\n\nimport settings\n\nos.getenv(settings.KEY)\n"
    files = {"run.sh": f"#!/bin/sh\n{launch}\n", "examples/job.py": reader, "settings.py": 'KEY = "OLD"\n'}
    assert new_keys(files, {"settings.py": 'KEY = "NEW"\n'}) == ["NEW"]


@pytest.mark.parametrize("path", ["conf.go", "tests/conf.py"])
def test_source_code_that_other_code_fills_as_a_template(path):
    start = "package conf\n//" if path.endswith(".go") else "#"
    files = {"app.py": f'import os\n\nos.path.expandvars(open("{path}").read())\n', path: f"{start}\n"}
    assert new_keys(files, {path: f"{start} ${{NEW}}\n"}) == ["NEW"]


@pytest.mark.parametrize(
    "remark", ["// A remark.\n", "// A remark.\n" * 50, f"/* {'long ' * 500} */"], ids=["one", "many", "long"]
)
def test_a_field_after_a_comment(remark):
    made = 'package main\n\nimport "os"\n\ntype C struct{ get func(string) string }\n\nvar _ = C{get: os.Getenv}\n'
    use = f'package main\n\nfunc use(c C) {{ c. {remark}get("NEW") }}\n'
    assert new_keys({"made.go": made}, {"use.go": use}) == ["NEW"]


@pytest.mark.parametrize(
    "statement",
    [
        "import examples.job",
        "from examples import job",
        "from examples import (  # (a remark)\n    job as work,\n)",
        "from examples \\\n    import job",
        "def later():\n    import sys, examples.job",
        "# import (\nfrom examples import job",
        "# Taken from a \\\nimport examples.job",
        "x = 1; from examples import job",
        pytest.param(f"from examples{' ' * 600}import job", id="far apart"),
    ],
)
def test_an_import_that_makes_an_example_production(statement):
    files = {"app.py": "", "examples/job.py": 'import os\n\nos.getenv("NEW")\n'}
    assert new_keys(files, {"app.py": f"{statement}\n"}) == ["NEW"]


def test_a_module_whose_name_ends_in_import():
    files = {"app.py": "", "examples/data_import.py": 'import os\n\nkey = os.getenv("NEW")\n'}
    assert new_keys(files, {"app.py": "from examples.data_import import key\n"}) == ["NEW"]


TREE = {
    "a/go.mod": GO_MOD.format("a"),
    "a/main.go": GO_READER.format("A"),
    "b/go.mod": GO_MOD.format("b"),
    "b/main.go": GO_READER.format("B"),
    "app.py": 'import os\n\nos.getenv("C")\n',
    "run.sh": '#!/bin/sh\necho "$D"\n',
}


@pytest.mark.parametrize(
    ("edit", "passes"),
    [
        ({"a/other.go": "package main\n\nfunc other() int { return 1 }\n"}, [(Pass.KEYS, "a")]),
        ({"b/main.go": GO_READER.format("HOME")}, [(Pass.KEYS, "b")] * 2),
        ({"run.sh": '#!/bin/sh\necho "$HOME"\n'}, [(Pass.SCRIPTS, None)] * 2),
        ({"a/main_test.go": "package main\n"}, []),
    ],
    ids=["an edit that no read rests on", "a read in one module", "a script", "a test"],
)
def test_only_the_passes_that_an_edit_reaches_are_run(analysed, edit, passes):
    base, head = (Memory({path: text.encode() for path, text in files.items()}) for files in (TREE, TREE | edit))
    reads = Change(Span(base, head, "an edit"), policy=Policy(), workspace=Workspace(jobs=1)).read_changes

    assert [(each.chosen, each.unit and each.unit.root) for each in analysed if each.chosen != Pass.ROLES] == passes
    assert [read.key for read in reads.new] == ["HOME"] if len(passes) == 2 else reads is None


@pytest.mark.parametrize(
    "edit", [{"b/main.go": GO_READER.format("NEW")}, {"run.sh": 'echo "$NEW"\n', "app.py": "import os\n"}], ids=str
)
def test_other_processes_give_the_same_report(repo, monkeypatch, analysed, edit):
    monkeypatch.setattr(answers, "_LARGE_TREE", 1)
    repo.commit(TREE | {".goalint.yml": "version: 1\nenv:\n  prefixes: [APP_]\n"})
    repo.stage(edit)
    shared = repo.check("--staged", "--no-cache", "--jobs=2")
    by_this_process = len(analysed)

    assert shared == repo.check("--staged", "--no-cache", "--jobs=1")
    assert shared.rules == ["G302"]
    assert by_this_process < len(analysed) - by_this_process


def test_a_rule_that_asks_for_a_side_gets_all_of_it():
    edit = {"b/main.go": GO_READER.format("E"), "broken.py": "def (\n"}
    base, head = (Memory({path: text.encode() for path, text in files.items()}) for files in (TREE, TREE | edit))
    side = Change(Span(base, head, "an edit"), policy=Policy()).read_changes.head

    assert sorted(side.keys) == ["A", "C", "D", "E"]
    assert [gap.path for gap in side.gaps] == ["broken.py"]


def test_copies_of_a_module_each_get_the_answer_of_one():
    def reads(sample, *folders):
        files = {f"{folder}/{path}": text for folder in folders for path, text in sample.files.items()}
        found = read_set(Program(Memory({path: text.encode() for path, text in files.items()})))
        return [(each.key, each.site) for each in (*found.reads, *found.escapes) if each.site.path.startswith("one/")]

    for sample in samples(GO, 7, 20):
        assert reads(sample, "one", "two", "three") == reads(sample, "one") != []


STORING = """package env

import ("os"; "strings")

type Entry struct{ Name string }

func Fill(e *Entry) {
	for _, each := range os.Environ() {
		e.Name, _, _ = strings.Cut(each, "=")
	}
}
"""
COMPARING = """package main

import ("os"; "example.com/app/env")

func known(e *env.Entry) bool { os.LookupEnv("HOME"); return e.Name == "APP_MODE" }
func unknown(all Servers) bool { os.LookupEnv("HOME"); return all.First().Name == "PRIMARY" }
"""


def test_a_stored_name_reaches_another_package_only_by_its_type():
    files = {"go.mod": GO_MOD.format("app"), "env/env.go": STORING, "main.go": COMPARING}
    found = read_set(Program(Memory({path: text.encode() for path, text in files.items()})))

    assert sorted(found.keys) == ["APP_MODE", "HOME"]
