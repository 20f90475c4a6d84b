"""Holds one promise of a plan against what the change wrote. Each kind of thing that can be promised has a module."""
