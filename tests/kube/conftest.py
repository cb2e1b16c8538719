import pytest

from tests.kube.support import Rig


@pytest.fixture
def rig(database, caplog):
    yield Rig(database, keep={"pods": 2, "runs": 1})
    assert not [record.getMessage() for record in caplog.get_records("call")]  # A queue logs what its work raises.
