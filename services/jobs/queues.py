"""The queues. Each has processes of its own in a worker, so none waits for another."""

from typing import Literal, get_args

Queue = Literal["single", "batch", "training"]
QUEUES: tuple[Queue, ...] = get_args(Queue)
