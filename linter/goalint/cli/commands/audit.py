"""`goalint audit`."""

from __future__ import annotations

import click

from goalint.base.colour import paint_for
from goalint.check.opening import Request
from goalint.cli.commands import options
from goalint.tools.audit.certificate import run_audit
from goalint.tools.audit.report import FORMATS, render


@click.command("audit")
@options.range_options
@options.claim_options
@options.config_option
@options.report_options(*FORMATS)
@options.work_options
@options.with_request
def command(request: Request, format: str, output: str | None) -> None:
    """Tells whether a claimed reduction is real: one status for each key or item, with proof.

    Every claim counts as firm. Exits 0 when all hold or there is none, 1 when one fails, and 3 when one is unproven.
    """
    certificate = run_audit(request)
    options.finish(render(certificate, format, paint_for(output)), output, certificate.exit_code)
