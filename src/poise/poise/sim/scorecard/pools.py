"""Where trials run: on this computer's cores, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from poise.errors import PoiseError

MOST_WORKERS = 256
_CLUSTER_WAIT = 10  # In s.
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_Result = TypeVar("_Result")


def core_count() -> int:
    """Return how many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def local_pool(workers: int) -> Iterator[Executor | None]:
    """Yield processes that end with the block, or with this process however that ends.

    One worker needs no pool, so that yields ``None``.
    """
    if not 1 <= workers <= MOST_WORKERS:
        raise PoiseError(f"Give from 1 to {MOST_WORKERS} workers, not {workers}.")
    if workers == 1:
        yield None
        return
    for name in _ONE_THREAD:  # The matrices are tiny, and the cores all busy.
        os.environ.setdefault(name, "1")
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    pool = _DeafPool(workers, context, _end_with, (lifeline,))
    try:
        yield pool
    except BrokenExecutor as error:
        raise PoiseError(
            "A worker process was killed, perhaps for lack of memory. Try fewer --workers."
        ) from error
    finally:
        held.close()
        pool.shutdown()
        lifeline.close()


class _DeafPool(ProcessPoolExecutor):
    """Its workers inherit a mask against Ctrl-C, which so spares them even while they start."""

    def submit(self, fn: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> Future[_Result]:
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return super().submit(fn, *args, **kwargs)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _end_with(lifeline: Connection) -> None:
    def watch() -> None:
        with suppress(EOFError):
            lifeline.recv()
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def cluster_pool(address: str) -> Iterator[Executor]:
    """Yield the workers of the Dask scheduler at an address. Dask repeats a lost worker's trial."""
    try:
        import distributed
    except ImportError as error:
        raise PoiseError(
            "--scheduler needs Dask, which comes with poise's extra 'cluster'. Install it with: "
            "pip install 'dask[distributed]'"
        ) from error
    try:
        client = distributed.Client(address, timeout=_CLUSTER_WAIT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PoiseError(
            f"Can't reach a Dask scheduler at '{address}'. Give the address that `dask scheduler` "
            "prints, such as tcp://127.0.0.1:8786."
        ) from error
    try:
        with suppress(TimeoutError):
            client.wait_for_workers(1, timeout=_CLUSTER_WAIT)
        if not client.nthreads():
            raise PoiseError(f"The scheduler has no workers. Start some: dask worker {address}")
        try:  # A worker without poise would die at its first trial, and leave the run waiting.
            client.run_on_scheduler(core_count)
            client.run(core_count)
        except Exception as error:  # Dask passes a worker's error on as this very class.
            raise _unfit(address, error) from error
        yield client.get_executor(pure=False)
    except (distributed.KilledWorker, CancelledError, OSError, RuntimeError) as error:
        raise _unfit(address, error) from error
    finally:
        client.close()


def _unfit(address: str, error: Exception) -> PoiseError:
    return PoiseError(
        f"The cluster at {address} can't run a trial: {str(error).strip() or repr(error)}\n"
        "Check that its scheduler and workers are up, and have this same version of poise."
    )
