"""Workflows, Makefiles, Dockerfiles and dotenv files, for rules."""

from goalint.analyses.env.surfaces import mentions
from goalint.analyses.env.text_search.mentions import Mention
from goalint.formats.ci.files import is_action, is_makefile, is_workflow
from goalint.formats.ci.model import Step as WorkflowStep
from goalint.formats.dockerfiles import Instruction, is_dockerfile, parse_dockerfile
from goalint.formats.dotenv import is_dotenv
from goalint.formats.dotenv import rows as dotenv_rows
from goalint.formats.makefiles import Makefile, MakeRule, RecipeLine, parse_makefile
from goalint.formats.model import Setting, Snippet
from goalint.formats.workflows import Workflow, parse_workflow

__all__ = [
    "Instruction",
    "MakeRule",
    "Makefile",
    "Mention",
    "RecipeLine",
    "Setting",
    "Snippet",
    "Workflow",
    "WorkflowStep",
    "dotenv_rows",
    "is_action",
    "is_dockerfile",
    "is_dotenv",
    "is_makefile",
    "is_workflow",
    "mentions",
    "parse_dockerfile",
    "parse_makefile",
    "parse_workflow",
]
