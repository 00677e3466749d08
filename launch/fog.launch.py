"""The ground station of a real fleet: `ros2 launch aerial_fl fog.launch.py scenario:=fleet.yaml`."""

from aerial_fl.ros.launching import fog_launch


def generate_launch_description():
    return fog_launch()
