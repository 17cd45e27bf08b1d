"""A ``Tree`` as a Pinocchio model."""

from collections.abc import Mapping, Sequence

import numpy as np
import pinocchio as pin

from poise.arrays import GRAVITY, Array
from poise.description.tree import Joint, Tree

_ONE_JOINT = """<robot name="r"><link name="a"/><link name="b"/>
<joint name="j" type="{kind}"><parent link="a"/><child link="b"/><axis xyz="{axis}"/>
<limit effort="1" velocity="1"/></joint></robot>"""


def build_model(tree: Tree, *, floating: bool) -> pin.Model:
    """Return the model, with its joints in the order of ``tree.movable``.

    Every link has a ``BODY`` frame of its name. A floating base is joint 1. Mimic joints are
    joints like any other, loops are open, and rotor inertia is the model's ``armature``.
    """
    model = pin.Model()
    model.name = tree.name
    model.gravity.linear = np.array([0.0, 0.0, -GRAVITY])
    carrier = 0
    if floating:
        carrier = model.addJoint(0, pin.JointModelFreeFlyer(), pin.SE3.Identity(), "root_joint")
    frames = {tree.root: _add_link(model, tree, tree.root, carrier, pin.SE3.Identity(), 0)}
    for joint in tree.joints.values():
        parent = model.frames[frames[joint.parent]]
        carrier, placement = parent.parentJoint, parent.placement * pin.SE3(joint.pose_in_parent)
        if joint.kind != "fixed":
            carrier = model.addJoint(carrier, _joint_model(joint), placement, joint.name)
            placement = pin.SE3.Identity()
        frames[joint.child] = _add_link(
            model, tree, joint.child, carrier, placement, frames[joint.parent]
        )
    _set_limits(model, [tree.joints[name] for name in tree.movable])
    return model


def _joint_model(joint: Joint) -> pin.JointModel:
    # The bindings can't give a continuous joint an axis; the URDF parser can, and it also picks
    # the faster types for joints along x, y or z.
    axis = " ".join(map(repr, joint.axis.tolist()))
    model = pin.buildModelFromXML(_ONE_JOINT.format(kind=joint.kind, axis=axis))
    return pin.JointModel(model.joints[1])


def _add_link(
    model: pin.Model, tree: Tree, name: str, carrier: int, placement: pin.SE3, parent_frame: int
) -> int:
    link = tree.links[name]
    model.appendBodyToJoint(carrier, link.spatial_inertia(), placement)
    return model.addFrame(pin.Frame(name, carrier, parent_frame, placement, pin.FrameType.BODY))


def _set_limits(model: pin.Model, joints: Sequence[Joint]) -> None:
    for index, joint in enumerate(joints, model.njoints - len(joints)):
        row, place = model.idx_vs[index], model.idx_qs[index]
        model.effortLimit[row], model.velocityLimit[row] = joint.effort, joint.velocity
        model.damping[row], model.armature[row] = joint.damping, joint.rotor_inertia
        if joint.kind == "continuous":
            model.lowerPositionLimit[place : place + 2] = -1.01
            model.upperPositionLimit[place : place + 2] = 1.01
        else:
            model.lowerPositionLimit[place] = joint.lower
            model.upperPositionLimit[place] = joint.upper


def configuration(
    model: pin.Model,
    positions: Mapping[str, float],
    *,
    base_position: Array | Sequence[float] = (0.0, 0.0, 0.0),
    base_orientation: Array | Sequence[float] = (0.0, 0.0, 0.0, 1.0),
) -> Array:
    """Return Pinocchio's ``q``. Joints left out are at zero, and the orientation is xyzw."""
    q = pin.neutral(model)
    for name, place, size in list(zip(model.names, model.idx_qs, model.nqs, strict=True))[1:]:
        angle = positions.get(name, 0.0)
        if size == 7:
            q[:3], q[3:7] = base_position, base_orientation
        else:
            q[place : place + size] = (np.cos(angle), np.sin(angle)) if size == 2 else angle
    return q
