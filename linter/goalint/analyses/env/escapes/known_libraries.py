"""What is known of a third-party library by its name: that it has rows, reads the environment, or leaves it alone."""

from __future__ import annotations

import builtins
import importlib
import re
import sys
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from goalint.analyses.env.catalogue import LANGUAGES
from goalint.engine.facts.outline import Language
from goalint.engine.link.words import IMPORTED


class Ecosystem(NamedTuple):
    library_of: Callable[[str], str]
    """The library that a full name belongs to. Empty for the standard library."""
    readers: str
    """Libraries that read the environment, and have no word such as `env` or `config` in their names."""
    quiet: str
    """Libraries that read none of a project's keys unless they are handed the environment, whatever they are called."""


def _go_library(name: str) -> str:
    """`github.com/spf13/viper` for `github.com/spf13/viper.Viper.Get`."""
    host, *path = name.split("/")[:3]
    path[-1:] = [part.partition(".")[0] for part in path[-1:]]
    return "/".join([host, *path]) if "." in host and path else ""


def _python_library(name: str) -> str:
    top = name.partition(".")[0]
    return top if "." in name and top not in sys.stdlib_module_names and not hasattr(builtins, top) else ""


_ECOSYSTEMS = {
    Language.GO: Ecosystem(
        _go_library,
        readers="ff fig confita configor multiconfig gonfig aconfig uconfig flagenv namsral gookit ardanlabs",
        quiet="""cobra pflag logrus zap zerolog klog prometheus opentelemetry godotenv gotenv docker moby aws azure
        google k8s grpc gin echo fiber chi gorilla gorm pgx redis mongo sentry testify yaml toml xdg charmbracelet""",
    ),
    Language.PYTHON: Ecosystem(
        _python_library,
        readers="configurations everett goodconf confuse parsenvy omegaconf hydra cyclopts jsonargparse vyper",
        quiet="""django fastapi sqlalchemy alembic celery dotenv jinja2 yaml toml tomli docker kubernetes boto3 botocore
        google azure structlog loguru sentry_sdk prometheus_client opentelemetry redis pymongo requests httpx aiohttp
        uvicorn gunicorn rich attr attrs msgspec platformdirs appdirs setuptools virtualenv pytest""",
    ),
}

_WITHOUT_ROWS = ("environ.config", "environ.to_config")
"""These are environ-config's, which is imported by the same name as django-environ."""

_PROXIES = "(?i:(?:HTTPS?|ALL|NO)_PROXY)"
_OWN_KEYS = (
    (
        "ProxyFromEnvironment DefaultClient DefaultTransport >requests >httpx >urllib >aiohttp >grpc curl wget",
        f"{_PROXIES}|SSL_CERT_(?:FILE|DIR)",
    ),
    (">requests", "(?:REQUESTS|CURL)_CA_BUNDLE|NETRC"),
    (
        ">boto3 >botocore >aioboto3 aws LoadDefaultConfig",
        r"AWS_(?:(?:DEFAULT_)?(?:PROFILE|REGION)|(?:SECRET_)?ACCESS_KEY(?:_ID)?|SESSION_TOKEN|ENDPOINT_URL\w*|CA_BUNDLE"
        r"|MAX_ATTEMPTS|RETRY_MODE|ROLE_ARN|\w+_FILE)",
    ),
    (">google googleapis", "GOOGLE_(?:APPLICATION_CREDENTIALS|CLOUD_PROJECT)"),
    ("DefaultAzureCredential NewDefaultAzureCredential", r"AZURE_(?:CLIENT|TENANT)_\w+"),
    (
        ">psycopg >psycopg2 >asyncpg >pq pgx pgxpool psql pg_dump pg_dumpall pg_restore pg_isready pg_basebackup",
        "PG(?:HOST|PORT|USER|PASSWORD|PASSFILE|DATABASE|SERVICE|OPTIONS|APPNAME|SSL[A-Z]+|CONNECT_TIMEOUT)",
    ),
    (">sentry_sdk getsentry", "SENTRY_(?:DSN|ENVIRONMENT|RELEASE|DEBUG)"),
    ("opentelemetry", r"OTEL_\w+"),
    ("docker FromEnv", "DOCKER_(?:HOST|TLS_VERIFY|CERT_PATH|API_VERSION|CONFIG|CONTEXT|BUILDKIT|DEFAULT_PLATFORM)"),
    (">kubernetes >clientcmd kubectl helm", "KUBECONFIG"),
    (">openai", "OPENAI_(?:API_KEY|BASE_URL|ORG_ID|PROJECT_ID|LOG)"),
    (">anthropic", "ANTHROPIC_(?:API_KEY|AUTH_TOKEN|BASE_URL|LOG)"),
    (">huggingface_hub >transformers", r"HF_(?:HOME|TOKEN|ENDPOINT|HUB_\w+)"),
    (">celery", "CELERY_(?:BROKER_URL|RESULT_BACKEND|CONFIG_MODULE)"),
    (">django", "DJANGO_SETTINGS_MODULE"),
    (">flask", r"FLASK_(?:APP|DEBUG|RUN_\w+)"),
    (
        "from_prefixed_env",
        r"[A-Z]+_(?:SECRET_KEY\w*|TESTING|SERVER_NAME|APPLICATION_ROOT|PREFERRED_URL_SCHEME|TRUSTED_HOSTS|USE_X_SENDFILE"
        r"|(?:MAX_(?:CONTENT|FORM|COOKIE)|SESSION_(?:COOKIE|REFRESH)|PERMANENT|SEND_FILE|TEMPLATES_AUTO|PROPAGATE|TRAP"
        r"|SQLALCHEMY)_\w+)",
    ),
    ("gunicorn uvicorn", "WEB_CONCURRENCY|FORWARDED_ALLOW_IPS|GUNICORN_CMD_ARGS"),
    (">grpc", r"GRPC_(?:GO_\w+|TRACE|VERBOSITY|DNS_RESOLVER|DEFAULT_SSL_ROOTS_FILE_PATH|XDS_\w+)"),
    (">transformers", r"TRANSFORMERS_\w+|TOKENIZERS_PARALLELISM"),
    ("uvicorn", r"UVICORN_\w+"),
    ("xdg platformdirs appdirs UserCacheDir UserConfigDir", "XDG_[A-Z]+_(?:HOME|DIRS?)"),
    (">gin", "GIN_MODE"),
    ("springframework", r"SERVER_(?:PORT|ADDRESS)|(?:SPRING|MANAGEMENT|LOGGING_LEVEL)_\w+"),
    ("Rails", "RAILS_ENV|SECRET_KEY_BASE|DATABASE_URL"),
    ("env_logger EnvFilter", "RUST_LOG"),
    (">rich fatih lipgloss termenv", "NO_COLOR"),
    (">tempfile TempDir MkdirTemp CreateTemp", "TMPDIR"),
    (">time >datetime", "TZ"),
    (">runtime", "GO(?:MAXPROCS|GC|MEMLIMIT|DEBUG|TRACEBACK)"),
    ("ansible", r"ANSIBLE_(?:CONFIG|INVENTORY|HOST_KEY_CHECKING|REMOTE_USER|VAULT_PASSWORD_FILE|\w+_PATH)"),
    ("borg borgmatic", "BORG_(?:REPO|PASSPHRASE|PASSCOMMAND|RSH|REMOTE_PATH|[A-Z]+_DIR)"),
    ("compose", "COMPOSE_(?:FILE|PROJECT_NAME|PROFILES|ENV_FILES|PARALLEL_LIMIT)"),
    ("curl", "CURL_(?:CA_BUNDLE|HOME)"),
    ("gh", "GH_(?:TOKEN|HOST|REPO)|GITHUB_TOKEN"),
    ("git", "GIT_(?:DIR|WORK_TREE|SSH(?:_COMMAND)?|ASKPASS|SSL_NO_VERIFY|TERMINAL_PROMPT|(?:AUTHOR|COMMITTER)_[A-Z]+)"),
    ("go", "GO(?:OS|ARCH|FLAGS|PATH|PROXY|PRIVATE|CACHE|TOOLCHAIN)|CGO_ENABLED"),
    ("gpg", "GNUPGHOME"),
    ("helm", "HELM_(?:NAMESPACE|KUBE[A-Z]+|DEBUG|DRIVER)"),
    ("java", "JAVA_TOOL_OPTIONS|JDK_JAVA_OPTIONS|CLASSPATH"),
    ("make", "MAKEFLAGS"),
    ("mysql mysqldump mariadb", "MYSQL_(?:PWD|HOST|TCP_PORT)"),
    ("node npm npx", r"NODE_(?:OPTIONS|PATH|EXTRA_CA_CERTS|TLS_REJECT_UNAUTHORIZED)|(?i:NPM_CONFIG_\w+)"),
    ("pip pip3", r"PIP_\w+"),
    ("python python3", "PYTHON(?:PATH|UNBUFFERED|DONTWRITEBYTECODE|WARNINGS|HASHSEED|OPTIMIZE|UTF8|IOENCODING)"),
    ("rclone", r"RCLONE_\w+"),
    ("redis", "REDISCLI_AUTH"),
    ("restic", r"RESTIC_(?:(?:REPOSITORY|PASSWORD)\w*|CACHE_DIR|COMPRESSION|PACK_SIZE|HOST)"),
    ("rsync", "RSYNC_(?:PASSWORD|RSH|PROXY)"),
    ("ssh scp sftp", "SSH_(?:AUTH_SOCK|ASKPASS)"),
    ("sshpass", "SSHPASS"),
    ("streamlit", r"STREAMLIT_\w+"),
    ("tar", "TAR_OPTIONS"),
    ("xz tar", "XZ_(?:OPT|DEFAULTS)"),
    ("gzip tar", "GZIP"),
    ("zstd tar", "ZSTD_(?:CLEVEL|NBTHREADS)"),
    ("terraform tofu", r"TF_(?:LOG\w*|INPUT|WORKSPACE|CLI_\w+|DATA_DIR|IN_AUTOMATION)"),
    ("uv", r"UV_\w+"),
    ("uwsgi", r"UWSGI_\w+"),
    (">hvac vault", "VAULT_(?:ADDR|TOKEN|NAMESPACE|CACERT|SKIP_VERIFY)"),
)
"""For well-known libraries and programs: the words of code that uses one (`link.words`), and the keys that it reads."""

_NO_KEYS_OF_THEIR_NAME = """api app auth cache chi client cors cron db discord django echo elasticsearch fastapi fiber
ftp github gitlab gorm haproxy http jwt kafka ldap log logger mail metrics minio mongo mqtt nats nginx oauth oauth2
oidc queue s3 server slack smtp sqlite stripe telegram yaml"""
"""Libraries and programs that are often named as a project's keys are, and that are given each of their settings."""

# Matches `envparse`, `go-env`, `conf` and `typed_settings`, but not `envoy` or `conference`.
_ABOUT_SETTINGS = r"(?i)env(?!oy|elope)|conf(?:ig\w*)?(?![a-z])|cfg|settings"
NAMES_THE_ENVIRONMENT = r"(?:^|_)env(?:iron(?:ment)?|_?vars?)?(?:_|$)|Env(?:iron(?:ment)?|s)?(?![a-z])"
"""Matches `from_env`, `FromEnv` and `WithEnvVarPrefix`."""


def library_of(name: str, language: Language) -> str:
    return _ECOSYSTEMS[language].library_of(name)


def may_read(name: str, language: Language) -> bool:
    """Whether a full name is of a third-party library of which goalint knows nothing, or only that it reads."""
    library = library_of(name, language)
    is_quiet = not _parts(library).isdisjoint(_ECOSYSTEMS[language].quiet.split())
    has_rows = library in _with_rows(language) and not name.startswith(_WITHOUT_ROWS)
    return bool(library) and not is_quiet and not has_rows


@cache
def readers_in(language: Language) -> frozenset[str]:
    """The names of the libraries, or of their owners, that read the environment and do not sound so."""
    return frozenset(_ECOSYSTEMS[language].readers.split())


def is_named_as_a_reader(text: str, language: Language) -> bool:
    """Whether a module's name, or one word of it, suggests a library that reads the environment."""
    is_listed = not _parts(text).isdisjoint(readers_in(language))
    return is_listed or re.search(_ABOUT_SETTINGS, text) is not None


def words_of_libraries_that_read(key: str) -> list[str]:
    return [word for words, keys in _OWN_KEYS if re.fullmatch(keys, key) for word in words.split()]


def are_keys_known(name: str) -> bool:
    """Whether it is known which of the keys that start with its name a library or a program reads."""
    known = (word.removeprefix(IMPORTED).partition("_")[0] for words, _ in _OWN_KEYS for word in words.split())
    return name in known or name in _NO_KEYS_OF_THEIR_NAME.split()


def _parts(name: str) -> set[str]:
    return set(re.findall(r"\w+", name.lower()))


@cache
def _with_rows(language: Language) -> frozenset[str]:
    names = (f"goalint.analyses.env.libraries.{each.module}" for each in LANGUAGES[language].third_party)
    return frozenset(library_of(row.name, language) for name in names for row in importlib.import_module(name).ROWS)
