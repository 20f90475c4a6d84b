"""The public API for metrics: how a pack adds one, and what the rules on claimed counts ask."""

from goalint.analyses.metrics.claims import Judgement, MetricClaim, Miscount
from goalint.analyses.metrics.model import Account, Item, ItemFate, ItemStatus, Metric

__all__ = ["Account", "Item", "ItemFate", "ItemStatus", "Judgement", "Metric", "MetricClaim", "Miscount"]
