"""Fuzzes the parsers of what users type: policies, claims, messages, plans, sandbox specs and a model's replies.

python fuzz/typed_files.py CORPUS -max_total_time=60
"""

import contextlib
import sys
import tempfile

import atheris

with atheris.instrument_imports(include=["goalint"]):
    from goalint.analyses.claims import intent, prose, stated
    from goalint.base.errors import GoalintError
    from goalint.repo.policy.parse import parse_policy
    from goalint.repo.snapshot.span import Message
    from goalint.tools.contain.spec import load_spec
    from goalint.tools.oracle.verify import verify_reply
    from goalint.tools.plan.review import review_plan
    from goalint.tools.plan.sources import parse_plan


def message(text: str) -> object:
    said = Message(text, "a commit")
    intents = intent.behaviour_claims([said]), intent.findings_claims([said])
    return list(prose.removals(text)), prose.count(text), list(stated.trailer_claims(said)), intents


def spec(text: str) -> object:
    with tempfile.NamedTemporaryFile("w", suffix=".yml", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        return load_spec(file.name)


PARSERS = (
    lambda text: parse_policy(text, "policy.yml"),
    lambda text: stated.parse_claim_file(text, "claim.yml"),
    message,
    lambda text: review_plan(parse_plan("plan.md", text), None),
    spec,
    lambda text: verify_reply(*text.partition("\f")[::2]),
)


def check(data: bytes) -> None:
    """The first byte chooses the parser. A clear refusal is fine, and any other exception is a fault."""
    with contextlib.suppress(GoalintError):
        PARSERS[data[0] % len(PARSERS) if data else 0](data[1:].decode(errors="replace"))


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
