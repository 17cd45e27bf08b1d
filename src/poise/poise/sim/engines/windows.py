"""The engines' own windows."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import weakref
from contextlib import suppress
from importlib import import_module
from typing import Any

from poise.errors import PoiseError

_FRAME_TIME = 1 / 60


def require_display() -> None:
    """Raise ``PoiseError`` if no window can open."""
    if sys.platform == "linux" and not (os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")):
        raise PoiseError(
            "There is no display for the simulator's window. Leave the window off, or watch in a "
            "browser with `poise sim --view`."
        )


class MujocoWindow:
    """MuJoCo's viewer, with a camera that follows the robot."""

    def __init__(self, model: Any, data: Any) -> None:
        require_display()
        others = set(threading.enumerate())
        self._viewer = import_module("mujoco.viewer").launch_passive(
            model, data, show_left_ui=False, show_right_ui=False
        )
        self._threads = set(threading.enumerate()) - others
        camera = self._viewer.cam
        camera.type, camera.trackbodyid = 1, 1
        camera.distance = 6 * data.subtree_com[1, 2] + 0.3
        camera.azimuth, camera.elevation = 130, -15
        self._shown = 0.0

    def refresh(self) -> None:
        """Show the present state, if a frame is due."""
        if time.monotonic() - self._shown > _FRAME_TIME and self._viewer.is_running():
            self._shown = time.monotonic()
            self._viewer.sync()

    def close(self) -> None:
        """Close the window."""
        self._viewer.close()
        for thread in self._threads:  # Exiting while it still draws is a segmentation fault.
            thread.join(10.0)


class GazeboWindow:
    """Gazebo's client, which finds the server in this process over Gazebo's transport."""

    def __init__(self) -> None:
        require_display()
        if not shutil.which("gz"):
            raise PoiseError(
                "The gz command is not installed. Install it, or leave the window off."
            )
        # The command is a script that starts the client, so they get a group to be ended by.
        self._process = subprocess.Popen(["gz", "sim", "-g"], start_new_session=True)
        self._finalizer = weakref.finalize(self, _end_group, self._process)

    def close(self) -> None:
        """Close the window."""
        self._finalizer()


def _end_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
