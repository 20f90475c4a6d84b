"""The two kinds of weak guard, as the rules get them."""

from __future__ import annotations

from typing import NamedTuple

from goalint.analyses.guards.libraries import Target
from goalint.base.places import Site
from goalint.engine.link.files import Definition


class Denylist(NamedTuple):
    """A path or URL that is opened because a test found nothing bad in it."""

    target: Target
    needle: str
    """The bad text that the test looks for."""
    removes: bool
    """The bad text is deleted, rather than refused."""
    guard: Definition
    test: Site
    text: str
    """The test as it is written."""
    opener: Definition
    """Where the guarded value is opened, or handed to the helper that opens it."""
    call: Site
    opened: Site
    is_new_use: bool = False
    """The guard is old, and the change brought only the call that relies on it."""


class FailOpen(NamedTuple):
    """A failure that lets a request through."""

    guard: Definition
    site: Site
    """The line on which the error is caught or assigned."""
    text: str
    """The call that can fail."""
    failing: Site
    allowed: Site
    """Where the request is then let through."""
    answers: bool
    """The function gives the allowing answer, rather than doing the guarded work itself."""
