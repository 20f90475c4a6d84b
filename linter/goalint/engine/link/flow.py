"""The value flow's names, for the modules that import them from here."""

from goalint.engine.flow.values.functions import flow_of
from goalint.engine.flow.values.results import Event, Flow, Guard

__all__ = ["Event", "Flow", "Guard", "flow_of"]
