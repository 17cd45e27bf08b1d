"""Run a robot through a scenario in MuJoCo or Gazebo."""

from poise.sim.plant import Plant
from poise.sim.runner import simulate
from poise.sim.scenario import Scenario
from poise.sim.scenario_file import load_scenario
from poise.sim.scoring import Scorer
from poise.sim.trace import Trace

__all__ = ["Plant", "Scenario", "Scorer", "Trace", "load_scenario", "simulate"]
