"""Drop the table through which workers shared a running job. It held no results."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.drop_table("parts")
