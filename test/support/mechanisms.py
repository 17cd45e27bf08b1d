"""Mechanisms for the dynamics tests: generated trees, and small ones that can be solved by hand."""

from dataclasses import replace
from functools import cache

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from poise.description.read import describe_text
from poise.description.tree import Loop
from poise.dynamics import Model

_KINDS = ("revolute", "continuous", "prismatic", "revolute", "fixed")


def _text(values):
    return " ".join(repr(float(value)) for value in values)


def link(name, mass=1.0, com=(0, 0, 0), inertia=(0.01, 0.01, 0.01), rpy=(0, 0, 0), extra=""):
    """A URDF link; ``inertia`` is a diagonal or a matrix, and a mass of None leaves it out."""
    if mass is None:
        return f'<link name="{name}">{extra}</link>'
    matrix = np.diag(inertia) if np.ndim(inertia) == 1 else np.array(inertia)
    entries = " ".join(
        f'i{"xyz"[i]}{"xyz"[j]}="{float(matrix[i, j])!r}"' for i in range(3) for j in range(i, 3)
    )
    return (
        f'<link name="{name}"><inertial><origin xyz="{_text(com)}" rpy="{_text(rpy)}"/>'
        f'<mass value="{float(mass)!r}"/><inertia {entries}/></inertial>{extra}</link>'
    )


def joint(
    name,
    parent,
    child,
    xyz=(0, 0, 0),
    axis=(0, 1, 0),
    kind="revolute",
    rpy=(0, 0, 0),
    limits=(-3, 3),
    extra="",
):
    """A URDF joint."""
    if kind in ("revolute", "prismatic"):
        extra += f'<limit lower="{limits[0]}" upper="{limits[1]}" effort="50" velocity="20"/>'
    return (
        f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{_text(xyz)}" rpy="{_text(rpy)}"/><axis xyz="{_text(axis)}"/>{extra}</joint>'
    )


def urdf(*parts):
    return f'<robot name="mechanism">{"".join(parts)}</robot>'


def model_of(text, floating=False, **options):
    return Model(describe_text(text).tree, floating=floating, **options)


def arm_urdf(fore=None, elbow=""):
    """Links of 0.5 m and 0.4 m along x, turning about y. ``fore`` replaces the second link."""
    return urdf(
        link("base", 3.0, (0, 0, -0.1)),
        link("upper", 2.0, (0.3, 0, 0), (0.01, 0.05, 0.05)),
        fore or link("fore", 1.5, (0.25, 0, 0), (0.01, 0.03, 0.03)),
        link("hand", None),
        joint("shoulder", "base", "upper"),
        joint("elbow", "upper", "fore", (0.5, 0, 0), extra=elbow),
        joint("wrist", "fore", "hand", (0.4, 0, 0), kind="fixed"),
    )


def random_urdf(seed, joints, branching=0.3, kinds=_KINDS):
    """A tree with every kind of joint, oblique axes and inertias, and names out of order."""
    random = np.random.default_rng(seed)
    parts = []
    for index in range(joints + 1):
        second = random.uniform(0.002, 0.03, 3)
        turn = Rotation.from_rotvec(random.normal(size=3)).as_matrix()
        inertia = turn @ np.diag(second.sum() - second) @ turn.T
        com, rpy = random.uniform(-0.2, 0.2, 3), random.uniform(-1, 1, 3)
        parts.append(link(f"link{index}", random.uniform(0.3, 3), com, inertia, rpy))
    for index, label in enumerate(random.permutation(joints), start=1):
        parent = random.integers(index) if random.random() < branching else index - 1
        axis = random.normal(size=3) if random.random() < 0.6 else -np.eye(3)[random.integers(3)]
        parts.append(
            joint(
                f"joint{label}",
                f"link{parent}",
                f"link{index}",
                random.uniform(-0.3, 0.3, 3),
                axis / np.linalg.norm(axis),
                random.choice([kind for kind in kinds if index > 1 or kind != "fixed"]),
                random.uniform(-3, 3, 3),
                extra=f'<dynamics damping="{random.random()}" friction="{random.random()}"/>',
            )
        )
    return urdf(*(parts[index] for index in random.permutation(len(parts))))


@cache
def random_model(seed, joints, floating, rotors=False):
    tree = describe_text(random_urdf(seed, joints)).tree
    if rotors:
        geared = {name: replace(tree.joints[name], rotor_inertia=0.02) for name in tree.movable}
        tree = replace(tree, joints={**tree.joints, **geared})
    return Model(tree, floating=floating)


def random_state(model, random):
    step, velocity = random.uniform(-1.5, 1.5, (2, len(model.row_names)))
    return model.state(velocity=velocity).moved(step)


def over_random_states(floating=(False, True), rotors=(False, True), examples=20):
    """Run ``test(state, random)`` on generated trees of 1 to 9 joints."""

    def decorate(test):
        @settings(max_examples=examples, derandomize=True, deadline=None, database=None)
        @given(
            st.integers(0, 17),
            st.sampled_from(floating),
            st.sampled_from(rotors),
            st.integers(0, 2**32),
        )
        def run(tree, free, geared, seed):
            random = np.random.default_rng(seed)
            test(random_state(random_model(tree, 1 + tree % 9, free, geared), random), random)

        run.__name__ = test.__name__
        return run

    return decorate


def any_link(state, random):
    return str(random.choice(list(state.model.tree.links)))


def rate_of(quantity, state, acceleration=0.0, step=1e-6):
    """The time derivative of ``quantity(state)``, by central differences."""
    ahead, behind = (
        state.moved(state.v * dt).with_velocity(state.v + acceleration * dt) for dt in (step, -step)
    )
    return (np.asarray(quantity(ahead)) - quantity(behind)) / (2 * step)


def integrate(state, acceleration_of, duration, dt):
    """Follow ``acceleration_of(state, time)`` by the midpoint rule."""
    for time in np.arange(round(duration / dt)) * dt:
        middle = state.moved(state.v * dt / 2)
        middle = middle.with_velocity(state.v + acceleration_of(state, time) * dt / 2)
        velocity = state.v + acceleration_of(middle, time + dt / 2) * dt
        state = state.moved(middle.v * dt).with_velocity(velocity)
    return state


def five_bar(crank=0.15, rod=0.27, spacing=0.12):
    """Two branches that hang down at zero, with the loop that joins their tips."""
    parts = [link("base")]
    for side, x in (("rear", -spacing / 2), ("front", spacing / 2)):
        parts += [
            link(f"{side}_crank", 0.3, (0, 0, -crank / 2), (1e-3, 1e-3, 1e-4)),
            link(f"{side}_rod", 0.2, (0, 0, -rod / 2), (2e-3, 2e-3, 1e-4)),
            joint(f"{side}_hip", "base", f"{side}_crank", (x, 0, 0)),
            joint(f"{side}_knee", f"{side}_crank", f"{side}_rod", (0, 0, -crank)),
        ]
    tip = np.array([0.0, 0.0, -rod])
    return replace(
        describe_text(urdf(*parts)).tree, loops=(Loop("rear_rod", "front_rod", tip, tip),)
    )


def close(actual, expected, tolerance=1e-9):
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)
