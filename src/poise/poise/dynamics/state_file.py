"""A state written down as YAML or JSON."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BeforeValidator

from poise.description.files import Settings, read_yaml
from poise.dynamics.inputs import numbers
from poise.dynamics.model import BASE_ROWS, Model, State
from poise.errors import PoiseError


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"give a number, not {str(value).lower()}")
    return value


_Number: TypeAlias = Annotated[float, BeforeValidator(_not_a_switch)]


class StateFile(Settings):
    """The arguments of ``Model.state``, with the base's velocity as a list of its own."""

    version: Literal[1] = 1
    position: dict[str, _Number] | None = None
    velocity: dict[str, _Number] | None = None
    base_position: list[_Number] | None = None
    base_orientation: list[_Number] | None = None
    base_velocity: list[_Number] | None = None


def read_state(model: Model, path: Path) -> State:
    """Return the state that a file holds. What it leaves out is zero."""
    given = read_yaml(path, StateFile)
    base = given.model_dump(include={"base_position", "base_orientation"}, exclude_none=True)
    velocity = dict(given.velocity or {})
    try:
        if not model.floating and (base or given.base_velocity is not None):
            raise PoiseError("A fixed base can't move. Remove the base's keys, or let it float.")
        if given.base_velocity is not None:
            if velocity.keys() & BASE_ROWS:
                raise PoiseError("The base's velocity is given twice. Keep only 'base_velocity'.")
            twist = numbers(given.base_velocity, 6, "base velocity", BASE_ROWS)
            velocity.update(zip(BASE_ROWS, twist, strict=True))
        return model.state(given.position, velocity, **base)
    except PoiseError as error:
        raise PoiseError(f"{path}: {error}") from None
