"""New `autouse` fixtures, or new patches in old ones, that replace the very function that tests check.

A fixture that patches `shop.price` with a mock makes `assert shop.price(cart) == 3` check only that mock.
"""

from __future__ import annotations

from collections.abc import Iterator

from goalint.analyses.tests.mocks import Patch, canned_patches, reads_only
from goalint.analyses.tests.revision import Revision
from goalint.analyses.tests.suite import Suite
from goalint.analyses.tests.traces import Fault, Place
from goalint.base.places import Role
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition


def overriding_fixtures(revision: Revision) -> Iterator[Fault]:
    olds = {new: old for old, new in revision.twins.items()}
    for fixture in filter(_is_automatic, revision.after):
        old = olds.get(fixture)
        known = {patch.name for patch in canned_patches(revision.base, old)} if old and _is_automatic(old) else set()
        for patch in canned_patches(revision.head, fixture):
            if patch.name not in known and (check := next(_answered_by(patch, fixture, revision.head), None)):
                message = f"this fixture replaces `{patch.name}` for the tests that check it"
                yield Fault(Place(fixture, patch.at), message, (check.step("this now checks the stand-in"),))


def _is_automatic(definition: Definition) -> bool:
    return definition.file.language is Language.PYTHON and {"autouse", "fixture"} <= definition.words


def _answered_by(patch: Patch, fixture: Definition, suite: Suite) -> Iterator[Place]:
    for file in suite.program.files(suite.program.paths_mentioning(patch.name, Language.PYTHON, [Role.TEST])):
        for test in file.mentioning(patch.name):
            if suite.test(test) and fixture in suite.set_up(test):
                trace = suite.trace(test)
                yield from (trace.place(each.at) for each in trace.checks if reads_only(suite, test, each, patch))
