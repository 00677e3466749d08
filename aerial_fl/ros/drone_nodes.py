"""A drone's four nodes, with the typed topics that people and other software read."""

import hashlib
import json
import math
from functools import partial
from pathlib import Path

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from sensor_msgs.msg import BatteryState
from std_msgs.msg import Float64, String

from aerial_fl.hosting.cast import cast_drone
from aerial_fl.protocol import topics
from aerial_fl.protocol.messages import Emission, Readiness
from aerial_fl.protocol.outcomes import in_words
from aerial_fl.roles.trainer import NewModel
from aerial_fl.ros.diagnostics import Condition, Diagnostics
from aerial_fl.ros.graph import FRAME, LATCHED
from aerial_fl.ros.host import RosHost
from aerial_fl.ros.parameters import declare_settings
from aerial_fl.ros.vehicle_topics import TopicSource
from aerial_fl.scenario import Drone, Position
from aerial_fl.scenario.drones import safe_name
from aerial_fl.storage.files import write_atomically, writing
from aerial_fl.vehicles.base import Source

BATTERY_PERIOD_S = 1.0


class DroneNodes:
    def __init__(
        self,
        host: RosHost,
        diagnostics: Diagnostics,
        drone: Drone,
        key: bytes,
        source: Source | None,
        folder: Path,
    ) -> None:
        """Without a `source`, the vehicle is read from the user's topics. `folder` gets the latest model."""
        self.dismissed = False
        self._host, self._drone = host, drone
        self._model_file = folder / "model.safetensors"
        self._round, self._refusal = 0, ""
        self._goal_m: Position | None = None
        self._battery_age_s = BATTERY_PERIOD_S

        node = partial(host.graph.node, safe_name(drone.id))
        trainer = node("local_trainer", start_parameter_services=not host.kit.simulated)
        self._vehicle, battery, power = node("vehicle"), node("battery_monitor"), node("power_controller")
        if not host.kit.simulated:
            declare_settings(trainer, host.kit.scenario)
        source = source or TopicSource(self._vehicle, host.kit.scenario, drone.vehicle)
        self._cast = cast = cast_drone(host.kit, drone, key, source)
        diagnostics.report(host.seat(trainer, cast.local_trainer), self._training_condition)
        diagnostics.report(host.seat(self._vehicle, cast.vehicle), self._vehicle_condition)
        diagnostics.report(host.seat(battery, cast.battery_monitor), self._battery_condition)
        diagnostics.report(host.seat(power, cast.power_controller))

        self._poses = self._vehicle.create_publisher(PoseStamped, "pose", 10)
        self._goals = self._vehicle.create_publisher(PoseStamped, "goal", LATCHED)
        self._charges = battery.create_publisher(BatteryState, "battery", LATCHED)
        self._powers = power.create_publisher(Float64, "tx_power_w", LATCHED)
        self._models = trainer.create_publisher(String, "global_model", LATCHED)

        host.on_tick.append(self._tick)
        host.watch(topics.READINESS, drone.id, self._on_readiness)
        host.watch(topics.EMISSION, drone.id, self._on_emission)
        host.watch(topics.NEW_MODEL, drone.id, self._on_model)
        host.watch(topics.DISMISSED, drone.id, self._on_dismissed)

    def _tick(self, elapsed_s: float) -> None:
        position_m = self._cast.vehicle.fix().position_m
        if position_m is not None and self._poses.get_subscription_count():
            self._poses.publish(_pose(self._vehicle, position_m))
        self._battery_age_s += elapsed_s
        if self._battery_age_s >= BATTERY_PERIOD_S:
            self._battery_age_s = 0.0
            self._charges.publish(self._battery_state())

    def _on_readiness(self, ready: Readiness) -> None:
        self._round, self._refusal = ready.workload.poll.round, ready.refusal or ""
        if (goal_m := self._cast.vehicle.goal_m) and goal_m != self._goal_m:
            self._goal_m = goal_m
            self._goals.publish(_pose(self._vehicle, goal_m))

    def _on_emission(self, emission: Emission) -> None:
        self._powers.publish(Float64(data=emission.power_w))

    def _on_model(self, model: NewModel) -> None:
        self._host.submit(partial(self._keep, model), self._models.publish)

    def _on_dismissed(self, _: None) -> None:
        self.dismissed = True

    def _keep(self, model: NewModel) -> String:
        content = self._host.kit.learner.export(model.weights)
        with writing(self._model_file):
            self._model_file.parent.mkdir(parents=True, exist_ok=True)
        # Simulated drones share one disk, and a resumed run sends them the model again.
        write_atomically(self._model_file, content, durable=not self._host.kit.simulated)
        digest = hashlib.sha256(content).hexdigest()
        return String(
            data=json.dumps({"path": str(self._model_file), "round": model.rounds_trained, "sha256": digest})
        )

    def _battery_state(self) -> BatteryState:
        """We count joules, so the fields in volts and ampere-hours are unknown."""
        charge_j, capacity_j = self._cast.battery_monitor.charge_j, self._drone.battery_capacity_j
        unknown = dict.fromkeys(
            ("voltage", "temperature", "current", "charge", "capacity", "design_capacity"), math.nan
        )
        state = BatteryState(
            percentage=math.nan if charge_j is None else charge_j / capacity_j if capacity_j else 0.0,
            power_supply_status=BatteryState.POWER_SUPPLY_STATUS_DISCHARGING,
            present=True,
            **unknown,
        )
        state.header.stamp = self._vehicle.get_clock().now().to_msg()
        return state

    def _training_condition(self) -> Condition:
        if not self._round:
            return False, "waiting for the fog"
        return not self._refusal, f"round {self._round}" + (
            f": {in_words(self._refusal)}" if self._refusal else ""
        )

    def _vehicle_condition(self) -> Condition:
        fix = self._cast.vehicle.fix()
        return fix.position_m is not None, fix.problem or "position known"

    def _battery_condition(self) -> Condition:
        charge_j, reserve_j = self._cast.battery_monitor.charge_j, self._drone.reserve_j
        if charge_j is None:
            return False, "charge unknown"
        return charge_j > reserve_j, f"{charge_j:,.0f} J, with a reserve of {reserve_j:,.0f} J"


def _pose(node: Node, position_m: Position) -> PoseStamped:
    pose = PoseStamped()
    pose.header.stamp, pose.header.frame_id = node.get_clock().now().to_msg(), FRAME
    pose.pose.position.x, pose.pose.position.y, pose.pose.position.z = map(float, position_m)
    return pose
