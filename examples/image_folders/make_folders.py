"""Writes digits from the MNIST sample as image folders beside this file, to try the scenarios here on."""

from pathlib import Path

import numpy as np
from PIL import Image

from aerial_fl.learning.data import FleetData
from aerial_fl.scenario import Scenario, load_scenario

NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def make_folders(root: Path, images_per_folder: int = 200) -> None:
    sizes = {"data.samples_per_drone": images_per_folder, "data.validation_samples": images_per_folder}
    scenario = load_scenario(Scenario(), {"fleet.count": 4, "data.split": "dirichlet"} | sizes)
    data = FleetData(scenario)
    folders = {drone.id: data.drone(drone) for drone in scenario.drones}
    folders |= {"validation": data.validation(), "test": data.test()}
    for folder, (images, labels) in folders.items():
        shades = np.interp(images[:, 0], (images.min(), images.max()), (0, 255)).round().astype(np.uint8)
        for index in np.random.default_rng(0).permutation(len(labels))[:images_per_folder]:
            path = root / folder / NAMES[labels[index]] / f"{index}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(shades[index]).save(path)


if __name__ == "__main__":
    make_folders(Path(__file__).parent / "digits")
