"""What a URDF says outside its links and joints: loops, friction, motors and the IMU."""

import dataclasses
import re
from xml.etree.ElementTree import Element

import numpy as np

from poise.arrays import Array
from poise.description.files import choices
from poise.description.tree import Loop, Tree
from poise.description.urdf import numbers
from poise.errors import PoiseError

_HINGES = ("revolute", "continuous", "ball", "universal", "revolute2")
_IMU = re.compile(
    r"(?<![a-z])imu|Imu|(?<![A-Z])IMU"
    r"|(?i:(?<![a-z])(mpu|bno|bmi|icm|adis)[-_]?\d{3}|lsm[69]ds)"  # The common chips.
)


def extended(tree: Tree, robot: Element) -> Tree:
    """Add to a tree what ``<gazebo>``, ``<transmission>`` and ``<ros2_control>`` say."""
    links, joints = dict(tree.links), dict(tree.joints)
    for tag in robot.findall("gazebo"):
        name = tag.get("reference", "")
        text = tag.findtext("mu1", "").strip() or tag.findtext(".//friction/ode/mu", "").strip()
        if name in links and text:
            friction = float(numbers(text, 1, f"<mu1> of link '{name}'", np.inf)[0])
            links[name] = dataclasses.replace(links[name], friction=max(friction, 0.0))
    driven = robot.findall("transmission/joint") + robot.findall(
        "ros2_control/joint[command_interface]"
    )
    for name in {tag.get("name", "") for tag in driven} & set(joints):
        joints[name] = dataclasses.replace(joints[name], has_motor=True)
    hinges = [tag for tag in robot.findall("gazebo/joint") if tag.get("type") in _HINGES]
    # A hinge to the world holds the robot on a test rig, and closes no loop in it.
    loops = tuple(
        _loop(tree, tag) for tag in hinges if tag.findtext("parent", "").strip() != "world"
    )
    return dataclasses.replace(tree, links=links, joints=joints, loops=loops)


def loop_at(tree: Tree, link_a: str, link_b: str, frame: str, point: Array) -> Loop:
    """Return the loop that is closed at zero joint angles, at a point in the link ``frame``."""
    poses = tree.poses()
    in_root = poses[frame] @ np.append(point, 1.0)
    in_a, in_b = (np.linalg.solve(poses[link], in_root)[:3] for link in (link_a, link_b))
    return Loop(link_a, link_b, in_a, in_b)


def _loop(tree: Tree, tag: Element) -> Loop:
    owner = f"the <gazebo> joint '{tag.get('name')}'"
    parent, child = (
        tag.findtext(end, "").strip().rpartition("::")[2] for end in ("parent", "child")
    )
    pose = tag.find("pose")
    frame = (None if pose is None else pose.get("relative_to")) or child
    if frame not in tree.links and frame in tree.joints:
        frame = tree.joints[frame].child
    frame = tree.root if frame == "__model__" else frame
    for link in (parent, child, frame):
        if link not in tree.links:
            raise PoiseError(f"{owner} names '{link}', not a link. {choices(link, tree.links)}")
    position = " ".join(tag.findtext("pose", "").split()[:3]) or "0 0 0"
    return loop_at(tree, parent, child, frame, numbers(position, 3, f"the position of {owner}"))


def imu_link(tree: Tree, robot: Element, warnings: list[str]) -> str:
    """Return the link that an IMU sensor or plugin names, or one named for it, or the root."""
    declared = []
    for tag in robot.findall("gazebo"):
        for sensor in tag.findall("sensor[@type='imu']"):
            declared.append(tag.get("reference", ""))
            turned = " ".join(sensor.findtext("pose", "").split()[3:])
            if re.search("[1-9]", turned):
                warnings.append(
                    f"The IMU sensor on '{declared[-1]}' has a turned <pose>, which poise leaves "
                    "out. Give the IMU a link of its own, on a fixed joint with that pose."
                )
        for plugin in tag.iter("plugin"):
            if "imu" in f"{plugin.get('name')} {plugin.get('filename')}".lower().replace(
                "simul", ""
            ):
                declared.append(plugin.findtext("bodyName", "").strip())
    named = [link for link in tree.links if _IMU.search(link)]
    # An IMU's case or bracket is often named for it too; the sensor is the innermost frame.
    named.sort(
        key=lambda link: (not re.fullmatch("imu(_link)?", link.lower()), len(tree.below(link)))
    )
    found = [link for link in declared if link in tree.links] or named or [tree.root]
    return min(found, key=lambda link: len(tree.chain(link)))
