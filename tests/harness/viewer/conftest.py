import shutil

import pytest

from tests.support.battles import play_showdown


@pytest.fixture(scope="session")
def played(tmp_path_factory):
    out = tmp_path_factory.mktemp("battles")
    runs = play_showdown(out, "--scorer=reference", "--games=3")["runs"]
    return [out / run["run_id"] for run in runs]


@pytest.fixture
def battle(played, tmp_path):
    """A copy, to change."""
    return shutil.copytree(played[0], tmp_path / "runs" / "battle")
