"""The bounds on input and work. Past one, goalint reports a gap or a template with a hole, never a pass."""

FILE_BYTES = 5_000_000
"""The largest file that is parsed."""

NESTING = 400
"""How deep expressions and statements may nest."""

STRING_LENGTH = 4096
"""The longest string that is folded; the rest of a longer one becomes a hole."""

ALTERNATIVES = 256
"""How many values one expression may stand for."""

SOLVER_STEPS = 400_000
"""How many steps the solver may spend on one value."""

RECURSION = 12_000
"""The interpreter's recursion limit, which leaves room for the bounds above."""
