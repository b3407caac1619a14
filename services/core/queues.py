"""The queues. Each has processes of its own in a worker, so none waits for another."""

import math
from typing import Literal, get_args

from services.core.settings import Settings

Queue = Literal["single", "large", "long", "batch", "training"]
QUEUES: tuple[Queue, ...] = get_args(Queue)
BY_SIZE: tuple[Queue, ...] = ("single", "large", "long")  # Uploads and single requests go to these.
BACKGROUND: tuple[Queue, ...] = ("large", "long", "batch", "training")  # These give way for CPU.


def processes(settings: Settings, queue: Queue) -> int:
    """Return how many processes each worker runs for this queue."""
    half = math.ceil(settings.concurrency / 2)
    return {
        "single": settings.concurrency,
        "large": half,
        "long": half,
        "batch": settings.batch_concurrency,
        "training": settings.training_concurrency,
    }[queue]
