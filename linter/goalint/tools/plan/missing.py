"""Finds the files, symbols and keys that a plan relies on, and that neither exist nor are created by it.

"Edit `shop/price.py`" is reported when there is no such file, with the nearest real name if there is one.
Each *mention*, a name in the plan with its verb, is reported only if the step needs it to exist already. Most of the
code rules out the names that need not: placeholders, a library's own, and files that a program makes when it runs.
"""

from __future__ import annotations

import builtins
import re
from collections.abc import Iterator
from dataclasses import replace

from goalint.analyses.plans.mentions import SOURCE_SUFFIXES, Action, Mention, looks_like_code
from goalint.analyses.plans.purposes import Purpose
from goalint.base.places import Gap, Site, Step
from goalint.base.spelling import nearest
from goalint.engine.link.files import Definition
from goalint.tools.plan.codebase import Codebase
from goalint.tools.plan.grounding import Grounding
from goalint.tools.plan.keys import is_key
from goalint.tools.plan.model import Challenge, Dimension, Severity
from goalint.tools.plan.packages import is_standard
from goalint.tools.plan.subjects import places

_SOURCE = re.compile(rf"\.(?:{SOURCE_SUFFIXES})$")
"""Matches the end of `cart.py`."""
_PLACEHOLDER = re.compile(r"(?i)\*|\.\.|xxx|yyyy|nnn|\b(?:foo|bar|baz)\b|path/to")
"""Matches `path/to`."""
_LIKE_A_LIBRARY = re.compile(r"[\w.-]+\.(?:js|css)|[A-Z][\w-]*\.\w+")
"""Matches `chart.js` and `Discord.py`, which may name a library and no file."""
_CONDITIONAL = re.compile(
    r"(?i)\bif (?:it |they )?(?:exists?|present|needed|any|missing|absent)|\bor (?:create|add|new|similar"
    r"|equivalent)|\be\.g\.|\bcreate (?:or|if)|(?:create|add)/"
)
"""Matches `if it exists`."""
_EXISTING = re.compile(r"(?i)\b(?:existing|current)(?: (?!with |using |by |for |to |and )\w+){0,2} $")
"""Matches `existing helper` just before a name."""
_ALREADY = re.compile(r"(?i)(?: \w+){0,2}(?: in \S+)?,? (?:(?:which|that) (?:is )?|is )?(?:already|exists)\b")
"""Matches `, which already` just after a name."""
_ENSURED = re.compile(r"(?i)\b(?:ensure|make sure|check|whether)\b")
"""Matches `make sure`."""
_IN = re.compile(r"(?i)\b(?:in|from|of|inside) (?:the )?$")
"""Matches `inside the` just before a name."""
_ENTERED = re.compile(r"(?i)(?:\b(?:hook|wire|plug)\w* .* into|^in|^inside) (?:the )?$")
"""Matches `wire it into` just before a name."""
_THEN_FILE = re.compile(
    r"(?i)(?: (?:function|helper|method|class|type|struct))?,? \(?(?:defined |declared )?(?:in|from) `?([\w./-]+\.\w+)"
)
"""Matches `function in cart.py` just after a name."""
_ENDS_A_NAME = re.compile(
    r"(?! \w)| (?:function|method|class|struct|type|interface|helper|to|so|in|from|for|with|and|on|by|when|after|before"
    r"|that|which|already|is|as|instead)\b"
)
"""Matches what follows a name that stands by itself: ` class`, ` to`, or the end of the clause."""
_CALLED_CODE = re.compile(r" (?:function|method|class|helper)")
"""Matches ` helper` just after a name."""
_MAX_MISTAKES = 3
_MIN_SIMILARITY = 0.8
_OPENING_CHARACTERS = 8
"""A name that starts before this offset opens its sentence, as in "In `cart.py`, …"."""


def missing_things(grounding: Grounding) -> Iterator[Challenge]:
    """One challenge for each such name, at the first step that relies on it."""
    if grounding.carried_out:
        reason = "the work seems to be in the tree already, so what the plan names was not looked for"
        grounding.code.gaps.add(Gap(grounding.plan.path, 1, reason))
        return
    found: dict[str, Challenge] = {}
    for mention in grounding.mentions:
        passage = mention.passage
        stated = grounding.planned(mention) or (passage.purpose is Purpose.BACKGROUND and claims_existence(mention))
        if mention.name in found or not stated or passage.is_code or _CONDITIONAL.search(passage.words):
            continue
        challenge = _missing_path(grounding, mention) if mention.is_path else _missing_symbol(grounding, mention)
        if challenge:
            found[mention.name] = challenge
    # With many absent, the plan is about another repository, or follows work that is not merged yet.
    is_elsewhere = len(found) > _MAX_MISTAKES
    yield from (replace(each, severity=Severity.LOW) if is_elsewhere else each for each in found.values())


def claims_existence(mention: Mention) -> bool:
    said_after = _ALREADY.match(mention.after) and not _ENSURED.search(mention.before)
    return bool(_EXISTING.search(mention.before) or said_after)


def _missing_path(grounding: Grounding, mention: Mention) -> Challenge | None:
    code, name = grounding.code, mention.name.rstrip("/")
    folder, _, last = name.rpartition("/")
    if not _relies_on_path(mention) or last in grounding.created_paths or not _is_own_path(code, mention):
        return None
    if code.exists(name) or code.exists(name.lower()) or code.is_planned_elsewhere(last):
        return None
    similar = _similar_path(code, folder, last)
    is_edited = mention.action is Action.EDIT and name + "`" in mention.passage.marked
    if _LIKE_A_LIBRARY.fullmatch(name) and not (similar or is_edited):
        return None
    hint = f" The nearest is `{similar}`." if similar else ""
    return Challenge(
        "missing-file",
        Dimension.INTEGRATION,
        _severity(mention, is_located=bool(similar)) if _SOURCE.search(name) else Severity.LOW,
        mention.passage,
        f"`{name}` does not exist and no step creates it, so this step stalls or builds a second copy beside "
        f"the real one.{hint}",
        "Name the real file, or add a step that creates it.",
        (Step(Site(similar), "the nearest existing file"),) if similar else (),
    )


def _relies_on_path(mention: Mention) -> bool:
    located = _IN.search(mention.before) and (
        mention.action in (Action.EDIT, Action.REMOVE, Action.USE) or mention.start < _OPENING_CHARACTERS
    )
    is_object = mention.is_direct_object and mention.action is not Action.CREATE
    return bool(claims_existence(mention) or located or is_object)


def _is_own_path(code: Codebase, mention: Mention) -> bool:
    """Whether it would be in the repository, and is no placeholder, outside package or file made at run time."""
    name = mention.name.rstrip("/")
    outside = re.match(r"[\w-]+\.(?:com|org|in|io|dev)/", name) or ("." not in name and is_standard(name))
    if outside or _PLACEHOLDER.search(name):
        return False
    in_known_folder = name.partition("/")[0] in code.folders and not name.startswith(".")
    called_package = re.match(r" (?:package|module)\b", mention.after) or mention.before.endswith("package ")
    return bool(_SOURCE.search(name) or ((in_known_folder or called_package) and not code.spells(name.split("/")[-1])))


def _severity(mention: Mention, is_located: bool) -> Severity:
    """`is_located` says that the repository shows where the thing should be, or what was meant."""
    is_edited = mention.action is Action.EDIT or mention.is_added_to
    if is_located and mention.action is not Action.REMOVE:
        is_definite = is_edited or claims_existence(mention) or mention.is_called or _THEN_FILE.match(mention.after)
        return Severity.HIGH if is_definite else Severity.LOW
    # What a step only uses may be a library's, or may be written on the way. What it deletes is gone already.
    return Severity.MEDIUM if is_edited else Severity.LOW


def _similar_path(code: Codebase, folder: str, last: str) -> str | None:
    """The file of the same name in a nearby folder, or else a sibling with a similar name."""
    moved = [
        path
        for path in code.paths_named(last)
        if path in code.tree and len(set(path.split("/")) ^ {*folder.split("/"), last}) <= 2
    ]
    if len(moved) == 1:
        return moved[0]
    stem, dot, suffix = last.rpartition(".")
    siblings = {
        path.rpartition("/")[2].removesuffix(dot + suffix).replace("test", ""): path
        for home in (code.paths_named(folder) if folder else sorted(code.folders))
        for path in code.tree.listdir(home)
        if path.endswith(dot + suffix)
        and not code.program.vendored(path)
        and ("test" in path) == ("test" in f"{folder}/{last}")
    }
    return siblings.get(nearest(stem.replace("test", ""), siblings, _MIN_SIMILARITY) or "")


def _missing_symbol(grounding: Grounding, mention: Mention) -> Challenge | None:
    code, name = grounding.code, mention.last_name
    existing = claims_existence(mention)
    entered = mention.is_added_to or (_ENTERED.search(mention.before) and _THEN_FILE.match(mention.after))
    is_relied_on = existing or entered or (mention.is_direct_object and mention.action is not Action.CREATE)
    if not is_relied_on or _is_no_symbol(code, mention) or _is_provided(grounding, mention):
        return None
    if is_key(name):
        return _missing_key(code, mention) if existing or _says_environment(mention) else None
    home = _stated_home(grounding, mention)
    is_code_like = mention.is_called or looks_like_code(mention.name) or _CALLED_CODE.match(mention.after)
    if not (home or existing or (is_code_like and _is_own(code, mention))):
        return None
    similar = _similar_definition(code, name, home)
    differs_only_in_case = similar is not None and similar.name.lower() == name.lower()
    evidence = [Step(similar.site, f"the nearest name, `{similar.qualified_name}`")] if similar else []
    evidence = evidence or ([Step(Site(home), f"has no `{name}`")] if home else [])
    hint = f" The nearest name is `{similar.qualified_name}`, at {places([similar.site])}." if similar else ""
    return Challenge(
        "missing-symbol",
        Dimension.INTEGRATION,
        Severity.LOW if differs_only_in_case else _severity(mention, is_located=bool(evidence)),
        mention.passage,
        f"`{mention.name}` is nowhere in the repository and no step creates it, so this step rests on code "
        f"that is not there.{hint}",
        "Name the real definition, or add a step that writes it.",
        tuple(evidence),
    )


def _is_no_symbol(code: Codebase, mention: Mention) -> bool:
    """Whether it is a placeholder, a library, the plural of a type, or a product, as in "the GitHub workflow"."""
    name = mention.last_name
    is_library = re.match(r" (?:library|package|dependency|sdk)\b", mention.after) and "_" not in name
    if is_library or _PLACEHOLDER.search(name) or mention.before.endswith("calls: "):
        return True
    if mention.is_called or f"{name}`" in mention.passage.marked or not name[0].isupper():
        return False
    is_product = mention.name.isalnum() and not _ENDS_A_NAME.match(mention.after)
    return is_product or (name.endswith("s") and bool(code.declarations(name[:-1])))


def _is_provided(grounding: Grounding, mention: Mention) -> bool:
    code, name = grounding.code, mention.last_name
    if name in grounding.created_symbols or hasattr(builtins, name) or _already_renamed(grounding, mention):
        return True
    return code.spells(name) or code.is_planned_elsewhere(name)


def _already_renamed(grounding: Grounding, mention: Mention) -> bool:
    successors = (edit.successor for edit in grounding.edits if edit.name == mention.name and edit.successor)
    return any(grounding.code.declarations(successor) for successor in successors)


def _says_environment(mention: Mention) -> bool:
    return mention.action is not Action.USE and re.search(r"(?i)\benv", mention.passage.words) is not None


def _stated_home(grounding: Grounding, mention: Mention) -> str | None:
    """The existing file that the plan says holds the symbol: "`f` in `a.py`", or a module that qualifies it."""
    said = _THEN_FILE.match(mention.after)
    module = mention.name.rpartition(".")[0].replace(".", "/")
    own_module = module and not is_standard(module.partition("/")[0])
    # In "call `f` in `a.py`", the file is where the call goes.
    holds = said and (mention.action is not Action.USE or " from " in said[0] or claims_existence(mention))
    paths = grounding.code.paths_named(said[1] if said and holds else f"{module}.py" if own_module else "?")
    return paths[0] if len(paths) == 1 else None


def _is_own(code: Codebase, mention: Mention) -> bool:
    """Whether a name would be this repository's, and not a library's."""
    qualifier = mention.name.rpartition(".")[0].rpartition(".")[2]
    if qualifier:
        folders = [
            path
            for part in {qualifier, mention.name.partition(".")[0]}
            for path in code.paths_named(part)
            if not code.program.vendored(f"{path}/")
        ]
        return (bool(folders) and not is_standard(qualifier)) or any(
            isinstance(each, Definition) for each in code.declarations(qualifier)
        )
    said = re.search(
        r"(?i)\b(?:call|reuse|re-use|invoke|function|helper|method|class)", mention.before[-25:] + mention.after[:10]
    )
    return mention.action is not Action.USE or mention.is_called or said is not None


def _similar_definition(code: Codebase, name: str, home: str | None) -> Definition | None:
    program = code.program
    paths = (
        [home]
        if home
        else [path for paths in program.all_paths.values() for path in paths if not program.excluded(path)]
    )
    words = {
        word for some in program.words(paths).values() for word in some if word[:1].lower() == name[:1].lower() or home
    }
    similar = nearest(name, sorted(words), _MIN_SIMILARITY)
    return next((each for each in code.declarations(similar or name) if isinstance(each, Definition)), None)


def _missing_key(code: Codebase, mention: Mention) -> Challenge | None:
    if code.readers(mention.name):
        return None
    return Challenge(
        "missing-key",
        Dimension.INTEGRATION,
        Severity.LOW,
        mention.passage,
        f"Nothing reads, sets or declares `{mention.name}`, and no step adds it, so it is unset wherever this runs.",
        "Name the real key, or add a step that declares and sets it.",
    )
