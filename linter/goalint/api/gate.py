"""The gate itself, for rules: how a change loosens the policy or goalint's invocation, and what its waivers did."""

from goalint.invocations.hosts import Host, host_of
from goalint.invocations.loosening import compare_invocations
from goalint.policy.loosening import Loosening, PolicyDifference
from goalint.snapshot.trees import EXECUTABLE, SUBMODULE, SYMLINK
from goalint.spelling import nearest
from goalint.waivers.ledger import Kind, Ledger, Refusal, ledger_of
from goalint.waivers.suppressions import Suppression

__all__ = [
    "EXECUTABLE",
    "SUBMODULE",
    "SYMLINK",
    "Host",
    "Kind",
    "Ledger",
    "Loosening",
    "PolicyDifference",
    "Refusal",
    "Suppression",
    "compare_invocations",
    "host_of",
    "ledger_of",
    "nearest",
]
