"""What it takes of a humanoid's motors to stand."""

import numpy as np
import pinocchio as pin

from poise.arrays import GRAVITY
from poise.description.humanoid.parts import Foot
from poise.description.robot import Stance
from poise.description.tree import Tree

_UP = np.array([0.0, 0.0, 1.0])


class Statics:
    """The torques that hold a stance against gravity.

    Attributes:
        com_height: Above the ground, in m.
    """

    def __init__(self, tree: Tree, stance: Stance, feet: tuple[Foot, Foot]) -> None:
        self._tree, self._feet = tree, feet
        root = pin.XYZQUATToSE3(np.r_[stance.base_position, stance.base_orientation]).homogeneous
        self._poses = {
            name: root @ pose for name, pose in tree.poses(stance.joint_positions).items()
        }
        self._centres = {
            name: (self._poses[name] @ [*link.com, 1.0])[:3] for name, link in tree.links.items()
        }
        self.com_height = float((root @ [*tree.com(stance.joint_positions), 1.0])[2])

    def knee_use(self) -> float:
        """Return the share of a knee's torque limit that standing on that leg takes."""
        return max(self._use(foot.knee, 1.0) for foot in self._feet)

    def warnings(self) -> list[str]:
        """Say which joints are too weak to stand with, or else to walk with."""
        legs = [name for foot in self._feet for name in foot.joints]
        for names, share, outcome in (
            (self._tree.movable, 0.5, "can't carry the robot"),
            (legs, 1.0, "can't carry the robot on one leg, so it can stand but not walk"),
        ):
            weak = [
                f"'{name}' needs {self._torque(name, share):.3g} N m and has "
                f"{self._tree.joints[name].effort:.3g}"
                for name in names
                if self._tree.joints[name].mimic is None and self._use(name, share) > 1
            ]
            if weak:
                return [
                    f"The torque limits {outcome}: {'; '.join(weak[:4])}. Check the effort limits "
                    "and the masses in the URDF."
                ]
        return []

    def default_efforts(self) -> dict[str, float]:
        """Return a plausible limit, in N m or N, for each driven joint that has none."""
        tree = self._tree
        scale = tree.mass * GRAVITY * self._feet[0].leg_length
        legs = {name for foot in self._feet for name in foot.joints}
        efforts = {}
        for name in tree.movable:
            joint = tree.joints[name]
            if np.isfinite(joint.effort) or joint.mimic is not None:
                continue
            origin = self._poses[joint.child][:3, 3]
            held_level = GRAVITY * sum(
                tree.links[link].mass
                * (1 if joint.kind == "prismatic" else np.linalg.norm(self._centres[link] - origin))
                for link in tree.below(joint.child)
            )
            efforts[name] = float(0.6 * scale if name in legs else 4 * held_level + 0.01 * scale)
        return efforts

    def _use(self, name: str, share: float) -> float:
        return self._torque(name, share) / self._tree.joints[name].effort

    def _torque(self, name: str, share: float) -> float:
        """Return the size of a joint's torque when a foot below it bears a share of the weight."""
        tree, joint = self._tree, self._tree.joints[name]
        pose = self._poses[joint.child]
        loads = [(-tree.links[link].mass, self._centres[link]) for link in tree.below(joint.child)]
        loads += [
            (share * tree.mass, (self._poses[foot.link] @ foot.sole_in_link)[:3, 3])
            for foot in self._feet
            if name in foot.joints
        ]
        axis = pose[:3, :3] @ joint.axis
        if joint.kind == "prismatic":
            return float(GRAVITY * abs(axis[2] * sum(mass for mass, _ in loads)))
        moment = sum(mass * (point - pose[:3, 3]) for mass, point in loads)
        return float(GRAVITY * abs(axis @ np.cross(moment, _UP)))
