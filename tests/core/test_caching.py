import numpy as np
import platformdirs
import pytest

from dateline.core.caching import cached


@pytest.fixture
def total(tmp_path, monkeypatch):
    """Gives the sum of a cached table, and how many times that has been made."""
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / name)
    made = []

    def make():
        made.append(1)
        return {"table": np.ones(2**18)}

    return lambda: (cached("ones", make)["table"].sum(), len(made))


def test_a_table_is_made_once_and_again_when_its_file_is_damaged(total, tmp_path):
    assert [total(), total()] == [(2**18, 1)] * 2
    (file,) = tmp_path.rglob("*.safetensors")
    file.write_bytes(file.read_bytes()[:-8] + bytes(8))
    assert [total(), total()] == [(2**18, 2)] * 2


def test_a_cache_that_cannot_be_written_is_done_without(total, tmp_path):
    (tmp_path / "dateline").touch()
    assert [total(), total()] == [(2**18, 1), (2**18, 2)]
