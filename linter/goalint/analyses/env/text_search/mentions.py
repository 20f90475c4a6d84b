"""The lines outside the code that name a key, and whether they speak of it as a thing of the past."""

from __future__ import annotations

import re
from itertools import islice
from typing import NamedTuple

from goalint.analyses.env.text_search.files import files_naming
from goalint.base import limits
from goalint.base.places import Role, Site
from goalint.engine.link.program import Program
from goalint.formats import deployments, dockerfiles, dotenv
from goalint.formats.ci.files import is_action, is_justfile, is_makefile, is_procfile, is_workflow
from goalint.formats.prose import is_record, past_lines

_DOCUMENTS = (".md", ".mdx", ".markdown", ".rst", ".adoc", ".asciidoc", ".txt", ".org", ".1", ".5", ".8", "readme")
_DEPLOYMENT = (
    *(".tf", ".tfvars", ".hcl", ".nomad", ".service", ".toml", ".ini", ".conf", ".properties", ".tpl", ".j2"),
    *("jenkinsfile", "vagrantfile", "devcontainer.json", "app.json", "launch.json"),
    *("vercel.json", "package.json", "task-definition.json"),
)


class Mention(NamedTuple):
    site: Site
    surface: str
    """What kind of file it is in, such as `workflow` or `document`."""
    historical: bool
    """It is in a changelog or another record, or says that the key was removed."""


def surface_of(path: str) -> str:
    """The kind of surface that a path is, or nothing."""
    kinds = {
        "workflow": is_workflow(path) or is_action(path),
        "compose file": deployments.is_compose(path),
        "Dockerfile": dockerfiles.is_dockerfile(path),
        "Makefile": is_makefile(path),
        "dotenv file": dotenv.is_dotenv(path),
        "document": path.lower().endswith(_DOCUMENTS) and not path.endswith("CMakeLists.txt"),
        "configuration file": deployments.is_yaml(path)
        or is_justfile(path)
        or is_procfile(path)
        or path.lower().endswith(_DEPLOYMENT),
    }
    return next((kind for kind, fits in kinds.items() if fits), "")


def _is_searched(path: str) -> bool:
    return bool(surface_of(path))


def find_mentions(program: Program, key: str) -> list[Mention]:
    found = []
    word = re.compile(rf"(?<!\w){re.escape(key)}(?!\w)")
    for path, text in files_naming(program, key, _is_searched):
        surface = surface_of(path)
        # A workflow or compose file that is named for tests still runs with what it sets.
        is_test_data = program.role(path) is Role.TEST and surface in ("document", "configuration file", "dotenv file")
        if program.excluded(path) or is_test_data:
            continue
        lines = text.split("\n")
        every = ((number, hit) for number, line in enumerate(lines, 1) if (hit := word.search(line)))
        hits = dict(islice(every, limits.MENTIONS))
        is_prose = surface == "document"
        past = set(hits) if is_record(path, text, is_prose) else past_lines(lines, hits, key, is_prose)
        for number, hit in hits.items():
            found.append(Mention(Site(path, number, hit.start() + 1, number, hit.end() + 1), surface, number in past))
    return found
