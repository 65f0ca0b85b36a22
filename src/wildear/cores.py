"""How many cores there are to work with."""

import os


def available_cores() -> int:
    """On a shared cluster node, only those that the scheduler gave this process."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
