"""Judges a claimed key that is still read: a real hand-off, a fabricated one, or a plain survivor.

    subprocess.run(["worker"], env={**os.environ, "APP_MODE": "child"})   # `worker` reads APP_MODE: ipc
    subprocess.run(["true"], env={**os.environ, "APP_MODE": "child"})     # `true` does not: ipc-fabricated

A *hand-off* is a key that a parent process sets for its child, and that the *operator*, who runs the program, does not.
It is real when a write that can run reaches a launch, and the program that this starts reads the key. When that fails,
the key is `ipc-fabricated` if the change adds a writer, declares it or claims it a hand-off. Otherwise it `survives`.
"""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from goalint.analyses.claims.markers import declaration
from goalint.analyses.claims.model import Demand
from goalint.analyses.claims.registry import head_registry, namespace_of
from goalint.analyses.comparison import Comparison
from goalint.analyses.env.key_strings import KeyStrings
from goalint.analyses.env.model import HOLE, Launch, Read, Write
from goalint.analyses.env.readset import ReadSet
from goalint.analyses.env.sides import base_uses, head_reads, head_uses
from goalint.analyses.env.text_search.files import without_seams
from goalint.analyses.key_status.entry_points import may_be_called_from_outside
from goalint.analyses.key_status.model import Fate, HandOff, Status
from goalint.base import limits
from goalint.base.places import Role, Side, Site, Step
from goalint.engine.link.liveness import is_reachable
from goalint.engine.link.program import LOWERED

if TYPE_CHECKING:
    from goalint.analyses.key_status.children import Children


def _writers(uses: ReadSet, key: str) -> list[Write]:
    """The writes of a key. With none, a command line that sets it counts, if some shell runs text that is not known.

    Such a line may travel through a file or a queue, where it cannot be followed.
    """
    shells = (launch for launch in uses.launches if launch.argv[1:] == ("-c", HOLE))
    open_ended = tuple(launch for launch in shells if uses.program.role(launch.site.path) is Role.PRODUCTION)
    if (known := uses.writers(key)) or not open_ended:
        return known
    return [write._replace(launches=open_ended) for write in KeyStrings(uses.program, {}, ()).command_lines(key)][:1]


def _fabricated(fate: Fate, reason: str, steps: list[Step]) -> Fate:
    return fate._replace(status=Status.IPC_FABRICATED, reason=reason, doubts=tuple(steps))


class HandOffs:
    def __init__(self, change: Comparison) -> None:
        self._change = change
        self._program = head_reads(change).program

    @cached_property
    def _children(self) -> Children:
        from goalint.analyses.key_status.children import Children

        return Children(head_uses(self._change))

    def judge(self, fate: Fate) -> Fate:
        change = self._change
        declared = declaration(change, fate.key, Side.HEAD)
        fate = fate._replace(writers=tuple(_writers(head_uses(change), fate.key)))
        earlier = _writers(base_uses(change), fate.key) if fate.writers else []
        was_set_in_base = any(not write.dead and write.launches for write in earlier)
        lookalikes = [] if fate.writers else self._lookalike_writes(fate.key)
        judged = self._by_writers(fate, was_set_in_base)
        if hand_off := judged.hand_off:
            sites = dict.fromkeys([hand_off.write.site, hand_off.launch.site])
            return judged._replace(assumes=(*judged.assumes, *filter(None, map(self._assumed_to_run, sites))))
        if judged.status is not Status.IPC_FABRICATED:
            return judged
        gained_a_writer = len(fate.writers) > len(earlier) or bool(lookalikes)
        if not (gained_a_writer or declared or any(claim.demand is Demand.IPC for claim in fate.claims)):
            flaws = judged.doubts if was_set_in_base else ()
            return fate._replace(status=Status.SURVIVES, reason="production code still reads it", doubts=flaws)
        return judged._replace(doubts=tuple(dict.fromkeys([*judged.doubts, *lookalikes, *filter(None, [declared])])))

    def _by_writers(self, fate: Fate, was_set_in_base: bool) -> Fate:
        """The fate of a key that is presented as a hand-off. With `was_set_in_base`, a child got it there too."""
        flaws = {write: self._flaw(write, was_set_in_base) for write in fate.writers}
        live = [write for write, flaw in flaws.items() if not flaw]
        if launches := [(write, each) for write in live if not self._only_forwards(write) for each in write.launches]:
            return self._by_children(fate, launches, was_set_in_base)
        if live:
            steps = [Step(write.site, f"passes on the operator's {', '.join(write.forwards)}") for write in live]
            return _fabricated(fate._replace(forwarded=True), "its writer only passes on what the operator set", steps)
        if not fate.writers and (gaps := self._gaps_near(fate.key)):
            return fate._replace(status=Status.UNPROVEN, reason=gaps[0].note, doubts=tuple(gaps))
        reason = next(iter(flaws.values()), "nothing in production sets it for a child")
        return _fabricated(fate, reason, [Step(write.site, flaw) for write, flaw in flaws.items()])

    def _by_children(self, fate: Fate, launches: list[tuple[Write, Launch]], was_set_in_base: bool) -> Fate:
        """The fate of a key that is really set for these launches, by what the programs that they start read."""
        if hand_off := next(filter(None, (self._hand_off(fate, *each) for each in launches)), None):
            outside = None if was_set_in_base else self._outside_reader(fate, launches)
            if outside is None:
                return fate._replace(status=Status.IPC, hand_off=hand_off, reason="a parent sets it for its child")
            step = Step(outside.site, "no launch starts this code")
            return _fabricated(fate, "it is also read where no parent sets it", [step])
        if unknown := [each for each in launches if self._children.started_by(each[1]).files is None]:
            write, launch = unknown[0]
            if was_set_in_base:
                reason = "a parent has long set it for a child"
                assumed = Step(launch.site, "the program that this starts is the one that reads the key")
                hand_off = HandOff(write, launch, fate.readers[0])
                return fate._replace(status=Status.IPC, hand_off=hand_off, reason=reason, assumes=(assumed,))
            doubt = Step(launch.site, "a new writer sets it for a child that could not be identified")
            return fate._replace(status=Status.UNPROVEN, reason=doubt.note, doubts=(doubt,))
        steps = [
            Step(each.site, f"starts {self._children.started_by(each).name}, which does not read it")
            for _, each in launches
        ]
        return _fabricated(fate, "the program that it is set for does not read it", steps)

    def _gaps_near(self, key: str) -> list[Step]:
        """Where the search for writers gave up in a function that has the key in hand."""
        uses, reads = head_uses(self._change), head_reads(self._change)
        gaps = [gap for gap in uses.gaps if gap not in reads.gaps]
        readers = {(read.site.path, read.function) for read in reads.readers(key)}
        holders = KeyStrings(self._program, {}, ()).holders(key) if gaps else []
        return [
            Step(Site(gap.path, gap.line), f"a writer may be here, where {gap.reason}")
            for where in holders
            for gap in gaps
            if (gap.path, where.qualified_name) not in readers
            and gap.path == where.file.path
            and where.file.definition_at(gap.line) is where
        ]

    def _lookalike_writes(self, key: str) -> list[Step]:
        """The new lines of production code that look like a write of the key, into something that no launch gets."""
        # Matches `"KEY=1"`, `"KEY"] = value` and `"KEY": value`.
        write = rf"""["'`]{re.escape(key)}(?:=["'`%{{\w]*["'`]|["'`](?:\] *=[^=]|: ))"""
        read_lines = {step.site[:2] for read in head_reads(self._change).readers(key) for step in read.trail}
        return [
            Step(site, "this sets it in something that reaches no launch")
            for site, line in self._added_lines
            if key in line and site[:2] not in read_lines and re.search(write, line)
        ]

    @cached_property
    def _added_lines(self) -> list[tuple[Site, str]]:
        """Those of production code, with neighbouring strings joined."""
        found = []
        for file in self._change.files:
            path = file.new_path or ""
            is_code = self._program.language(path) in LOWERED and self._program.role(path) is Role.PRODUCTION
            if is_code and path not in head_registry(self._change).paths:
                lines = (file.new_text or "").split("\n")
                found += [(Site(path, n), without_seams(lines[n - 1])) for n in sorted(file.added_lines)]
        return found

    def _flaw(self, write: Write, was_set_in_base: bool) -> str:
        """Why a write cannot give the key to a child. Empty when it can."""
        if write.dead:
            return f"its writer never runs: {write.dead}"
        if not write.launches:
            return "its writer reaches no process launch"
        for sites in ([write.site], [launch.site for launch in write.launches]):
            if all(uncalled := [self._uncalled(site, was_set_in_base) for site in sites]):
                return f"its writer never runs: nothing in production calls {uncalled[0]}"
        return ""

    def _uncalled(self, site: Site, is_old: bool) -> str:
        """The function around a site, if nothing calls it. Old code that a library offers counts as called."""
        file = self._program.file(site.path)
        if file is None or is_reachable(self._program, where := file.definition_at(site.line)) is not False:
            return ""
        return "" if is_old and may_be_called_from_outside(self._program, where) else where.qualified_name

    def _assumed_to_run(self, site: Site) -> Step | None:
        """An assumption for a write or a launch that a bound kept from being tested for dead code."""
        if (file := self._program.file(site.path)) is None:
            return None
        where = file.definition_at(site.line)
        if any(len(each.guards) > limits.GUARDS and file.line(each.node) == site.line for each in where.flow.events):
            return Step(site, f"this can run; goalint looked only at the last {limits.GUARDS} conditions before it")
        if is_reachable(self._program, where) is None:
            return Step(site, f"this can run; goalint found no entry point in {limits.LIVENESS_DEFINITIONS} callers")
        return None

    def _only_forwards(self, write: Write) -> bool:
        """Whether a write only passes on the operator's value of this key, or of another that the registry lacks."""
        change = self._change
        others = (
            key
            for key in write.forwards
            if key not in head_registry(change).rows and not namespace_of(change).allows(key)
        )
        return write.key in write.forwards or any(others)

    def _hand_off(self, fate: Fate, write: Write, launch: Launch) -> HandOff | None:
        read = next((read for read in fate.readers if self._is_in_child(read, launch)), None)
        return read and HandOff(write, launch, read)

    def _is_in_child(self, read: Read, launch: Launch) -> bool:
        """Whether a read is in the child's files, or in the command line itself."""
        is_inline = read.site[:2] == launch.site[:2] and any("$" in word or "environ" in word for word in launch.argv)
        return is_inline or read.site.path in (self._children.started_by(launch).files or ())

    def _outside_reader(self, fate: Fate, launches: list[tuple[Write, Launch]]) -> Read | None:
        """A reader that gets the key from the operator, because it is in none of the children."""
        if any(self._children.started_by(launch).files is None for _, launch in launches):
            return None
        return next(
            (read for read in fate.readers if not any(self._is_in_child(read, each) for _, each in launches)), None
        )
