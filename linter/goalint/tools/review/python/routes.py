"""Calls a web route through its framework's test client.

    @app.post("/orders/<int:number>")           app.test_client().post("/orders/2?note=abc", json={"note": "abc"})
    def add(number): request.json["note"]

The query and the body get each text that the function looks up.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from goalint.tools.review.python.modules import Declaration, Module, Modules
from goalint.tools.review.python.terms import from_source
from goalint.tools.review.search.terms import Kind, Term

_METHODS = ("get", "post", "put", "patch", "delete")
_PLACEHOLDER = r"<[^>]+>|\{[^}]+\}"
"""Matches `<int:number>` and `{number}`."""


def requests_to(function: ast.FunctionDef | ast.AsyncFunctionDef, modules: Modules, module: Module) -> Iterator[Term]:
    for decorator in function.decorator_list:
        if not (isinstance(decorator, ast.Call) and isinstance(decorator.func, ast.Attribute) and decorator.args):
            continue
        client, path = _client(ast.unparse(decorator.func.value), modules, module), decorator.args[0]
        if client and isinstance(path, ast.Constant):
            listed = (ast.unparse(each.value).lower() for each in decorator.keywords if each.arg == "methods")
            spelt = " ".join([decorator.func.attr, *listed])
            for method in [each for each in _METHODS if each in spelt] or ["get"]:
                yield from _requests(client, method, re.sub(_PLACEHOLDER, "2", str(path.value)), _keys(function))


def _client(name: str, modules: Modules, module: Module) -> Term | None:
    found = modules.lookup(module, name)
    if not isinstance(found, Declaration) or not isinstance(found.node, ast.Call):
        return None
    kind = ast.unparse(found.node.func).rpartition(".")[2]
    application = Term(Kind.CODE, f"{module.name}.{name}", name="self", type=module.name)
    if kind in ("FastAPI", "Starlette"):
        return Term(Kind.CALL, "starlette.testclient.TestClient", (application,), "self", "starlette.testclient")
    return Term(Kind.METHOD, "test_client", (application,), "self") if kind == "Flask" else None


def _keys(function: ast.FunctionDef | ast.AsyncFunctionDef) -> list[str]:
    """The function's parameters, and the `note` of each `x["note"]` and `x.get("note")`."""
    found = re.findall(r"(?:\[|\.get\()'(\w+)'", "\n".join(map(ast.unparse, function.body)))
    return list(dict.fromkeys([*found, *(each.arg for each in function.args.args)]))


def _requests(client: Term, method: str, path: str, keys: list[str]) -> Iterator[Term]:
    for value in ("2", 2, "abc"):
        query = "&".join(f"{key}={value}" for key in keys)
        parts = [client, Term(Kind.TEXT, f"{path}?{query}" if query else path, name="path")]
        parts += [from_source(repr(dict.fromkeys(keys, value)), "json=")] if method.startswith("p") else []
        yield Term(Kind.METHOD, method, tuple(parts))
