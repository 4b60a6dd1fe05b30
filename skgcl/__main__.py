"""Lets ``python -m skgcl`` stand in for the ``skgcl`` command."""

import sys

from skgcl._cli import main

if __name__ == "__main__":
    sys.exit(main())
