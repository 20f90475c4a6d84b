"""The metric `skips`: the tests, and rows of their tables, that are skipped or expected to fail.

Every one is counted. It is *real* when the usual run skips it, which `skipif(sys.platform == "win32")` does not.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from goalint.analyses.comparison import Comparison
from goalint.analyses.metrics.model import Account, Item, Metric
from goalint.analyses.metrics.skips.counting import may_skip, skipped_in
from goalint.analyses.metrics.skips.fates import SkipAccount
from goalint.analyses.tests.revision import revision_of
from goalint.engine.link.files import Definition
from goalint.engine.link.packages import ancestors
from goalint.engine.link.program import Program


class Skips(Metric):
    name = "skips"
    noun = "skipped tests"
    assumes = ("`resolved` means that the test is no longer skipped and has checks; goalint does not run it",)

    def items(self, program: Program, paths: Sequence[str]) -> Iterator[Item]:
        return skipped_in(program, paths)

    def scope(self, change: Comparison) -> Iterable[str]:
        """Also the tests beside or below a changed helper that skips."""
        revision = revision_of(change)
        found = {*change.changed_paths, *revision.recollected}
        for suite, edited in ((revision.base, revision.before), (revision.head, revision.after)):
            helpers = [each for each in edited if each not in suite.tests(each.file) and may_skip(each)]
            for folder in {each.file.folder for each in helpers}:
                found.update(path for path in suite.program.snapshot.entries if folder in ancestors(path)[1:])
        return found

    def names_of(self, item: Item) -> Iterable[str]:
        test: Definition = item.detail.test
        return *super().names_of(item), test.name, f"{test.file.path}::{test.qualified_name.replace('.', '::')}"

    def account(self, change: Comparison, named: Sequence[str] = ()) -> Account:
        return SkipAccount(self, change, named)
