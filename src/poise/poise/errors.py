"""The one exception that bad input raises."""


class PoiseError(Exception):
    """Input that poise can't use. The message names the cause and the fix."""
