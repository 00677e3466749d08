import hashlib
import json
import os
import runpy
from array import array

import pytest
import safetensors.torch
import torch
from fake_autopilot import eventually

from aerial_fl.learning.tasks import load_task
from aerial_fl.scenario import load_scenario

rclpy = pytest.importorskip("rclpy")

from sensor_msgs.msg import CompressedImage  # noqa: E402
from std_msgs.msg import String  # noqa: E402


@pytest.fixture
def drone(monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    monkeypatch.setenv("ROS_LOCALHOST_ONLY", "1")
    rclpy.init(args=["--ros-args", "-r", f"__ns:=/perceiving_{os.getpid()}"])
    yield rclpy.create_node("drone")
    rclpy.shutdown()


def test_the_node_predicts_with_each_new_model(examples, drone, tmp_path):
    example = runpy.run_path(examples / "perception_node.py")
    scenario = load_scenario(examples / "image_folders/scenario.yaml", {"task.function": None})
    notices = drone.create_publisher(String, "global_model", example["LATCHED"])
    camera = drone.create_publisher(CompressedImage, "image/compressed", 1)
    picture = next(examples.glob("image_folders/digits/test/*/*.png")).read_bytes()
    predictions = []
    drone.create_subscription(
        String, "prediction", lambda text: predictions.append(json.loads(text.data)), 10
    )

    def announce(round):
        """A model that always answers with the class whose index is the round."""
        state = load_task(scenario).model().state_dict()
        state[list(state)[-1]] = 100 * torch.eye(10)[round]
        content, path = safetensors.torch.save(state), tmp_path / "model.safetensors"
        path.write_bytes(content)
        notice = {"path": str(path), "round": round, "sha256": hashlib.sha256(content).hexdigest()}
        notices.publish(String(data=json.dumps(notice)))

    def predicts_with(round):
        camera.publish(CompressedImage(format="png", data=array("B", picture)))
        for spun in (node, drone):
            rclpy.spin_once(spun, timeout_sec=0.01)
        return predictions and predictions[-1]["round"] == round

    announce(1)  # before the node exists
    node = example["Perception"](scenario)
    eventually(lambda: predicts_with(1))
    announce(2)
    eventually(lambda: predicts_with(2))
    assert {(seen["round"], seen["class"]) for seen in predictions} == {(1, "one"), (2, "two")}
