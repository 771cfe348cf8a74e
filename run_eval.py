"""The same as `coopjax eval`."""

import sys

from coopjax.cli import main

if __name__ == "__main__":
    sys.exit(main(["eval", *sys.argv[1:]]))
