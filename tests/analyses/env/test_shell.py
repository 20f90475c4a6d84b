"""What shell scripts read, write and launch."""

import pytest

from goalint.analyses.env.model import Style
from goalint.analyses.env.shell import command_usage, shell_usage
from goalint.base.cache import Cache
from goalint.base.places import Role, Site
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import Program
from goalint.engine.link.workspace import Workspace
from goalint.repo.snapshot.trees import Memory


def usage_of(files, workspace=None):
    files = {"run.sh": files} if isinstance(files, str) else files
    program = Program(Memory({path: text.encode() for path, text in files.items()}), workspace)
    return shell_usage(program, program.paths(Language.SHELL))


def keys_of(files):
    usage = usage_of(files)
    assert not usage.gaps
    return sorted({read.key for read in usage.reads})


READS_THE_KEY = [
    "echo $APP_X",
    'echo "${APP_X:-3}"',
    ': "${APP_X:=3}"; echo $APP_X',
    "APP_X=${APP_X:-3}",
    'f() { local APP_X="$APP_X"; }; f',
    "if test -f a; then APP_X=1; fi; echo $APP_X",
    "(APP_X=1); echo $APP_X",
    "APP_X=1 true; echo $APP_X",
    "APP_X=1 echo $APP_X",
    "echo 1 | read APP_X; echo $APP_X",
    "f() { local APP_X=1; }; f; echo $APP_X",
    "f() { APP_X=1; }; echo $APP_X",
    "if false; then APP_X=1; fi; echo $APP_X",
    'for a in "$@"; do APP_X=1; done; echo $APP_X',
    "APP_X+=:a",
    "cat <<E\n$APP_X\nE",
    "echo ${#APP_X}",
    'p=APP_; n="${p}X"; echo "${!n}"',
    "n=APP; n+=_X; echo ${!n:-3}",
    "n=app_x; n=${n^^}; echo ${!n}",
    "n=APP-X; n=${n//-/_}; echo ${!n}",
    "n=aAPP_Xz; n=${n#a}; n=${n%z}; echo ${!n}",
    "n=..APP_X..; n=${n:2:5}; echo ${!n}",
    "n=APP_X:3; n=${n%%:*}; echo ${!n}",
    "declare -u n=app_x; echo ${!n}",
    "n=$'\\x41PP_X'; echo ${!n}",
    "n=$(printf '%s_%s' APP X); echo ${!n}",
    "printf -v n 'APP_%s' X; echo ${!n}",
    "n=$(printf '\\101PP_X'); echo ${!n}",
    "n=$(echo app-x | tr 'a-z-' 'A-Z_'); echo ${!n}",
    "n=`echo app_x | tr '[:lower:]' '[:upper:]'`; echo ${!n}",
    "n=$(echo NCC_K | tr A-Z N-ZA-M); echo ${!n}",
    "n=$(echo QVBQX1g= | base64 --decode); echo ${!n}",
    "n=$(xxd -r -p <<< 4150505f58); echo ${!n}",
    "n=$(echo X_PPA | rev); echo ${!n}",
    "n=$(echo X | sed 's/^/APP_/'); echo ${!n}",
    "n=$(echo a,APP_X | cut -d, -f2); echo ${!n}",
    'p=(APP X); n=$(IFS=_; echo "${p[*]}"); echo ${!n}',
    'n=; for c in A P P _ X; do n="$n$c"; done; echo ${!n}',
    "a=(NO APP_X); n=${a[1]}; echo ${!n}",
    "declare -A m=([a]=NO [b]=APP_X); n=${m[b]}; echo ${!n}",
    'declare -A m=([APP_X]=1); for n in "${!m[@]}"; do echo ${!n}; done',
    "while read -r n; do echo ${!n}; done <<E\nAPP_X\nE",
    "while IFS=: read -r _ n; do echo ${!n}; done < <(echo a:APP_X)",
    'a() { b "APP_$1"; }; b() { shift; shift; :; c APP_X; }; c() { echo "${!1}"; }; a Y',
    'k() { echo "APP_$1"; echo log >&2; }; n=$(k X); echo ${!n}',
    "declare -n r=APP_X; echo $r",
    "[[ -v APP_X ]]",
    "[ -v APP_X ]",
    "echo $((APP_X + 1))",
    "((APP_X > 1)) && echo",
    "[[ APP_X -gt 1 ]]",
    "n=APP_X; echo $((n))",
    "for ((i = 0; i < APP_X; i++)); do :; done",
    "let y=APP_X+1",
    "printenv APP_X",
    '/usr/bin/printenv "APP_""X"',
    "echo APP_X | xargs printenv",
    "declare -p APP_X",
    "env | grep '^APP_X='",
    "env | sort | grep -q APP_X",
    "env | grep --color=never APP_X",
    "printenv -0 APP_X",
    "sudo -Eu ci printenv APP_X",
    'k=" APP_X"; printenv PWD$k',
    'k=X; printenv APP_{"$k",$k}',
    "printenv | sed -n 's/^APP_X=//p'",
    "env | awk -F= '$1 == \"APP_X\" {print $2}'",
    "tr '\\0' '\\n' < /proc/self/environ | grep ^APP_X=",
    'env | while IFS== read -r k v; do case "$k" in APP_X) echo "$v";; esac; done',
    'for k in $(compgen -e); do [ "$k" = APP_X ] && echo "${!k}"; done',
    "eval 'echo $APP_X'",
    's=X; eval "v=\\${APP_$s:-}"',
    "bash -c 'echo $APP_X'",
    "find . -exec sh -c 'echo $APP_X' \\;",
    "bash <<'E'\necho $APP_X\nE",
    "trap 'echo $APP_X' EXIT",
    "python3 -c 'import os; print(os.environ[\"APP_X\"])'",
    "python3 - <<'E'\nimport os\nprint(os.getenv('APP_X'))\nE",
    "awk 'BEGIN { print ENVIRON[\"APP_X\"] }'",
    "awk -v k=APP_X 'BEGIN { print ENVIRON[k] }'",
    "jq -n env.APP_X",
    "jq -n --arg k APP_X '$ENV[$k]'",
    "node -e 'console.log(process.env.APP_X)'",
    "perl -e 'print $ENV{APP_X}'",
    "echo '${APP_X}' | envsubst",
    "envsubst '$APP_X' < elsewhere",
    "unused() { echo $APP_X; }",
    "alias show='echo $APP_X'",
    ". <(echo 'v=$APP_X')",
    "t=$(mktemp); cat > $t <<'E'\necho $APP_X\nE\nsh $t",
    "t=$(mktemp); env > $t; grep ^APP_X= $t",
    "grep -z ^APP_X= /proc/self/environ",
    "all=$(env); v=${all#*APP_X=}",
    "declare -A m; while IFS== read k v; do m[$k]=$v; done < <(env); echo ${m[APP_X]}",
    "env | perl -ne 'print if /^APP_X=/'",
    "awk 'BEGIN { for (k in ENVIRON) if (k == \"APP_X\") print }'",
    "python3 -c 'import os; os.system(\"echo $APP_X\")'",
    "$(which printenv) APP_X",
    "\"$BASH\" -c 'echo $APP_X'",
    "p='$APP_X'; echo ${p@P}",
    "n=APP_X; echo ${(P)n}",
    "f() { local APP_X; printenv APP_X; }; f",
    "if t; then f() { :; }; else f() { APP_X=1; }; fi; f; echo $APP_X",
    "a=(NO); a[0]=APP_X; echo ${!a}",
]


@pytest.mark.parametrize("script", READS_THE_KEY)
def test_reads(script):
    assert keys_of(script) == ["APP_X"]


@pytest.mark.parametrize(
    "script",
    [
        "APP_X=1; echo $APP_X",
        "if test -f a; then APP_X=1; else APP_X=2; fi; echo $APP_X",
        "test -f a && APP_X=1 || APP_X=2; echo $APP_X",
        "case $1 in a) APP_X=1;; *) exit 1;; esac; echo $APP_X",
        "die() { exit 1; }; if test -f a; then APP_X=1; else die; fi; echo $APP_X",
        "f() { echo $APP_X; }; APP_X=1; f",
        "f() { echo $APP_X; }; APP_X=1 f",
        "f() { APP_X=1; }; f; echo $APP_X",
        "f() { local APP_X; echo $APP_X; }; f",
        'f() { printf -v "$1" 1; }; f APP_X; echo $APP_X',
        'f() { eval "$1=1"; }; f APP_X; echo $APP_X',
        "f() { local -n out=$1; out=1; }; f APP_X; echo $APP_X",
        "for APP_X in $(ls); do echo $APP_X; done",
        "for a in 1 2; do APP_X=$a; done; echo $APP_X",
        "while true; do APP_X=1; break; done; echo $APP_X",
        "unused() { for APP_X in $(ls); do echo $APP_X; done; }",
        'n=$(count || echo 0); [[ "$n" -gt 0 ]]; n=null; [[ $n -gt 0 ]]',
        "read -r APP_X; echo $APP_X",
        "while getopts a APP_X; do echo $APP_X $OPTARG; done",
        "unset APP_X; echo $APP_X",
        "for ((I = 0; I < 3; I++)); do echo $I; done",
        "trap 'rm $APP_X' EXIT; APP_X=$(mktemp)",
        "export APP_X=1; bash -c 'echo $APP_X'; printenv APP_X",
        "echo '$APP_X' \\$APP_X APP_X # $APP_X",
        "cat <<'E'\n$APP_X\nE",
        "export APP_X",
        "env | sort; env | grep -v APP_X",
        "echo $RANDOM $PWD $BASH_VERSION $1 $? $$ ${BASH_SOURCE[0]}",
        "if test -f a; then found=1; fi; echo $found",
        "declare -A m; echo ${m[APP_X]}",
        "jq .env.APP_X file",
        'eval "$(tool init)"',
    ],
)
def test_no_reads(script):
    assert keys_of(script) == []


@pytest.mark.parametrize(
    ("script", "keys"),
    [
        ("for n in APP_{A,B}; do echo ${!n}; done", ["APP_A", "APP_B"]),
        ('l="A B"; for s in $l; do n=APP_$s; echo ${!n}; done', ["APP_A", "APP_B"]),
        ('f() { for n; do echo ${!n}; done; }; l=(APP_A); l+=(APP_B); f "${l[@]}"', ["APP_A", "APP_B"]),
        ("f() { while [ $# -gt 0 ]; do echo ${!1}; shift; done; }; f APP_A APP_B", ["APP_A", "APP_B"]),
        ("case $1 in a) s=A;; *) s=B;; esac; n=APP_$s; echo ${!n}", ["APP_A", "APP_B"]),
        ("env | grep -E '^APP_(A|B)='", ["APP_A", "APP_B"]),
        ('n="APP_$1_MODEL"; echo ${!n}', ["APP_{?}_MODEL"]),
        ('eval "echo \\$APP_$1"', ["APP_{?}"]),
        ("for n in ${!APP_@}; do echo ${!n}; done", ["APP_{?}"]),
        ("env | grep ^APP_ | cut -d= -f1", ["APP_{?}"]),
        ('echo "${!1}"', ["{?}"]),
        ('eval "$(gunzip < blob)"', ["{?}"]),
        ("app_x=${app_x:-1}", ["app_x"]),
    ],
)
def test_several_keys_and_templates(script, keys):
    assert keys_of(script) == keys


def test_the_site_is_where_the_key_is_chosen():
    script = 'get() { echo "${!1}"; }\nsetting() { get "APP_$1"; }\nmain() {\n setting X\n get APP_Y\n}\nmain\n'
    split, whole = usage_of(script).reads
    assert (split.key, split.site.line, split.assembled, split.function) == ("APP_X", 4, True, "main")
    assert (whole.key, whole.site.line, whole.assembled, whole.style) == ("APP_Y", 5, False, Style.REFLECTION)
    assert split.trail[-1].site.line == 1


def test_embedded_code_is_placed_on_its_own_line():
    (read,) = usage_of("python3 <<E\nimport os\nos.getenv('APP_X')\nE").reads
    assert read.site.line == 3


@pytest.mark.parametrize(
    "use",
    ["n=${KEY:-3}", 'KEY=${KEY:-3}; curl --retry "$KEY"', 'if [ -n "$KEY" ]; then go; fi', "case $KEY in a) ;; esac"],
)
def test_a_renamed_key_feeds_the_same(use):
    (old,), (new,) = (usage_of(use.replace("KEY", key)).reads for key in ("APP_X", "OTHER"))
    assert old.feeds and old.feeds == new.feeds


def test_different_uses_feed_different_things():
    a, b = usage_of('[ -n "$A" ] && build\n[ -n "$B" ] && deploy').reads
    assert a.feeds.isdisjoint(b.feeds)


LIBRARY = '[ -n "${LOADED:-}" ] && return\nLOADED=1\nFROM_LIB=1\necho $FROM_MAIN $APP_X\nget() { echo "${!1}"; }\n'


@pytest.mark.parametrize(
    "source",
    [
        '. "$(dirname "$0")/../lib/env.sh"',
        'here="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"; source "$here/lib/env.sh"',
        'cd "${0%/*}/../lib"; . ./env.sh',
        '. "$(git rev-parse --show-toplevel)/lib/env.sh"',
        '. "$(unknown)/lib/env.sh"',
        'for f in "$(dirname "$0")"/../lib/*.sh; do . "$f"; done; FROM_LIB=2',
    ],
)
def test_a_sourced_file_is_part_of_its_script(source):
    files = {"bin/run.sh": f"FROM_MAIN=1\n{source}\necho $FROM_LIB\nget APP_Y", "lib/env.sh": LIBRARY}
    assert keys_of(files) == ["APP_X", "APP_Y", "LOADED"]
    assert ("source", "lib/env.sh") in [launch.argv for launch in usage_of(files).launches]


def test_a_test_does_not_hide_a_read_of_the_file_that_it_sources():
    (read,) = usage_of({"lib.sh": "echo $APP_X", "tests/a.sh": "APP_X=1; . ./lib.sh"}).reads
    assert (read.site.path, read.role) == ("lib.sh", Role.PRODUCTION)


def test_files_that_source_each_other():
    assert keys_of({"a.sh": ". ./b.sh; echo $A", "b.sh": ". ./a.sh; echo $B"}) == ["A", "B"]


def test_keys_from_a_data_file():
    files = {"run.sh": "while read n; do echo ${!n}; done < keys; envsubst < t", "keys": "A\nB\n", "t": "${C}"}
    assert keys_of(files) == ["A", "B", "C"]


@pytest.mark.parametrize(
    ("script", "reached"),
    [
        ("export K=1; ./child", ["./child"]),
        ("K=1; export K; mkdir a; child | grep b", ["child"]),
        ("K=1 child; other", ["child"]),
        ("env -i K=1 timeout 5 child; other", ["child"]),
        ("set -a; K=1; set +a; L=2; exec child", ["child"]),
        ("f() { child; }; K=1 f; other", ["child"]),
        ('f() { export "$1=$2"; }; f K 1; child', ["child"]),
        ("for i in $(ls); do child; export K=1; done", ["child"]),
        ("docker run -e K=1 image", ["docker"]),
        ("child; export K=1", []),
        ("(export K=1); child", []),
        ("export K=1; unset K; child", []),
        ("export K=1; env -u K child", []),
        ("f() { local -x K=1; }; f; child", []),
        ("if test -f a; then export K=1; exit; fi; child", []),
        ("K=1 true", []),
        ("export K=1; unused() { child; }", []),
    ],
)
def test_the_launches_that_a_write_reaches(script, reached):
    (write,) = usage_of(script).writes
    assert (write.key, write.dead, [launch.argv[0] for launch in write.launches]) == ("K", "", reached)


@pytest.mark.parametrize(
    ("script", "dead"),
    [
        ("f() { K=1 child; }", True),
        ("f() { g; }; g() { K=1 child; }", True),
        ("if false; then K=1 child; fi", True),
        ("on=0; [ $on = 1 ] && K=1 child", True),
        ("true || K=1 child", True),
        ("off() { return 1; }; if off; then K=1 child; fi", True),
        ("while false; do K=1 child; done", True),
        ("case a in b) K=1 child;; esac", True),
        ("exit 0; K=1 child", True),
        ("exec other; K=1 child", True),
        ('f() { K=1 child; }; "$@"', False),
        ('cmd_a() { K=1 child; }; "cmd_$1"', False),
        ("f() { K=1 child; }; trap f EXIT", False),
        ("f() { K=1 child; }; export -f f", False),
        ("on=0; for a in $(ls); do [ $on = 1 ] && K=1 child; on=1; done", False),
        ("on=0; . /etc/app.conf; [ $on = 1 ] && K=1 child", False),
        ('f() { local on; test -f a && on=1; [ -z "$on" ] && K=1 child; }; f', False),
        ('set -- $(ls); [ -n "$2" ] && K=1 child', False),
        ("(exit 0); K=1 child", False),
    ],
)
def test_dead_writers(script, dead):
    (write,) = usage_of(script).writes
    assert (bool(write.dead), bool(write.launches)) == (dead, not dead)


@pytest.mark.parametrize(
    ("script", "forwards"),
    [
        ('K="$K" child', ("K",)),
        ('v=${DIAL:-3}; export K="$v"', ("DIAL",)),
        ('export K="$(printenv DIAL)"', ("DIAL",)),
        ("export K", ("K",)),
        ("export K=3", ()),
        ('export K="$DIAL/$$"', ()),
        ('export K="$(hash-of "$DIAL")"', ()),
        ('export K="$1"', ()),
    ],
)
def test_forwarding(script, forwards):
    assert [write.forwards for write in usage_of(script).writes] == [forwards]


def test_a_function_that_other_code_names_is_not_dead():
    files = {"lib.sh": "start() { K=1 child; }", "main.py": "run(['bash', '-c', '. lib.sh; start'])"}
    (write,) = usage_of(files).writes
    assert (write.dead, len(write.launches)) == ("", 1)


def test_launches_name_repository_paths():
    files = {"bin/a.sh": 'bash "$(dirname "$0")/b.sh" x; python3 tools/c.py "$1"', "bin/b.sh": "", "tools/c.py": ""}
    assert [launch.argv for launch in usage_of(files).launches] == [
        ("bash", "bin/b.sh", "x"),
        ("python3", "tools/c.py", "{?}"),
    ]


def test_a_command_string():
    site = Site("main.go", 7)
    usage = command_usage('K={?} ./child "$APP_{?}" {?}', site, Role.TEST)
    assert [(read.key, read.site, read.role) for read in usage.reads] == [("APP_{?}", site, Role.TEST)]
    assert [(write.key, write.launches[0].argv[0]) for write in usage.writes] == [("K", "./child")]


def test_a_syntax_error_is_a_gap_and_the_rest_is_read():
    usage = usage_of("echo $A\nif then fi $B\n")
    assert [gap.line for gap in usage.gaps] == [2]
    assert "A" in [read.key for read in usage.reads]


def test_the_cache_follows_a_sourced_file(tmp_path):
    def keys(library):
        workspace = Workspace(Cache(str(tmp_path)))
        usage = usage_of({"run.sh": ". ./lib.sh; echo ${!n}", "lib.sh": library}, workspace)
        workspace.close()
        assert usage == usage_of({"run.sh": ". ./lib.sh; echo ${!n}", "lib.sh": library})
        return [read.key for read in usage.reads]

    assert [keys("n=A"), keys("n=A"), keys("n=B")] == [["A"], ["A"], ["B"]]
