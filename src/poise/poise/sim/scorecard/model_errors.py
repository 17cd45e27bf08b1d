"""Random ways in which a real robot differs from its description."""

import math

import numpy as np

from poise.sim.scorecard.course import Course, Plan


def random_errors(course: Course, seed: int, number: int) -> dict[str, Plan]:
    """Return a scenario's sections for one of a seed's robots. Each error is uniform."""
    random = np.random.default_rng([seed, number])
    robot = course.robot
    # A foot is short beside a humanoid's height, while wheels roll to wherever the CoM is.
    shift = course.sizes["com_height"] * (0.15 if robot.wheels else 0.05)
    tilt = math.radians(2)
    return {
        "body": {
            "mass_scale": random.uniform(0.7, 1.3),
            "com_shift": (shift * random.uniform(-1, 1, 3) * (1.0, 0.5, 1.0)).tolist(),
        },
        "motors": {
            "torque_scale": random.uniform(0.75, 1.25),
            "friction": random.uniform(0, 0.02),
        },
        "sensors": {
            "imu_rotation": random.uniform(-tilt, tilt, 3).tolist(),
            "gyro_bias": random.uniform(-0.01, 0.01, 3).tolist(),
        },
        "timing": {"delay": robot.settings.control.delay + random.uniform(0, 0.015)},
        "ground": {"friction": random.uniform(0.5, 1.0)},
    }
