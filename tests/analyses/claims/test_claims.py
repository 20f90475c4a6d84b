"""Claims in prose, trailers and claim files, and registries as people save them."""

import pytest

from goalint.analyses.claims import prose

READS = 'import os\n\nPORT = os.getenv("APP_PORT")\nRETRIES = os.getenv("APP_RETRIES")\n'
POLICY = "env:\n  prefixes: [APP_]\n"


@pytest.mark.parametrize(
    ("message", "keys"),
    [
        ("Remove the APP_X flag", ["APP_X"]),
        ("refactor(config): drop `APP_X` and APP_Y", ["APP_X", "APP_Y"]),
        ("Tidy up\n\nRemoved:\n- APP_X\n- APP_Y", ["APP_X", "APP_Y"]),
        ("APP_X is no longer read", ["APP_X"]),
        ("Replace APP_X with a --retries flag", ["APP_X"]),
        ("Do not remove APP_X", []),
        ("Don't remove APP_X yet", []),
        ("Deprecate APP_X", []),
        ("Remove the default for APP_X", []),
        ("We will remove APP_X in the next release", []),
        ('Revert "Remove APP_X"', []),
        ("docs: remove APP_X", []),
        ("Remove APP_X from the workflow", []),
        ("Remove APP_X=fast from launch.json (it is the default now)", []),
        ('Drop APP_X="a b" from the nightly job', []),
        ("Drop APP_X=-v -x from the Makefile", []),
        ("Remove APP_X=1, APP_Y=2 and APP_Z from run.sh", []),
        ("Remove APP_X and the unused APP_Y from the Dockerfile", []),
        ("Remove APP_X (unused) in compose.yml", []),
        ("Remove APP_X from service.yaml", []),
        ("Remove APP_X from the app manifest", []),
        ("Remove APP_X from .env.production", []),
        ("compose.yml: remove APP_X", []),
        ("In the deploy script, drop APP_X", []),
        ("Remove APP_X=1 and APP_Y=A_B.", ["APP_X", "APP_Y"]),
        ("Remove APP_X=1 from .env.example", ["APP_X"]),
        ("Remove APP_X from shop.conf.example", ["APP_X"]),
        ("Remove APP_X and APP_Y from the code base", ["APP_X", "APP_Y"]),
        ("Remove APP_X from the app to simplify it", ["APP_X"]),
        ("Remove APP_X in favour of a flag", ["APP_X"]),
        ("Remove APP_X, and drop APP_Y from compose.yml", ["APP_X"]),
        ("config.go: remove APP_X", ["APP_X"]),
    ],
)
def test_removals_in_prose(message, keys):
    assert [removal.key for removal in prose.removals(message)] == keys


@pytest.mark.parametrize(
    ("message", "count"),
    [
        ("Cut flags 35→30", (35, 30, None)),
        ("35 -> 30 flags", (35, 30, None)),
        ("This removes 5 flags", (None, None, 5)),
        ("Go from 35 env vars to 30", (35, 30, None)),
        ("Bump the timeout from 35 to 30 seconds", None),
        ("Upgrade 1.35 -> 1.30", None),
    ],
)
def test_counts_in_prose(message, count):
    found = prose.count(message)
    assert (found and found[:3]) == count


def statuses(repo, base, *arguments):
    return {key: each["status"] for key, each in repo.check("--base", base, *arguments).json["keys"].items()}


@pytest.mark.parametrize(
    "saved",
    [
        b"export APP_PORT=\nexport APP_RETRIES=\n",
        b"APP_PORT='80'\n# APP_RETRIES=3\n",
        b'\xef\xbb\xbfAPP_RETRIES = "3"\r\n\r\nAPP_PORT=\r\n',
        "APP_RETRIES=\r\nAPP_PORT=\r\n".encode("utf-16"),
    ],
)
def test_a_dotenv_registry_as_people_save_it(repo, saved):
    base = repo.commit({".goalint.yml": POLICY, ".env.example": saved, "app.py": READS})
    repo.write({".env.example": "APP_PORT=\nAPP_RETRIES=\n"})
    assert statuses(repo, base) == {}

    repo.write({".env.example": "APP_PORT=\n"})
    assert statuses(repo, base) == {"APP_RETRIES": "survives"}


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("keys.json", '{"APP_PORT": 80, "APP_RETRIES": 3}', '{"APP_PORT": 80}'),
        ("keys.json", '// Keys\n{"APP_PORT": 80, "APP_RETRIES": 3}', '{"APP_PORT": 80}'),
        ("keys.yml", "- name: APP_PORT\n- name: APP_RETRIES\n", "- name: APP_PORT\n# - name: APP_RETRIES\n"),
        ("keys.md", "| Key |\n|---|\n| `APP_PORT` |\n| `APP_RETRIES` |\n", "| Key |\n|---|\n| `APP_PORT` |\n"),
        ("keys.md", "- `APP_PORT`: a\n- `APP_RETRIES`: b\n", "- `APP_PORT`: a\n\nAPP_RETRIES has no row.\n"),
        ("keys.toml", "[keys.APP_PORT]\n[keys.APP_RETRIES]\ndefault = 3\n", "[keys.APP_PORT]\n# [keys.APP_RETRIES]\n"),
        ("shop.conf.example", "#APP_PORT=80\n#APP_RETRIES=3\n", "#APP_PORT=80\n"),
        ("keys.yml.tmpl", "{{ if .On }}\nAPP_PORT: 1\nAPP_RETRIES: 2\n", "{{ if .On }}\nAPP_PORT: 1\n"),
        ("defaults.txt", "APP_PORT\nAPP_RETRIES\n", "APP_PORT\n"),
        ("keys.yml.sample", "env:\n  - APP_PORT\n  - APP_RETRIES\n", "env:\n  - APP_PORT\n"),
    ],
)
def test_a_registry_in_another_format(repo, path, before, after):
    base = repo.commit({".goalint.yml": f"{POLICY}  registry:\n    - path: {path}\n", path: before, "app.py": READS})
    repo.write({path: after})
    assert statuses(repo, base) == {"APP_RETRIES": "survives"}


TABLE = "package flags\n\nvar All = []Flag{{\n{}}}\n"
PATTERN = POLICY + "  registry:\n    - path: flags/table.go\n      pattern: 'Name:\\s*\"(\\w+)\"'\n"
PORT, RETRIES = '\t{Name: "APP_PORT"},\n', '\t{Name: "APP_RETRIES"},\n'


@pytest.fixture
def table(repo):
    return repo.commit({".goalint.yml": PATTERN, "flags/table.go": TABLE.format(PORT + RETRIES), "app.py": READS})


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"flags/table.go": TABLE.format(f"{PORT}//{RETRIES}")}, {"APP_RETRIES": "survives"}),
        ({"flags/table.go": TABLE.format((RETRIES + PORT).replace(": ", ":\n\t\t"))}, {}),
        ({"flags/table.go": None, "flags/rows.go": TABLE.format(PORT + RETRIES)}, {}),
        ({"flags/table.go": TABLE.format(PORT), "flags/more.go": TABLE.format(RETRIES)}, {}),
    ],
    ids=["commented out", "reformatted", "moved", "split"],
)
def test_what_deletes_a_row_of_a_source_file(repo, table, edits, expected):
    repo.write(edits)
    assert statuses(repo, table) == expected


def test_a_pattern_that_no_longer_fits_is_an_error(repo, table):
    repo.write({"flags/table.go": TABLE.format(PORT + RETRIES).replace("Name", "Key")})
    done = repo.check("--base", table)
    assert (done.code, "matches no row in flags/table.go" in done.err) == (2, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("remove: [APP_X]\n", "claim.yml:1: unknown key 'remove' in the claim file; did you mean 'removed'?"),
        ("version: 2\n", "claim.yml:1: version '2' is not supported"),
        ("\ncount: {from: many}\n", "claim.yml:2: `count.from` must be a whole number"),
        ("removed: [APP_X]\nipc: [APP_X]\n", "claim.yml:2: APP_X cannot be both"),
        ("removed: [APP_X\n", "claim.yml:"),
    ],
)
def test_a_broken_claim_file(repo, text, cause):
    repo.commit({"claim.yml": text})
    done = repo.check("--claim", "claim.yml")
    assert (done.code, cause in done.err) == (2, True), done.err


def test_a_message_file_gives_inferred_claims_and_a_trailer_firm_ones(repo, tmp_path):
    base = repo.commit({"app.py": READS})
    repo.write({"notes.txt": "Done.\n"})
    for text, level in (("Remove the APP_RETRIES flag\n", "warning"), ("Tidy\n\nremoves-env: APP_RETRIES\n", "error")):
        (tmp_path / "message").write_text(text)
        found = repo.check("--base", base, "--message", tmp_path / "message").json["findings"]
        assert [(each["rule"], each["level"]) for each in found] == [("G101", level)]
