"""An HTTP answer as plain values, so that two versions' answers can be compared."""

import hashlib
import io

import polars as pl


def _content(response):
    kind, path = response.headers["content-type"], response.request.url.path
    if "json" in kind:
        return response.json()
    if "csv" in kind:
        table = pl.read_csv(io.BytesIO(response.content), infer_schema=False)
        return table.to_dict(as_series=False)
    if "/clips/" in path or path.endswith("/weights"):
        return hashlib.sha256(response.content).hexdigest()
    return None  # A picture is drawn anew for each request, and its look may change.


def answer(response):
    kind = response.headers["content-type"]
    return {"status": response.status_code, "type": kind, "content": _content(response)}
