"""A wheeled robot's control loop as C99, and its linear model as JSON and for MATLAB.

The sources in ``c`` follow ``loop``, ``safety``, ``estimation`` and ``control.balance`` file by
file. Their tunings and named constants are read from those modules at each export. Any other
change there must be made in the C as well, and test/export fails until it is.
"""

from poise.export.folder import export

__all__ = ["export"]
