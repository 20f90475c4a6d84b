"""Lists what the installed goalint offers to scripts and rule packs, one line for each thing.

python tests/released/offers.py > tests/released/offers.txt    # at a release
"""

import ast
import enum
import importlib
import inspect
import pkgutil
import textwrap
import typing

import click

import goalint.api
from goalint.check.plugins import Catalog
from goalint.cli.commands import root

PUBLIC_MODULES = ("goalint.library", "goalint.testing")


def offers():
    yield from command_line(root.goalint, "goalint")
    yield from (f"rule {rule.id} {rule.name}" for rule in Catalog().rules())
    names = [module.name for module in pkgutil.iter_modules(goalint.api.__path__, "goalint.api.")]
    for name in ["goalint.api", *names, *filter(importlib.util.find_spec, PUBLIC_MODULES)]:
        module = importlib.import_module(name)
        for each in module.__all__:
            yield from python_name(f"{name}.{each}", getattr(module, each))
    yield from library_results()


def command_line(command, words):
    yield f"command {words}"
    for parameter in command.params:
        is_option = isinstance(parameter, click.Option)
        for spelling in [*parameter.opts, *parameter.secondary_opts] if is_option else [parameter.name.upper()]:
            choices = "".join(f"\nchoice {words} {spelling} {each}" for each in getattr(parameter.type, "choices", ()))
            yield from f"{'option' if is_option else 'argument'} {words} {spelling}{choices}".splitlines()
        if parameter.envvar:
            yield f"variable {words} {parameter.envvar}"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from command_line(command.get_command(context, name), f"{words} {name}")


def python_name(name, value):
    yield f"name {name}"
    if inspect.ismodule(value):
        for member, each in vars(value).items():
            if not member.startswith("_") and getattr(each, "__module__", None) == value.__name__:
                yield from python_name(f"{name}.{member}", each)
    elif inspect.isclass(value):
        yield from members(name, value)
    elif inspect.isfunction(inspect.unwrap(value)):
        yield from parameters(name, value)


def members(name, kind):
    if issubclass(kind, enum.Enum):
        yield from (f"member {name}.{each.name}" for each in kind)
        yield from (f"value {name}.{each.name} {each.value}" for each in kind if isinstance(each, str))
    elif hasattr(kind, "_fields") or getattr(kind.__init__, "__module__", "").startswith("goalint"):
        yield from parameters(name, kind)
    for owner in kind.__mro__:
        if owner.__module__.startswith("goalint"):
            for member in {*vars(owner), *inspect.get_annotations(owner), *assigned_in_constructor(owner)}:
                if not member.startswith("_"):
                    yield f"member {name}.{member}"
                    if inspect.isfunction(method := inspect.getattr_static(kind, member, None)):
                        yield from parameters(f"{name}.{member}", method)


def assigned_in_constructor(kind):
    constructor = vars(kind).get("__init__")
    if not inspect.isfunction(constructor) or constructor.__code__.co_filename.startswith("<"):
        return []
    nodes = ast.walk(ast.parse(textwrap.dedent(inspect.getsource(constructor))))
    stored = [node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)]
    return [node.attr for node in stored if ast.unparse(node.value) == "self"]


def parameters(name, function):
    """The parameters that have a position are one line, since their order counts."""
    every = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    yield " ".join([f"call {name}", *(each.name for each in every if each.kind <= each.VAR_POSITIONAL)])
    yield from (f"keyword {name} {each.name}" for each in every if each.kind is each.KEYWORD_ONLY)


def library_results():
    library = importlib.import_module("goalint.library")
    for name in ("reads", "history", "graph"):
        yield from members(f"goalint.library.{name}()", typing.get_type_hints(getattr(library, name))["return"])
    yield from (f"keyword goalint.library.check {name}" for name in library.ChangeOptions.__annotations__)


if __name__ == "__main__":
    print(*sorted(set(offers())), sep="\n")
