"""What M, the bias and two foot Jacobians cost through poise.dynamics, against Pinocchio alone.

poise starts from plain arrays, so its time includes checking them and making the state. Pinocchio
reads the same URDF itself, and is handed a finished q and v. poise takes the Jacobians from the
work done for M, where the plain Pinocchio calls compute them anew.
"""

import argparse
import json
import sys
import time

import numpy as np
import pinocchio as pin

from poise import dynamics
from poise.description.read import describe_text
from support import example_path
from support.mechanisms import random_urdf

TARGET = 1.3
SIZES = (10, 20, 32, 50, 70, 100)
AXES = pin.LOCAL_WORLD_ALIGNED


def contenders(text, feet):
    """Return two functions that compute the same four arrays, and poise's other algorithms."""
    model = dynamics.Model(describe_text(text).tree, floating=True)
    raw = pin.buildModelFromXML(text, pin.JointModelFreeFlyer())
    data, random = raw.createData(), np.random.default_rng(0)
    position = random.uniform(-1, 1, len(model.joint_names))
    velocity = random.uniform(-1, 1, len(model.row_names))
    base, orientation = np.array([0.1, 0.2, 1.0]), np.array([0.1, 0.1, 0.7, 0.7])
    rows = [*range(6), *(model.row_names.index(name) for name in list(raw.names)[2:])]
    q = np.concatenate((base, orientation, position[np.array(rows[6:]) - 6]))
    v, (left, right) = velocity[rows], feet
    left_id, right_id = (raw.getFrameId(foot, pin.FrameType.BODY) for foot in feet)

    def poise():
        state = model.state(position, velocity, base_position=base, base_orientation=orientation)
        return (
            dynamics.mass_matrix(state),
            dynamics.bias(state),
            dynamics.jacobian(state, left),
            dynamics.jacobian(state, right),
        )

    def pinocchio():
        return (
            pin.crba(raw, data, q),
            pin.nonLinearEffects(raw, data, q, v),
            pin.computeFrameJacobian(raw, data, q, left_id, AXES),
            pin.computeFrameJacobian(raw, data, q, right_id, AXES),
        )

    mass, *others = poise()
    for ours, theirs in zip((mass[rows], *others), pinocchio(), strict=True):
        np.testing.assert_allclose(ours[..., rows], theirs, atol=1e-9)
    state = model.state(position, velocity)
    return {"poise": poise, "pinocchio": pinocchio}, {
        "inverse_dynamics": lambda: dynamics.inverse_dynamics(state, velocity),
        "aba": lambda: dynamics.forward_dynamics(state, velocity),
        "crba_and_solve": lambda: dynamics.forward_dynamics(state, velocity, method="crba"),
    }


def microseconds(functions, rounds, calls=50):
    """Return each function's median CPU time. They take turns, so a busy spell hits all alike."""
    times = {name: [] for name in functions}
    for _ in range(rounds):
        for name, function in functions.items():
            start = time.thread_time()
            for _ in range(calls):
                function()
            times[name].append((time.thread_time() - start) / calls * 1e6)
    return {name: round(float(np.median(samples)), 2) for name, samples in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    as_json = parser.parse_args().json
    talos = contenders(example_path("talos").read_text(), ("left_sole_link", "right_sole_link"))
    humanoid = microseconds(talos[0], 400) | microseconds(talos[1], 30)
    ratio = round(humanoid["poise"] / humanoid["pinocchio"], 3)
    scaling = {}
    for size in SIZES:
        text = random_urdf(0, size, branching=0.15, kinds=["revolute"])
        terms, algorithms = contenders(text, (f"link{size // 2}", f"link{size}"))
        scaling[size] = microseconds(terms, 30) | microseconds(algorithms, 30)
    if as_json:
        ratios = {"pinocchio": ratio}
        print(json.dumps({"ratios": ratios, "humanoid_us": humanoid, "scaling_us": scaling}))
    else:
        print(f"{'us a call':<12}" + "".join(f"{name:>18}" for name in humanoid))
        for label, row in {"Talos (32)": humanoid, **scaling}.items():
            print(f"{label:<12}" + "".join(f"{value:>18.1f}" for value in row.values()))
        print(f"On Talos, poise takes {ratio} times Pinocchio's time. The target is {TARGET}.")
    return int(ratio > TARGET)


if __name__ == "__main__":
    sys.exit(main())
