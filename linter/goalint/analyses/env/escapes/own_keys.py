"""The keys that well-known libraries and programs read by themselves, as boto3 reads AWS_PROFILE."""

from __future__ import annotations

import re

from goalint.engine.link.words import IMPORTED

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


def words_of_libraries_that_read(key: str) -> list[str]:
    return [word for words, keys in _OWN_KEYS if re.fullmatch(keys, key) for word in words.split()]


def are_keys_known(name: str) -> bool:
    """Whether it is known which of the keys that start with its name a library or a program reads."""
    known = (word.removeprefix(IMPORTED).partition("_")[0] for words, _ in _OWN_KEYS for word in words.split())
    return name in known or name in _NO_KEYS_OF_THEIR_NAME.split()
