"""The schema. A change here needs a migration. Times are seconds since 1970, by the database."""

from sqlalchemy import (
    BigInteger,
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
    Index(None, "tenant", "created_at"),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("match_id", ForeignKey("matches.id", ondelete="CASCADE")),
    Column("subject", Text),  # what a match's results are looked up by, such as a map's model
    Column("spec", Text, nullable=False),
    Column("fingerprint", Text, unique=True),  # null once the job has failed or been cancelled
    Column("status", Text, nullable=False),
    Column("progress", Double, nullable=False, default=0),
    Column("error", Text),
    Column("result", Text),
    Column("attempt", Integer, nullable=False, default=0),
    Column("publishes", Integer, nullable=False, default=0),
    Column("due_at", Double),  # when the sweep acts: a lease's end, or the next publish
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
    Index(None, "tenant", "created_at"),
    Index(None, "match_id", "kind", "subject"),
    Index(None, "due_at"),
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

# The files that an ingest job reads, as they were sent, in pieces.
uploads = Table(
    "uploads",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("file", Integer, primary_key=True),
    Column("position", BigInteger, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)
