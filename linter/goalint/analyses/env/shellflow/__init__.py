"""Finds what a shell script reads, writes and launches, by abstract interpretation. Nothing is run.

    key="APP_$1"; [ -n "$2" ] && key=APP_PORT    # key is one of "APP_{?}" and "APP_PORT"
    echo "${!key}"                               # reads both

There is one state (`state`), in which each variable has a set of templates (`values`). Both sides of a branch are
followed and their states are joined. A variable that the script may not have set is a read of the environment.

`interpreter` is the entry point. It builds on `control` (compound commands), `commands` (simple ones) and `expansion`
(words), which all act on an `AbstractShell`. What does not depend on this kind of state is in `engine.shell`.
"""
