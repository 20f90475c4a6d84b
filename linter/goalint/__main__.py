"""The `goalint` program."""

import gc
import os
import sys


def main() -> None:
    # `python -m` puts the current folder first, where the analysed repository could plant a `yaml.py`.
    here = os.getcwd()
    sys.path[:] = [entry for entry in sys.path if entry not in ("", here)]

    from goalint.cli.commands.root import run

    try:
        run()
    finally:
        # The interpreter would otherwise go through every object once more as it exits.
        gc.freeze()


if __name__ == "__main__":
    main()
