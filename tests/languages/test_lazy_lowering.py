"""A function that is lowered when it is asked for is the one that lowering its whole file gives."""

import sysconfig
from pathlib import Path

import pytest

from analyses.env.disguises.composer import samples
from analyses.env.disguises.in_go import GO
from goalint.base.errors import Unreadable
from goalint.engine.facts.outline import Language
from goalint.engine.language import support_for
from goalint.engine.link.program import Program
from goalint.engine.link.words import words_in
from goalint.repo.snapshot.trees import Memory

LIBRARY = Path(sysconfig.get_path("stdlib"))
PYTHON = """\
@outer(1)
async def decorated(a, *, b=2): return a
class Outer:
    size = 1
    class Inner:
        @property
        def deep(self): return size
    def local(self):
        class Local:
            def method(self): return Outer
        return Local
    def loading(self):
        import os.path as where
if Outer:
    def conditional(): return "größe"
def last(): pass"""
GO_FILE = """\
package a

type T struct{ inner struct{ size int } }

func (t *T) Size() int { return t.inner.size }
func Local() any {
\ttype size int
\treturn struct{ n size }{1}
}
func Empty[K any](done chan struct{}) { switch any(done).(type) {} }
func inline() { type other = int }
"""
SOURCES = [
    ("a.py", PYTHON),
    ("a.go", GO_FILE),
    *((name, (LIBRARY / name).read_text()) for name in ("argparse.py", "dataclasses.py", "enum.py")),
    *((path, text) for each in samples(GO, 1, 6) for path, text in each.files.items() if "func " in text),
]


def file_of(path, text):
    return Program(Memory({path: text.encode()})).file(path)


@pytest.mark.parametrize(("path", "text"), SOURCES, ids=[path for path, _ in SOURCES])
def test_the_facts_are_the_same(path, text):
    file = file_of(path, text)
    whole, lazy = file.support.lower(file.data), file.blob.outline

    assert any(not each.text for each in lazy.definitions)
    assert lazy._replace(definitions=()) == whole._replace(definitions=())
    filled = [
        packed._replace(text=each.packed) for packed, each in zip(lazy.definitions, file.definitions, strict=True)
    ]
    assert filled == list(whole.definitions)


@pytest.mark.parametrize(("path", "text"), SOURCES[:2], ids=["python", "go"])
def test_a_word_is_found_in_the_definitions_whose_own_text_has_it(path, text):
    words = words_in(text.encode(), file_of(path, text).language)
    for word in [*sorted(words), "siz", "absent"]:
        file = file_of(path, text)
        assert file.mentioning(word) == [each for each in file.definitions if word in each.words], word


@pytest.mark.parametrize(
    ("language", "text"),
    [
        (Language.GO, "package a\nfunc f() int { return " + "-(" * 300 + "1" + ")" * 300 + " }\n"),
        (Language.PYTHON, "def f(a):\n    if a: pass\n" + "    elif a: pass\n" * 500),
    ],
    ids=["brackets", "elif"],
)
def test_nesting_past_the_limit_shows_before_the_function_is_asked_for(language, text):
    with pytest.raises(Unreadable, match="nests deeper"):
        support_for(language).lower(text.encode(), lazily=True)
