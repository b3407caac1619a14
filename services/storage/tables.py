"""The schema. A change here needs a migration. Times are seconds since 1970, by the database."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "pk": "pk_%(table_name)s",
    }
)

keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("tenant", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
)

# A match is hidden until an ingest job commits and sets `ingest_job` and `info`.
matches = Table(
    "matches",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("sport", Text, nullable=False),
    Column("provider", Text, nullable=False),
    Column("name", Text),
    Column("external_id", Text),
    Column("created_at", Double, nullable=False),
    Column("ingest_job", Text),
    Column("info", Text),
    Column("date", Text),  # The match was played on this day, written YYYY-MM-DD.
    Column("digest", Text),  # This is the hash of what was uploaded.
    Column("event_provider", Text),
    Column("video_starts", Text),  # This is the JSON of those that the user set, by period.
    Index(None, "tenant", "external_id", unique=True),
    Index(None, "tenant", "created_at"),
)

match_tags = Table(
    "match_tags",
    metadata,
    Column("match_id", ForeignKey("matches.id", ondelete="CASCADE"), primary_key=True),
    Column("tag", Text, primary_key=True),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("match_id", ForeignKey("matches.id", ondelete="CASCADE")),
    Column("subject", Text),  # A match's results are looked up by this, such as a map's model.
    Column("spec", Text, nullable=False),
    # The fingerprint is null once the job has failed or been cancelled.
    Column("fingerprint", Text, unique=True),
    Column("status", Text, nullable=False),
    Column("progress", Double, nullable=False, default=0),
    Column("error", Text),
    Column("result", Text),
    Column("attempt", Integer, nullable=False, default=0),
    # This counts the attempts whose lease ran out.
    Column("losses", Integer, nullable=False, default=0),
    Column("due_at", Double),  # The sweep acts at this time, when a lease or a wake-up ends.
    Column("created_at", Double, nullable=False),
    # Of a match's results of one kind and subject, the one asked for last is the current one.
    Column("asked_at", Double, nullable=False, server_default="0"),
    Column("choices", Text),  # This is the JSON of the fields that the last request gave.
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("queue", Text, nullable=False, server_default="single"),
    Column("batch_id", Text),  # This batch started the job, and nobody else has asked for it.
    Column("request_id", Text),
    # Uploads and results both count.
    Column("bytes", BigInteger, nullable=False, server_default="0"),
    Index(None, "tenant", "created_at"),
    Index(None, "match_id", "kind", "subject"),
    Index(None, "due_at"),
    Index(None, "status", "queue", "tenant", "created_at"),
    Index(None, "tenant", "queue", "started_at"),
    Index(None, "match_id", "finished_at"),
    Index(None, "tenant", "bytes"),
)

# A job reads these jobs' results. For one that read a match's files, `match_id` is that match.
job_inputs = Table(
    "job_inputs",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("input_id", Text, primary_key=True),
    Column("match_id", Text, index=True),
)

# A live job keeps these from one attempt to the next.
checkpoints = Table(
    "checkpoints",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# Only a running or committed attempt has a row. Deleting it removes the attempt's chunks, and
# makes any that a stale worker still writes fail their foreign key.
attempts = Table(
    "attempts",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("attempt", Integer, primary_key=True),
)

chunks = Table(
    "chunks",
    metadata,
    Column("job_id", Text, primary_key=True),
    Column("stream", Text, primary_key=True),
    Column("period", Integer, primary_key=True),
    Column("start", Double, primary_key=True),
    Column("attempt", Integer, primary_key=True),
    Column("stop", Double, nullable=False),
    Column("format", Integer, nullable=False),
    Column("data", LargeBinary, nullable=False),
    ForeignKeyConstraint(
        ["job_id", "attempt"], ["attempts.job_id", "attempts.attempt"], ondelete="CASCADE"
    ),
)

# An ingest job's files are kept as they were sent, in pieces.
uploads = Table(
    "uploads",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("file", Integer, primary_key=True),
    Column("position", BigInteger, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("due_at", Double, nullable=False),  # The worker counts as gone after this.
)

# A null or 0 takes the value in the settings.
tenant_limits = Table(
    "tenant_limits",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("rate", Double),
    Column("queued_jobs", Integer),
    Column("storage_bytes", BigInteger),
    Column("live_streams", Integer),
    Column("live_connections", Integer),
    Column("live_message_bytes", Integer),
    Column("live_frame_rate", Double),
)

schedules = Table(
    "schedules",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("request", Text, nullable=False),
    Column("next_at", Double),
    Column("error", Text),  # This says why the last firing started no batch.
    Column("created_at", Double, nullable=False),
    Index(None, "tenant", "created_at"),
    Index(None, "next_at"),
)

batches = Table(
    "batches",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("request", Text, nullable=False),
    Column("schedule_id", Text),
    Column("created_at", Double, nullable=False),
    Column("retried_at", Double),
    Index(None, "tenant", "created_at"),
)

# An item is one step of a batch for one match, or for all its matches at once.
batch_items = Table(
    "batch_items",
    metadata,
    Column("batch_id", ForeignKey("batches.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("step", Integer, nullable=False),
    Column("match_id", Text),
    Column("status", Text, nullable=False),
    Column("job_id", Text),
    Column("error", Text),
    Column("finished_at", Double),
    Index(None, "status", "tenant", "position"),
    Index(None, "batch_id", "match_id", "step"),
    Index(None, "batch_id", "status", "step"),
)

webhooks = Table(
    "webhooks",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False, index=True),
    Column("url", Text, nullable=False),
    Column("name", Text),
    Column("events", Text),  # This is a JSON list of types, or null for every type.
    Column("secret", Text, nullable=False),  # Signing needs the secret itself, not a hash.
    Column("enabled", Boolean, nullable=False),
    Column("created_at", Double, nullable=False),
)

webhook_deliveries = Table(
    "webhook_deliveries",
    metadata,
    Column("id", Text, primary_key=True),
    Column("webhook_id", ForeignKey("webhooks.id", ondelete="CASCADE"), nullable=False),
    Column("type", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("attempts", Integer, nullable=False, default=0),
    Column("response_status", Integer),
    Column("error", Text),
    Column("created_at", Double, nullable=False),
    Column("attempted_at", Double),
    Column("due_at", Double),  # This is null unless the delivery is pending.
    # The first attempt that fails after this time is the last.
    Column("expires_at", Double, nullable=False, index=True),
    Index(None, "webhook_id", "due_at"),
    Index(None, "webhook_id", "created_at"),
)

streams = Table(
    "streams",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("external_id", Text, nullable=False),  # The stream's match has this.
    Column("spec", Text, nullable=False),
    Column("meta", Text, nullable=False),  # This is a JSON list of the provider's meta files.
    Column("status", Text, nullable=False),
    Column("sender", Text),  # This is the claim of the process that takes the frames.
    Column("chunks", Integer, nullable=False, server_default="0"),
    Column("frames", Integer, nullable=False, server_default="0"),
    Column("events", Integer, nullable=False, server_default="0"),
    Column("bytes", BigInteger, nullable=False, server_default="0"),
    Column("period", Integer),
    Column("time", Double),
    Column("totals", Text),
    Column("match_id", Text),
    Column("job_id", Text),
    Column("created_at", Double, nullable=False),
    Column("due_at", Double),  # The sweep ends the stream at this time, or frees its chunks.
    Index(None, "tenant", "created_at"),
    Index(None, "due_at"),
)

# A chunk is JSON Lines under Zstandard. Its period and time are of the latest frame answered.
stream_chunks = Table(
    "stream_chunks",
    metadata,
    Column("stream_id", ForeignKey("streams.id", ondelete="CASCADE"), primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("period", Integer),
    Column("time", Double),
    Column("moments", LargeBinary, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

stream_connections = Table(
    "stream_connections",
    metadata,
    Column("id", Text, primary_key=True),
    Column("stream_id", ForeignKey("streams.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("tenant", Text, nullable=False, index=True),
    Column("writes", Boolean, nullable=False),  # It may have frames that are not yet stored.
    Column("due_at", Double, nullable=False),  # The connection counts as gone after this.
)
