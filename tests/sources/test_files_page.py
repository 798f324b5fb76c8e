from pathlib import Path

import pytest

from dateline.sources import articles, clicks


@pytest.mark.parametrize("layout", [clicks.LAYOUT, articles.LAYOUT])
def test_the_manual_lists_the_column_names_that_are_recognised(layout):
    page = (Path(__file__).parents[2] / "docs" / "files.md").read_text(encoding="utf-8")
    for role, names in layout.names.items():
        assert f"| `{role}` | {', '.join(f'`{name}`' for name in names.split())} |" in page
