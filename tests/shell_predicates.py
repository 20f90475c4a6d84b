"""Generates shell predicates over stub commands, and runs them in real bash with every combination of outcomes."""

import itertools
import random
import subprocess
from pathlib import Path

STUBS = ("alpha", "beta", "gamma")

OPENINGS = (
    *("", "", "", "set -e", "set -e", "set -o pipefail", "set -eo pipefail", "set -euo pipefail", "set -eE"),
    *("set -e; shopt -s inherit_errexit", "trap 'exit 0' EXIT", "trap 'echo done' EXIT", "trap 'exit 1' ERR"),
    *("set -e; trap 'exit 0' ERR", "trap 'rc=1' ERR", "set -e; trap 'exit $?' EXIT", "trap 'exit $rc' EXIT"),
)
# In a template, S is a stub, A an atom, C a command and B a block.
ATOMS = (
    *["{S}"] * 8,
    *("true", "false", ":", "echo PASS", "exit 0", "exit 1", "rc=1", "rc=$?", "rc=$((rc + 1))", "exit $rc"),
    *('[ "$rc" -eq 0 ]', "[ $? -eq 0 ]", "[[ $rc -ge 0 ]]", "(( rc == 0 ))", "((rc++))", "set +e", "set -e"),
    *("out=$({S})", 'export out="$({S})"', "declare out=$({S})", '[ "$({S})" = ok ]', '[[ "$out" == ok* ]]'),
    *('[ -n "x$({S})" ]', '[ "$out" = "$out" ]', '[ -z "$out" ]', "[ $({S} | wc -l) -ge 0 ]", 'echo "$({S})"'),
    *("{S} | cat", "{S} | tail -1", "{S} | grep -c ok", "{S} | tee log", "{S} > log", "grep -q ok log", "test -f log"),
    *("echo ok > log", "rm -f log", "{S} 2>&1 | wc -l", 'grep -q ok <<< "$out"', "{S} | cat; exit ${{PIPESTATUS[0]}}"),
)
COMMANDS = (
    *["{A}"] * 6,
    *("{C} || true", "{C} || {C}", "{C} && {C}", "{C} && {C} || {C}", "! {{ {B}; }}", "! {S}", "( {B} )", "{{ {B}; }}"),
    *("{C} && echo PASS || echo FAIL", "{C} || exit 1", "{C} || rc=1", "{{ {B}; }} | cat", "out=$( {B} )"),
    *("if {C}; then {B}; fi", "if {C}; then {B}; else {B}; fi", "if ! {S}; then {B}; elif {C}; then {B}; fi"),
    *("for x in 1 2; do {B}; done", "for x in $({S}); do {B}; done", "for x in 1 2; do {C} || continue; {C}; done"),
    *(
        "while {C}; do {B}; break; done",
        "{S} | while read -r x; do {B}; done",
        "case $({S}) in ok) {B};; *) {B};; esac",
    ),
    *("while read -r x; do {B}; done < <({S})", "{{ {S} & wait; }}", "{{ {S} & wait $!; }}", "bash -c '{S}; {S}'"),
    *("bash -ec '{S} | cat; {S} || true'", "eval '{S} || false'", "for ((i = 0; i < 2; i++)); do {B}; done"),
)
FUNCTIONS = ("{B}", "local out=$({S}); {C}", "local out; out=$({S}); {C}", "{C} || return 1; {C}", "{B}; return 0")


class Generator:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._depth = 0
        self._callable = False

    def predicate(self) -> str:
        lines = ["rc=0; out=", self._random.choice(OPENINGS)]
        self._callable = False
        if self._random.random() < 0.3:
            lines.append(f"check() {{ {self._fill(FUNCTIONS)}; }}")
            self._callable = True
        lines += [self["C"] for _ in range(self._random.randint(1, 3))]
        return "\n".join(lines) + "\n"

    def _fill(self, templates: tuple[str, ...]) -> str:
        return self._random.choice(templates).format_map(self)

    def __getitem__(self, kind: str) -> str:
        if kind == "S":
            return self._random.choice(STUBS)
        if kind == "B":
            return "; ".join(self["C"] for _ in range(self._random.randint(1, 2)))
        if kind == "A" or self._depth >= 2:
            return "check" if self._callable and self._random.random() < 0.3 else self._fill(ATOMS)
        self._depth += 1
        command = self._fill(COMMANDS)
        self._depth -= 1
        return command


def install_stubs(folder: Path) -> None:
    """Each stub prints `ok` and succeeds, or prints nothing and fails, as its variable says."""
    for name in STUBS:
        stub = folder / name
        stub.write_text(f'#!/bin/sh\n[ "${name.upper()}" = 0 ] && echo ok\nexit "${name.upper()}"\n')
        stub.chmod(0o755)


def ever_fails(predicate: str, stubs: Path, folder: Path) -> bool:
    """Whether some combination of the stubs' outcomes makes bash exit non-zero."""
    used = [name.upper() for name in STUBS if name in predicate]
    for statuses in itertools.product("10", repeat=len(used)):
        (folder / "log").unlink(missing_ok=True)
        variables = {"PATH": f"{stubs}:/usr/bin:/bin", **dict(zip(used, statuses, strict=True))}
        streams = {"stdin": subprocess.DEVNULL, "capture_output": True}
        if subprocess.run(["bash", "-c", predicate], cwd=folder, env=variables, timeout=30, **streams).returncode:
            return True
    return False
