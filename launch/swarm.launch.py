"""A whole simulated swarm: `ros2 launch aerial_fl swarm.launch.py scenario:=demo`."""

from aerial_fl.ros.launching import swarm_launch


def generate_launch_description():
    return swarm_launch()
