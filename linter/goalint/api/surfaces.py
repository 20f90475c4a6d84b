"""Workflows, Makefiles, Dockerfiles and dotenv files, for rules."""

from goalint.env.mentions import Mention
from goalint.env.surfaces import mentions
from goalint.surfaces.dockerfiles import Instruction, is_dockerfile, parse_dockerfile
from goalint.surfaces.dotenv import is_dotenv
from goalint.surfaces.dotenv import rows as dotenv_rows
from goalint.surfaces.makefiles import Makefile, MakeRule, RecipeLine, is_makefile, parse_makefile
from goalint.surfaces.model import Setting, Snippet
from goalint.surfaces.workflows import Workflow, WorkflowStep, is_action, is_workflow, parse_workflow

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
