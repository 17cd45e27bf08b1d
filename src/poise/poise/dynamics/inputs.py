"""Turn what a caller gives, by name or in order, into checked arrays."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from poise.arrays import Array
from poise.errors import PoiseError

Numbers: TypeAlias = Array | Sequence[float]
Values: TypeAlias = Numbers | Mapping[str, float]
"""One number a name: a sequence in the model's order, or a mapping that leaves out zeros."""

LARGEST = 1e12
"""No input may have a larger norm, so that no result overflows."""


def unknown_name(kind: str, name: object, choices: Iterable[str]) -> PoiseError:
    """Return the error for a name that the model lacks, with the names that it has."""
    return PoiseError(f"There is no {kind} {name!r}. Choose from: {', '.join(choices)}.")


def numbers(values: object, size: int, what: str, names: Sequence[str] = ()) -> Array:
    """Return a new array of ``size`` finite numbers, or say what is wrong with ``what``."""
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise PoiseError(f"The {what} must be {_wanted(size, names)} ({error}).") from None
    if array.shape != (size,):
        found = len(array) if array.ndim == 1 else f"shape {array.shape}"
        raise PoiseError(f"The {what} must be {_wanted(size, names)}; got {found}.")
    if not np.vdot(array, array) <= LARGEST * LARGEST:
        index = int(np.argmax(np.abs(array)))
        where = f" of {names[index]!r}" if names else ""
        raise PoiseError(
            f"The {what}{where} holds {array[index]}. Give finite numbers well below {LARGEST:g}."
        )
    return array


def _wanted(size: int, names: Sequence[str]) -> str:
    return f"{size} numbers" + (f", in the order {', '.join(names)}" if names else "")


def ordered(values: Values | None, names: Sequence[str], what: str) -> Array:
    """Return ``values`` in the order of ``names``, with zero for each one that is left out."""
    if values is None:
        return np.zeros(len(names))
    if isinstance(values, Mapping):
        for name in values.keys() - names:
            raise unknown_name("joint", name, names)
        values = [values.get(name, 0.0) for name in names]
    return numbers(values, len(names), what, names)


def named(names: Sequence[str], values: Sequence[float], what: str) -> dict[str, float]:
    """Pair names with values as a ROS message lists them: one for each name, or none at all."""
    if len(values) not in (0, len(names)):
        raise PoiseError(
            f"The {what} has {len(values)} values. Give none, or {len(names)}: one for each name "
            f"({', '.join(names) or 'none is given'})."
        )
    pairs = dict(zip(names, values, strict=False))
    if len(pairs) < len(values):
        raise PoiseError(f"A name comes twice in {', '.join(names)}. Give each once.")
    return pairs


def unit_quaternion(values: object, what: str) -> Array:
    """Return an xyzw quaternion scaled to unit norm. One that is far from it is refused."""
    quaternion = numbers(values, 4, what, "xyzw")
    norm = float(np.linalg.norm(quaternion))
    if abs(norm - 1.0) > 0.02:
        raise PoiseError(
            f"The {what} has norm {norm:.3g}. Give a unit quaternion as x, y, z, w; "
            "no rotation is 0, 0, 0, 1."
        )
    return quaternion / norm


def not_negative(value: float, what: str) -> float:
    """Return a finite number that is zero or more."""
    if not 0.0 <= value <= LARGEST:
        raise PoiseError(f"The {what} is {value}. Give a finite number, zero or more.")
    return value
