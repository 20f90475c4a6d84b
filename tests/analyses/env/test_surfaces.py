"""What workflows, Makefiles, containers, documents and other languages do with a key."""

import pytest

from goalint.analyses.env.surfaces import may_read_keys, mentions, surface_usage
from goalint.analyses.env.text_search.foreign import foreign_uses
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Memory

CI = ".github/workflows/ci.yml"
STEPS = "jobs:\n  a:\n    steps:\n"


def program(files):
    return Program(Memory({path: text.encode() for path, text in files.items()}))


@pytest.mark.parametrize(
    ("path", "text", "read", "written"),
    [
        (CI, STEPS + "      - run: |\n          make\n          app -n $APP_X $GITHUB_SHA ${{ env.B }}", [6], []),
        (CI, STEPS + "      - run: >\n          app\n          -n $APP_X", [6], []),
        (CI, "env:\n  APP_X: 1\n" + STEPS + "      - run: app -n $APP_X", [], [2]),
        (CI, STEPS + "      - run: echo APP_X=1 >> $GITHUB_ENV\n      - run: app $APP_X", [], [4]),
        (CI, STEPS + "      - run: APP_X=1 ./app", [], [4]),
        (CI, STEPS + '      - run: docker run -e APP_X="$APP_X" app', [], [4]),
        (CI, STEPS + "      - shell: pwsh\n        run: app -n $env:APP_X", [5], []),
        (
            CI,
            STEPS + "      - shell: python\n        run: |\n          import os\n          os.getenv('APP_X')",
            [7],
            [],
        ),
        ("action.yml", "runs:\n  steps:\n    - {run: app $APP_X, shell: bash}", [3], []),
        ("Makefile", "APP_X ?= 3\nrun:\n\tapp -n $(APP_X)", [3], []),
        ("Makefile", "run:\n\tapp -n $${APP_X:-3} $(MAKE)", [2], []),
        ("Makefile", "ifdef APP_X\nflags = -x\nendif", [1], []),
        ("Makefile", "APP_X := 3\nrun:\n\tapp -n $(APP_X)", [], []),
        ("Makefile", "export APP_X ?= 3\nrun:\n\tapp", [], [1]),
        ("Makefile", "run:\n\tAPP_X=$(APP_X) app", [], [2]),
        ("Makefile", "all := $(foreach APP_X,a b,$(APP_X))", [], []),
        ("Dockerfile", "FROM a\nENV APP_X=1\nRUN echo $APP_X", [], [2]),
        ("Dockerfile", "ARG APP_X\nENV APP_X=$APP_X", [], [1, 2]),
        ("Dockerfile", "ENV APP_X=1\nCMD app -n $APP_X", [2], [1]),
        ("Dockerfile", 'CMD ["sh", "-c", "app -n $APP_X"]', [1], []),
        ("Dockerfile", 'CMD ["app", "$APP_X"]', [], []),
        ("Dockerfile", "HEALTHCHECK --interval=5s \\\n CMD curl host:$APP_X", [2], []),
        ("compose.yml", "services:\n  a:\n    environment:\n      - APP_X\n      # ${APP_X}", [], [4]),
        ("docker-compose.yml", "services:\n  a:\n    environment:\n      APP_X: ${APP_X:-1}", [], [4]),
        ("compose.yml", "services:\n  a:\n    command: app -n ${APP_X}", [3], []),
        ("k8s/a.yaml", "spec:\n  containers:\n    - env:\n        - name: APP_X\n          value: a", [], [4]),
        ("k8s/a.yaml", "kind: ConfigMap\ndata:\n  APP_X: a", [], [3]),
        ("chart/a.yaml", "env:\n{{- if .a }}\n  - name: APP_X\n    value: {{ .a | quote }}\n{{- end }}", [], [3]),
        ("prod.env", "APP_X=1\n# APP_X=2", [], [1]),
        (".env.example", "APP_X=1", [], []),
    ],
)
def test_surface_usage(path, text, read, written):
    usage = surface_usage(program({path: text}))
    assert [(each.key, each.site.line) for each in usage.reads] == [("APP_X", line) for line in read]
    assert [(each.key, each.site.line) for each in usage.writes] == [("APP_X", line) for line in written]
    assert all(write.operator for write in usage.writes)
    assert not usage.launches and not usage.gaps


def test_makefiles_that_include_each_other_share_variables():
    files = {"Makefile": "A := 1\ninclude b.mk\nx:\n\techo $(B)", "b.mk": "B := $(A) $(C)"}
    assert [read.key for read in surface_usage(program(files)).reads] == ["C"]


def test_a_broken_workflow_is_a_gap():
    assert [gap.path for gap in surface_usage(program({CI: "a: [", "other.yml": "env: ["})).gaps] == [CI]


@pytest.mark.parametrize(
    ("path", "text", "historical"),
    [
        ("README.md", "Set `APP_X` to retry.", False),
        ("README.md", "Old logs are removed daily. Set `APP_X` to retry.", False),
        ("README.md", "| `APP_Y` | removed |\n| `APP_X` | retries |", False),
        ("README.md", "## Removed\n\n- none\n\n## Settings\n\n- `APP_X`", False),
        ("README.md", "| `APP_X` | Days until old logs are deleted |", False),
        ("README.md", "`APP_X` sets the timeout used instead of the default.", False),
        ("compose.yml", "environment:\n  APP_X: 1  # deprecated", False),
        ("README.md", "`APP_X` was\nremoved in 2.0.", True),
        ("README.md", "We had `APP_X`. It is no longer read.", True),
        ("README.md", "Use `--retries` instead of `APP_X`.", True),
        ("README.md", "| `APP_X` | Removed in 2.0 |", True),
        ("README.md", "- `--retries` (formerly `APP_X`)", True),
        ("README.md", "These have been removed:\n\n- `APP_Y`\n- `APP_X`", True),
        ("README.md", "## Removed settings\n\n### Old\n\n```\n# a\nAPP_X=1\n```", True),
        ("README.md", "### `APP_X`\n\nRemoved in 2.0.", True),
        ("CHANGELOG.md", "- Add `APP_X`.", True),
        ("docs/adr/0003-retries.md", "We use `APP_X`.", True),
        ("docs/0003-retries.md", "# Retries\n\n## Status\n\nAccepted\n\nWe use `APP_X`.", True),
        ("docs/archive/guide.md", "Set `APP_X`.", True),
        ("compose.yml", "# APP_X was removed\na: 1", True),
        (CI, "run: '! git grep APP_X'", True),
    ],
)
def test_mentions(path, text, historical):
    assert [mention.historical for mention in mentions(program({path: text}), "APP_X")] == [historical]


def test_a_longer_key_or_test_data_is_no_mention():
    assert mentions(program({"README.md": "APP_X_Y MY_APP_X", "testdata/a.md": "APP_X"}), "APP_X") == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.js", "const n = process.env.APP_X"),
        ("a.js", "const url = `http://a/${process.env.APP_X}`"),
        ("a.ts", 'const n = process.env["APP_" + "X"]'),
        ("a.ts", "const {\n  APP_X = 3,\n} = process.env"),
        ("a.ts", "const n = Deno.env.get('APP_X')"),
        ("a.ts", "const name = 'APP_X'\n\n\nuse(process.env[name])"),
        ("a.ts", "const schema = z.object({ APP_X: z.string() })\nschema.parse(process.env)"),
        ("bin/tool", "#!/usr/bin/env node\nuse(process.env?.APP_X)"),
        ("a.rs", 'let n = std::env::var(\n    "APP_X");'),
        ("a.rs", '#[arg(long, env = "APP_X")]'),
        ("a.rs", 'option_env!("APP_X")'),
        ("a.rb", "ENV.fetch('APP_X', 3)"),
        ("A.java", 'System.getenv().get("APP_X");'),
        ("A.java", '@Value("${APP_X}") int n;'),
        ("a.c", 'char *n = getenv("APP_X");'),
        ("A.cs", 'Environment.GetEnvironmentVariable("APP_X");'),
        ("a.php", "$n = $_ENV['APP_X'];"),
        ("a.pl", "my $n = $ENV{APP_X};"),
        ("a.lua", 'os.getenv "APP_X"'),
        ("a.swift", 'ProcessInfo.processInfo.environment["APP_X"]'),
        ("a.exs", 'System.get_env("APP_X")'),
        ("a.ps1", "Write-Host $env:APP_X"),
        ("a.bat", "echo %APP_X%"),
        ("CMakeLists.txt", "set(N $ENV{APP_X})"),
        ("a.sh", "ssh host 'echo $APP_X'"),
        ("a.sh", "tool --from-env APP_X"),
        ("a.sh", "cat > start <<'E'\napp -n $APP_X\nE"),
    ],
)
def test_foreign_uses(path, text):
    assert [site.path for site in foreign_uses(program({path: text}), "APP_X")] == [path]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.js", "// process.env.APP_X\n/* getenv('APP_X') */"),
        ("a.js", 'use(process.env.OTHER); warn("the env var APP_X is gone")'),
        ("a.js", "const APP_X = 3\nuse(process.env.OTHER, APP_X)"),
        ("a.js", "spawn(app, { env: { APP_X: '1' } })"),
        ("a.js", "process.env.APP_X_Y"),
        ("a.test.js", "process.env.APP_X"),
        ("ATest.java", 'System.getenv("APP_X");'),
        ("node_modules/a/a.js", "process.env.APP_X"),
        ("a.rs", '#[cfg(test)]\nmod tests { env::var("APP_X") }'),
        ("a.tf", 'environment { variables = { APP_X = "1" } }'),
        ("a.yaml", "env:\n  APP_X: ${APP_X}"),
        ("a.sh", "echo '$APP_X is gone' >&2; log_warn APP_X; ! grep -r APP_X .; unset APP_X; docker run -e APP_X a"),
        ("a.service", "Environment=APP_X=1"),
        ("README.md", "process.env.APP_X"),
    ],
)
def test_not_foreign_uses(path, text):
    assert foreign_uses(program({path: text}), "APP_X") == []


def test_a_foreign_constant_that_another_file_reads_by():
    files = {"keys.ts": "export const RETRIES = 'APP_X'", "a.ts": "use(process.env[keys.RETRIES])"}
    assert [site.path for site in foreign_uses(program(files), "APP_X")] == ["keys.ts"]


def test_names_that_may_hold_a_reader():
    names = ["Makefile", "web/a.ts", "justfile", "Taskfile.yml", "Procfile.dev", "bin/tool"]
    assert [name for name in [*names, "README.md", "a.json", "k8s/a.yaml"] if may_read_keys(name)] == names
