"""goalint tells whether a change met its goal or only moved its metric."""

__version__ = "0.1.0"
