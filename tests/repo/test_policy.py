"""Reading the policy, and joining its two sides."""

import codecs
import random

import pytest

from goalint.base.patterns import matcher
from goalint.repo.policy.join import join
from goalint.repo.policy.model import LoaderRow
from goalint.repo.policy.parse import parse_policy

FULL = """\
version: 1
env:
  prefixes: [APP_]
  registry:
    - path: ./internal/flags/table.go
      pattern: 'Name:\\s*"(\\w+)"'
    - docs/settings.md
  ipc:
    markers: ["ipc-protocol"]
    keys: [APP_WORKER_ID]
  allow: [HOME, "OTEL_*"]
  loaders: [{function: conf.Get, key: 1, prefix: APP_}, {function: conf.lookup, key: name}]
protected: ["gates/**"]
evals: ["evals/**"]
exclude: ["third_party/**"]
rules: {G501: Warning, X102: off}
review: {mutation_kill_threshold: 90, test_persistence: never}
"""


def policy(text):
    return parse_policy(text, ".goalint.yml")


def test_every_setting_is_read():
    read = policy(FULL)

    assert [source[:2] for source in read.env.registry] == [
        ("internal/flags/table.go", r'Name:\s*"(\w+)"'),
        ("docs/settings.md", None),
    ]
    assert (read.env.prefixes, read.env.allow) == (("APP_",), ("HOME", "OTEL_*"))
    assert (read.env.ipc_markers, read.env.ipc_keys) == (("ipc-protocol",), ("APP_WORKER_ID",))
    assert read.env.loaders == (LoaderRow("conf.Get", 1, "APP_"), LoaderRow("conf.lookup", "name"))
    assert (read.protected, read.evals, read.exclude) == (("gates/**",), ("evals/**",), ("third_party/**",))
    assert read.rules == {"G501": "warning", "X102": "off"}
    assert read.review == {"mutation_kill_threshold": 90, "test_persistence": "never"}
    assert read.site("env", "ipc", "keys", "APP_WORKER_ID").line == 10


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("version: 1\nprotectd: []\n", ":2: unknown key 'protectd' in the policy; did you mean 'protected'?"),
        ("env:\n  prefix: [A_]\n", ":2: unknown key 'prefix' in `env`; did you mean 'prefixes'?"),
        ("env:\nallow: [A]\n", ":2: unknown key 'allow' in the policy; did you mean `env.allow`?"),
        ("env:\n  registry:\n    - path: a\n      patern: b\n", ":4: unknown key 'patern' in `env.registry`"),
        ("version: 2\n", ":1: version '2' is not supported"),
        ("- a\n", ":1: the policy must be a mapping"),
        ("protected: gates/**\n", ':1: `protected` must be a list, such as ["gates/**"]'),
        ("protected:\n  - *.sh\n", ":2: it is not valid YAML"),
        ("protected:\n  - !gates\n", ":2: `protected` needs text here"),
        ("protected: [./gates]\n", ":1: './gates' can match nothing"),
        ("exclude: ['!']\n", ":1: '!' is not a valid gitignore pattern"),
        ("exclude: ['a[z-a]']\n", ":1: 'a[z-a]' is not a valid gitignore pattern"),
        ("exclude: ['a\\']\n", "is not a valid gitignore pattern"),
        ("env: {prefixes: ['APP_*']}\n", ":1: 'APP_*' cannot be part of a key"),
        ("env: {registry: [{pattern: '(a)'}]}\n", "needs a `path`"),
        ("env: {registry: [{path: ../up}]}\n", "can match nothing"),
        ("env: {registry: [{path: a, pattern: '(a'}]}\n", "is not a valid regular expression"),
        ("env: {registry: [{path: a, pattern: 'a'}]}\n", "has no group"),
        ("env: {loaders: [{function: f, key: -1}]}\n", "an argument's position"),
        ("rules: {G501: fatal}\n", "write one of error, warning, note, off"),
        ("version: 1\nrules:\n  G5O1: note\n", ":3: unknown rule 'G5O1'; did you mean 'G501'?"),
        ("review: {mutation_kill_threshold: 120}\n", "a number from 0 to 100"),
        ("review: {test_persistence: yes}\n", "one of auto, always, never, ask"),
        ("exclude: [a]\nexclude: [b]\n", ":2: the key 'exclude' is already on line 1"),
        ("\0\1\2", "cannot read the policy"),
    ],
)
def test_a_broken_policy_is_exit_2_with_its_place_and_cause(repo, text, said):
    repo.write({".goalint.yml": text})

    done = repo.goalint("check")

    assert (done.code, done.out) == (2, "")
    assert done.err.startswith("goalint: error: .goalint.yml")
    assert said in done.err


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: f"\n\n---\n# Ours.\n{text}\n\n".encode(),
        lambda text: f"```yaml\n{text}```\n".encode(),
        lambda text: text.replace(" ", "\xa0").encode(),
        lambda text: text.replace("  ", "\t").encode(),
    ],
    ids=["bom", "crlf", "utf-16", "padded", "fenced", "no-break spaces", "tabs"],
)
def test_a_policy_works_as_people_save_it(repo, saved):
    repo.commit({".goalint.yml": saved('version: 1\nprotected:\n  - "gates/**"\n')})
    repo.write({"gates/limit": "35\n"})

    assert repo.check().rules == ["G501"]


def test_the_join_takes_the_stricter_of_each_setting():
    base = policy("env: {prefixes: [A_], allow: [HOME, 'X_*'], ipc: {markers: [m], keys: [A_1]}}\nprotected: [a]\n")
    head = policy("env: {prefixes: [B_], allow: [X_1, Y], ipc: {markers: [m, n], keys: [A_2]}, registry: [r]}\n")

    joined = join(base, head)

    assert (joined.env.prefixes, joined.env.allow) == (("A_", "B_"), ("X_1",))
    assert (joined.env.ipc_markers, joined.env.ipc_keys) == (("m",), ("A_2",))
    assert ([source.path for source in joined.env.registry], joined.env.usual_registry) == (["r"], True)
    assert joined.protected == ("a",)


def test_the_join_never_excludes_more_nor_checks_fewer_evals_than_either_side():
    patterns = ["a/", "a/**", "a/b/**", "/a/b/c.sh", "*.sh", "b", "**/b/*.py", "a/*", "c/**", "!a/b/c.sh", "!*.py"]
    paths = [f"{a}{b}{name}" for a in ("", "a/", "c/") for b in ("", "a/", "b/") for name in ("c.sh", "d.py", "e")]
    chance = random.Random(2)
    for _ in range(300):
        lists = [sorted(chance.sample(patterns, chance.randrange(4)), key=lambda one: one[0] == "!") for _ in "bh"]
        base, head = (policy(f"exclude: {each}\nevals: {each}\n") for each in lists)
        joined = join(base, head)
        for path in paths:
            sides = [matcher(side.exclude)(path) for side in (base, head)]
            assert matcher(joined.exclude)(path) <= all(sides), (lists, path)
            assert matcher(joined.evals)(path) >= any(sides), (lists, path)


@pytest.mark.parametrize(
    ("base", "head", "levels"),
    [
        ("{}", "{}", ["warning", "note"]),
        ("{}", "{Z002: error}", ["error", "note"]),
        ("{Z002: error}", "{}", ["error", "note"]),
        ("{}", "{Z002: 'off'}", ["warning", "note"]),
        ("{Z002: 'off'}", "{Z002: note}", ["note", "note"]),
        ("{Z: 'off'}", "{dull-word: off}", []),
        ("{Z: 'off', Z002: note}", "{Z: 'off', Z002: note}", ["note", "note"]),
    ],
)
def test_the_higher_level_holds_and_an_unproved_finding_is_not_raised(repo, pack, base, head, levels):
    repo.commit({".goalint.yml": f"rules: {base}\n"})
    repo.write({".goalint.yml": f"rules: {head}\n", "a.txt": "MEH\nMAYBE\n"})

    assert [finding["level"] for finding in repo.check("--select", "Z").json["findings"]] == levels


def test_config_replaces_the_policy_from_any_folder(repo, tmp_path, cli):
    (tmp_path / "other.yml").write_text("protected: [src/**]\n")
    repo.commit({".goalint.yml": "protected: [gates/**]\n"})
    repo.write({"gates/a": "1\n", "src/b": "1\n", ".goalint.yml": "not even: [valid"})

    done = cli("check", "--format=json", "--config", "../../other.yml", cwd=repo.path / "src")

    assert [finding["path"] for finding in done.json["findings"]] == ["src/b"]
    assert "gone.yml: cannot read the policy: No such file" in repo.goalint("check", "--config", "gone.yml").err


def test_a_tracked_config_cannot_be_deleted_or_turned_into_a_link(repo):
    repo.commit({"ci/policy.yml": "protected: [gates/**]\n", "lax.yml": "version: 1\n"})
    repo.write({"ci/policy.yml": None, "gates/a": "1\n"})
    assert repo.check("--config", "ci/policy.yml").rules == ["G502", "G501"]

    (repo.path / "ci/policy.yml").symlink_to("../lax.yml")
    assert "it is a link" in repo.check("--config", "ci/policy.yml").err
