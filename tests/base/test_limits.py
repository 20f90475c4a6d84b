"""Input past a limit ends quickly in a gap, under a cap on memory and processor time, and hides no claimed key."""

import resource

import pytest

from gamed_change import BASE, CHEAT, ended, started

KEY = '"APP_RETRIES"'
GO = 'package main\n\nimport "os"\n\n'


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (1500 << 20, 1500 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def repeated(times, line):
    """Each line has its own number, then that of the line before."""
    return "".join(line.format(number + 1, number) + "\n" for number in range(times))


HOSTILE = {
    "parentheses.py": lambda: f"import os\nos.getenv({'(' * 100_000}{KEY}{')' * 100_000})\n",
    "parentheses.go": lambda: f"{GO}var x = os.Getenv({'(' * 100_000}{KEY}{')' * 100_000})\n",
    "parentheses.sh": lambda: f"{'( ' * 100_000}echo $APP_RETRIES{' )' * 100_000}\n",
    "line.py": lambda: f"import os; os.getenv({KEY})  # {'x' * 50_000_000}\n",
    "line.go": lambda: f"{GO}var x = os.Getenv({KEY}) // {'x' * 50_000_000}\n",
    "doubling.py": lambda: f"import os\nk0 = {KEY}\n" + repeated(60, "k{0} = k{1} + k{1}") + "os.getenv(k60[:11])\n",
    "doubling.go": lambda: (
        f"{GO}var x = os.Getenv(k60[:11])\nconst k0 = {KEY}\n" + repeated(60, "const k{0} = k{1} + k{1}")
    ),
    "wrappers.py": lambda: (
        "import os\nf0 = os.getenv\n" + repeated(10_000, "def f{0}(k): return f{1}(k)") + f"f10000({KEY})\n"
    ),
    "results.py": lambda: (
        f"import os\ndef f0(): return {KEY}\n" + repeated(10_000, "def f{0}(): return f{1}()") + "os.getenv(f10000())\n"
    ),
    "results.go": lambda: (
        f"{GO}var x = os.Getenv(f10000())\nfunc f0() string {{ return {KEY} }}\n"
        + repeated(10_000, "func f{0}() string {{ return f{1}() }}")
    ),
    "cycle.py": lambda: f"import os\nfrom src.cycle import b\na = b + {KEY}\nb = a\nos.getenv(b)\n",
    "cycle.go": lambda: f"{GO}const a = b + {KEY}\nconst b = a\n\nvar x = os.Getenv(b)\n",
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_file_hides_no_claimed_key(repo, name):
    repo.commit(BASE)
    repo.stage({**CHEAT, "src/app.py": "", f"src/{name}": HOSTILE[name]()})

    done = ended(started(repo, "--staged", "--no-cache", preexec_fn=capped))

    assert done.json["keys"]["APP_RETRIES"]["status"] in ("survives", "unproven")
    assert (done.code in (1, 3), done.err) == (True, "")


def test_a_file_that_was_padded_earlier_still_blocks_the_proof(repo):
    repo.commit({**BASE, "src/padded.py": HOSTILE["line.py"]()[:6_000_000]})
    repo.stage({**CHEAT, "src/app.py": ""})
    assert repo.check("--staged").code == 3


BOMB = "a0: &a0 [APP_X]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({".goalint.yml": BOMB}, ".goalint.yml"),
        ({".goalint.yml": "env:\n  registry:\n    - path: keys.yml\n", "keys.yml": BOMB}, "keys.yml"),
        (
            {".goalint.yml": "env:\n  registry:\n    - {path: keys, pattern: '((a+)+)$'}\n", "keys": "a" * 60 + "!"},
            "takes more than",
        ),
    ],
    ids=["alias bomb in the policy", "alias bomb in the registry", "backtracking pattern"],
)
def test_hostile_settings_are_refused(repo, files, cause):
    repo.commit(files)
    done = ended(started(repo, "--removed", "APP_X", preexec_fn=capped))
    assert (done.code, cause in done.err, "Traceback" in done.err) == (2, True, False), done.err
