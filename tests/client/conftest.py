import pytest

import termkeep


@pytest.fixture
def client(tk):
    with termkeep.Client() as client:
        yield client
