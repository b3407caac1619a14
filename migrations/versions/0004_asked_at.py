"""Record when each job was last asked for, and with what choices."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("asked_at", sa.Double, nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("choices", sa.Text))
    op.add_column("batches", sa.Column("retried_at", sa.Double))
    # The job that finished last was the current one, and it stays so.
    op.execute("UPDATE jobs SET asked_at = coalesce(finished_at, created_at)")
