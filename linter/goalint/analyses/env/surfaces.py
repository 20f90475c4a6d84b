"""The reads and writes of surfaces, cached for each file.

A surface is a file that is not code but sets or uses keys: a workflow, a Makefile, a container file or a dotenv file.
"""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING

from goalint.analyses.env.model import Usage
from goalint.analyses.env.stored import from_plain, to_plain, with_role
from goalint.base.errors import Unreadable
from goalint.base.places import Gap
from goalint.engine.link.program import Program
from goalint.formats.ci.files import is_action, is_makefile, is_workflow
from goalint.formats.deployments import is_compose, is_yaml
from goalint.formats.dockerfiles import is_dockerfile
from goalint.formats.dotenv import is_dotenv, is_sample
from goalint.formats.makefiles import parse_makefile
from goalint.repo.snapshot.trees import bounded_text

if TYPE_CHECKING:
    from goalint.analyses.env.text_search.mentions import Mention

_CACHE_KIND = "surface"


def has_own_reader(path: str) -> bool:
    """Whether the file is a surface that can read a key, as well as set one."""
    if is_yaml(path):
        return is_workflow(path) or is_action(path) or is_compose(path)
    return is_makefile(path) or is_dockerfile(path) or (is_dotenv(path) and not is_sample(path))


def may_read_keys(path: str) -> bool:
    """Whether a file that is not Go, Python or shell can, by its name, hold a reader.

    A name with no suffix can. A file of any other name holds one only when a Makefile or a task file includes it.
    """
    from goalint.analyses.env.text_search.foreign import has_code_name

    is_task_file = re.search(r"(?:^|/)(?:taskfile[^/]*\.ya?ml|procfile[^/]*)$", path.lower()) is not None
    return has_own_reader(path) or is_task_file or has_code_name(path) or "." not in path.rpartition("/")[2]


def is_surface(path: str) -> bool:
    """Whether `surface_usage` looks at the file. Only the content tells a manifest from other YAML."""
    return is_yaml(path) or has_own_reader(path)


def surface_usage(program: Program) -> Usage:
    """What all surfaces read and set. It lists no launch, or running a test in CI would make it production code."""
    entries = program.snapshot.entries
    paths = [path for path, entry in entries.items() if is_surface(path) and entry.is_file]
    keys = {path: json.dumps([path, entries[path].oid]) for path in paths if not program.excluded(path)}
    stored = program.workspace.cache.get_many(_CACHE_KIND, keys.values())
    missing = [path for path, key in keys.items() if key not in stored]
    contents = zip(missing, program.snapshot.read_many(missing), strict=True)
    fresh = {keys[path]: _analysed(path, data) for path, data in contents if data is not None}
    program.workspace.cache.put_many(_CACHE_KIND, fresh)
    records = {path: json.loads(data) for path, key in keys.items() if (data := stored.get(key) or fresh.get(key))}
    usages = [with_role(from_plain(plain), program.role(path)) for path, (plain, _, _) in records.items()]
    # A fragment and the Makefile that includes it share their variables, so `$(NAME)` is no read if another sets NAME.
    linked = {path for path, (_, _, is_linked) in records.items() if is_linked}
    shared = {name for _, own, is_linked in records.values() if is_linked for name in own}
    reads = (
        read
        for usage in usages
        for read in usage.reads
        if not (read.key in shared and read.site.path in linked and read.via.startswith("$(…)"))
    )
    unread = [path for path in keys if path not in records and has_own_reader(path)]
    gaps = [Gap(path, 1, "its content is missing from this clone or cannot be opened") for path in unread]
    writes = tuple(write for usage in usages for write in usage.writes)
    return Usage(tuple(reads), writes, (), (*gaps, *(gap for usage in usages for gap in usage.gaps)))


def _analysed(path: str, data: bytes) -> bytes:
    """The file's usage and, for a Makefile, the names that it sets and whether it shares them with another."""
    from goalint.analyses.env.surface_reads import usage_in

    try:
        text = bounded_text(data)
        usage = usage_in(path, text)
    except Unreadable as error:
        text, usage = "", Usage(gaps=(Gap(path, error.line, error.reason),) if has_own_reader(path) else ())
    makefile = parse_makefile(text if is_makefile(path) else "")
    is_linked = bool(makefile.includes) or (is_makefile(path) and "." in path.rpartition("/")[2])
    return json.dumps([to_plain(usage), sorted(makefile.own_names), is_linked]).encode()


def mentions(program: Program, key: str) -> list[Mention]:
    """The lines of docs and of CI, container and deployment files that name the key."""
    from goalint.analyses.env.text_search.mentions import find_mentions

    return find_mentions(program, key)
