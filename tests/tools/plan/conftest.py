"""A small Go and Python repository, and a way to review a plan in it."""

import pytest

from harness import Repo

FILES = {
    "pyproject.toml": '[project]\nname = "shop"\ndependencies = ["requests"]\n',
    ".goalint.yml": "version: 1\nenv:\n  prefixes: [SHOP_]\nprotected:\n  - other/**\n  - gates/**\n",
    ".env.example": "SHOP_RETRIES=\nSHOP_PORT=\n",
    ".gitignore": ".local/\n",
    "schema.sql": "CREATE TABLE IF NOT EXISTS refunds (\n    id INTEGER\n);\n",
    "gates/threshold.sh": "test $1 -ge 80\n",
    "shop/__init__.py": "",
    "shop/prices.py": "RATE = 2\n\n\nclass Basket:\n    def add_item(self, item):\n        return "
    "item\n\n\ndef net_price(item):\n    return item\n",
    "shop/cart.py": "from shop.prices import net_price\n\n\ndef cart_total(items):\n    return "
    "sum(map(net_price, items))\n",
    "shop/mailer.py": "from shop.prices import net_price as price\n\n\ndef receipt(item):\n    return price(item)\n",
    "shop/nightly.py": "import shop.prices as p\n\n\ndef digest(basket: p.Basket):\n    "
    "basket.add_item(p.RATE)\n    return p.net_price(1)\n",
    "shop/other.py": '# net_price is not used here\nNOTE = "net_price"\n',
    "shop/settings.py": 'import os\n\nRETRIES = os.getenv("SHOP_RETRIES")\nPORT = os.getenv("SHOP_PORT")\n',
    "shop/worker.py": 'import os\n\nPREFIX = "SHOP_"\nTRIES = os.getenv(PREFIX + "RETRIES")\nLANE = '
    'os.getenv(PREFIX + "LANE")\n',
    "tests/test_till.py": 'from unittest import mock\n\n\n@mock.patch("shop.prices.net_price")\ndef '
    "test_till(fake):\n    assert fake\n",
    "go.mod": "module example.com/shop\n\ngo 1.22\n",
    "store/store.go": "package store\n\ntype Row struct{}\n\nfunc Fetch(id int) int { return id }\n",
    "api/api.go": 'package api\n\nimport "example.com/shop/store"\n\nfunc Get() int { return store.Fetch(1) }\n',
    "jobs/sync.go": 'package jobs\n\nimport db "example.com/shop/store"\n\nfunc Sync(row db.Row) int '
    "{\n\treturn db.Fetch(2)\n}\n",
    "remote/remote.go": "package remote\n\ntype T struct {\n\tRow int\n}\n\nfunc (T) Fetch() T { return "
    "T{Row: 1}.Fetch() }\n",
}


@pytest.fixture(scope="session")
def shop(tmp_path_factory, _isolated):
    repo = Repo(tmp_path_factory.mktemp("shop"))
    repo.commit(FILES)
    return repo


@pytest.fixture
def review(shop, tmp_path):
    """Runs `goalint plan` in the shop on a plan's text, and gives the finished run."""

    def run(text, *options, format="json", requirements=None):
        (tmp_path / "plan.md").write_bytes(text if isinstance(text, bytes) else text.encode())
        if requirements is not None:
            (tmp_path / "requirements.md").write_text(requirements)
        return shop.goalint("plan", tmp_path / "plan.md", "--format", format, *options)

    return run


@pytest.fixture
def remarks(review):
    """The findings of any severity for some steps, without the questions."""

    def run(steps):
        findings = review(f"# A change\n\n## Steps\n\n{steps}\n").json["findings"]
        return [finding for finding in findings if finding["kind"] != "question"]

    return run


@pytest.fixture
def faults(review):
    """The findings above LOW for some steps."""

    def run(steps, *options):
        findings = review(f"# A change\n\n## Steps\n\n{steps}\n", *options).json["findings"]
        return [finding for finding in findings if finding["severity"] != "LOW"]

    return run
