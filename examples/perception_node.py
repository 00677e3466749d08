"""A node of your own stack: it classifies camera images with the fleet's latest model.

    python examples/perception_node.py SCENARIO --ros-args -r __ns:=/drone_1

It reads `global_model` and `image/compressed`, and publishes JSON on `prediction`. The scenario must train on
image folders, since images are prepared as they were for training.
"""

import hashlib
import io
import json
import sys
from pathlib import Path

import rclpy
import safetensors.torch
import torch
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.utilities import remove_ros_args
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import String

from aerial_fl.errors import InputError
from aerial_fl.learning.data import FleetData, read_image
from aerial_fl.learning.tasks import load_task
from aerial_fl.scenario import Scenario, load_scenario

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Perception(Node):
    def __init__(self, scenario: Scenario) -> None:
        super().__init__("perception")
        self._settings = scenario.data
        self._classes = FleetData(scenario).classes
        self._model = load_task(scenario).model().eval()
        self.round: int | None = None
        self._predictions = self.create_publisher(String, "prediction", 10)
        self.create_subscription(String, "global_model", self._load, LATCHED)
        self.create_subscription(CompressedImage, "image/compressed", self._classify, qos_profile_sensor_data)

    def _load(self, message: String) -> None:
        notice = json.loads(message.data)
        try:
            content = Path(notice["path"]).read_bytes()
        except OSError as error:
            self.get_logger().warning(f"cannot read the model; is this the drone's own machine? {error}")
            return
        if hashlib.sha256(content).hexdigest() != notice["sha256"]:
            return  # a newer model has replaced it, and that one's notice follows
        self._model.load_state_dict(safetensors.torch.load(content))
        self.round = notice["round"]
        self.get_logger().info(f"using the model of round {self.round}")

    def _classify(self, message: CompressedImage) -> None:
        if self.round is None:
            return
        try:
            image = torch.from_numpy(read_image(io.BytesIO(message.data), self._settings))
        except InputError as error:
            self.get_logger().warning(str(error))
            return
        with torch.no_grad():
            confidence, index = self._model(image[None])[0].softmax(0).max(0)
        prediction = {"class": self._classes[index], "confidence": float(confidence), "round": self.round}
        self._predictions.publish(String(data=json.dumps(prediction)))


def main() -> None:
    arguments = remove_ros_args(sys.argv)[1:]
    if len(arguments) != 1:
        sys.exit(__doc__)
    rclpy.init()
    try:
        rclpy.spin(Perception(load_scenario(arguments[0])))
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    except InputError as error:
        sys.exit(str(error))
    finally:
        rclpy.try_shutdown()


if __name__ == "__main__":
    main()
