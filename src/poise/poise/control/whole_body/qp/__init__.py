"""Whole-body inverse dynamics: tasks and contacts go in, joint torques come out."""

from poise.control.whole_body.qp.kinematics import Kinematics
from poise.control.whole_body.qp.program import Solution, WholeBodyQP
from poise.control.whole_body.qp.tasks import FrameTask, Sole, Task

__all__ = ["FrameTask", "Kinematics", "Sole", "Solution", "Task", "WholeBodyQP"]
