"""Add live streams with their chunks and connections, and each tenant's limits on them."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def _stream() -> sa.ForeignKey:
    return sa.ForeignKey("streams.id", ondelete="CASCADE")


def upgrade() -> None:
    for name in ("live_streams", "live_connections", "live_message_bytes"):
        op.add_column("tenant_limits", sa.Column(name, sa.Integer))
    op.add_column("tenant_limits", sa.Column("live_frame_rate", sa.Double))
    op.create_table(
        "streams",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("external_id", sa.Text, nullable=False),
        sa.Column("spec", sa.Text, nullable=False),
        sa.Column("meta", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("sender", sa.Text),
        sa.Column("chunks", sa.Integer, nullable=False, server_default="0"),
        sa.Column("frames", sa.Integer, nullable=False, server_default="0"),
        sa.Column("events", sa.Integer, nullable=False, server_default="0"),
        sa.Column("bytes", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("period", sa.Integer),
        sa.Column("time", sa.Double),
        sa.Column("totals", sa.Text),
        sa.Column("match_id", sa.Text),
        sa.Column("job_id", sa.Text),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("due_at", sa.Double, index=True),
    )
    op.create_index("ix_streams_tenant_created_at", "streams", ["tenant", "created_at"])
    op.create_table(
        "stream_chunks",
        sa.Column("stream_id", sa.Text, _stream(), primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("period", sa.Integer),
        sa.Column("time", sa.Double),
        sa.Column("moments", sa.LargeBinary, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "stream_connections",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("stream_id", sa.Text, _stream(), nullable=False, index=True),
        sa.Column("tenant", sa.Text, nullable=False, index=True),
        sa.Column("writes", sa.Boolean, nullable=False),
        sa.Column("due_at", sa.Double, nullable=False),
    )
