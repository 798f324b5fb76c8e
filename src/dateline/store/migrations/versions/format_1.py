"""The first format."""

from uuid import uuid4

import sqlalchemy as sa
from alembic import op

revision = "format_1"
down_revision = None


def upgrade() -> None:
    big = sa.BigInteger
    position = big().with_variant(sa.Integer, "sqlite")
    head = op.create_table(
        "head",
        sa.Column("identity", sa.Text, primary_key=True),
        *(sa.Column(name, big, nullable=False) for name in ("editorial", "traffic", "erasure", "reads")),
    )
    op.bulk_insert(head, [{"identity": uuid4().hex, "editorial": 0, "traffic": 0, "erasure": 0, "reads": 0}])
    for name, own in (
        ("editorial", [sa.Column("author", sa.Text, nullable=False)]),
        ("traffic", [sa.Column(name, big) for name in ("session", "reader", "fingerprint")]),
    ):
        op.create_table(
            name,
            sa.Column("position", position, primary_key=True, autoincrement=False),
            sa.Column("kind", sa.Text, nullable=False),
            sa.Column("time", big, nullable=False),
            *own,
            sa.Column("body", sa.Text, nullable=False),
        )
    op.create_index("editorial_by_kind", "editorial", ["kind", "position"])
    imported = sa.text("fingerprint IS NOT NULL")
    op.create_index(
        "traffic_by_fingerprint", "traffic", ["fingerprint"], sqlite_where=imported, postgresql_where=imported
    )
    op.create_table(
        "counts",
        sa.Column("hour", big, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", big, nullable=False),
    )
    op.create_table(
        "outcomes",
        sa.Column("experiment", sa.Text, primary_key=True),
        sa.Column("session", big, primary_key=True),
        sa.Column("time", big, nullable=False),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("arm", "seen", "clicks", "reads")),
    )
    op.create_table(
        "notes",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("time", big, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "snapshot_parts",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("part", sa.Integer, primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
