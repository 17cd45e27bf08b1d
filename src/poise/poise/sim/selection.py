"""The joints that a word in a scenario stands for."""

from poise.description.robot import Robot
from poise.errors import PoiseError


def select_joints(robot: Robot, word: str) -> list[int]:
    """Return the places in ``robot.joint_names`` of a joint, or of a group such as ``wheels``."""
    names = robot.joint_names
    groups = {"all": names}
    if robot.wheels:
        left, right = robot.wheels.left.joint, robot.wheels.right.joint
        groups |= {"wheels": [left, right], "left_wheel": [left], "right_wheel": [right]}
    if robot.legs:
        groups["legs"] = list(robot.legs.actuated)
    if robot.humanoid:
        groups["legs"] = [n for foot in robot.humanoid.feet for n in foot.joints if n in names]
    groups = {name: [name] for name in names} | groups
    if word not in groups:
        raise PoiseError(
            f"The scenario names '{word}', which is no driven joint of {robot.name}. "
            f"Use one of: {', '.join(groups)}."
        )
    return [names.index(name) for name in groups[word]]
