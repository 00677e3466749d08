import pytest
from swarms import tiny

from aerial_fl.simulation import simulate

ODD_IDS = [
    "</script><script>window.injected=1</script>",
    '"><img src=x onerror="window.injected=1">',
    "{{ 7*7 }} é🚁",
]


@pytest.fixture(scope="session")
def odd_ids():
    return ODD_IDS


@pytest.fixture(scope="session")
def flown(tmp_path_factory):
    """A run in which every mechanism acts, an eavesdropper moves and three drones have odd names."""
    drones = [
        {"id": ODD_IDS[0], "position_m": [40, 30, 60]},
        {"id": ODD_IDS[1], "position_m": [150, 110, 60]},
        {"id": ODD_IDS[2], "position_m": [-50, 45, 60], "trust": 0.2},
        {"id": "far", "position_m": [500, -300, 60]},
        {"id": "flat", "position_m": [5, -40, 60], "battery_j": 54_020},
    ]
    scenario = tiny(
        {
            "rounds": 4,
            "fleet.count": 5,
            "fleet.drones": drones,
            "task.model": "logistic",
            "timing.evaluate_every": 1,
            "channel": {"model": "mean_path_loss", "threshold": {"start_db": 25}},
            "power.policy": "pcsf",
            "placement.radius_m": 0,
            "security.encrypt": False,
            "eavesdroppers.positions_m": [[140, 100, 0]],
            "eavesdroppers.velocities_m_s": [[-100, 0, 0]],
        }
    )
    return simulate(scenario, tmp_path_factory.mktemp("flown") / "<b>run").folder
