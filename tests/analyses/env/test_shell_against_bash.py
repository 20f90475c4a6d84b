"""Generated scripts run in real bash, where each key has a value that shows in the output if it is read."""

import base64
import codecs
import os
import random
import re
import subprocess

from goalint.analyses.env.model import fits
from goalint.analyses.env.shell import shell_usage
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Memory

SCRIPTS = int(os.environ.get("GOALINT_GENERATED_SCRIPTS", "25"))
KEYS = 8


class Script:
    """Builds a script in which each key is spelled, read and placed in a random way."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.library = []
        self.names = 0
        self.keys = [f"APP_{self.random.choice(['PORT', 'DB_URL', 'X'])}_{'ABCDEFGH'[n]}" for n in range(KEYS)]
        self.text = '. "$(dirname "$0")/lib.sh"\n' + "\n".join(self.use(key) for key in self.keys) + "\n"

    def name(self):
        self.names += 1
        return f"v{self.names}"

    def function(self, body):
        name = self.name()
        self.library.append(f"{name}() {{\n{body}\n}}")
        return name

    def spell(self, text, depth):
        """Commands, and then what goes between double quotes to give `text`."""
        if not depth or len(text) < 2:
            return "", text
        cut, v = self.random.randrange(1, len(text)), self.name()
        way = self.random.randrange(14)
        if way < 3:
            (first, a), (second, b) = self.spell(text[:cut], depth - 1), self.spell(text[cut:], depth - 1)
            join = [f'{v}="{a}{b}"', f'{v}="{a}"; {v}+="{b}"', f'printf -v {v} %s%s "{a}" "{b}"'][way]
            return f"{first}{second}{join}\n", f"${{{v}}}"
        inner, assignment, use = [
            (text.lower() if text.isupper() else text, '"@"', "${V^^}" if text.isupper() else "${V}"),
            (f"a.{text}", '"@"', "${V#*.}"),
            (f"{text}:b", '"@"', "${V%:?}"),
            (f"zz{text}z", '"@"', f"${{V:2:{len(text)}}}"),
            (text if "-" in text else text.replace("_", "-"), '"@"', "${V}" if "-" in text else "${V//-/_}"),
            (text, '(no "@")', "${V[1]}"),
            (text[::-1], '"@"', '$(echo "$V" | rev)'),
            (codecs.encode(text, "rot13"), '"@"', '$(tr A-Za-z N-ZA-Mn-za-m <<< "$V")'),
            (base64.b64encode(text.encode()).decode(), '"@"', '$(printf %s "$V" | base64 -d)'),
            (text[cut:], '"@"', "CALL"),
            (text, '"$(cat <<E\n@\nE\n)"', "${V:-other}"),
        ][way - 3]
        use = use.replace("V", v)
        if use == "CALL":
            use = f'$({self.function(f"echo {text[:cut]}$1")} "${v}")'
        before, spelled = self.spell(inner, depth - 1)
        return f"{before}{v}={assignment.replace('@', spelled)}\n", use

    def read(self, key):
        if self.random.random() < 0.25:
            return self.random.choice(['echo "$K"', "echo ${K:-d}", "cat <<E\n${K}\nE", "echo $((K))"]).replace(
                "K", key
            )
        before, spelled = self.spell(key, self.random.randrange(4))
        v = self.name()
        reader = self.random.choice(
            [
                f'{v}="@"; echo "${{!{v}}}"',
                f'for {v} in "@"; do echo "${{!{v}:-d}}"; done',
                f'declare -n {v}="@"; echo "${v}"',
                f'{v}="@"; eval "echo \\${{${v}}}"',
                f'{v}="@"; bash -c "echo \\$${v}"',
                'printenv "@"',
                'env | grep "^@="',
                "awk -v k=\"@\" 'BEGIN { print ENVIRON[k] }'",
                f'while read -r {v}; do printenv "${v}"; done <<< "@"',
            ]
        )
        if self.random.random() < 0.5:
            wrapper = self.function(reader.replace("@", "$1"))
            for _ in range(self.random.randrange(3)):
                wrapper = self.function(self.random.choice([f'{wrapper} "$@"', f'local k=$1; {wrapper} "$k"']))
            reader = f'{wrapper} "@"'
        return before + reader.replace("@", spelled)

    def use(self, key):
        setting = self.random.choice(
            [
                *[""] * 5,
                "K=1",
                "export K=1",
                'if [ "$1" = yes ]; then K=1; fi',
                'if [ "$1" = yes ]; then K=1; else K=2; fi',
                'case "$1" in yes) K=1;; *) K=2;; esac',
                '[ "$1" = yes ] || K=1',
                "(K=1)",
                "K=1 true",
                "echo 1 | read K",
                "read K <<< 1",
                "false && K=1",
                self.function(f"{key}=1"),
                self.function(f"local {key}=1"),
            ]
        ).replace("K", key)
        place = self.random.choice(
            [
                "@",
                "(\n@\n)",
                "{\n@\n} | cat",
                'if [ "$1" = no ]; then\n@\nfi' if not setting else "@",
                'echo "$(\n@\n)"',
            ]
        )
        return f"{setting}\n{place.replace('@', self.read(key))}"


def keys_read_by_bash(script, folder):
    values = {key: str(9_000_000 + number) for number, key in enumerate(script.keys)}
    output = ""
    for argument in ("yes", "no"):
        environment = {"PATH": os.environ["PATH"], **values}
        done = subprocess.run(["bash", folder / "run.sh", argument], env=environment, capture_output=True, text=True)
        assert not done.stderr, script.text
        output += done.stdout
    return {key for key, value in values.items() if re.search(rf"\b{value}\b", output)}


def test_the_read_set_is_what_bash_reads(tmp_path):
    read = exact = 0
    for seed in range(SCRIPTS):
        script = Script(seed)
        files = {"run.sh": script.text, "lib.sh": "\n".join(script.library)}
        for path, text in files.items():
            (tmp_path / path).write_text(text)
        real = keys_read_by_bash(script, tmp_path)
        usage = shell_usage(Program(Memory({path: text.encode() for path, text in files.items()})), files)
        found = {each.key for each in usage.reads}
        assert not usage.gaps, seed
        assert all(any(fits(template, key) for template in found) for key in real), (seed, real - found)
        assert {each.key for each in usage.reads if each.exact} <= real, (seed, found - real)
        read, exact = read + len(real), exact + len(real & found)
    print(f"{exact} of {read} keys that bash read were resolved exactly; {SCRIPTS * KEYS - read} were not read")
    assert read > SCRIPTS * KEYS / 2
    assert exact >= 0.95 * read
