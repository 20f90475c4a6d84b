"""The public API for how far a change carries out a plan. `Change.deliveries` gives these."""

from goalint.analyses.plans.delivery import Delivery
from goalint.analyses.plans.outcomes.model import Status as StepStatus
from goalint.analyses.plans.progress import Progress, Row

__all__ = ["Delivery", "Progress", "Row", "StepStatus"]
