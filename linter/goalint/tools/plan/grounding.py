"""Resolves the names in a plan to files and definitions, and tells what the plan creates and accounts for.

A *mention* is a path or a symbol in the plan's text, with its verb (`mentions.py`). An *edit* is a planned rename,
removal, move or new signature (`edits.py`). The checks that hold a plan against the code share one `Grounding`.

A passage's `text` is as written, `marked` lacks its emphasis, and `words` lacks its backticks too. Its `lead` is the
label or the list entry that introduces it.
"""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property

from goalint.analyses.plans.document import Passage, Plan
from goalint.analyses.plans.edits import EditKind, PlannedEdit, edits_of
from goalint.analyses.plans.mentions import Action, Mention, mentions_in, mentions_of
from goalint.base.places import Role
from goalint.engine.link.files import Definition
from goalint.tools.plan.codebase import Codebase, Declared
from goalint.tools.plan.listings import listed_edits

_DESTINATION = re.compile(
    r"(?i)\b(?:mov|renam|extract|split|cop|sav|writ|export|output|convert|replac)\w+ .*"
    r"(?:\b(?:to|into|as|with)|\u2192|->) (?:\w+ ){0,3}$|(?:\u2192|->) ?$|^tests?: ?$"
)
"""Matches what stands just before the name of something new: `move it to `, an arrow, or the label `Test: `."""
_INTRODUCED = re.compile(
    r"(?im)\b(?:add|create|define) `(\w+)|^`(?:\w+\.)*(\w+)(?:\(.*?\))?` [\u2014\u2013] an? |`\w+=(\w+)`"
)
"""Matches a new name with more after it, one that an entry explains, and an option's value: "add `size?: int`"."""
_ONLY_USES_FILES = re.compile(
    r"[\s$]*(?:git (?:add|rm|diff|commit)|(?:uv run |python3? -m )?(?:pytest|mypy|ruff)|grep|rg|rm|sed|go )"
)
"""Matches a command that creates none of the files that it names, such as `$ git add`."""
_MIN_SIGNS = 3
"""How many ticked steps, or things that it creates and that exist, show that a plan was carried out."""
_SHARE_EXISTING = 0.8
"""The share of all that it creates which must then exist too."""


class Grounding:
    """The mentions and edits of a plan, resolved in the code."""

    def __init__(self, plan: Plan, code: Codebase) -> None:
        self.plan, self.code = plan, code
        self.mentions = mentions_of(plan)
        self._by_item: dict[int, list[Mention]] = {}
        for mention in self.mentions:
            self._by_item.setdefault(mention.passage.item, []).append(mention)

    @cached_property
    def edits(self) -> list[PlannedEdit]:
        return [*edits_of(self.plan), *listed_edits(self.plan, self.code, self.named_files)]

    def planned(self, mention: Mention) -> bool:
        """Whether a mention is part of a step that is still to be done."""
        return mention.passage.is_planned and not mention.passage.done

    def files_beside(self, passage: Passage) -> list[str]:
        """The existing files that the paragraph or list entry of `passage` names, or the words that introduce it."""
        mentions = (*self._by_item.get(passage.item, ()), *mentions_in(replace(passage, text=passage.lead)))
        names = (each.name for each in mentions if each.is_path)
        return [path for name in names for path in self.code.paths_named(name) if path in self.code.tree]

    @cached_property
    def carried_out(self) -> bool:
        """Whether the work is in the tree already: most steps are ticked, or most of what it creates exists."""
        ticked = len(re.findall(r"(?<!\S)\[[xX]\] ", self.plan.text))
        made = {
            each.name: each
            for each in self.mentions
            if each.action is Action.CREATE and each.is_direct_object and self.planned(each)
        }
        if ticked >= _MIN_SIGNS and ticked > self.plan.text.count("[ ]"):
            return True
        code = self.code
        existing = [
            each for each in made.values() if (code.exists(each.name) if each.is_path else code.spells(each.last_name))
        ]
        declared_count = sum(each.is_path or bool(code.declarations(each.last_name)) for each in existing)
        return declared_count >= _MIN_SIGNS and len(existing) >= _SHARE_EXISTING * len(made)

    @cached_property
    def created_paths(self) -> frozenset[str]:
        """Each component of each path that the plan may create: `shop/cart.py` gives `shop` and `cart.py`."""
        names = (mention.name for mention in self.mentions if mention.is_path and _may_create(mention))
        return frozenset(part for name in names for part in name.split("/"))

    @cached_property
    def created_symbols(self) -> frozenset[str]:
        """The names that the plan may introduce: in its prose, as a new name, or anywhere in its code."""
        prose = {each.last_name for each in self.mentions if not each.is_path and _may_create(each)}
        renamed = {edit.successor.rpartition(".")[2] for edit in self.edits}
        code = "\n".join(passage.text for passage in self.plan.passages if passage.is_code)
        declared = re.findall(  # Matches `def total`, and a line that starts `total = `, `Total int` or `Total() int`.
            r"(?m)\b(?:def|class|type|func|function|const|var|let|interface) (?:\([^()]*\) )?(\w+)"
            r"|^[ \t+]*(?!async )(\w+)(?: *[:=]| +[\w*\[]|\(.*\) \S)",
            code,
        )
        introduced = _INTRODUCED.findall("\n".join(passage.marked for passage in self.plan.prose))
        return frozenset(
            {*prose, *renamed, *map("".join, introduced), *(first or second for first, second in declared)}
        )

    @cached_property
    def named_files(self) -> frozenset[str]:
        """The files that the plan names by path, by pattern or as a Python module."""
        paths = {each.name for each in self.mentions if each.is_path}
        dotted = {each.name for each in self.mentions if not each.is_path and "." in each.name}
        modules = {
            f"{'/'.join(parts[:end])}.py"
            for name in dotted
            if (parts := name.split("."))
            for end in range(2, len(parts) + 1)
        }
        prose = " ".join(passage.marked for passage in self.plan.prose)
        # Matches "the `cart` module" and "in `cart`".
        worded = re.findall(r"(\w+)`? (?=(?:module|file|script)\b)|\b(?:module|in) `(\w+)`", prose)
        stems = {f"{first or second}.{suffix}" for first, second in worded for suffix in ("py", "go")}
        return frozenset(path for name in paths | modules | stems for path in self.code.paths_named(name))

    @cached_property
    def named_symbols(self) -> frozenset[str]:
        return frozenset(each.last_name for each in self.mentions if not each.is_path)

    def accounts_for(self, path: str, function: str, home: str = "") -> bool:
        """Whether the plan names a place: its file, the function around it, or its folder.

        `home` is the folder of what the plan changes. The plan names that anyway, so it does not count.
        """
        folder = path.rpartition("/")[0]
        named_function = function in self.named_symbols and len(self.code.declarations(function)) == 1
        return path in self.named_files or named_function or (folder != home and folder in self._named_folders)

    @cached_property
    def _named_folders(self) -> frozenset[str]:
        prose = [each for each in self.mentions if not each.passage.is_code and each.action is not None]
        packages = re.findall(  # Matches "the `cart` package" and "package cart".
            r"(\w+)`? (?=package\b)|\bpackage `?(\w+)", " ".join(each.marked for each in self.plan.steps)
        )
        names = {each.name for each in prose if each.is_path} | {first or second for first, second in packages}
        return frozenset(path for name in names for path in self.code.paths_named(name)) & self.code.folders

    def target(self, edit: PlannedEdit) -> list[Declared]:
        """What an edit's name means: one declaration or its build variants, else all that fit equally well."""
        qualifier, _, name = edit.name.rpartition(".")
        found = self.code.declarations(name)
        if len(qualifier) > 2 and qualifier != "self":  # A shorter one is likely a receiver, as in `s.Save`.
            found = [each for each in found if qualifier.rpartition(".")[2] in _qualifiers(each)]
        beside = self.files_beside(edit.passage)
        for fits in (
            lambda each: each.file.path in beside,
            lambda each: each.file.path in self.named_files,
            lambda each: self.code.program.role(each.file.path) is Role.PRODUCTION,
            lambda each: isinstance(each, Definition) and not each.owner,
        ):
            found = [each for each in found if fits(each)] or found  # type: ignore[no-untyped-call]
        # "Remove `f` from `b.py`" is about a use of `f` when `f` is defined elsewhere.
        may_mean_a_use = edit.kind is EditKind.REMOVE or edit.ambiguous
        is_defined_elsewhere = beside and not any(each.file.path in beside for each in found)
        return [] if may_mean_a_use and is_defined_elsewhere and _says_nothing_of_callers(edit) else found


def _qualifiers(declared: Declared) -> set[str]:
    file = declared.file
    owner = declared.owner if isinstance(declared, Definition) else ""
    stem = file.path.rpartition("/")[2].partition(".")[0]
    return {owner, owner.lower(), file.package, stem, file.folder.rpartition("/")[2]}


def _says_nothing_of_callers(edit: PlannedEdit) -> bool:
    return not re.search(r"(?i)\b(?:callers?|call sites?|update|switch)\b", edit.passage.words)


def _may_create(mention: Mention) -> bool:
    if mention.passage.is_code:
        return not _ONLY_USES_FILES.match(mention.passage.text)
    if mention.is_added_to:
        return False
    if mention.action is Action.CREATE or _DESTINATION.search(mention.before):
        return True
    introduced = re.search(r"(?i)\b(?:new|creat\w+|add\w*|introduc\w+)\b", mention.passage.lead)
    # Under "Implement the stores:", an entry is made, whatever it says of the code that it starts from.
    is_entry = mention.start == 0 and mention.passage.lead != mention.passage.section
    is_built = is_entry and re.match(r"(?i)(?:implement|define|build|write|extract)\b", mention.passage.lead)
    return bool(is_built or (introduced and mention.action is None))
