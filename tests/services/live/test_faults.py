"""A short form of the streams' fault run."""

import pytest

from testkit import live_faults
from testkit.cluster import cluster
from testkit.servers import fresh_settings


@pytest.mark.parametrize("back_end", ["postgres"])
def test_no_acknowledged_frame_is_lost_and_another_process_can_watch(tmp_path, own_servers):
    faults = ["restart_redis", "restart_postgres", "kill_api"]
    with cluster(tmp_path, fresh_settings(*own_servers)) as started:
        figures = live_faults.run(started, own_servers, faults, replaces=False)
    assert live_faults.holds(figures, faults) and figures["sent again"], figures
