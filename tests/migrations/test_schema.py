import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from migrations import schema
from services.core.errors import ConflictError
from services.storage.tables import metadata


def test_the_migrations_build_the_tables_that_the_code_expects(backend):
    with backend.read() as db:
        assert compare_metadata(MigrationContext.configure(db), metadata) == []


def test_a_database_from_a_later_version_is_left_alone(backend):
    with backend.write() as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = 'later'")
    with pytest.raises(ConflictError, match="newer version"):
        schema.upgrade(backend)
