"""`python -m coopjax`."""

import sys

from coopjax.cli import main

if __name__ == "__main__":
    sys.exit(main())
