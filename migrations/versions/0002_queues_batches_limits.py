"""Queues, batches, schedules, tenants' limits, and what each job read."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _owner(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    name = f"fk_{table}_{column}"
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=name, ondelete="CASCADE")


def _index(table: str, *columns: str) -> None:
    op.create_index("_".join(["ix", table, *columns]), table, list(columns))


def _matches() -> None:
    for name in ("date", "digest", "event_provider"):
        op.add_column("matches", sa.Column(name, sa.Text))
    # An external id becomes unique. The newest match that was read keeps it; others get a suffix.
    op.execute(
        """UPDATE matches SET external_id = external_id || '#' || id WHERE id IN (
        SELECT id FROM (SELECT id, row_number() OVER (
            PARTITION BY tenant, external_id ORDER BY ingest_job IS NULL, created_at DESC, id
        ) AS place FROM matches) AS ranked WHERE place > 1)"""
    )
    op.create_index(
        "ix_matches_tenant_external_id", "matches", ["tenant", "external_id"], unique=True
    )
    op.create_table(
        "match_tags",
        sa.Column("match_id", sa.Text, primary_key=True),
        sa.Column("tag", sa.Text, primary_key=True),
        _owner("match_tags", "match_id", "matches"),
    )


def _jobs() -> None:
    op.execute("ALTER TABLE jobs RENAME COLUMN publishes TO losses")
    for column in (
        sa.Column("queue", sa.Text, nullable=False, server_default="single"),
        sa.Column("batch_id", sa.Text),
        sa.Column("request_id", sa.Text),
        sa.Column("bytes", sa.BigInteger, nullable=False, server_default="0"),
    ):
        op.add_column("jobs", column)
    _index("jobs", "status", "queue", "tenant", "created_at")
    _index("jobs", "tenant", "queue", "started_at")
    _index("jobs", "match_id", "finished_at")
    _index("jobs", "tenant", "bytes")
    op.create_table(
        "job_inputs",
        sa.Column("job_id", sa.Text, primary_key=True),
        sa.Column("input_id", sa.Text, primary_key=True),
        sa.Column("match_id", sa.Text),
        _owner("job_inputs", "job_id", "jobs"),
    )
    _index("job_inputs", "match_id")
    op.create_table(
        "checkpoints",
        sa.Column("job_id", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
        _owner("checkpoints", "job_id", "jobs"),
    )
    op.create_table(
        "parts",
        sa.Column("job_id", sa.Text, primary_key=True),
        sa.Column("attempt", sa.Integer, primary_key=True),
        sa.Column("start", sa.Integer, primary_key=True),
        sa.Column("stop", sa.Integer, nullable=False),
        sa.Column("worker", sa.Text, nullable=False),
        sa.Column("holder", sa.Text),
        sa.Column("data", sa.LargeBinary),
        sa.ForeignKeyConstraint(
            ["job_id", "attempt"], ["attempts.job_id", "attempts.attempt"], ondelete="CASCADE"
        ),
    )
    op.execute(
        """UPDATE jobs SET losses = 0, bytes =
        (SELECT coalesce(sum(length(data)), 0) FROM chunks WHERE job_id = jobs.id)
        + (SELECT coalesce(sum(length(data)), 0) FROM uploads WHERE job_id = jobs.id)"""
    )
    op.execute(
        """INSERT INTO job_inputs (job_id, input_id, match_id)
        SELECT jobs.id, matches.ingest_job, matches.id
        FROM jobs JOIN matches ON matches.id = jobs.match_id
        WHERE jobs.kind != 'ingest' AND matches.ingest_job IS NOT NULL"""
    )


def _batches() -> None:
    op.create_table(
        "schedules",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("request", sa.Text, nullable=False),
        sa.Column("next_at", sa.Double),
        sa.Column("error", sa.Text),
        sa.Column("created_at", sa.Double, nullable=False),
    )
    _index("schedules", "tenant", "created_at")
    _index("schedules", "next_at")
    op.create_table(
        "batches",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("request", sa.Text, nullable=False),
        sa.Column("schedule_id", sa.Text),
        sa.Column("created_at", sa.Double, nullable=False),
    )
    _index("batches", "tenant", "created_at")
    op.create_table(
        "batch_items",
        sa.Column("batch_id", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("step", sa.Integer, nullable=False),
        sa.Column("match_id", sa.Text),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("job_id", sa.Text),
        sa.Column("error", sa.Text),
        sa.Column("finished_at", sa.Double),
        _owner("batch_items", "batch_id", "batches"),
    )
    _index("batch_items", "status", "tenant", "position")
    _index("batch_items", "batch_id", "match_id", "step")
    _index("batch_items", "batch_id", "status", "step")


def upgrade() -> None:
    _matches()
    _jobs()
    _batches()
    op.create_table(
        "workers",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("due_at", sa.Double, nullable=False),
    )
    op.create_table(
        "tenant_limits",
        sa.Column("tenant", sa.Text, primary_key=True),
        sa.Column("rate", sa.Double),
        sa.Column("queued_jobs", sa.Integer),
        sa.Column("storage_bytes", sa.BigInteger),
    )
