"""The second format. Its events only add kinds and fields, so the rows of the first are read as they stand."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "format_2"
down_revision = "format_1"


def upgrade() -> None:
    key, stamp = sa.BigInteger().with_variant(sa.Integer, "sqlite"), 1 + secrets.randbits(48)
    op.drop_index("traffic_by_fingerprint", "traffic")
    op.create_table("purged", sa.Column("name", key, primary_key=True, autoincrement=False))
    commits = op.create_table("commits", sa.Column("stamp", key, primary_key=True, autoincrement=False))
    op.bulk_insert(commits, [{"stamp": stamp}])
    op.add_column("head", sa.Column("stamp", sa.BigInteger, nullable=False, server_default="0"))
    op.execute(f"UPDATE head SET stamp = {stamp}")
    op.create_table(
        "editors",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("password_hash", sa.Text),
        sa.Column("stamp", sa.Text, nullable=False),
    )
    op.create_table(
        "page_checks",
        sa.Column("key", key, primary_key=True, autoincrement=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("checked", sa.Double, nullable=False),
        sa.Column("due", sa.Double),
        sa.Column("shown", sa.BigInteger, nullable=False),
        sa.Column("last_look", sa.Text, nullable=False),
    )
    op.create_index("page_checks_by_due", "page_checks", ["due"])
    op.create_table(
        "traffic_index",
        sa.Column("name", sa.BigInteger, primary_key=True),
        sa.Column("block", sa.BigInteger, primary_key=True),
        sqlite_with_rowid=False,
    )
    for name in ("seconds", "goals", "is_view"):
        op.add_column("outcomes", sa.Column(name, sa.Integer, nullable=False, server_default="0"))
