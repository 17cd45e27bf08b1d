"""TSID and placo on the sway. They need different Pinocchios, so each runs as a process.

The benchmark sends pickled requests on standard input: a ``Sway`` to set up, which is answered
with the peer's torques and accelerations, or ``None`` for one timed pass.
"""

import os
import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np
import pinocchio as pin

from benchmarks import _sway as tasks


def tsid_controller(sway):
    import tsid

    model = pin.buildModelFromXML(sway.urdf, pin.JointModelFreeFlyer())
    robot = tsid.RobotWrapper(model, tsid.FLOATING_BASE_SYSTEM, False)
    problem = tsid.InverseDynamicsFormulationAccForce("sway", robot, False)
    problem.computeProblemData(0.0, *sway.ticks[0][:2])
    kept = [model, robot]  # TSID holds bare pointers to these.

    def tuned(task, size):
        task.setKp(np.full(size, tasks.STIFFNESS))
        task.setKd(np.full(size, tasks.DAMPING))
        kept.append(task)
        return task

    corners = np.array([[1, 1, -1, -1], [1, -1, 1, -1], [0, 0, 0, 0]]) * np.c_[[*sway.half_size, 0]]
    weights = np.sqrt(np.repeat([tasks.FORCE_WEIGHT, tasks.MOMENT_WEIGHT], 3))
    for name in tasks.SOLES:
        sole = tsid.Contact6d(name, robot, name, corners, np.eye(3)[2], tasks.FRICTION, 0.0, 1e5)
        sole.setReference(pin.SE3(sway.poses[name]))
        sole.setRegularizationTaskWeightVector(weights)
        problem.addRigidContact(tuned(sole, 6), 1.0, 1.0, 0)
    com, sample = tuned(tsid.TaskComEquality("com", robot), 3), tsid.TrajectorySample(3)
    problem.addMotionTask(com, tasks.COM_WEIGHT, 1, 0.0)
    torso = tuned(tsid.TaskSE3Equality("torso", robot, sway.torso), 6)
    torso.setMask(np.repeat([0.0, 1.0], 3))
    upright = tsid.TrajectorySE3Constant("torso", pin.SE3(sway.poses[sway.torso]))
    torso.setReference(upright.computeNext())
    problem.addMotionTask(torso, tasks.TORSO_WEIGHT, 1, 0.0)
    posture = tuned(tsid.TaskJointPosture("posture", robot), len(sway.stance))
    stance = tsid.TrajectoryEuclidianConstant("posture", sway.stance)
    posture.setReference(stance.computeNext())
    problem.addMotionTask(posture, tasks.POSTURE_WEIGHT, 1, 0.0)
    kept.append(efforts := tsid.TaskActuationBounds("efforts", robot))
    efforts.setBounds(-sway.efforts, sway.efforts)
    problem.addActuationTask(efforts, 1.0, 0, 0.0)
    solver = tsid.SolverHQuadProgFast("solver")
    solver.resize(problem.nVar, problem.nEq, problem.nIn)

    def control(q, v, position, velocity, acceleration):
        sample.value(position)
        sample.derivative(velocity)
        sample.second_derivative(acceleration)
        com.setReference(sample)
        found = solver.solve(problem.computeProblemData(0.0, q, v))
        return found.status == 0, problem.getActuatorForces(found), problem.getAccelerations(found)

    control.kept = kept
    return control


def placo_controller(sway):
    """placo puts no limit on a foot's yaw moment, so its problem is a little easier."""
    import placo

    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "robot.urdf").write_text(sway.urdf, encoding="utf-8")
        robot = placo.RobotWrapper(folder, placo.Flags.ignore_collisions)
    solver = placo.DynamicsSolver(robot)
    solver.dt, solver.torque_cost = tasks.DT, 0.0
    for name in tasks.SOLES:
        hold = solver.add_frame_task(name, sway.poses[name])
        hold.configure(name, "hard", 1.0, 1.0)
        sole = solver.add_planar_contact(hold)
        sole.length, sole.width = (2 * half for half in sway.half_size)
        sole.mu = tasks.FRICTION
        sole.weight_forces, sole.weight_moments = tasks.FORCE_WEIGHT, tasks.MOMENT_WEIGHT
    com = solver.add_com_task(sway.ticks[0][2])
    com.configure("com", "soft", tasks.COM_WEIGHT)
    torso = solver.add_orientation_task(sway.torso, sway.poses[sway.torso][:3, :3].copy())
    torso.configure("torso", "soft", tasks.TORSO_WEIGHT)
    posture = solver.add_joints_task()
    posture.configure("posture", "soft", tasks.POSTURE_WEIGHT)
    for name, angle, effort in zip(sway.joint_names, sway.stance, sway.efforts, strict=True):
        posture.set_joint(name, angle, 0.0, 0.0)
        solver.set_torque_limit(name, effort)
    solver.set_kp(tasks.STIFFNESS)
    solver.set_kd(tasks.DAMPING)
    solver.enable_torque_limits(True)
    solver.enable_joint_limits(False)
    solver.enable_velocity_limits(False)

    def control(q, v, position, velocity, acceleration):
        state = robot.state
        state.q, state.qd = q, v
        robot.update_kinematics()
        com.target_world, com.dtarget_world, com.ddtarget_world = position, velocity, acceleration
        found = solver.solve(False)
        return found.success, found.tau[6:], found.qdd

    return control


def serve(peer):
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a peer prints must not get into the replies.
    while sys.stdin.buffer.peek(1):
        if request := pickle.load(sys.stdin.buffer):
            ticks = request.ticks
            control = {"tsid": tsid_controller, "placo": placo_controller}[peer](request)
        pickle.dump((tasks.answers if request else tasks.microseconds)(control, ticks), replies)
        replies.flush()


if __name__ == "__main__":
    serve(sys.argv[1])
