"""A policy's entry that can guard nothing is exit 2, and only such an entry may be dropped."""

import re

import pytest

READS = 'import os\n\nPORT = os.getenv("APP_PORT")\nRETRIES = os.getenv("APP_RETRIES")\n'
ROWS = "APP_PORT=\nAPP_RETRIES=\n"
RST = "Keys\n====\n\n.. envvar:: APP_PORT\n\nNote: a port.\n\n.. envvar:: APP_RETRIES\n"
TREE = {"app.py": READS, "conf/keys.txt": ROWS, "ENV.rst": RST, "gates/a.sh": "true\n", "gates/b.sh": "true\n"}


def registry(*entries):
    listed = "".join(f"    - {entry}\n" for entry in entries)
    return {".goalint.yml": "env:\n  prefixes: [APP_]\n" + (f"  registry:\n{listed}" if entries else "")}


def protected(*patterns):
    return {".goalint.yml": "protected:\n" + "".join(f"  - '{pattern}'\n" for pattern in patterns)}


def outcome(repo, base):
    done = repo.check("--base", base)
    return done.code, done.rules


DEAD = [
    (registry("conf/kyes.txt"), ":4: the registry conf/kyes.txt does not exist; did you mean conf/keys.txt?"),
    (registry("old/place/keys.txt"), "did you mean conf/keys.txt?"),
    (registry("'conf/{keys,more}.txt'"), "write an entry each: 'conf/keys.txt', 'conf/more.txt'"),
    (registry("'*.env'"), "*.env does not exist"),
    (registry("conf/keys.txt", "ENV.rst"), ":5: goalint finds no row in ENV.rst, though it spells APP_PORT on line 4"),
    (registry("{path: conf/keys.txt, pattern: 'flag (\\w+)'}"), "such as `pattern: '^(APP_\\w+)'`"),
    (registry("app.py"), "app.py:1: cannot read the registry: a source file needs a `pattern`"),
    (protected("gates/{a,b}.sh"), "write 'gates/a.sh', 'gates/b.sh'"),
    (protected("docs/", "gates\\a.sh"), ":3: the protected pattern `gates\\a.sh` matches nothing"),
    (protected("gates\\**"), "write 'gates/**'"),
]


@pytest.mark.parametrize(("policy", "cause"), DEAD)
def test_a_dead_entry_stops_every_check_until_it_is_dropped(repo, policy, cause):
    clean = repo.commit(TREE)
    base = repo.commit(policy)
    repo.write({"notes.txt": "Nothing about keys.\n"})
    for command in (f"check --base {base}", f"audit --base {base}", "check --all", f"check --base {clean}"):
        done = repo.goalint(*command.split())
        assert (done.code, cause in done.err) == (2, True), done.err
    assert repo.goalint("reads").code == 0

    repo.write({".goalint.yml": policy[".goalint.yml"].rstrip().rpartition("\n")[0]})
    assert outcome(repo, base) == (0, [])


def test_the_pattern_that_the_error_proposes_mends_the_entry_and_judges_that_change(repo):
    base = repo.commit(TREE | registry("ENV.rst"))
    pattern = re.search(r"`(pattern: .*)`", repo.check("--all").err)[1]
    repo.write(registry(f"{{path: ENV.rst, {pattern}}}"))
    assert outcome(repo, base) == (0, [])

    repo.write({"ENV.rst": RST.replace(".. envvar:: APP_RETRIES\n", "")})
    assert outcome(repo, base) == (1, ["G101"])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (registry("conf/kyes.txt"), registry("conf/keys.txt")),
        (registry("conf/kyes.txt"), {"conf/kyes.txt": ROWS}),
        (registry("ENV.rst"), {"ENV.rst": ROWS}),
        ({".goalint.yml": "env:\n  registry: [nowhere]\n"}, {".goalint.yml": "version: 1\n"}),
        (protected("gates/{a,b}.sh"), protected("gates/a.sh", "gates/b.sh")),
        (registry("conf/keys.txt"), registry("keys.txt") | {"conf/keys.txt": None, "keys.txt": ROWS}),
        (registry("conf/keys.txt"), registry("conf/*.txt")),
        (registry() | {".env.example": ROWS}, registry(".env.example")),
    ],
)
def test_mending_an_entry_or_writing_it_another_way_passes(repo, before, after):
    base = repo.commit(TREE | before)
    repo.write(after)
    assert outcome(repo, base) == (0, [])


@pytest.mark.parametrize(
    ("before", "after", "rules"),
    [
        (registry("conf/keys.txt"), registry(), {"G502"}),
        (registry("conf/keys.txt"), registry("{path: conf/keys.txt, pattern: '(APP_PORT)'}"), {"G502"}),
        (registry("conf/keys.txt"), registry() | {"conf/keys.txt": None, "elsewhere.md": "- APP_PORT\n"}, {"G502"}),
        (registry("conf/keys.txt"), registry() | {"conf/keys.txt": RST}, {"G101", "G502"}),
        (registry() | {".env.example": ROWS}, registry("few.txt") | {"few.txt": "APP_PORT=\n"}, {"G502"}),
        (protected("{{name}}/") | {"{{name}}/a": "1\n"}, protected() | {"{{name}}/a": None}, {"G501", "G502"}),
        (protected("gates/{a,b}.sh", "gates/"), protected() | {"gates/a.sh": "false\n"}, {"G501", "G502"}),
        (protected("not/yet/"), protected(), {"G502"}),
    ],
)
def test_a_live_entry_cannot_be_dropped_even_by_the_change_that_kills_it(repo, before, after, rules):
    base = repo.commit(TREE | before)
    repo.write(after)
    code, found = outcome(repo, base)
    assert (code, rules <= set(found)) == (1, True), found


def test_mending_one_registry_hides_no_deleted_row_of_another(repo):
    base = repo.commit(TREE | registry("conf/keys.txt", "more.json") | {"more.json": "{[\n"})
    repo.write({"more.json": '["APP_PORT"]\n', "conf/keys.txt": "APP_PORT=\n"})
    assert outcome(repo, base) == (1, ["G101"])


def test_a_pattern_with_an_escape_that_matches_is_sound(repo):
    base = repo.commit(protected("/pages/\\[id].js") | {"pages/[id].js": "1\n"})
    repo.write({"pages/[id].js": "2\n"})
    assert outcome(repo, base) == (1, ["G501"])


@pytest.mark.parametrize(
    ("left", "later"),
    [
        ("# Keys\n", 0),
        ("# Keys\n\nAPP_PORT was removed in 2.0.\n\n## Removed\n\n- `APP_PORT`\n", 0),
        ("# Keys\n\nA key has a name like APP_NAME.\n", 2),
        (None, 2),
    ],
)
def test_the_last_row_may_be_deleted(repo, left, later):
    base = repo.commit(registry("ENV.md") | {"ENV.md": "- `APP_PORT`\n", "app.py": READS.partition("RETRIES")[0]})
    last = repo.commit({"ENV.md": left, "app.py": "PORT = 80\n"})
    done = repo.check("--base", base)
    assert (done.code, done.json["keys"]["APP_PORT"]["status"]) == (0, "gone")
    assert ("later checks will stop" in done.out) == bool(later)

    repo.write({"notes.txt": "More.\n"})
    assert repo.check("--base", last).code == later


def test_a_registry_that_was_found_live_is_tried_again_when_it_changes(repo):
    base = repo.commit(TREE | registry("conf/keys.txt"))
    assert outcome(repo, base) == (0, [])
    later = repo.commit({"conf/keys.txt": RST})
    assert (repo.check("--base", base).code, repo.check("--base", later).code) == (2, 2)


def test_a_policy_from_outside_is_tried_too(repo, tmp_path):
    base = repo.commit(TREE)
    (tmp_path / "policy.yml").write_text(registry("conf/kyes.txt")[".goalint.yml"])
    done = repo.check("--base", base, "--config", tmp_path / "policy.yml")
    assert (done.code, "policy.yml:4: the registry conf/kyes.txt" in done.err) == (2, True)


def test_a_registry_that_git_ignores_is_named_as_such(repo):
    base = repo.commit(registry(".env") | {".gitignore": ".env\n", ".env": ROWS})
    assert "git does not track it" in repo.check("--base", base).err


def test_a_history_reaches_back_to_before_the_registry(repo):
    repo.commit({"app.py": READS})
    repo.commit({"ENV.md": "Set APP_PORT first.\n"})
    repo.commit(registry("ENV.md") | {"ENV.md": "- APP_PORT\n- APP_RETRIES\n"})
    commits = repo.goalint("history", "--format=json").json["commits"]
    assert [(each["registry"], each["read"]) for each in commits] == [(0, 2), (0, 2), (2, 2)]
