"""A safeguard answers a concern only when it is about the same step or object."""

import pytest

IN_CODE = '```go\nfunc upgrade(db *sql.DB) error {\n\t_, err := db.Exec("DROP TABLE orders")\n\treturn err\n}\n```'
IN_PROSE = "Drop the `orders` table."
BACKUP_CODE = 'func keepOld(dir string) error {\n\tbackup := dir + ".backup"\n\treturn os.Rename(dir, backup)\n}'


def outcome(review, step, elsewhere):
    report = review(f"# Shop\n\n## Task 1: Schema\n\n{step}\n\nTell the team.\n\n{elsewhere}\n").json
    found = [each["kind"] for each in report["findings"] if each["kind"] != "question"]
    return found, [each["kind"] for each in report["strengths"]]


@pytest.mark.parametrize("step", [IN_CODE, IN_PROSE], ids=["code", "prose"])
@pytest.mark.parametrize(
    "elsewhere",
    [
        f"## Task 2: Settings\n\n```go\n{BACKUP_CODE}\n```",
        f"```go\n{BACKUP_CODE}\n```",
        "## Task 2: Settings\n\nTake a backup first.",
        "Back up the settings file.",
        "Back up the `users` table.",
        "## Notes\n\nA nightly job takes a snapshot of the avatar folder.",
        "## Non-goals\n\n- Backups of the avatars",
    ],
    ids=range(7),
)
def test_a_backup_of_something_else_is_no_answer_and_no_strength(review, step, elsewhere):
    assert outcome(review, step, elsewhere) == (["irreversible-migration"], [])


@pytest.mark.parametrize("step", [IN_CODE, IN_PROSE], ids=["code", "prose"])
@pytest.mark.parametrize(
    "elsewhere",
    [
        "Take a backup first.",
        "## Task 2: Release\n\nBack up `orders` before the upgrade.",
        "## Task 2: Release\n\n```sh\npg_dump -t orders shop > saved.sql\n```",
        "## Rollback\n\nRestore the database from the nightly snapshot.",
        "## Non-goals\n\n- Backups",
    ],
    ids=range(5),
)
def test_a_backup_of_the_same_thing_answers(review, step, elsewhere):
    assert outcome(review, step, elsewhere) == ([], ["irreversible-migration"])


def test_in_one_block_only_the_same_function_answers(faults):
    assert faults(IN_CODE.replace("func up", f"{BACKUP_CODE}\n\nfunc up"))
    assert not faults(IN_CODE.replace("\t_, err", "\tmustBackup(db)\n\t_, err"))


@pytest.mark.parametrize(
    ("step", "other", "same"),
    [
        (
            "Call the external pricing service.",
            "The avatar download has a timeout of 5 s.",
            "The pricing call has a timeout of 5 s.",
        ),
        ("Retry the upload forever.", "The mailer gives up after 3 attempts.", "The upload gives up after 3 attempts."),
        ("Cache the rates.", "The login cookie has a TTL of 1 day.", "The rates have a TTL of 1 day."),
        ("Edit `gates/threshold.sh`.", "The logo needs the designer's approval.", "The threshold needs an approval."),
    ],
)
def test_the_same_holds_for_other_concerns(review, step, other, same):
    assert outcome(review, step, other)[0]
    assert not outcome(review, step, same)[0]
