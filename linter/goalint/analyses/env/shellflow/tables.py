"""What the shell and the usual programs do, as far as the environment is concerned."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_OWN_VARIABLES = _words(
    """BASH BASHOPTS BASHPID COLUMNS COMPREPLY COPROC DIRSTACK EPOCHREALTIME EPOCHSECONDS EUID FUNCNAME GROUPS HISTCMD
    HOSTNAME HOSTTYPE IFS KSH_VERSION LINENO LINES MACHTYPE MAPFILE OLDPWD OPTARG OPTERR OPTIND OSTYPE PIPESTATUS PPID
    PS1 PS2 PS3 PS4 PWD RANDOM REPLY SECONDS SHELLOPTS SHLVL SRANDOM UID ZSH_EVAL_CONTEXT ZSH_NAME ZSH_VERSION"""
)


def is_shells_own(name: str) -> bool:
    """Whether the shell sets this variable itself. A name that is only underscores, such as `$_`, counts too."""
    return name in _OWN_VARIABLES or name.startswith(("BASH_", "COMP_", "READLINE_")) or not name.strip("_")


SILENT = _words(
    """: bind break caller chgrp chmod chown complete compopt continue cp disown enable false hash kill ln mkdir
    mkfifo mv rm rmdir shopt sleep sync touch true unalias wait"""
)
"""Commands that print nothing and read no key of a project's."""

UTILITIES = _words(
    """awk base64 basename bc cat clear cmp column comm compgen cut date df diff dirname dirs du egrep envsubst expr
    fgrep file fold gawk getconf grep gunzip gzip head hostname id install jobs join jq ls md5sum mktemp nl nproc od
    paste pgrep ps readlink realpath rev sed seq sha1sum sha256sum shasum sort stat strings tac tail tar tee tput tr
    type ulimit umask uname uniq unzip wc which whoami xxd yq"""
)
"""Programs whose start is not recorded as a launch: they read a key only where their arguments say so."""

SHOWING = _words("cksum cmp column diff less logger md5sum more nl sha1sum sha256sum shasum systemd-cat wc")
"""Programs that only show, count or compare their input."""

EDITORS = _words("awk grep head sed tail tr")
"""Filters whose output is made of the lines that they are given."""

CONTAINERS = _words("docker podman")

EXPANDERS = _words("confd consul-template dockerize envplate envtpl esh gomplate j2 jinjanate mo")
"""Programs that fill templates from the environment."""

DECODERS = _words("base32 base64 basenc bunzip2 bzip2 gunzip gzip openssl rev unxz uudecode xxd xz zcat")
"""Code that comes out of one of these, and is then run, could read anything."""

# These match `APP_X`, then `"APP_X"]` or `name]` after an opening bracket, and then `.APP_X` or `["APP_X"]`.
_KEY = r"((?:\w|\{\?\})+)"
_INDEX = rf"""\s*(?:["']{_KEY}["']\s*[\])}},]|([^\s"'\])}}]+|["']))"""
_MEMBER = rf"(?:\.{_KEY}|\.?\[{_INDEX})"

INLINE_READS = {
    "awk": rf"\bENVIRON\s*\[{_INDEX}",
    "jq": rf"(?:\$ENV|(?<![\w.$])env(?:\s*\|\s*)?){_MEMBER}",
    "yq": rf"\b(?:str)?env\(\s*{_KEY}|(?:\$ENV|(?<![\w.$])env){_MEMBER}",
    "node": rf"\b(?:process|Bun)\.env{_MEMBER}",
    "perl": rf"\$ENV\{{(?:{_KEY}\}}|{_INDEX})",
    "ruby": rf"\bENV(?:\[|\.fetch\(|\.key\?\(){_INDEX}",
    "php": rf"(?:\bgetenv\(|\$_ENV\[){_INDEX}",
    "lua": rf"\bos\.getenv\({_INDEX}",
}
"""How code on a command line reads a key, by its program. The last group that matched is the key, or what names it."""

WHOLE_ENVIRONMENT = (
    r"\bin\s+ENVIRON\b|(?:(?<![\w.$])env|\$ENV)\s*\||(?:\A|[:+*(]\s*)(?:env|\$ENV)\s*(?:\Z|[,)}])"
    r"|\bprocess\.env(?![.\[?\w])|%ENV\b|\bENV\.(?!fetch|key)"
)
"""How such code takes the environment as a whole, as in `for (k in ENVIRON)` and `Object.keys(process.env)`."""

_ALIASES = {
    "gawk": "awk",
    "mawk": "awk",
    "nawk": "awk",
    "gojq": "jq",
    "nodejs": "node",
    "bun": "node",
    "pypy": "python",
}
_ALIASES |= {"egrep": "grep", "fgrep": "grep", "rg": "grep", "gsed": "sed", "greadlink": "readlink"}


def program_of(command: str) -> str:
    """A command's usual name: `/usr/bin/python3.12` is `python`. A project's own `./bin/env` keeps its path."""
    folder, _, name = command.rpartition("/")
    name = "python" if re.fullmatch(r"(?:python|pypy)[\d.]*", name) else _ALIASES.get(name, name)
    is_system = not folder or folder.startswith(("/usr/", "/bin", "/sbin", "/opt/homebrew/"))
    return name if is_system or name == "python" else command
