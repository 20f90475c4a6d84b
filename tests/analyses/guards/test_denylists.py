"""What a guard looks for and where a URL leads, as the solver finds them. Each guilty case has an innocent twin."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from in_memory import findings

PYTHON = "import os, re, requests\nfrom pathlib import Path\n{}\n"
GO = 'package a\nimport ("bytes"; "fmt"; "net/http"; "os"; "path/filepath"; "regexp"; "strings")\n{}\n'


def needles(path, source):
    """The needle that each finding names."""
    return [re.search("`(.*?)`", each.message)[1] for each in findings("C101", {}, {path: source})]


def in_python(top, test, use="open(name)"):
    function = f"def f(name, root):\n    if {test}:\n        raise ValueError\n    {use}"
    return needles("a.py", PYTHON.format(f"{top}\n{function}"))


def in_go(top, test, use="os.Open(name)"):
    return needles("a.go", GO.format(f"{top}\nfunc f(name, root string) {{\nif {test} {{ return }}\n{use}\n}}"))


NEEDLES = [
    (in_python, "", '"@" in name'),
    (in_python, 'A = "@"\nB = A', "B in name"),
    (in_python, 'A = "@"', 'f"{A}" in name'),
    (in_python, "", '"@" + root in name'),
    (in_python, 'A = frozenset(["~"] + ["@"])', "any(each in name for each in A)"),
    (in_python, 'A = {"@": "why"}', "any(each in name for each, _ in A.items())"),
    (in_python, 'A = ["~"]\nA.append("@")', "any(each in name for each in A)"),
    (in_python, 'A = "~ @".split()', "any(each in name for each in A)"),
    (in_python, 'def words():\n    return ["@"]', "any(each in name for each in words())"),
    (in_python, 'A = re.compile("|".join(["~", "@"]))', "A.search(name)"),
    (in_go, 'const a = "@"', "strings.Contains(name, a)"),
    (in_go, 'var a = fmt.Sprintf("%s", "@")', "strings.Contains(name, a)"),
    (in_go, "", 'bytes.Contains([]byte(name), []byte("@"))'),
    (in_go, 'var a = regexp.MustCompile("@")', "a.MatchString(name)"),
    (in_go, 'var a = map[string]bool{}\nfunc init() { a["@"] = true }', "a[name]"),
    (in_go, 'var a = struct{ text string }{"@"}', "strings.Contains(name, a.text)"),
    (in_go, 'func word() string { return "@" }', "strings.Contains(name, word())"),
]


@pytest.mark.parametrize(("check", "top", "test"), NEEDLES)
def test_a_bad_needle_is_found_and_a_harmless_one_is_not(check, top, test):
    [needle] = check(top.replace("@", "passwd"), test.replace("@", "passwd"))
    assert needle.endswith("passwd")
    assert check(top.replace("@", "draft"), test.replace("@", "draft")) == []


@pytest.mark.parametrize(
    ("check", "top", "test", "expected"),
    [
        (in_python, "", "os.pardir in name", [".."]),
        (in_python, "from os.path import pardir as up", "up in name", [".."]),
        (in_python, "", 'f"..{os.sep}" in name', ["../"]),
        (in_python, "", '".." in name or os.sep in name', []),
        (in_python, "", '".." in name or any(each in name for each in "/*?")', []),
        (in_python, "", '".." in name or any(each in name for each in "*?")', [".."]),
        (in_python, "", '".." in name or root + "/" in name', [".."]),
        (in_go, "", 'strings.Contains(name, ".." + string(filepath.Separator))', ["../"]),
        (in_go, "", 'strings.Contains(name, "..") || strings.ContainsRune(name, os.PathSeparator)', []),
        (in_go, "const slash = '/'", 'strings.Contains(name, "..") || strings.ContainsRune(name, slash)', []),
        (in_go, "const star = '*'", 'strings.Contains(name, "..") || strings.ContainsRune(name, star)', [".."]),
        (in_go, "", 'strings.Contains(name, "..") || bytes.Contains([]byte(name), []byte("a/b"))', [".."]),
    ],
)
def test_parent_folders_and_separators(check, top, test, expected):
    assert check(top, test) == expected


@pytest.mark.parametrize(
    ("check", "top", "test", "use"),
    [
        (in_python, "A = {@}", "A[name]", "requests.get(name)"),
        (in_go, "var a = map[string]string{@}", 'a[name] != ""', "http.Get(name)"),
    ],
)
def test_a_map_is_searched_by_its_keys(check, top, test, use):
    assert check(top.replace("@", '"localhost": "x"'), test, use) == ["localhost"]
    assert check(top.replace("@", '"x": "localhost"'), test, use) == []


@pytest.mark.parametrize(
    ("check", "top", "start"),
    [
        (in_python, 'A = os.path.abspath(os.path.join(os.path.dirname(__file__), ".."))', "A"),
        (in_python, 'A = (Path(__file__).parent / "..").resolve()', "str(A)"),
        (in_python, 'A = Path("/etc/app")', "str(A)"),
        (in_go, 'var a = filepath.Join("/etc", "app")', "a"),
    ],
)
def test_a_root_that_is_put_together_is_no_needle(check, top, start):
    denylist, inside = {
        in_python: ('".." in name', f"not os.path.realpath(name).startswith({start})"),
        in_go: ('strings.Contains(name, "..")', f"!strings.HasPrefix(filepath.Clean(name), {start})"),
    }[check]
    assert check(top, denylist) == [".."]
    assert check(top, f"{denylist} {'or' if check is in_python else '||'} {inside}") == []


@pytest.mark.parametrize(
    ("start", "confines"),
    [
        ("root", True),
        ('root + "/"', True),
        ('"https://" + root', True),
        ('"https://example.test/"', True),
        ('"https://"', False),
        ('root + "://"', False),
    ],
)
def test_a_demanded_start_confines_a_url_when_it_has_the_host(start, confines):
    expected = [] if confines else ["localhost"]
    assert in_python("", f'"localhost" in name or not name.startswith({start})', "requests.get(name)") == expected
    test = f'strings.Contains(name, "localhost") || !strings.HasPrefix(name, {start})'
    assert in_go("", test, "http.Get(name)") == expected


@pytest.mark.parametrize(
    ("python", "go"),
    [
        ("A + name", "a + name"),
        ('"{}/{}".format(A, name)', 'fmt.Sprintf("%s/%s", a, name)'),
        ("url(name)", "url(name)"),
    ],
)
@pytest.mark.parametrize(
    ("base", "expected"), [("https://example.test", []), ("https://", ["localhost"]), ("", ["localhost"])]
)
def test_a_url_with_a_fixed_host_needs_no_guard(python, go, base, expected):
    top = f'A = "{base}"\ndef url(rest):\n    return A + rest'
    assert in_python(top, '"localhost" in name', f"requests.get({python})") == expected
    top = f'const a = "{base}"\nfunc url(rest string) string {{ return a + rest }}'
    assert in_go(top, 'strings.Contains(name, "localhost")', f"http.Get({go})") == expected


@pytest.mark.parametrize("url", ['name or "https://example.test/"', '"https://api." + name'])
def test_a_host_that_is_only_a_default_or_a_start_is_not_fixed(url):
    assert in_python("", '"localhost" in name', f"requests.get({url})") == ["localhost"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def f(a):\\n  return a == B", False),
        ("def f(a):\\n  if a != None:\\n    open(a)", False),
        ("def f(a):\\n  if a == B:\\n    open(a)", True),
    ],
)
def test_the_solver_is_imported_only_for_a_suspect(source, expected):
    program = f"import sys, in_memory; in_memory.findings('C', {{}}, {{'a.py': '{source}'}}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=Path(__file__).parents[2], text=True)
    assert ("goalint.engine.solve.evaluator" in loaded.split()) is expected
