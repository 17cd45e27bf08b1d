"""Set-up stages that run once, one process at a time, and again when their inputs change."""

import fcntl
import hashlib
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENTS = ROOT / ".env"


class SetupError(Exception):
    """A stage failed. The message says which, and shows what its program printed."""


def ensure(name: str, inputs: Iterable[str], purpose: str, build: Callable[[], None]) -> None:
    """Call ``build`` unless stage ``name`` was finished with these ``inputs``, in this place."""
    stamp = ENVIRONMENTS / f"{name}.done"
    digest = hashlib.sha256("\0".join([str(ROOT), *inputs]).encode()).hexdigest()

    def is_current() -> bool:
        return stamp.exists() and stamp.read_text() == digest

    if is_current():
        return
    ENVIRONMENTS.mkdir(exist_ok=True)
    (ENVIRONMENTS / "COLCON_IGNORE").touch()
    with stamp.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if is_current():
            return
        print(f"Setting up {purpose} ...", file=sys.stderr, flush=True)
        stamp.unlink(missing_ok=True)
        build()
        stamp.write_text(digest)


def forget(name: str) -> None:
    """Have stage ``name`` built again when it is next asked for."""
    (ENVIRONMENTS / f"{name}.done").unlink(missing_ok=True)


def call(*command: str | Path, variables: Mapping[str, str] | None = None, fix: str = "") -> None:
    """Run a set-up program, keeping what it prints for when it fails."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words,
        cwd=ROOT,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise SetupError(f"{done.stdout[-6000:]}\nThis failed: {shlex.join(words)}\n{fix}".strip())
