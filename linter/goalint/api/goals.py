"""The public API for rules on whether a removal was finished: counts, stale surfaces and dead replacements."""

from goalint.analyses.key_status.counts import KeyCounts as Metric
from goalint.analyses.key_status.counts import metric_of, miscounts
from goalint.analyses.key_status.leftovers import nearest_key, stale_mentions
from goalint.analyses.key_status.replacements import DeadReplacement, dead_replacements

__all__ = ["DeadReplacement", "Metric", "dead_replacements", "metric_of", "miscounts", "nearest_key", "stale_mentions"]
