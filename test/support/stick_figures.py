"""Two-legged robots with any number of joints, for the whole-body QP."""

LEG = {"hip_yaw": "0 0 1", "hip_roll": "1 0 0", "hip_pitch": "0 1 0"}
LEG |= {"knee": "0 1 0", "ankle_pitch": "0 1 0", "ankle_roll": "1 0 0"}
BENT = {"hip_pitch": -0.4, "knee": 0.8, "ankle_pitch": -0.4}
SIDES = {"left": 1, "right": -1}
FACTS = {
    "feet": ("left_ankle_roll", "right_ankle_roll"),
    "sole_centre": (0.02, 0.0, -0.05),
    "half_size": (0.1, 0.05),
    "torso": "torso",
    "posture": {f"{side}_{joint}_joint": BENT[joint] for side in SIDES for joint in BENT},
}


def _link(name, mass, z):
    i = 0.01 * mass
    return (
        f'<link name="{name}"><inertial><origin xyz="0.005 0 {z}"/><mass value="{mass}"/>'
        f'<inertia ixx="{i}" iyy="{0.9 * i}" izz="{0.5 * i}" ixy="0" ixz="0" iyz="0"/>'
        "</inertial></link>"
    )


def _limb(name, parent, xyz, axis, mass, effort, kind="revolute", extra=""):
    """A link and the joint above it."""
    return _link(name, mass, -0.03) + (
        f'<joint name="{name}_joint" type="{kind}"><parent link="{parent}"/><child link="{name}"/>'
        f'<origin xyz="{xyz}"/><axis xyz="{axis}"/>{extra}'
        f'<limit lower="-2" upper="2" effort="{effort}" velocity="10"/></joint>'
    )


def stick_figure(arm_joints=3, without=(), mimic=False):
    """A URDF with 12 + 2 * arm_joints joints, less the leg joints that ``without`` fixes.

    With ``mimic``, each arm's last joint follows the one before.
    """
    parts = [_link("torso", 14, 0.15)]
    for side, sign in SIDES.items():
        parent = "torso"
        origins = {
            "hip_yaw": f"0 {0.1 * sign} -0.05",
            "knee": "0 0 -0.3",
            "ankle_pitch": "0 0 -0.3",
        }
        for joint, axis in LEG.items():
            name, kind = f"{side}_{joint}", "fixed" if joint in without else "revolute"
            parts.append(_limb(name, parent, origins.get(joint, "0 0 0"), axis, 1.2, 120, kind))
            parent = name
        parent = "torso"
        for index in range(arm_joints):
            name, axis = f"{side}_arm{index}", ("0 1 0", "1 0 0", "0 1 0", "0 0 1")[index % 4]
            xyz = f"0 0 {-0.5 / arm_joints}" if index else f"0 {0.2 * sign} 0.35"
            follows = mimic and index == arm_joints - 1
            tag = f'<mimic joint="{parent}_joint" multiplier="-2" offset="0.2"/>' if follows else ""
            parts.append(_limb(name, parent, xyz, axis, 2.4 / arm_joints, 40, extra=tag))
            parent = name
    return f'<robot name="stick_figure">{"".join(parts)}</robot>'
