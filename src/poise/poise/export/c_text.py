"""Python values as C99 source."""

import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

_WIDTH = 100
_SINGLE = np.finfo(np.float32)
_PLAIN = re.compile(r"[\w .+-]", re.ASCII)


def literal(value: Any) -> str:
    """Return a constant or an initializer.

    A float becomes single precision, a complex number a pair of those, and a mapping a struct.
    """
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float):
        return _single(value)
    if isinstance(value, complex):
        value = value.real, value.imag
    if isinstance(value, Mapping):
        return "{" + ", ".join(f".{key}={literal(item)}" for key, item in value.items()) + "}"
    return "{" + ", ".join(map(literal, value)) + "}"


def _single(value: float) -> str:
    if abs(value) > float(_SINGLE.max):
        return "INFINITY" if value > 0 else "-INFINITY"
    assert not math.isnan(value)
    return f"{np.float32(value if abs(value) > 1e-30 else 0.0)!s}f"


def _string(text: str) -> str:
    """Escape all but plain characters, so that no name can end the string or form a trigraph."""
    characters = text.encode().decode("latin-1")
    return '"' + "".join(c if _PLAIN.match(c) else f"\\{ord(c):03o}" for c in characters) + '"'


def define(name: str, value: Any) -> str:
    """Return a macro for a value, which holds no string unless it is one or a list of them."""
    text = literal(value)
    line = f"#define {name} ({text})" if text[0] == "-" else f"#define {name} {text}"
    if len(line) <= _WIDTH or text[0] != "{":
        return line
    if '"' in text:
        lines = ["{", *(f"    {literal(item)}," for item in value), "}"]
    else:
        lines = textwrap.wrap(text, _WIDTH - 6, break_on_hyphens=False)
    return " \\\n    ".join([f"#define {name}", *lines])


def identifiers(prefix: str, names: Sequence[str]) -> list[str]:
    """Return an identifier for each name. If two would be alike, all end in their index."""
    words = [[prefix, *re.findall("[A-Za-z0-9]+", name)] for name in names]
    plain = ["_".join(parts).upper() for parts in words]
    if len(set(plain)) == len(plain) and prefix not in plain:
        return plain
    return [f"{name}_{index}" for index, name in enumerate(plain)]
