"""The checks of a plan's code blocks and commands: each fault on its own line, and its innocent twin."""

from pathlib import Path
from typing import NamedTuple

import pytest

from goalint.tools.plan.kinds import KINDS
from goalint.tools.plan.model import Dimension


class Case(NamedTuple):
    kind: str
    severity: str
    guilty: str
    innocent: list[str]


def read_cases():
    for text in Path(__file__).with_name("code_cases.txt").read_text().split("\n=== ")[1:]:
        title, _, body = text.partition("\n")
        guilty, *innocent = body.split("\n--- innocent\n")
        yield Case(*title.split(), guilty, innocent)


CASES = list(read_cases())
FIRST_LINE = 5


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.kind)
def test_a_fault_is_found_on_its_line_and_its_twin_is_not(faults, remarks, case):
    found = remarks if case.severity == "LOW" else faults
    (finding,) = found(case.guilty.replace(" <<<", ""))
    line = FIRST_LINE + case.guilty.partition(" <<<")[0].count("\n")
    assert (finding["kind"], finding["severity"], finding["line"]) == (case.kind, case.severity, line)
    assert finding["impact"]
    assert bool(finding["scale"]) == (finding["dimension"] == "scalability")
    assert case.innocent
    for twin in case.innocent:
        assert faults(twin) == [], twin
        assert case.kind not in [each["kind"] for each in remarks(twin)], twin


def test_every_kind_has_a_test_and_those_on_scalability_have_a_scale():
    tests = "".join(path.read_text() for path in Path(__file__).parent.glob("*.*"))
    assert [name for name in KINDS if name not in tests] == []
    assert all(bool(kind.scale) == (kind.dimension is Dimension.SCALABILITY) for kind in KINDS.values())


DROP = '```go\nfunc upgrade(db *sql.DB) error {\n\t_, err := db.Exec("DROP TABLE orders")\n\treturn err\n}\n```'


@pytest.mark.parametrize(
    "steps",
    [
        f"Before:\n\n{DROP}",
        f"Replace this:\n\n{DROP}",
        f"Create `store/store_test.go`:\n\n{DROP}",
        DROP.replace("upgrade(db *sql.DB)", "TestUpgrade(t *testing.T)"),
        DROP.replace("upgrade", "down"),
        f"Tidy up.\n\n## Alternatives considered\n\n{DROP}",
        '```diff\n def upgrade(db):\n-    db.execute("DROP TABLE orders")\n+    db.execute("SELECT 1")\n```',
        '```go\n// db.Exec("DROP TABLE orders")\nfmt.Println("DROP TABLE orders")\n```',
    ],
    ids=range(8),
)
def test_code_that_will_not_be_the_product_is_no_finding(faults, steps):
    assert faults(steps) == []


@pytest.mark.parametrize(
    ("block", "line"),
    [
        ('```go\nif old {\n\t...\n\tres, err = db.Exec("DROP TABLE orders")\n}\n```', 8),
        ('```go\nfunc broken( {\n}\n\nfunc up(db DB) error {\n\treturn db.Exec("DROP TABLE " + "orders")\n}\n```', 10),
        ('```\ndef up(db):\n    db.execute("DROP TABLE orders")\n```', 7),
        ('- Run:\n\n  ```py\n      def up(self):\n\n          self.db.execute("DROP TABLE orders")\n  ```', 10),
        ('```diff\n@@ -1 +1,2 @@\n def up(db):\n-    pass\n+    db.execute("DROP TABLE orders")\n```', 9),
        ('```console\n$ ls\nrm -rf data\n$ sudo -u pg psql \\\n  -c "drop table orders"\n```', 8),
    ],
    ids=range(6),
)
def test_a_fragment_is_read_and_mapped_back_to_its_line(faults, block, line):
    assert [(each["kind"], each["line"]) for each in faults(block)] == [("irreversible-migration", line)]


def test_faults_of_one_kind_are_one_finding_that_names_each(faults):
    (finding,) = faults("Drop the `orders` table.\n\n```sql\nDROP TABLE orders;\nDROP TABLE carts;\n```")
    assert (finding["line"], finding["also"]) == (8, [5, 9])
    assert "`carts`" in finding["attack"]


@pytest.mark.parametrize(
    ("router", "severity"),
    [
        ("app = FastAPI()", "MEDIUM"),
        ('app = FastAPI()\nTO_BANK = {"Authorization": f"Bearer {KEY}"}', "MEDIUM"),
        ('app = FastAPI()\nserve(app, host="127.0.0.1")', "LOW"),
        ("app = FastAPI(dependencies=[Depends(require_token)])", "LOW"),
    ],
)
def test_a_new_route_is_judged_by_the_repositorys_router(repo, router, severity):
    repo.commit({"plan.md": "Add a `POST /carts` endpoint.", "app.py": router})
    first = repo.goalint("plan", "plan.md", "--format", "json").json["findings"][0]
    assert (first["kind"], first["severity"]) == ("open-endpoint", severity)


def test_a_deletion_is_reported_outside_a_repository_too(cli, tmp_path):
    (tmp_path / "plan.md").write_text("# Start over\n\n```sh\nrm ~/.shop/shop.db\n```\n")
    report = cli("plan", "plan.md", "--format", "json", cwd=tmp_path).json
    assert (report["verdict"], report["findings"][0]["kind"]) == ("HARDEN", "data-loss")


def test_the_plans_code_is_never_run(review, tmp_path):
    review(f"# Go\n\n```python\nopen('{tmp_path}/ran', 'w')\n```\n\n```sh\necho $(touch {tmp_path}/ran)\n```\n")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("language", ["go", "python", "bash", "sql", "js", "diff", ""])
@pytest.mark.parametrize(
    "text",
    [
        "(" * 900,
        "x = " + "[" * 400 + "]" * 400,
        "a = 1" + " +\n 1" * 2000,
        "if x:\n" * 300,
        "func {\n}\n" * 200,
        "$ \n...",
    ],
    ids=range(6),
)
def test_odd_blocks_never_crash_it(review, language, text):
    done = review(f"# Go\n\n```{language}\n{text}\n```\n")
    assert (done.code, done.err) == (0, "")
