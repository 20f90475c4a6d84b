"""The sure reads of languages that have no front end, and the spellings of a key that stay doubtful there."""

import pytest

from goalint.analyses.env.namespace import Namespace
from goalint.analyses.env.surfaces import surface_usage
from goalint.analyses.env.text_search.foreign import foreign_uses, is_foreign_code
from goalint.base.places import Role
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Memory


def program(files):
    return Program(Memory({path: text.encode() for path, text in files.items()}))


def reads(path, text):
    return surface_usage(program({path: text})).reads


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.js", "n = process.env.APP_X ?? 3"),
        ("a.js", "if (process.env.APP_X === '1') go()"),
        ("a.js", "process.env.APP_X ||= '3'"),
        ("a.js", "url = `http://a/${process.env['APP_X']}`"),
        ("a.js", "all = [...process.env.APP_X.split(/['`]/)]"),
        ("a.js", "glob('src/*'); n = process.env.APP_X; glob('**/a')"),
        ("a.tsx", "<p>Don't {import.meta.env.APP_X} it's</p>"),
        ("a.ts", "const { APP_X: n = 'a, b', ...rest } = process.env"),
        ("a.ts", 'import { APP_X as n } from "$env/static/private"'),
        ("a.ts", "n = Deno.env.get('APP_X')"),
        ("bin/tool", "#!/usr/bin/env node\nuse(process.env?.APP_X)"),
        ("a.rs", 'fn f<\'a>() { std::env::var("APP_X") }'),
        ("a.rs", 'option_env!("APP_X")'),
        ("a.rb", "ENV.fetch('APP_X', 3)"),
        ("a.rb", 'puts "n=#{ENV["APP_X"]}"'),
        ("A.java", 'System.getenv().getOrDefault("APP_X", "3");'),
        ("a.kt", 'val n = System.getenv("APP_X")'),
        ("a.cpp", 'auto n = std::getenv("APP_X");'),
        ("A.cs", 'Environment.GetEnvironmentVariable("APP_X");'),
        ("a.swift", 'ProcessInfo.processInfo.environment["APP_X"]'),
        ("a.php", "$n = $_ENV['APP_X'];"),
        ("a.pl", 'print "n=$ENV{APP_X}";'),
        ("a.lua", 'os.getenv("APP_X")'),
        ("a.exs", 'System.fetch_env!("APP_X")'),
        ("a.ps1", 'Write-Host "n=$env:APP_X"'),
        ("CMakeLists.txt", "set(N $ENV{APP_X})"),
    ],
)
def test_a_sure_read(path, text):
    assert [(read.key, read.site.line) for read in reads(path, text)] == [("APP_X", text.count("\n") + 1)]


@pytest.mark.parametrize(
    ("path", "text"),
    [("a.js", "process.env[`APP_${n}`]"), ("a.js", "process.env['APP_' + n]"), ("a.rb", 'ENV["APP_#{n}"]')],
)
def test_a_key_that_goes_on_is_a_template(path, text):
    assert [read.key for read in reads(path, text)] == ["APP_{?}"]


@pytest.mark.parametrize(
    ("path", "text", "role"),
    [
        ("src/a.js", "process.env.APP_X", Role.PRODUCTION),
        ("e2e/a.js", "process.env.APP_X", Role.TEST),
        ("examples/a.js", "process.env.APP_X", Role.EXAMPLE),
        ("a.rs", '#[cfg(test)]\nmod tests { env::var("APP_X") }', Role.TEST),
    ],
)
def test_the_role_of_a_read(path, text, role):
    assert [read.role for read in reads(path, text)] == [role]


def test_without_a_prefix_only_a_row_makes_the_key_the_projects():
    found = reads("a.js", "process.env.NODE_ENV, process.env.VITE_URL, process.env.PORT, import.meta.env.DEV")
    assert [read.key for read in found] == ["NODE_ENV", "PORT", "VITE_URL"]
    assert [read.key for read in found if Namespace(None, ["PORT", "HOST"]).counts(read)] == ["PORT"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.js", "n = env.APP_X"),
        ("a.js", "n = worker.process.env.APP_X"),
        ("a.js", "n = settings().APP_X"),
        ("a.js", "n = setting('APP_X')"),
        ("a.js", "keys = ['APP_Y', 'APP_X']"),
        ("a.js", "keys = 'APP_Y APP_X'.split(' ')"),
        ("a.js", "const { APP_X = 3 } = load()"),
        ("a.js", "start(({ APP_X }) => 1)"),
        ("a.js", "import { APP_X } from '@env'"),
        ("a.js", "export const APP_X = config.APP_X"),
        ("a.js", "execSync('app --retries $APP_X now')"),
        ("a.js", "execSync('printenv APP_X or else')"),
        ("a.js", "eval('process.env.APP_X')"),
        ("a.js", "lines.find(line => line.startsWith('APP_X='))"),
        ("a.js", "const get = name => `APP_${name}`\nprocess.env[get('x')]"),
        ("a.ts", "cleanEnv(source, {\n  APP_X: num(),\n})"),
        ("a.ts", "class Settings {\n  @IsInt()\n  APP_X: number\n}"),
        ("dist/a.js", "n = process.env.APP_X"),
        ("a.js", "a();" * 1000 + "n = process.env.APP_X"),
        ("a.rb", "%w[APP_Y APP_X].each { check(_1) }"),
        ("a.rs", 'Arg::new("n").env("APP_X")'),
        ("a.php", "env('APP_X', 3)"),
        ("A.cs", "public int APP_X { get; set; }"),
    ],
    ids=lambda text: text[:60],
)
def test_a_doubt_that_is_no_sure_read(path, text):
    assert not reads(path, text)
    assert [site.path for site in foreign_uses(program({path: text}), "APP_X")] == [path]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.js", "process.env.APP_X = '1'; process.env['APP_X'] = '1'; delete process.env.APP_X"),
        ("a.js", "spawn(app, [], {...process.env, APP_X: '1'}); exec(`APP_X=${n} app`)"),
        ("a.js", "n = 1 // process.env.APP_X\n/** Was\n * process.env.APP_X */"),
        ("a.js", "warn('process.env.APP_X is no longer read')"),
        ("a.js", "console.warn('APP_X'); text = `\n  Do not set APP_X.\n`"),
        ("a.js", "export const APP_X = [3]\nuse(APP_X, ...APP_X)"),
        ("a.ts", "useStorage<number>('APP_X', 1); localStorage.getItem('APP_X')"),
        ("a.vue", "<p>Unset <code>APP_X</code></p>\n<p>\n  You no longer need APP_X\n</p><!-- env.APP_X -->"),
        ("a.ts", "interface ProcessEnv {\n  APP_Y: string\n  APP_X?: string\n}"),
        ("env.d.ts", "declare const APP_X: string"),
        ("a.ts", "enum Limit { APP_Y, APP_X }\nuse(Limit.APP_X)"),
        ("a.rb", "ENV['APP_X'] = '1'; ENV.delete('APP_X'); system({'APP_X' => '1'}, app)"),
        ("a.rs", 'env::set_var("APP_X", "1"); command.env("APP_X", "1"); const APP_X: u8 = 3;'),
        ("A.java", 'class A { static final int APP_X = 3; int n = A.APP_X; { b.environment().put("APP_X", "1"); } }'),
        ("a.c", '#define APP_X 3\nint n = APP_X; setenv("APP_X", "1", 1);'),
        ("a.ps1", "$env:APP_X = 1"),
        ("a.bat", "set APP_X=1"),
    ],
)
def test_an_explained_spelling(path, text):
    assert not reads(path, text)
    assert not foreign_uses(program({path: text}), "APP_X")


def test_a_constant_of_another_file_is_explained():
    files = {"limits.ts": "export const APP_X = 3", "a.ts": "import { APP_X } from './limits'\nuse(APP_X)"}
    assert not foreign_uses(program(files), "APP_X")


def test_which_files_are_accounted_for():
    files = {"a.ts": "", "tool": "#!/usr/bin/env ruby", "a.yaml": "", "a.j2": "", "a.tf": "", "justfile": "", "a": ""}
    assert [path for path, text in files.items() if is_foreign_code(path, text)] == ["a.ts", "tool"]
