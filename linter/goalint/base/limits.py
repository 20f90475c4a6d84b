"""The bounds on input and work. Past one, goalint reports a gap or a value with a hole, never a pass.

A *step* is the solver's unit of work. Each question that is put to it gets one of the budgets below.
"""

FILE_BYTES = 5_000_000
"""The largest file that is parsed."""

NESTING = 400
"""How deep expressions and statements may nest."""

STRING_LENGTH = 4096
"""The longest string that is folded; the rest of a longer one becomes a hole."""

ALTERNATIVES = 256
"""How many combinations of values one operation is folded for."""

CHOICES = 4096
"""How many keys one read may stand for."""

TERM_SIZE = 60_000
"""How many parts one value may have."""

SOLVER_DEPTH = 600
"""How long a chain of constants and return values is followed."""

SUPPLY_DEPTH = 8
"""Through how many callers and stores to fields the solver looks for what fills a hole, such as a parameter."""

SUPPLY_STEPS = 12_000
"""How many steps may be spent on listing the values of a hole in that way."""

WORD_STEPS = 1_500
"""How many may be spent on one word of a command line, or one entry of a child's environment."""

EVENT_STEPS = 40_000
"""How many may be spent on telling whether one call or assignment involves the environment."""

SOLVER_STEPS = 200_000
"""How many steps the solver may spend on one value."""

TREE_STEPS = 2_500_000
"""How many steps it may spend on one language of one tree. From then on, each value gets `LATE_STEPS`."""

LATE_STEPS = 2_000

MARKED_VALUES = 2_000
"""To how many values the mark on the environment, or on a key, is passed before that counts as an unexplained use."""

MARKED_CALL_DEPTH = 6
"""Through how many calls it is passed down before that does."""

CONSTANT_NODES = 200
"""How many parts an expression may have to be tried as a spelling of a key."""

QUOTED_LENGTH = 60
"""How much of an expression a message quotes."""

LOOK_BACK = 300
"""How many of the base's ancestors are searched for the commit in which a key's last reader vanished."""

RECURSION = 12_000
"""The interpreter's recursion limit, which leaves room for the bounds above."""
