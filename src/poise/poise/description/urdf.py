"""From URDF elements to a checked ``Tree``."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import cast
from xml.etree.ElementTree import Element

import numpy as np
import pinocchio as pin

from poise.arrays import Array
from poise.description.files import choices
from poise.description.shapes import why_unusable
from poise.description.source import UNFOUND, Finder
from poise.description.tree import Joint, JointKind, Link, Mimic, Shape, Tree
from poise.errors import PoiseError

MOST_LINKS = 1000

_LARGEST_NUMBER = 1e6  # Of a length, mass or inertia. Limits may be any size.
_ENDLESS = 100.0  # A range of more radians than this is a way to say "continuous".
_MESHES_NAMED = 3
_KINDS = ("fixed", "revolute", "continuous", "prismatic")
_SIZES = {
    "box": [("size", 3)],
    "cylinder": [("radius", 1), ("length", 1)],
    "sphere": [("radius", 1)],
}


def numbers(text: str, count: int, what: str, largest: float = _LARGEST_NUMBER) -> Array:
    """Return the ``count`` numbers in an attribute; ``what`` names it in the error."""
    try:
        values = np.array([float(word) for word in text.split()])
    except ValueError:
        values = np.array([])
    if len(values) != count or not np.all(np.abs(values) <= largest):
        wanted = "one number" if count == 1 else f"{count} numbers with spaces between them"
        raise PoiseError(
            f"{what} is {text!r:.80}. Write {wanted}, in SI units and with a point for decimals."
        )
    return values


def pose_from(xyz: Array, rpy: Array) -> Array:
    """Return a URDF origin as a matrix, shape (4, 4)."""
    return pin.SE3(pin.rpy.rpyToMatrix(*rpy), xyz).homogeneous


def build_tree(robot: Element, finder: Finder, warnings: list[str]) -> Tree:
    """Read the links and joints under ``<robot>``, and add what looks wrong to ``warnings``."""
    link_elements, joint_elements = _by_name(robot, "link"), _by_name(robot, "joint")
    if robot.tag != "robot" or not link_elements:
        raise PoiseError("it has no <robot> with a <link> in it. Give a URDF or xacro file.")
    if len(link_elements) > MOST_LINKS:
        raise PoiseError(
            f"it has {len(link_elements)} links, and the limit is {MOST_LINKS}. "
            "Merge the parts that are fixed to each other."
        )
    shapes = _ShapeReader(robot, finder)
    links = {name: _link(name, element, shapes) for name, element in link_elements.items()}
    ends = {
        name: (_end(name, element, "parent", links), _end(name, element, "child", links))
        for name, element in joint_elements.items()
    }
    joined = [link for pair in ends.values() for link in pair]
    joints = []
    for name, (parent, child) in ends.items():
        if joint_elements[name].get("type") == "floating" and joined.count(parent) == 1:
            del links[parent]  # The world. poise lets the root float anyway.
        else:
            joints.append(_joint(name, joint_elements[name], parent, child))
    missing = list(shapes.missing.items())
    for mesh, (link, why) in missing[:_MESHES_NAMED]:
        warnings.append(f"The mesh {mesh} of link '{link}' {why}, and is left out.")
    if rest := dict.fromkeys(f"'{link}'" for _, (link, _) in missing[_MESHES_NAMED:]):
        warnings.append(f"More meshes are left out, of the links {', '.join(rest)}.")
    return _connect(robot.get("name", "robot"), links, joints)


def _by_name(robot: Element, tag: str) -> dict[str, Element]:
    found = {}
    for element in robot.findall(tag):
        name = element.get("name")
        if not name:
            raise PoiseError(f"a <{tag}> has no name. Give it one.")
        if name in found:
            raise PoiseError(f"two {tag}s are named '{name}'. Rename one.")
        found[name] = element
    return found


def _attribute(
    element: Element | None, key: str, default: str, owner: str, largest: float = _LARGEST_NUMBER
) -> Array:
    """Return an attribute's numbers, as many as ``default`` has."""
    text = default if element is None else element.get(key, default)
    tag = "" if element is None else element.tag
    return numbers(text, len(default.split()), f"<{tag} {key}> of {owner}", largest)


def _origin(element: Element, owner: str) -> Array:
    origin = element.find("origin")
    return pose_from(*(_attribute(origin, key, "0 0 0", owner) for key in ("xyz", "rpy")))


class _ShapeReader:
    def __init__(self, robot: Element, finder: Finder) -> None:
        self.missing: dict[str, tuple[str, str]] = {}  # For each mesh, its link and the reason.
        self._finder = finder
        self._colours = {
            material.get("name"): colour
            for material in robot.iter("material")
            if (colour := material.find("color")) is not None
        }

    def read(self, link: str, elements: list[Element]) -> Iterator[Shape]:
        owner = f"link '{link}'"
        for element in elements:
            geometry = element.find("geometry/*")
            if geometry is None:
                continue
            pose, colour = _origin(element, owner), self._colour(element.find("material"), owner)
            if geometry.tag == "mesh":
                written = geometry.get("filename", "")
                scale = tuple(_attribute(geometry, "scale", "1 1 1", owner).tolist())
                mesh = self._finder.file(written)
                if why := why_unusable(mesh) if mesh else "was not found":
                    self.missing.setdefault(written.replace(UNFOUND, "package://"), (link, why))
                else:
                    yield Shape("mesh", scale, pose, mesh, colour)
                continue
            kind = "cylinder" if geometry.tag == "capsule" else geometry.tag
            if kind not in _SIZES:
                raise PoiseError(
                    f"{owner} has a <{kind}> shape. {choices(kind, [*_SIZES, 'mesh'])}"
                )
            size = np.concatenate(
                [
                    numbers(geometry.get(key, ""), count, f"<{kind} {key}> of {owner}")
                    for key, count in _SIZES[kind]
                ]
            )
            if size.min() < 0:
                raise PoiseError(f"a <{kind}> of {owner} has a negative size. Make it positive.")
            if size.min() > 0:
                yield Shape(kind, tuple(size.tolist()), pose, None, colour)  # type: ignore[arg-type]

    def _colour(self, material: Element | None, owner: str) -> tuple[float, ...] | None:
        if material is None:
            return None
        colour = material.find("color")
        if colour is None:
            colour = self._colours.get(material.get("name"))
        if colour is None:
            return None
        try:
            return tuple(np.clip(_attribute(colour, "rgba", "1 1 1 1", owner), 0, 1).tolist())
        except PoiseError:  # ROS's own parser passes over a bad colour too.
            return None


def _link(name: str, element: Element, shapes: _ShapeReader) -> Link:
    owner = f"link '{name}'"
    mass, com, inertia = 0.0, np.zeros(3), np.zeros((3, 3))
    if (inertial := element.find("inertial")) is not None and len(inertial):
        stated = inertial.find("mass")
        text = "" if stated is None else stated.get("value", "")
        mass = float(numbers(text, 1, f"<mass value> of {owner}")[0])
        if mass < 0:
            raise PoiseError(f"{owner} has a negative mass, {mass:g} kg. Give its real mass.")
        pose, tensor = _origin(inertial, owner), inertial.find("inertia")
        keys = ("ixx", "ixy", "ixz", "ixy", "iyy", "iyz", "ixz", "iyz", "izz")
        entries = np.reshape([_attribute(tensor, key, "0", owner) for key in keys], (3, 3))
        com, inertia = pose[:3, 3].copy(), pose[:3, :3] @ entries @ pose[:3, :3].T
    collisions = tuple(shapes.read(name, element.findall("collision")))
    visuals = tuple(shapes.read(name, element.findall("visual")))
    return Link(name, mass, com, inertia, collisions, visuals)


def _end(joint: str, element: Element, end: str, links: Mapping[str, Link]) -> str:
    tag = element.find(end)
    link = "" if tag is None else tag.get("link", "")
    if link not in links:
        raise PoiseError(
            f"the {end} of joint '{joint}' is '{link}', which is not a link. {choices(link, links)}"
        )
    return link


def _joint(name: str, element: Element, parent: str, child: str) -> Joint:
    owner, kind = f"joint '{name}'", element.get("type", "").strip()
    if kind not in _KINDS:
        raise PoiseError(f"{owner} has the type '{kind}'. {choices(kind, _KINDS)}")
    pose = _origin(element, owner)
    if kind == "fixed":
        return Joint(name, "fixed", parent, child, pose, np.array([1.0, 0.0, 0.0]))
    axis = _attribute(element.find("axis"), "xyz", "1 0 0", owner)
    if np.linalg.norm(axis) < 1e-9:
        raise PoiseError(f'the axis of {owner} is zero. Give a direction, such as xyz="0 1 0".')
    lower, upper, effort, velocity = (
        float(_attribute(element.find("limit"), key, "0", owner, np.inf)[0])
        for key in ("lower", "upper", "effort", "velocity")
    )
    damping, friction = (
        float(_attribute(element.find("dynamics"), key, "0", owner)[0])
        for key in ("damping", "friction")
    )
    if min(damping, friction) < 0:
        raise PoiseError(f"{owner} has negative damping or friction. Make it zero or more.")
    if kind == "continuous" or lower == upper == 0:
        lower, upper = -np.inf, np.inf
    joint = Joint(
        name,
        cast(JointKind, kind),
        parent,
        child,
        pose,
        axis / np.linalg.norm(axis),
        effort=effort if effort > 0 else np.inf,
        velocity=velocity if velocity > 0 else np.inf,
        damping=damping,
        friction=friction,
        mimic=_mimic(element.find("mimic"), owner),
        has_motor=effort > 0,
    )
    return with_range(joint, lower, upper)


def with_range(joint: Joint, lower: float, upper: float) -> Joint:
    """Return a movable joint with these limits, and of the kind that they imply."""
    if lower > upper:
        raise PoiseError(
            f"the lower limit of joint '{joint.name}', {lower:g}, is above its upper one, "
            f"{upper:g}. Swap them."
        )
    if joint.kind == "prismatic":
        return dataclasses.replace(joint, lower=lower, upper=upper)
    if lower < -_ENDLESS / 2 and upper > _ENDLESS / 2:
        return dataclasses.replace(joint, kind="continuous", lower=-np.inf, upper=np.inf)
    return dataclasses.replace(joint, kind="revolute", lower=lower, upper=upper)


def _mimic(element: Element | None, owner: str) -> Mimic | None:
    if element is None:
        return None
    multiplier = float(_attribute(element, "multiplier", "1", owner)[0])
    offset = float(_attribute(element, "offset", "0", owner)[0])
    return Mimic(element.get("joint", ""), multiplier, offset)


def _connect(name: str, links: Mapping[str, Link], joints: list[Joint]) -> Tree:
    above: dict[str, Joint] = {}
    for joint in joints:
        if (other := above.setdefault(joint.child, joint)) is not joint:
            raise PoiseError(
                f"link '{joint.child}' is the child of both '{other.name}' and '{joint.name}', but "
                "a URDF must be a tree. Remove one, and give it under 'loops' in a robot file."
            )
    roots = [link for link in links if link not in above]
    if len(roots) > 1:
        raise PoiseError(f"the links {roots[:10]} have no parent. Join all but one with joints.")
    ordered: dict[str, Joint] = {}
    waiting = [joint for joint in reversed(joints) if joint.parent in roots]
    while waiting:
        last = waiting.pop()
        ordered[last.name] = last
        waiting += [joint for joint in reversed(joints) if joint.parent == last.child]
    if cycle := [joint.name for joint in joints if joint.name not in ordered]:
        raise PoiseError(f"the joints {cycle[:10]} form a ring. Check their parents and children.")
    for joint in joints:
        if joint.mimic:
            ordered[joint.name] = dataclasses.replace(joint, mimic=_first_leader(joint, ordered))
    return Tree(name, roots[0], links, ordered)


def _first_leader(joint: Joint, joints: Mapping[str, Joint]) -> Mimic:
    """Follow a chain of mimic joints to the one that leads them all."""
    found = Mimic(joint.name, 1.0, 0.0)
    for _ in joints:
        leader = joints.get(found.leader)
        if leader is None or leader.kind == "fixed":
            break
        if (step := leader.mimic) is None:
            return found
        scale = found.multiplier
        found = Mimic(step.leader, scale * step.multiplier, scale * step.offset + found.offset)
    raise PoiseError(
        f"joint '{joint.name}' mimics '{found.leader}', which is not a joint that moves by itself. "
        "Correct its <mimic> tag."
    )
