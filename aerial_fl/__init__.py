"""Federated learning for drone fleets on ROS 2 and PX4."""
