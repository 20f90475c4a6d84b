"""Finds the outside systems that a function calls, so that a probe can replace them with mocks.

`requests.get(url)` is a library's call, and is found in a table. In `self.db.save(order)`, `self.db` is a collaborator:
an object that is taken for a database by its type, or by the last word of its type or its name.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from goalint.engine.facts.nodes import Call, Class, Field, Function, dotted, walk
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition, SourceFile


class DependencyKind(StrEnum):
    DATABASE = "database"
    EXTERNAL_API = "external_api"
    FILE_IO = "file_io"
    MESSAGE_QUEUE = "message_queue"
    CACHE = "cache"


_LIBRARIES = {
    DependencyKind.DATABASE: """sqlite3.connect sqlite3.Connection sqlite3.Cursor psycopg psycopg2 pymysql MySQLdb mysql
        asyncpg aiosqlite pymongo sqlalchemy.create_engine sqlalchemy.orm.Session sqlalchemy.Engine
        sqlalchemy.Connection database/sql github.com/jackc/pgx github.com/jmoiron/sqlx gorm.io/gorm go.mongodb.org""",
    DependencyKind.EXTERNAL_API: """requests httpx aiohttp urllib3 urllib.request.urlopen http.client socket.socket grpc
        boto3 socket.create_connection smtplib ftplib net/http.Get net/http.Post net/http.PostForm net/http.Head
        net/http.Client net/http.DefaultClient net.Dial net.DialTimeout net/smtp google.golang.org/grpc""",
    DependencyKind.FILE_IO: """open io.open codecs.open gzip.open os.replace os.rename os.makedirs os.listdir
        shutil.copy shutil.copy2 shutil.copyfile shutil.move os.Open os.OpenFile os.Create os.ReadFile os.WriteFile
        os.ReadDir os.Rename os.MkdirAll io/ioutil.ReadFile io/ioutil.WriteFile""",
    DependencyKind.MESSAGE_QUEUE: """pika kafka confluent_kafka aiokafka kombu celery nats github.com/segmentio/kafka-go
        github.com/IBM/sarama github.com/rabbitmq github.com/streadway/amqp github.com/nats-io""",
    DependencyKind.CACHE: """redis aioredis pymemcache memcache diskcache django.core.cache github.com/redis
        github.com/go-redis github.com/gomodule/redigo github.com/bradfitz/gomemcache""",
}
_LAST_WORDS = {
    DependencyKind.CACHE: "cache redis memcache",
    DependencyKind.MESSAGE_QUEUE: "queue broker producer consumer publisher bus mq kafka",
    DependencyKind.DATABASE: "db database conn connection cursor repo repository store dao tx",
    DependencyKind.EXTERNAL_API: "client api http gateway session mailer notifier sender fetcher service backend",
    DependencyKind.FILE_IO: "file fs storage stream reader writer",
}
PATH_METHODS = ("read_text", "read_bytes", "write_text", "write_bytes")
_PLAIN_DATA_METHODS = frozenset(
    """append extend add pop popleft items keys values setdefault update copy clear sort remove discard startswith
    endswith strip lstrip rstrip split lower upper replace format encode decode join count index""".split()  # noqa: SIM905
)
_PLAIN = r"(?i)(typing\.)?(str|bytes|int|dict|list|set|deque|mapping|(pathlib\.)?path|string|map)\b|\[\]"
"""Matches the start of a type that is plain data: `dict`, `[]byte`."""


class DependencyUse(NamedTuple):
    kind: DependencyKind
    name: str
    """A library's function in full, or a collaborator as the code spells it: `self.db`."""
    callee: str
    """The call as the code spells it."""
    is_library: bool


def uses_of(definition: Definition) -> list[DependencyUse]:
    node = definition.node
    assert isinstance(node, Function)
    calls = (each for each in walk(node.body) if isinstance(each, Call))
    return list(dict.fromkeys(use for call in calls for use in _uses(definition, node, call)))


def _uses(definition: Definition, function: Function, call: Call) -> Iterator[DependencyUse]:
    callee, file = dotted(call.callee) or "", definition.file
    owner, _, method = callee.rpartition(".")
    declared = {param.name: param.type for param in function.params}
    full = "" if callee.partition(".")[0] in declared else qualified(file, callee)
    if isinstance(call.callee, Field) and call.callee.name in PATH_METHODS:
        yield DependencyUse(
            DependencyKind.FILE_IO, f"pathlib.Path.{call.callee.name}", call.callee.name, is_library=True
        )
    elif (kind := library_kind(full)) and not re.search(r"(Error|Exception|Timeout)$", full):
        yield DependencyUse(kind, full, callee, is_library=True)
    elif owner and method not in _PLAIN_DATA_METHODS and (not full or full == callee):
        written = declared.get(owner) or _field_type(definition, owner)
        if not re.match(_PLAIN, written) and (kind := collaborator_kind(file, owner, written)):
            yield DependencyUse(kind, owner, callee, is_library=False)


def collaborator_kind(file: SourceFile, name: str, declared: str) -> DependencyKind | None:
    found = library_kind(qualified(file, declared.strip("*'\"")))
    for text in (declared, name):
        # `HTTPClient` and `http_client` both give `http`, `client`.
        words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*", text)]
        by_word = (kind for kind, known in _LAST_WORDS.items() if set(words[-1:]) & set(known.split()))
        found = found or next(by_word, None)
    return found


def library_kind(full: str) -> DependencyKind | None:
    for kind, names in _LIBRARIES.items():
        if any(full == name or full.startswith((f"{name}.", f"{name}/")) for name in names.split()):
            return kind if full == "open" or "." in full else None
    return None


def qualified(file: SourceFile, name: str) -> str:
    """`name` with its first part replaced by what was imported as that. Empty when only a local could be meant."""
    first, dot, rest = name.partition(".")
    for each in file.imports:
        if file.language is Language.GO and first == (each.alias or go_package_name(each.module)):
            return each.module + dot + rest
        if file.language is Language.PYTHON and first == (each.alias or each.name or each.module.partition(".")[0]):
            whole = f"{each.module}.{each.name}" if each.name else each.module if each.alias else first
            return whole + dot + rest
    return name if name == "open" and not file.named(name) else ""


def go_package_name(path: str) -> str:
    """The usual name of an import: `github.com/redis/go-redis/v9` gives `redis`."""
    return re.sub(r"[/.]v\d+$", "", path).rpartition("/")[2].removeprefix("go-").removesuffix("-go")


def _field_type(definition: Definition, owner: str) -> str:
    field = owner.partition(".")[2]
    classes = (each.node for each in definition.file.named(definition.owner))
    members = (member for node in classes if isinstance(node, Class) for member in node.members)
    return next((member.type for member in members if member.name == field), "")
