"""``python -m poise``."""

import sys

from poise.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
