"""The one job runner: many recordings on all cores or on a cluster, with progress, and with failures kept apart."""

from collections.abc import Sequence

from wildear.cores import count_workers
from wildear.errors import require_extra
from wildear.progress import progress
from wildear.survey.ledger import Ledger
from wildear.survey.local import run_locally
from wildear.survey.planning import FIXED_WEIGHT
from wildear.survey.task import DISK_FULL, Outcome, Status, Task, failure

__all__ = ["Outcome", "Status", "Task", "run_tasks"]


def run_tasks(
    tasks: Sequence[Task], *, description: str, workers: int | None = None, cluster: str | None = None
) -> list[Outcome]:
    """Run what is missing or stale, and return each task's outcome in order.

    When the disk is full, all that is left fails with one and the same problem. If no task can run, because the
    model is damaged or the cluster is gone, this raises.
    """
    workers = count_workers(workers)
    if cluster is not None:
        require_extra("cluster", "distributed", "Running on a cluster")
    outcomes, weights = _check(tasks)
    with progress(description, sum(weights.values())) as advance:
        ledger = Ledger(weights, advance)
        if weights and cluster is not None:
            from wildear.survey.cluster import run_on_cluster

            run_on_cluster(tasks, ledger, cluster)
        elif weights:
            run_locally(tasks, ledger, workers)
    if ledger.stopped.is_set():
        outcomes |= dict.fromkeys(weights, Outcome("failed", DISK_FULL))
    outcomes |= ledger.outcomes
    return [outcomes[index] for index in range(len(tasks))]


def _check(tasks: Sequence[Task]) -> tuple[dict[int, Outcome], dict[int, int]]:
    """The outcomes of tasks that are not to be run, and the weights of those that are."""
    outcomes, weights = {}, {}
    with progress("Checking", len(tasks)) as advance:
        for index, task in enumerate(tasks):
            try:
                if task.is_up_to_date():
                    outcomes[index] = Outcome("up to date")
                else:
                    weights[index] = task.path.stat().st_size + FIXED_WEIGHT
            except Exception as error:
                outcomes[index] = failure(task, error)
            advance(1)
    return outcomes, weights
