"""Install conda-forge packages: ``python conda_prefix.py PREFIX SPEC...``.

This is the one file of the set-up that needs more than the standard library (py-rattler).
"""

import asyncio
import os
import sys

import rattler


async def install(prefix: str, specs: list[str]) -> None:
    """Make ``prefix`` hold a solution of ``specs`` for this computer."""
    records = await rattler.solve(
        ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], sys.argv[2:]))
    # rattler's threads can outlive the install, and then abort Python while it shuts down.
    os._exit(0)
