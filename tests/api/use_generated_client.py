"""Goes from an upload to a map with nothing but a generated client, and prints what it got.

The generator's own Python runs this, with the URL, the key and the two files as arguments.
"""

import json
import sys
from pathlib import Path

from generated import AuthenticatedClient, models
from generated.api.batches import get_batch
from generated.api.jobs import get_job, get_result, start_job
from generated.api.maps import get_map
from generated.api.matches import upload_match
from generated.types import File

url, key, tracking, events = sys.argv[1:]
client = AuthenticatedClient(url, key, raise_on_unexpected_status=True)
upload = models.UploadMatchFilesBody(
    sport=models.UploadMatchFilesBodySport.SOCCER,
    tracking=[File(Path(tracking).open("rb"), "tracking.csv")],  # noqa: SIM115
    events=[File(Path(events).open("rb"), "events.csv")],  # noqa: SIM115
    tags=["one", "two"],
    options=models.Options(synchronise=False),
    analyses=[models.Step.from_dict({"kind": "maps", "model": name}) for name in ("ppcf", "obso")],
)
ingest = upload_match.sync(client=client, body=upload)
get_job.sync(ingest.id, client=client, wait=60)
batch_id = get_result.sync(ingest.id, client=client).batch_id
batch = get_batch.sync(batch_id, client=client, wait=60)
request = models.MapsRequest(
    kind="maps",
    match_id=ingest.match_id,
    model=models.MapsRequestModel.PPCF,
    params=models.Params(max_speed=6),
)
job = get_job.sync(start_job.sync(client=client, body=request).id, client=client, wait=60)
found = get_map.sync(ingest.match_id, models.GetMapModel.PPCF, client=client, time=5)
report = {
    "job": job.to_dict(),
    "result": type(get_result.sync(job.id, client=client)).__name__,
    "batch": batch.counts.to_dict(),
    "values": found.values,
    "refusal": get_job.sync("absent", client=client).detail,
}
print(json.dumps(report))
