"""One companion computer: `ros2 launch aerial_fl drone.launch.py scenario:=fleet.yaml drone:=ID`."""

from aerial_fl.ros.launching import drone_launch


def generate_launch_description():
    return drone_launch()
