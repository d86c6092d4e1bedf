import pytest

from tests.support.priced import priced_server


@pytest.fixture(scope="session")
def priced(tmp_path_factory):
    with priced_server(tmp_path_factory.mktemp("priced")) as server:
        yield server
