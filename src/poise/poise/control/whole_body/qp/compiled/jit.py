"""How the kernels are compiled, cached and bound to their arrays."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# NaN must stay NaN, so fast maths may only reorder. Nothing allocates, so no references are
# counted, which saves much of the time to compile and to run.
_OPTIONS = {
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


def helper(function: Function) -> Function:
    """Mark a function that only compiled code calls."""
    # Left to itself, numba would compile it again for each constant that it is called with.
    return register_jitable(**_OPTIONS)(function)


def kernel(function: Function) -> Function:
    """Mark a function that Python calls, and cache it on disk if there is anywhere to write."""
    try:
        return numba.njit(function, cache=True, **_OPTIONS)
    except RuntimeError:
        return numba.njit(function, **_OPTIONS)


def bind(function: Any, *arguments: object, later: tuple[object, ...] = ()) -> Callable[..., Any]:
    """Compile a kernel now, and return its machine code with the first arguments filled in.

    The result bypasses numba's dispatcher, so calling it can never start a compilation.

    Args:
        later: Examples of the arguments that each call adds.
    """
    signature = tuple(numba.typeof(argument) for argument in (*arguments, *later))
    return partial(function.compile(signature), *arguments)
