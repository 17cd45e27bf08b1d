"""The state machine that decides whether any torque is sent."""

from poise.control.controller import Controller
from poise.signals import Mode

LONGEST_BLINDNESS = 0.05
"""How long bad readings are ridden through, in s."""


class Supervisor:
    """Every way out of ``armed`` holds until ``arm`` is called again.

    Attributes:
        mode: Only in ``armed`` does the controller drive the motors.
        message: Why it is not armed.
    """

    def __init__(self) -> None:
        self.stop_reason = ""
        self.mode: Mode = "disarmed"
        self.message = ""
        self._blind_for = 0.0

    def arm(self) -> None:
        """Ask to be armed, as soon as a good reading shows the robot ready."""
        if self.mode != "armed":
            self.mode, self.message = "arming", "Waiting for a reading."

    def disarm(self) -> None:
        """Stop driving the motors."""
        self.mode, self.message = "disarmed", ""

    def fault(self, message: str) -> None:
        """Stop driving the motors, for a reason."""
        self.mode, self.message = "fault", message

    def bad_reading(self, field: str, dt: float) -> None:
        """Note a reading that can't be used."""
        self._blind_for += dt
        if self.mode == "armed" and self._blind_for > max(LONGEST_BLINDNESS, 1.5 * dt):
            self.fault(f"The sensors' {field} is not finite. Check the driver that supplies it.")

    def good_reading(self, controller: Controller) -> None:
        """Arm or give up, by what the controller has just observed."""
        self._blind_for = 0.0
        controller.message = ""  # It may say why it can't start, or has fallen.
        if self.mode == "arming":
            if controller.can_start():
                controller.start()
                self.mode, self.message = "armed", ""
            else:
                self.message = controller.message or "Waiting for the robot to be upright."
        elif self.mode == "armed" and controller.has_fallen():
            self.mode = "fallen"
            self.message = controller.message or "The robot fell. Stand it up and arm it again."
