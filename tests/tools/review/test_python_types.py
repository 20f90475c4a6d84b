"""Arguments for Python probes are built from the project's source, which is read and never imported."""

import sys

from goalint.repo.snapshot.trees import Memory
from goalint.tools.review.python.modules import Modules
from goalint.tools.review.python.values import PythonTypes


def plain_argument(files: dict[str, str]) -> str:
    """The ordinary value for the first parameter of the last function in `app.py`."""
    modules = Modules(Memory({path: text.encode() for path, text in files.items()}), ["."])
    app = modules.at("app.py")
    return PythonTypes(modules, app, ()).of(app, app.tree.body[-1].args.args[0].annotation).plain


APP = "from shop import Order\n\ndef pay(order: Order): ...\n"


def test_a_constructor_is_found_through_an_export_an_alias_and_a_base_class():
    files = {
        "app.py": APP,
        "shop/__init__.py": "from .orders import Sale as Order\n",
        "shop/orders.py": "from . import base\nclass Sale(base.Record): ...\n",
        "shop/base.py": "Count = int\nclass Record:\n    def __init__(self, count: Count, note=''): ...\n",
    }
    assert plain_argument(files) == "shop.orders.Sale(count=2)"


def test_a_module_that_leaves_a_file_when_imported_leaves_none(tmp_path, monkeypatch):
    marker = tmp_path / "imported"
    shop = f"open({str(marker)!r}, 'w').close()\nclass Order:\n    def __init__(self, count: int): ...\n"
    (tmp_path / "shop.py").write_text(shop)
    monkeypatch.syspath_prepend(tmp_path)
    assert plain_argument({"app.py": APP, "shop.py": shop}) == "shop.Order(count=2)"
    assert not marker.exists()
    assert "shop" not in sys.modules


def test_two_projects_with_a_module_of_one_name_do_not_share_it():
    for field in ("count", "size"):
        shop = f"class Order:\n    def __init__(self, {field}: int): ...\n"
        assert plain_argument({"app.py": APP, "shop.py": shop}) == f"shop.Order({field}=2)"
