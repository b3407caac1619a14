"""Keep where each of a match's periods begins in its video."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("matches", sa.Column("video_starts", sa.Text))
