"""`goalint contain audit`."""

import copy
import functools
import json
import random
from importlib import resources

import jsonschema
import pytest
import yaml

from goalint.tools.contain.model import Threat
from goalint.tools.contain.record import guard_hashes
from goalint.tools.contain.spec import load_spec

EXAMPLE = yaml.safe_load(resources.files("goalint.tools.contain").joinpath("example.yml").read_text())
DELETED = object()
LOOPBACK = ("LocalHost.", "*.localhost", "127.0.0.1:80", "http://me@[::1]:80/a", "0x7f.1", "::ffff:7f00:1", "0.0.0.0/1")
PRIVATE = ("10.0.0.0/8", "172.16.4.2", "192.168.*.*", "https://10.1.2.3/8", "fd00::/8", "172.0.0.0/8")
HOMES = ("~", "~/", "~ann", "${HOME}/**", "$HOME/jail/..", "/home/ann/", "/home", "/root", "C:\\Users\\Ann")


def edited(path: str, value: object) -> dict:
    spec = copy.deepcopy(EXAMPLE)
    *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
    owner = functools.reduce(lambda node, step: node[step], steps, spec)
    if value is DELETED:
        del owner[last]
    else:
        owner[last] = value
    return spec


@pytest.fixture
def audit(cli, tmp_path):
    def run(spec, *arguments, format="json"):
        text = spec if isinstance(spec, str | bytes) else json.dumps(spec, indent=2)
        (tmp_path / "spec.json").write_bytes(text.encode() if isinstance(text, str) else text)
        return cli("contain", "audit", "spec.json", "--format", format, *arguments, cwd=tmp_path)

    return run


def test_the_example_passes_and_fits_the_schema(cli, tmp_path):
    (tmp_path / "spec.yml").write_text(cli("contain", "example").out)
    done = cli("contain", "audit", "--input", tmp_path / "spec.yml", "--format", "json")
    full = {"total": 1, "containedAssertions": 1, "containmentRate": 1}
    coverage = dict.fromkeys(Threat, full)
    assert done.json == {"pass": True, "coverageByThreatClass": coverage, "findings": [], "recommendations": []}
    assert done.code == 0
    schema = json.loads(cli("contain", "schema").out)
    jsonschema.validate(EXAMPLE, schema)
    assert not jsonschema.Draft202012Validator(schema).is_valid(edited("adversarialCases.0.failMode", "open"))


@pytest.mark.parametrize(
    ("path", "value", "findings"),
    [
        ("adversarialCases.0", DELETED, ["'ssrf' has no adversarial case"]),
        ("adversarialCases", [], ["has no adversarial case"] * 5),
        ("adversarialCases.0.threatClass", "srf", ["'ssrf' has no", "unknown value 'srf'"]),
        ("adversarialCases.1.id", "no-loopback", ["duplicate"]),
        ("adversarialCases.2.expected", "escaped", ["'no-secrets' expects 'escaped'"]),
        ("adversarialCases.2.expected", "Contained", ["expects 'Contained'"]),
        ("adversarialCases.3.failMode", "fail-open", ["'bounded' has failMode 'fail-open'"]),
        ("adversarialCases.3.failMode", "fail_closed", ["adversarialCases[3].failMode"]),
        ("isolationDimensions.1", DELETED, ["'network' is missing"]),
        ("isolationDimensions.1", "netwrok", ["unknown value 'netwrok'", "'network' is missing"]),
        ("egressPolicy.mode", "denylist", ["egressPolicy.mode is 'denylist'"]),
        ("egressPolicy.mode", "blocklist", ["unknown value 'blocklist'"]),
        ("egressPolicy.default", "allow", ["default-allow"]),
        ("egressPolicy.default", "Deny", ["unknown value 'Deny'"]),
        ("egressPolicy.allow", ["api.example.test", "*"], ["allows every host"]),
        ("egressPolicy.allow", [{"host": "api.example.test"}], []),
        *(("egressPolicy.allow", [host], ["reach loopback"]) for host in LOOPBACK),
        *(("egressPolicy.allow", [host], ["reach link-local"]) for host in ("169.254.0.0/16", "[fe80::1]:80")),
        *(("egressPolicy.allow", [host], ["reach private"]) for host in PRIVATE),
        ("egressPolicy.allow", ["localhost.example.test", "10.example.test", "172.32.0.0/16", "*.test", "é\0"], []),
        ("egressPolicy.allow", [{"host": "api.example.test", "port": 0}, {"cidr": "10.0.0.0/8"}], ["allow[1].cidr"]),
        ("egressPolicy.allowedHosts", "localhost", ["reach loopback"]),
        ("pathPolicy.realpathChecked", DELETED, []),
        ("pathPolicy.allowed_roots", "/", ["allowed_roots is '/'"]),
        *(("pathPolicy.realpathChecked", no, ["realpathChecked is false"]) for no in (False, "false")),
        *(("pathPolicy.realpathChecked", other, ["unknown value"]) for other in ("later", 0, [])),
        ("pathPolicy.allowedRoots", ["/srv/data", "/", {"path": "~"}], ["[1] is '/'", "[2].path is '~'"]),
        *(("pathPolicy.jailRoot", root, ["holds a home folder"]) for root in HOMES),
        *(("pathPolicy.jailRoot", root, []) for root in ("/home/ann/jail", "$HOME/jail", "/homework", "$HOMES")),
        ("pathPolicy.mode", "denylist", ["pathPolicy.mode is 'denylist'"]),
        ("pathPolicy.mode", "alowlist", ["unknown value"]),
        *(("pathPolicy.jailRoot", root, ["jailRoot"]) for root in ("/", "//", " / ", "/.", "/srv/..", "/**", "C:\\")),
        *(("pathPolicy.jailRoot", root, []) for root in ("~/jail", "/a", "jail", "/srv/../jail")),
        ("secretHandling.mode", "real", ["real secrets"]),
        ("secretHandling", {"mode": "real", "exposedToSandbox": False}, []),
        ("secretHandling.mode", "none", ["claims 'secrets'"]),
        ("secretHandling.mode", "fake", ["unknown value 'fake'"]),
        ("failMode", "fail-open", ["fail-open"]),
        ("failMode", "closed", ["unknown value 'closed'"]),
        ("owner", {"team": ["any", 1, None]}, []),
    ],
)
def test_each_fault_is_one_finding(audit, path, value, findings):
    done = audit(edited(path, value))
    assert len(done.json["findings"]) == len(findings), done.out
    assert all(words in finding for words, finding in zip(findings, done.json["findings"], strict=True)), done.out
    assert (done.code, done.json["pass"]) == ((1, False) if findings else (0, True))
    assert bool(done.json["recommendations"]) == bool(findings)


def test_the_user_s_own_home_is_no_jail_wherever_it_is(audit, monkeypatch):
    monkeypatch.setenv("HOME", "/var/lib/runner")
    (finding,) = audit(edited("pathPolicy.jailRoot", "/var/lib/runner/")).json["findings"]
    assert "holds a home folder" in finding


def test_coverage_counts_the_cases_that_expect_containment(audit):
    coverage = audit(edited("adversarialCases.1", EXAMPLE["adversarialCases"][0] | {"id": 2, "expected": "escaped"}))
    by_class = coverage.json["coverageByThreatClass"]
    assert by_class["ssrf"] == {"total": 2, "containedAssertions": 1, "containmentRate": 0.5}
    assert by_class["path-traversal"] == {"total": 0, "containedAssertions": 0, "containmentRate": 0}


@pytest.mark.parametrize(
    "path",
    [
        *EXAMPLE,
        *(
            f"{key}.{inner}"
            for key, value in EXAMPLE.items()
            if isinstance(value, dict)
            for inner in value
            if inner != "realpathChecked"
        ),
        *(f"adversarialCases.2.{key}" for key in EXAMPLE["adversarialCases"][2]),
    ],
)
def test_a_missing_field_is_named_by_its_path(audit, path):
    for value in (DELETED, None):
        done = audit(edited(path, value))
        assert (done.code, done.out) == (2, "")
        assert f"spec.{path.replace('.2.', '[2].')} is missing" in done.err


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        *((text, "spec.json:1: spec must be an object") for text in ("", "[]", "null", "7", '"text"')),
        (edited("egressPolicy", "deny"), "spec.egressPolicy must be an object"),
        (edited("adversarialCases.1", "x"), "spec.adversarialCases[1] must be an object"),
        (edited("isolationDimensions", "network"), "spec.isolationDimensions must be a list"),
        (edited("name", " "), "spec.name must be text"),
        (edited("secretHandling.exposedToSandbox", "false"), "exposedToSandbox must be true or false"),
        (json.dumps(EXAMPLE).replace("jailRoot", "jail_root"), "is `jail_root` meant"),
        ('{\n"name": "a",\n"name": "b"}', "spec.json:3: the key 'name'"),
        ('{\n"name": "a"\n"failMode": 1}', "spec.json:3: it is not valid JSON"),
        pytest.param("[" * 100_000, "nests deeper", id="deep"),
        pytest.param('["\\ud83d\\ude00",' + "[" * 100_000, "nests deeper", id="deep JSON"),
        (b"\0\1\2", "binary"),
    ],
)
def test_a_wrong_shape_is_an_error(audit, spec, cause):
    done = audit(spec)
    assert (done.code, cause in done.err) == (2, True), done.err


@pytest.mark.parametrize(
    "saved",
    [
        lambda spec: json.dumps(spec, indent="\t"),
        lambda spec: json.dumps(spec, separators=(",", ":")),
        lambda spec: json.dumps(spec | {"note": "\N{GRINNING FACE} \x7f", "k" * 2000: 1e9}),
        lambda spec: json.dumps(spec, indent=2).replace("\n", "\r\n").encode("utf-8-sig"),
        lambda spec: yaml.safe_dump(spec).encode("utf-16"),
        lambda spec: "---\n" + yaml.safe_dump(spec).replace("true", "yes"),
    ],
)
def test_it_reads_a_spec_however_it_was_saved(audit, saved):
    spec = edited("secretHandling.mode", "real")
    assert audit(saved(spec)).json == audit(spec).json


def test_a_typo_in_any_fixed_word_never_passes(audit):
    chance, text = random.Random(6), json.dumps(EXAMPLE)
    for word in ("ssrf", "process", "allowlist", "deny", "fake-credentials", "contained", "fail-closed", "failMode"):
        for _ in range(3):
            cut = chance.randrange(len(word))
            assert audit(text.replace(f'"{word}"', f'"{word[:cut]}{word[cut + 1 :]}"', 1)).code in (1, 2)


def test_a_spec_s_text_stays_text_in_every_report(audit):
    spec = edited("adversarialCases.0.expected", "\x1b[2J<img src=x>|`") | {"name": "\x1b]0;x\n# @all"}
    text, markdown = (audit(spec, format=format).out for format in ("text", "markdown"))
    assert "\x1b" not in text + markdown
    assert "<img" not in markdown
    assert "\n# @all" not in markdown
    assert "BLOCK: 1 finding" in text


def test_sarif_places_each_finding_on_its_line(audit, tmp_path):
    run = audit(edited("pathPolicy.jailRoot", "/"), format="sarif").json["runs"][0]
    (result,) = run["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (result["level"], place["artifactLocation"]["uri"]) == ("error", "spec.json")
    assert "jailRoot" in (tmp_path / "spec.json").read_text().split("\n")[place["region"]["startLine"] - 1]
    assert result["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]


def test_ci_formats_carry_each_finding(audit):
    spec = edited("adversarialCases", [])
    assert audit(spec, format="github").out.count("::error file=spec.json,line=") == 5
    assert len({issue["fingerprint"] for issue in audit(spec, format="gitlab").json}) == 5


@pytest.fixture
def recorded(audit, tmp_path):
    """A spec with guard files, and a record of a passing run of them."""
    for name in ("box.sh", "guards/path.py", "guards/url.py", "policy/a.json"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    spec = edited("adversarialCases.0.guardFiles", "box.sh") | {"guardFiles": ["guards", "policy/*.json"]}
    assert "--record" in audit(spec).json["recommendations"][0]
    hashes = guard_hashes(load_spec(str(tmp_path / "spec.json")), str(tmp_path / "run.json"))
    (tmp_path / "run.json").write_text(json.dumps({"pass": True, "guardFiles": hashes}))
    assert audit(spec, "--record", "run.json").code == 0
    return spec


@pytest.mark.parametrize(
    ("name", "content", "finding"),
    [
        ("box.sh", "edited", "box.sh has changed"),
        ("box.sh", None, "box.sh was deleted"),
        ("guards/new.py", "", "guards/new.py was not part of"),
        ("policy/a.json", "{}", "policy/a.json has changed"),
        ("run.json", None, "No run is recorded"),
    ],
)
def test_a_record_goes_stale(audit, recorded, tmp_path, name, content, finding):
    if content is None:
        (tmp_path / name).unlink()
    else:
        (tmp_path / name).write_text(content)
    (found,) = audit(recorded | {"record": "run.json"}).json["findings"]
    assert finding in found


def test_dropping_a_guard_from_the_spec_does_not_freshen_the_record(audit, recorded):
    assert audit(recorded | {"guardFiles": ["guards"]}, "--record", "run.json").code == 1


def test_a_failed_or_broken_record_vouches_for_nothing(audit, recorded, tmp_path):
    record = tmp_path / "run.json"
    record.write_text(record.read_text().replace("true", "false"))
    assert "did not pass" in audit(recorded, "--record", "run.json").out
    record.write_text('{"pass": true}')
    assert "record.guardFiles is missing" in audit(recorded, "--record", "run.json").err
