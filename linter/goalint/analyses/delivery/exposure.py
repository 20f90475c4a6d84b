"""Tells what may be reached by something other than a call in this tree: a library's users, a framework or a string.

    func (e *Error) Unwrap() error      // the standard library calls it through an interface
    def visit_Name(self, node): ...     # in a class whose base is outside the tree
    getattr(self, "on_" + event)        # reaches each method whose name starts with `on_`

A doubt counts as a way in, since the answer decides whether code is reported as unreached.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property

from goalint.analyses.delivery.edits import text_with_comment
from goalint.analyses.delivery.public_names import PublicNames
from goalint.analyses.env.model import HOLE
from goalint.analyses.env.text_search.files import files_naming
from goalint.base.places import Role
from goalint.engine.facts.nodes import Class, Const, Field, Function, Member, Name, Parameter, Record, walk
from goalint.engine.link.callers import definitions_mentioning, referents
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.names import External
from goalint.engine.link.program import Program
from goalint.engine.link.roles import role_by_name
from goalint.engine.link.words import IMPORTED, file_word

_PRODUCTION = (Role.PRODUCTION,)
# Matches `String` and `UnmarshalYAML`: the methods of interfaces that Go's standard library and common ones call.
_CALLED_THROUGH_INTERFACES = (
    r"(?:Unm|M)arshal\w*|Gob(?:En|De)code|(?:Go)?String|Format|Error|Unwrap|Is|As|Timeout|Temporary|Len|Less|Swap|Push|Pop"
    r"|(?:Read|Write)(?:At|From|To|Byte|Rune|String|Header|Dir|File)?|Close(?:Write|Read)?|Seek|Flush|Hijack|Header"
    r"|RoundTrip|Scan|Value|Set|Get|Type|IsBoolFlag|IsZero|Enabled|Handle|With(?:Attrs|Group)|LogValue|Open|Stat|Name"
    r"|Size|Mode|ModTime|IsDir|Sys|Info|Deadline|Done|Err|Accept|\w*Addr|Set\w*Deadline|Lock|Unlock|Init|Update|View"
    r"|FilterValue|Title|Description|(?:Short|Full)Help|TableName|(?:Before|After)\w+|Describe|Collect|DeepCopy\w*"
)
# Matches the bases that call no method of a class that extends them.
_PASSIVE_BASES = r"object|abc\.ABC|typing\.\w+|enum\.\w+|\w*(?:Error|Exception)|pydantic\w*\.Base\w+|sync\.\w+"
# Matches `__len__`, and pydantic's `model_post_init`.
_SPECIAL_METHODS = r"__\w+__|(?:model|settings)_\w+"
# Matches `lambda_handler` and `pytest_configure`, which a host calls by name.
_CALLED_BY_HOSTS = (
    r"(?:\w+_)?handler|setup|(?:up|down)grade|(?:pytest|async|on|pre|post)_\w+|(?:create|make)_app|__\w+__"
)
# Matches `implements io.Reader`, `//export` and `used by tests`.
_SAID_TO_BE_CALLED = (
    r"(?i)\b(?:implement|satisf)\w* (?:the )?\[?(?:\w+\.\w+|\w+ interface)|//export |//go:(?:linkname|wasmexport)"
    r"|\b(?:for|by|in) (?:use (?:in|by) |\w+ (?:and|or) )?(?:unit |integration )?test(?:s|ing)\b|test.(?:only|helper)"
)
_REFLECTIVE = frozenset({"MethodByName", "NumMethod", "rpc", "getmembers", "__subclasses__", "Fire", "wails"})
_TEMPLATES_AND_SETTINGS = (
    *(".html", ".htm", ".tmpl", ".tpl", ".gohtml", ".gotmpl", ".templ", ".j2", ".jinja", ".jinja2", ".mako", ".xml"),
    *(".yml", ".yaml", ".toml", ".ini", ".cfg", ".sh", ".s", ".c", ".tf", ".ipynb", ".kv", ".qml", ".tcss"),
    *("Makefile", "Dockerfile", "Procfile"),
)


def _is_template_or_setting(path: str) -> bool:
    is_manifest = path.endswith(".json") and path.count("/") < 2 and "lock" not in path
    return (is_manifest or path.endswith(_TEMPLATES_AND_SETTINGS)) and role_by_name(path) is Role.PRODUCTION


class Exposure:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.public = PublicNames(program)
        self.is_exposed: Callable[[Definition], bool] = cache(self._is_exposed)
        self._looked_up = cache(self._names_looked_up_beside)

    def is_plainly_exposed(self, where: Definition) -> bool:
        """The part of `is_exposed` that searches nothing."""
        is_special = re.fullmatch(r"__\w+__", where.name) is not None and not where.owner
        return is_special or self.public.has(where, where.name)

    def _is_exposed(self, where: Definition) -> bool:
        return (
            self.is_plainly_exposed(where)
            or re.search(_SAID_TO_BE_CALLED, text_with_comment(where.file, where.at)[:1000]) is not None
            or (self._may_be_dispatched(where) if where.owner else self._may_be_loaded(where))
            or self._has_unresolved_use(where)
            or self.is_named_by_string(where, where.name)
        )

    def is_named_by_string(self, near: Definition, name: str) -> bool:
        """Whether a string, a template or a setting may name `name`, which is `near` or a member of it."""
        program, support = self._program, near.file.support
        if support.is_private(name):
            return False
        # Matches `name`, `pkg.mod:name` and `{{ .name }}`, and no sentence that has the word.
        naming = re.compile(rf"^(?:[\w.]+[.:])?{re.escape(name)}$|[{{%][^\n}}]*\b{re.escape(name)}\b")
        for where in program.mentioning(name, near.file.language, _PRODUCTION):
            nodes = list(walk(where.node))
            fields = {
                id(key) for each in nodes if isinstance(each, Record) and each.kind == "struct" for key in each.keys
            }
            strings = (each.value for each in nodes if isinstance(each, Const) and id(each) not in fields)
            if any(isinstance(text, str) and naming.search(text) for text in strings):
                return True
        kind = near if near.is_class and name != near.name else program.names.owner(near)
        lineage = [each.name for each in program.names.lineage(kind) if isinstance(each, Definition)] if kind else []
        words = lineage or [name, file_word(near.file.path)]
        if any(pattern.fullmatch(name) for word in words for pattern in self._looked_up(word)):
            return True
        return any(files_naming(program, name, _is_template_or_setting))

    def _names_looked_up_beside(self, word: str) -> list[re.Pattern[str]]:
        """What `getattr` and its like may take, in the files that spell `word`."""
        from goalint.analyses.reflection import lookups_in

        names = {name for lookup in lookups_in(self._program, word) for name in lookup.names}
        return [re.compile(".*".join(map(re.escape, name.split(HOLE)))) for name in names]

    def files_using(self, where: Definition) -> list[SourceFile]:
        """Its own file, those of its class's bases, and the production files that spell its class or its module."""
        kind = where if where.is_class else self._program.names.owner(where)
        word = kind.name if kind else file_word(where.file.path)
        lineage = self._program.names.lineage(kind) if kind else []
        paths = self._program.paths_mentioning(word, where.file.language, _PRODUCTION)
        return [
            where.file,
            *(each.file for each in lineage if isinstance(each, Definition)),
            *self._program.files(paths),
        ]

    def has_active_base(self, kind: Definition) -> bool:
        """Whether it extends or embeds something outside the tree, which may use any of its members."""
        outside = (each.name for each in self._program.names.lineage(kind) if isinstance(each, External))
        return any(not re.fullmatch(_PASSIVE_BASES, name) and not _is_basic(kind, name) for name in outside)

    def _may_be_dispatched(self, method: Definition) -> bool:
        """Whether an interface, a base class or reflection may call a method."""
        program, support = self._program, method.file.support
        kind = program.names.owner(method)
        if kind is None or self.has_active_base(kind) or is_prescribed(program, method):
            return True
        if not support.static_types or support.is_private(method.name):
            return re.fullmatch(_SPECIAL_METHODS, method.name) is not None and method.name != support.initializer
        if re.fullmatch(_CALLED_THROUGH_INTERFACES, method.name) or self._takes_foreign_types(method):
            return True
        # Matches `var _ ext.Plugin = (*Kind)(nil)`.
        asserted = rb"\b_ +\w+\.\w+ += +[&(*]*%b\b" % re.escape(kind.name.encode())
        files = self.files_using(method)
        words = program.words(file.path for file in files).values()
        return any(re.search(asserted, file.data) for file in files) or any(each & _REFLECTIVE for each in words)

    def _takes_foreign_types(self, method: Definition) -> bool:
        """Whether its signature has a type of another project, whose interface it may then implement."""
        node = method.node
        assert isinstance(node, Function)
        declared = (name for each in (*node.params, *node.results) for name in re.findall(r"\w+\.\w+", each.type))
        kinds = (kind for name in declared for kind in self._program.names.type_named(method.file, name))
        return any(isinstance(kind, External) and "." in kind.name.rpartition("/")[0] for kind in kinds)

    def _may_be_loaded(self, where: Definition) -> bool:
        """Whether a host may load its module by name, and call it by convention."""
        program, file = self._program, where.file
        if not file.support.top_level_runs or where.name.startswith("_"):
            return False
        if re.fullmatch(_CALLED_BY_HOSTS, where.name) and not self.is_imported(file):
            return True
        siblings = (path for path in program.snapshot.listdir(file.folder) if path != file.path)
        has_namesake = any(each.named(where.name) for each in program.files(program.having(where.name, siblings)))
        if has_namesake and (self._loads_by_name or not self.is_imported(file)):
            return True
        return not self.is_imported(file) and self._loads_by_name

    def may_be_imported(self, file: SourceFile) -> bool:
        """Whether other production code or a setting spells a module's name, or code loads modules by name."""
        word, program = file_word(file.path), self._program
        is_spelled = word.startswith("__") or any(path != file.path for path in program.production_mentioning(word))
        return is_spelled or self._loads_by_name or any(files_naming(program, word, _is_template_or_setting))

    def is_imported(self, file: SourceFile) -> bool:
        word = IMPORTED + self._program.names.resolver(file.language).import_word(file.path)
        return bool(self._program.paths_mentioning(word, file.language, _PRODUCTION))

    @cached_property
    def _loads_by_name(self) -> bool:
        loaders = {word for file in self._program.loaded for word in file.support.loaders}
        return any(self._program.production_mentioning(word) for word in sorted(loaders - {"find_spec"}))

    def _has_unresolved_use(self, target: Definition) -> bool:
        """Whether production uses its name on something that cannot be told from it."""
        program, file = self._program, target.file
        homes = (file_word(file.path), file.folder.rpartition("/")[2])
        for user in definitions_mentioning(program, target, _PRODUCTION):
            if any(each.name == target.name and each.alias != each.name for each in user.file.imports):
                return True
            annotations = (each.type for each in walk(user.node) if isinstance(each, Member | Parameter))
            if not target.is_class and any(re.search(rf"\b{re.escape(target.name)}\b", each) for each in annotations):
                return True  # As in `Annotated[list, merge]`.
            for node in _uses(user, target.name) if user is not target else ():
                if outside := program.names.qualified(user.file, node):
                    if re.split(r"[./]", f".{outside}")[-2] in homes:  # An import that was not resolved.
                        return True
                elif not file.support.static_types and not referents(program, user, node):
                    return True
        return False


def is_prescribed(program: Program, method: Definition) -> bool:
    """Whether an interface or a base class of this tree declares a method of this name."""
    kind = program.names.owner(method)
    if not method.file.support.static_types:
        bases = (each for each in (program.names.lineage(kind)[1:] if kind else ()) if isinstance(each, Definition))
        return any(program.names.own_methods(each, method.name) for each in bases)
    nodes = (each.node for each in definitions_mentioning(program, method, _PRODUCTION) if each.is_class)
    interfaces = (node for node in nodes if isinstance(node, Class) and node.kind == "interface")
    return any(member.name == method.name for node in interfaces for member in node.members)


def _is_basic(kind: Definition, name: str) -> bool:
    """Whether it is a type such as `string`, which has no methods."""
    return kind.file.support.static_types and kind.file.support.is_builtin(name)


def _uses(where: Definition, name: str) -> Iterator[Name | Field]:
    for node in walk(where.flow.node):
        if isinstance(node, Name | Field) and name == (node.id if isinstance(node, Name) else node.name):
            yield node
