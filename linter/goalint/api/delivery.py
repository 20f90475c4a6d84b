"""The public API for whether the behaviour that a change claims is there."""

from goalint.analyses.claims.delivery import Claim as DeliveryClaim
from goalint.analyses.delivery.delivered import delivered_stubs
from goalint.analyses.delivery.model import Stub, StubKind
from goalint.analyses.delivery.unwired import Leftover, unwired_code
from goalint.analyses.delivery.wiring import Unwired

__all__ = ["DeliveryClaim", "Leftover", "Stub", "StubKind", "Unwired", "delivered_stubs", "unwired_code"]
