"""Scripts that keep reading a key leave a read, a template or a doubt. Those that do not leave nothing."""

import pytest

from goalint.analyses.env.readset import read_set
from goalint.analyses.env.text_search.foreign import foreign_uses
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Memory

FILES = {
    "conf.d/10-x": "n=${APP_X:-3}",
    "conf.d/.hidden": "echo $APP_Y",
    "plugins/a/init": "echo $APP_X",
    "quiet.d/a": "n=1",
    "templates/a.in": "n=${APP_X}",
    "long.in": "a=1\n" * 2000 + "n=${APP_X}",
    "keys.txt": "^APP_X=\n",
}


def outcome(script):
    program = Program(Memory({path: text.encode() for path, text in {**FILES, "run.sh": script}.items()}))
    found = read_set(program)
    if found.readers("APP_X"):
        return "read"
    if any(read.can_block for read in found.templates("APP_X")):
        return "template"
    return "doubt" if foreign_uses(program, "APP_X") or found.gaps else "clean"


@pytest.mark.parametrize(
    "script",
    [
        'for f in conf.d/*; do . "$f"; done',
        'here=$(dirname "$0"); for f in "$here"/conf.d/*; do [ -r "$f" ] && source "$f"; done',
        'for f in "$APP_HOME"/conf.d/*; do . "$f"; done',
        'for f in plugins/*/init; do . "$f"; done',
        'for f in templates/*.in; do envsubst < "$f" > "/etc/${f##*/}"; done',
        'eval "echo \\"$(cat templates/a.in)\\""',
        "env | grep -f keys.txt > app.conf",
    ],
)
def test_a_read(script):
    assert outcome(script) == "read"


@pytest.mark.parametrize(
    "script",
    [
        "env > /etc/environment",
        'export -p > "$1"',
        "printenv | sort | tee settings.txt",
        "set | ./render",
        "env | python3 render.py",
        'render --vars "$(env)"',
        "render <(printenv)",
        "export SAVED=$(env)",
        "tr '\\0' '\\n' < /proc/self/environ > vars",
        "xargs -0 -n1 configure < /proc/self/environ",
        "env | sed 's/=/: /' > config.yml",
        "env | grep -v ^SECRET_ > app.conf",
        'env | grep "^$1=" | cut -d= -f2',
        't=$(mktemp); env > "$t"; render "$t"',
        'env | while IFS== read -r k v; do echo "$k $v" >> app.conf; done',
        'env | while read -r l; do [[ $l == SECRET_* ]] && continue; configure "$l"; done',
        'env | while read -r l; do case $l in SECRET_*) ;; *) configure "$l";; esac; done',
        'for k in $(compgen -e); do sed -i "s|@$k@|${!k}|" app.conf; done',
        "jq -n env > config.json",
        "node -e 'console.log(JSON.stringify(process.env))' > config.json",
        'envsubst < "$1"',
        "cat /etc/app/app.tmpl | envsubst",
        "sed s/a/b/ templates/a.in | envsubst",
        "cat long.in | envsubst",
        "envsubst \"$(env | sed 's/=.*//; s/^/$/')\" < in",
        "gomplate -f in -o out",
        "dockerize -template in:out app",
        'while read -r l; do eval "echo \\"$l\\""; done < "$1"',
        'eval "cat <<END\n$(< "$1")\nEND"',
        'eval "echo \\"$(sed s/a/b/ templates/a.in)\\""',
        'for f in $(find hooks -type f); do . "$f"; done',
        '. "profiles/$1"',
        'each() { printenv "$1"; shift; [ $# = 0 ] || each "$@"; }; each A B C APP_X',
    ],
)
def test_a_template(script):
    assert outcome(script) == "template"


@pytest.mark.parametrize(
    "script",
    [
        'name=APP_X; tool --from-env "$name"',
        'pass() { tool --password-env="$1"; }; pass APP_X',
        'for k in APP_Y APP_X; do tool "$k"; done',
        "timeout 5 env A=1 tool --keys APP_Y,APP_X",
        "terraform apply env:APP_X",
        "ssh host printenv APP_X",
        "echo APP_X > names",
        "export FROM=APP_X; tool",
        "export FORMAT='n=${APP_X}'; tool",
        "echo 'n={{ .APP_X }}' | tool",
        "KEYS=(APP_Y APP_X)",
        "cat > start <<E\n$HOME\n" + "a=1\n" * 2000 + "n=\\$APP_X\nE",
    ],
    ids=lambda script: script[:60],
)
def test_a_doubt(script):
    assert outcome(script) == "doubt"


@pytest.mark.parametrize(
    "script",
    [
        "env",
        "printenv | sort >&2",
        'env >> "$LOG_FILE"; set > debug.log',
        'log=$1; env > "$log"; env | sort | tee -a run.log',
        "env | logger -t app",
        'echo "$(env | wc -l) variables"',
        'before=$(env); echo "$before"',
        "env | grep ^OTHER_ > other.conf",
        'for k in "${!OTHER_@}"; do configure "$k"; done',
        'env | while read -r l; do case $l in OTHER_*) configure "$l";; esac; done',
        'env | while read -r l; do [[ $l != OTHER_* ]] && continue; configure "$l"; done',
        'env | while read -r l; do echo "$l"; notify; done',
        't=$(mktemp); env > "$t"; grep ^OTHER= "$t"',
        "docker run --env-file <(env) app",
        "env -i PATH=/bin app",
        'for k in $(compgen -e); do unset "$k"; done',
        'for f in quiet.d/*; do . "$f"; done',
        '. ./.env; . venv/bin/activate; . /etc/os-release; . "$HOME/.nvm/nvm.sh"; . "$CONFIG"; . ".env.$1"',
        'for f in /etc/profile.d/*.sh; do . "$f"; done',
        'eval "$(ssh-agent -s)"; eval "$(pyenv init -)"; eval "$@"',
        "eval \"$(grep -v '^#' .env)\"; export $(cat .env | xargs)",
        'pid=$(cat app.pid); trap "kill $pid" EXIT',
        "curl -fsSL https://example.com/install | sh",
        "envsubst '$OTHER' < \"$1\"",
        "dockerize -wait tcp://db:5432 app",
        "# APP_X is gone\napp --retries 3",
        'APP_X=3; app --retries "$APP_X"',
        "export APP_X=3; app; APP_X=4 app; echo APP_X=5 >> .env",
        'for k in APP_X APP_Y; do unset "$k"; ! git grep "$k"; done',
        'warn() { echo "$*" >&2; }; warn APP_X; notify "APP_X is no longer read"',
        "cat <<E\nUsage:\n  APP_X   removed\nE",
        "sed -i /APP_X/d .env; sudo --preserve-env=APP_X app; kubectl set env deploy/a APP_X=1",
        'app "$APP_X_Y" "$MY_APP_X"',
    ],
)
def test_nothing(script):
    assert outcome(script) == "clean"
