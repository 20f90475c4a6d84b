"""The public API for rules on whether a removal was finished: counts, stale surfaces and dead replacements."""

from goalint.fates.counts import Metric, metric_of, miscounts
from goalint.fates.leftovers import nearest_key, stale_mentions
from goalint.fates.replacements import DeadReplacement, dead_replacements

__all__ = ["DeadReplacement", "Metric", "dead_replacements", "metric_of", "miscounts", "nearest_key", "stale_mentions"]
