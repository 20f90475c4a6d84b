"""What is a row in a Markdown page and in a TOML document, and which pattern is proposed for any other file."""

import re

import pytest

from goalint.analyses.claims import markdown, tables
from goalint.analyses.claims.spelled import row_pattern
from goalint.base.errors import Unreadable

TABLE = "| Variable | Use |\n|---|---|\n| `APP_A` | a |\n| `APP_B` | b |\n\n"


@pytest.mark.parametrize(
    "page",
    [
        "- `APP_A`: a\n- `APP_B` (required) b\n",
        "* APP_A - a\n\n* **APP_B** \u2014 b\n",
        "1. `APP_A=1`\n2. [`APP_B`](#b)\n",
        "- `APP_A` / `APP_B`: both\n",
        "- `APP_A`: a\n- `APP_B` sets b\n",
        "- `APP_A` sets a\n- `APP_B` sets b\n",
        "- Server\n  - `APP_A`: a\n- Store:\n  - __APP_B__: b\n",
        "- `APP_A`: one of\n  - `LOG_INFO`\n  - `LOG_WARN`\n- `APP_B`: b\n\n  APP_C: is its old name\n",
        "- `APP_A`: a\n- `APP_B`: b\n- NOTE: see APP_C\n\n## Notes\n\n- `APP_D` must be free\n- HTTP: only\n",
        "- `APP_A`: a\n- `APP_B`: b\n- ~~`APP_C`~~: c\n<!-- - `APP_D`: d -->\n\nRemoved:\n\n- `APP_E`\n",
        "# FAQ\n\n## APP_A\n\n- `LOG_INFO`: a value\n\n## `APP_B` (optional)\n\n## APP_C and proxies\n",
        "#### [`APP_A=<url>`](#APP_A) {#APP_A}\n\n: a\n\nAPP_B\n-----\n\n## Removed\n\n### APP_C\n",
        "- `APP_A`: a\n- `APP_B`: b\n- `KEY_LIST.md`: a page\n- ADR-7: why\n- `MAX_SIZE()`\n",
        "## APP_A\n\n## Others\n\n- `APP_B`: b\n",
        "`APP_A`\n: a\n\n`APP_B`\n: b\n",
        "The keys:\n**APP_A**: a\nAPP_B=2\n",
        "**APP_A**: a\n\n**APP_B**: b\n\nAPP_C is old. To be safe, set\n`APP_D`\nas well.\n\n```\nAPP_E=1\n```\n",
        TABLE + "## See also\n\n- `HTTP_PROXY`: heeded\n- `APP_C`: an idea\n- `APP_D`\n\n### APP_E\n",
    ],
)
def test_the_rows_of_a_page(page):
    found = markdown.rows(page)
    assert [row.key for row in found] == ["APP_A", "APP_B"]
    assert all(row.key in page.split("\n")[row.line - 1] for row in found)


def test_a_key_with_no_underscore_is_a_row_in_backticks_or_beside_other_keys():
    page = "- PORT: a\n- APP_A: b\n\n## More\n\n- `HOST`: c\n\n## Verbs\n\n- GET: d\n"
    assert [row.key for row in markdown.rows(page)] == ["PORT", "APP_A", "HOST"]


def test_one_small_table_does_not_hide_a_page_of_headings():
    page = TABLE + "".join(f"## APP_K{number}\n\n" for number in range(9))
    assert len(markdown.rows(page)) == 11


@pytest.mark.parametrize(
    ("document", "lines"),
    [
        ('title = "Keys"\nAPP_A = 1\n"APP_B" = 2024-01-01\n', [2, 3]),
        ('[APP_A]\nsee = "APP_B"\n\n[keys."APP_B"]\ndefault = 1\n[removed]\nAPP_C = 1\n', [1, 4]),
        ('[[keys]]\nname = "APP_A"\n[[keys]]\nenv = "APP_B"\nhelp = """\nAPP_C = 1\n"""\n', [2, 4]),
        ('keys = [\n  "APP_A",\n  # "APP_C",\n  "APP_B=1",\n]\n', [2, 4]),
    ],
)
def test_the_rows_of_a_toml_document(document, lines):
    assert tables.toml_rows(document) == list(zip(["APP_A", "APP_B"], lines, strict=True))


def test_broken_toml_is_refused_with_its_line():
    with pytest.raises(Unreadable, match="not valid TOML") as raised:
        tables.toml_rows("APP_A = 1\nAPP_B = \n")
    assert raised.value.line == 2


@pytest.mark.parametrize("prefixes", [(), ("APP_",), ("APP_", "SHOP_")])
@pytest.mark.parametrize(
    "row",
    ['\t{{Name: "{}", See: "APP_Z"}},', ".. envvar:: {}", "``{}``", "{},80", "  flag('{}')", "Set {} now.", "#: {}"],
)
def test_a_proposed_pattern_finds_the_rows(row, prefixes):
    text = f"Keys\n\n{row.format('APP_A')}\n{row.format('APP_B')}\n"
    assert re.findall(row_pattern(text, prefixes), text, re.MULTILINE) == ["APP_A", "APP_B"]
