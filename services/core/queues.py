"""The queues. Each has processes of its own in a worker, so none waits for another."""

from typing import Literal, get_args

from services.core.settings import Settings

Queue = Literal["single", "batch", "training"]
QUEUES: tuple[Queue, ...] = get_args(Queue)
BACKGROUND: tuple[Queue, ...] = ("batch", "training")  # Nobody waits at a screen for these.


def processes(settings: Settings, queue: Queue) -> int:
    """Return how many processes each worker runs for this queue."""
    return {
        "single": settings.concurrency,
        "batch": settings.batch_concurrency,
        "training": settings.training_concurrency,
    }[queue]
