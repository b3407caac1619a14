"""Keys, matches, the job ledger, and what jobs store."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _owner(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    name = f"fk_{table}_{column}"
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=name, ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "api_keys",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("digest", sa.Text, nullable=False, unique=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("revoked_at", sa.Double),
    )
    op.create_table(
        "matches",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("sport", sa.Text, nullable=False),
        sa.Column("provider", sa.Text, nullable=False),
        sa.Column("name", sa.Text),
        sa.Column("external_id", sa.Text),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("ingest_job", sa.Text),
        sa.Column("info", sa.Text),
        sa.Index("ix_matches_tenant_created_at", "tenant", "created_at"),
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("match_id", sa.Text),
        sa.Column("subject", sa.Text),
        sa.Column("spec", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, unique=True),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("progress", sa.Double, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("result", sa.Text),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("publishes", sa.Integer, nullable=False),
        sa.Column("due_at", sa.Double),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("started_at", sa.Double),
        sa.Column("finished_at", sa.Double),
        _owner("jobs", "match_id", "matches"),
        sa.Index("ix_jobs_tenant_created_at", "tenant", "created_at"),
        sa.Index("ix_jobs_match_id_kind_subject", "match_id", "kind", "subject"),
        sa.Index("ix_jobs_due_at", "due_at"),
    )
    op.create_table(
        "attempts",
        sa.Column("job_id", sa.Text, primary_key=True),
        sa.Column("attempt", sa.Integer, primary_key=True),
        _owner("attempts", "job_id", "jobs"),
    )
    op.create_table(
        "chunks",
        sa.Column("job_id", sa.Text, primary_key=True),
        sa.Column("stream", sa.Text, primary_key=True),
        sa.Column("period", sa.Integer, primary_key=True),
        sa.Column("start", sa.Double, primary_key=True),
        sa.Column("attempt", sa.Integer, primary_key=True),
        sa.Column("stop", sa.Double, nullable=False),
        sa.Column("format", sa.Integer, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.ForeignKeyConstraint(
            ["job_id", "attempt"], ["attempts.job_id", "attempts.attempt"], ondelete="CASCADE"
        ),
    )
    op.create_table(
        "uploads",
        sa.Column("job_id", sa.Text, primary_key=True),
        sa.Column("file", sa.Integer, primary_key=True),
        sa.Column("position", sa.BigInteger, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
        _owner("uploads", "job_id", "jobs"),
    )
    if op.get_bind().dialect.name == "postgresql":
        for table in ("chunks", "uploads"):  # Postgres's own compression is slow, and gains little
            op.execute(f"ALTER TABLE {table} ALTER COLUMN data SET STORAGE EXTERNAL")
