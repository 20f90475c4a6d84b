"""`goalint init`."""

from __future__ import annotations

import os

import click

from goalint.base.errors import GoalintError
from goalint.base.escape import json_text, printable
from goalint.base.output import write_atomically
from goalint.cli.commands import options
from goalint.repo.policy.model import FILE_NAMES
from goalint.repo.snapshot.ranges import open_tree


@click.command("init")
@click.option("--write", is_flag=True, help="Also save the policy, unless the repository has one.")
@options.report_options("text", "json")
@options.work_options
def command(write: bool, format: str, output: str | None, jobs: int | None, no_cache: bool) -> None:
    """Proposes a policy, a pre-commit hook and a workflow for this repository. It overwrites nothing."""
    from goalint.tools.init.proposal import propose
    from goalint.tools.init.snippets import account_of, files_of, fit_json, installed_from

    if output not in (None, "-") and os.path.lexists(output or ""):
        raise GoalintError(f"{output} exists, and init overwrites nothing; name another file")
    tree = open_tree(".")
    proposal = propose(tree, jobs, not no_cache)
    files = files_of(proposal, installed_from())
    if proposal.existing:
        outcome = f"{proposal.existing} exists, and was left as it is."
    elif write:
        write_atomically(os.path.join(tree.root, FILE_NAMES[0]), files[FILE_NAMES[0]])
        outcome = f"Wrote {FILE_NAMES[0]}. Read it, and add the hook and the workflow yourself."
    else:
        outcome = "Nothing was written. `goalint init --write` saves the policy."
    if format == "json":
        fit = fit_json(proposal.registries[0]) if proposal.registries else None
        options.emit(json_text({"version": 1, "files": files, "fit": fit, "counts": proposal.counts}), output)
    elif output and os.path.basename(output) in FILE_NAMES:
        options.emit(files[FILE_NAMES[0]], output)
        outcome = f"Wrote {output}."
    else:
        options.emit("---\n".join(f"# {path}\n{text}" for path, text in files.items()), output)
    for line in (*account_of(proposal), outcome):
        click.echo(printable(line), err=True)
