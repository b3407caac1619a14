import gc

import psutil


def test_asking_for_the_backlog_leaves_nothing_open(backend):
    """The sweep and /readyz ask for as long as the service runs."""
    backend.broker.wake("batch", 2)
    assert backend.broker.backlog("batch") == 2
    gc.disable()  # a collection would hide a leak
    try:
        files = psutil.Process().num_fds()
        assert all(backend.broker.backlog("batch") == 2 for _ in range(40))
        assert psutil.Process().num_fds() <= files + 2
    finally:
        gc.enable()
