"""Mass properties: what looks wrong in them, what an engine accepts, and added loads."""

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pinocchio as pin

from poise.arrays import Array
from poise.description.files import choices
from poise.description.tree import Link, Tree
from poise.errors import PoiseError

_DENSEST = 5000.0  # kg/m³. Robots are mostly air, plastic and aluminium.
_SMALLEST_GYRATION = 1e-3  # m


def combined(tree: Tree, links: Iterable[str], poses: Mapping[str, Array]) -> pin.Inertia:
    """Return links as one rigid body, in the frame that their ``poses`` are given in."""
    total = pin.Inertia.Zero()
    for name in links:
        link = tree.links[name]
        total += pin.SE3(poses[name]).act(link.spatial_inertia())
    return total


def _spreads(link: Link) -> tuple[Array, Array]:
    """Return the second moments of mass along the principal axes, and those axes.

    A body can exist if and only if none is negative.
    """
    moments, axes = np.linalg.eigh(link.inertia)
    return moments.sum() / 2 - moments, axes


def physical(link: Link) -> Link:
    """Return the link itself, or with the nearest inertia that a real body can have."""
    spreads, axes = _spreads(link)
    least = 1e-6 * spreads.max()
    if least < 1e-14 * link.mass:  # Zero, or zero but for an exporter's rounding.
        least = link.mass * _SMALLEST_GYRATION**2
    if spreads.min() >= least:
        return link
    spreads = np.maximum(spreads, least)
    return dataclasses.replace(link, inertia=axes @ np.diag(spreads.sum() - spreads) @ axes.T)


def with_payload(tree: Tree, link: str, mass: float, position: Array | Sequence[float]) -> Tree:
    """Return a tree with a point mass in kg fixed at a position in a link's frame, in m."""
    if link not in tree.links:
        raise PoiseError(f"There is no link '{link}' for the payload. {choices(link, tree.links)}")
    point = np.asarray(position, dtype=float)
    if not 0 <= mass < 1e6 or point.shape != (3,) or not np.all(np.abs(point) < 1e3):
        raise PoiseError("Give the payload a mass of zero or more in kg, and x, y and z in m.")
    old = tree.links[link]
    new = old.spatial_inertia() + pin.Inertia(mass, point, np.zeros((3, 3)))
    loaded = dataclasses.replace(old, mass=new.mass, com=new.lever.copy(), inertia=new.inertia)
    return dataclasses.replace(tree, links={**tree.links, link: loaded})


def extent(tree: Tree) -> float:
    """Return the diagonal of the box around the links' frames and centres of mass, in m."""
    poses = tree.poses()
    places = [pose[:3, 3] for pose in poses.values()]
    places += [(poses[name] @ np.append(link.com, 1))[:3] for name, link in tree.links.items()]
    return float(np.linalg.norm(np.ptp(places, axis=0)))


def mass_warnings(tree: Tree) -> list[str]:
    """Say which masses and inertias are implausible."""
    size = extent(tree)
    impossible, points, huge = [], [], []
    solid_mass = volume = 0.0
    for name, link in tree.links.items():
        if (
            link.mass < 0.002 * tree.mass
            and np.abs(link.inertia).max() < 1e-3 * tree.mass * size**2
        ):
            continue  # A marker frame: too light to matter.
        spreads, _ = _spreads(link)
        if spreads.min() < -1e-3 * abs(spreads.max()):
            impossible.append(name)
        elif spreads.max() <= 0:
            points.append(name)
        elif spreads.max() > link.mass * size**2 > 0 or not link.mass:
            huge.append(name)
        elif spreads.min() > 1e-4 * spreads.max():
            solid_mass += link.mass
            volume += math.sqrt(np.prod(12 * spreads / link.mass))  # Of the box with that inertia.
    found = [
        f"The inertia of {', '.join(map(repr, names))} {problem}. Check its <inertia> tag."
        for names, problem in (
            (impossible, "is not physical: one moment is negative or exceeds the other two's sum"),
            (points, "is zero"),
            (huge, "is implausibly large for its mass on a robot of this size"),
        )
        if names
    ]
    if solid_mass > tree.mass / 2 and solid_mass > _DENSEST * volume:
        found.append(
            f"The mass of {tree.mass:.4g} kg is implausible: with these inertias the parts have a "
            f"density of about {solid_mass / volume:.0f} kg/m³. A CAD export may have taken them "
            "for solid steel. Weigh the robot, and check the inertias."
        )
    return found
