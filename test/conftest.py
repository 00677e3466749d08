import os

import pytest


def pytest_configure():
    """Tests' DDS traffic stays on this machine, in a domain of this test session's own."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["ROS_STATIC_PEERS"] = ""
    os.environ["ROS_DOMAIN_ID"] = str(50 + os.getpid() % 50)


@pytest.fixture(autouse=True)
def state_home(tmp_path_factory, monkeypatch):
    """Simulations' keys stay out of the user's home."""
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("XDG_STATE_HOME", str(folder))
    return folder
