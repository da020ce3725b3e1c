import pytest


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "model.leaveout")
