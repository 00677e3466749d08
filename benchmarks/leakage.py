"""What eavesdroppers learn from unencrypted updates, and where gradient inversion stops working."""

import argparse
import io
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from aerial_fl.analysis.leaks import LeakTotals
from aerial_fl.hosting.leaks import draw
from aerial_fl.learning.attacks.analyst import Analyst
from aerial_fl.learning.attacks.knowledge import local_descent, sample_format
from aerial_fl.learning.attacks.scores import Match, match_images
from aerial_fl.learning.learner import Learner
from aerial_fl.learning.types import TrainingRequest
from aerial_fl.scenario import load_scenario
from aerial_fl.simulation import simulate

SPLITS = {"dirichlet": [(1, 1), (2, 5), (6, 20)], "shards": [(1, 3)], "iid": [(1, 3)]}
"""The spans of rounds to report for each."""
INVERSIONS = [  # model, samples, batch size, epochs
    ("mlp", 8, 8, 1),
    ("mlp", 32, 32, 1),
    ("mlp", 128, 128, 1),
    ("mlp", 8, 8, 20),
    ("mlp", 32, 8, 5),
    ("mlp", 600, 20, 2),
    ("cnn", 1, 1, 1),
    ("cnn", 4, 4, 1),
    ("cnn", 8, 8, 1),
    ("cnn", 32, 32, 1),
    ("cnn", 4, 4, 5),
    ("cnn", 4, 4, 20),
    ("cnn", 600, 20, 2),
]
SHOWN = 4


def labels(seeds: int) -> None:
    print("| Split | Rounds | Uploads read | Label error | Blind guess |\n|---|---|---|---|---|")
    for split, spans in SPLITS.items():
        records = []
        for seed in range(seeds):
            changes = {"seed": seed, "rounds": spans[-1][1], "data.split": split}
            scenario = load_scenario(
                "demo", changes | {"security.encrypt": False, "timing.evaluate_every": 0}
            )
            with tempfile.TemporaryDirectory() as folder:
                records += simulate(scenario, folder).folder.rounds()
        for first, last in spans:
            totals = LeakTotals()
            for row in (row for each in records if first <= each["round"] <= last for row in each["drones"]):
                totals.add(row)
            uploads, error, blind = totals.summary()["label_inference_when_read"].values()
            print(f"| {split} | {first}-{last} | {uploads} | {error:.2f} | {blind:.2f} |", flush=True)


def invert(seed: int, model: str, samples: int, batch_size: int, epochs: int):
    """One first-round update: its steps, three PSNRs, and a picture of a few of its images."""
    settings = {
        "seed": seed,
        "task.model": model,
        "data.samples_per_drone": samples,
        "training.batch_size": batch_size,
        "training.epochs": epochs,
        "attack.max_images": samples if samples <= 128 else 16,
    }
    scenario = load_scenario("leak", settings)
    with closing(Learner(scenario)) as learner:
        drone, weights = scenario.drones[0], learner.initial_weights()
        (trained,) = learner.train([TrainingRequest(drone, 1, weights)])
        found = Analyst(learner).examine(
            weights, trained - weights, gradient=False, round=1, drone_id=drone.id
        )
        low, high = sample_format(learner).value_range
        own, others = (learner.samples(each).inputs.numpy() for each in scenario.drones[:2])
        mean_image = learner.task.validation_data().inputs.numpy().mean(axis=0)
    match = match_images(own, found.images, high - low)
    blind = match_images(own, np.broadcast_to(mean_image, found.images.shape), high - low)
    decoy = match_images(others, found.images, high - low)
    picture = draw(Match(match.originals[:SHOWN], match.guesses[:SHOWN], 0), low, high)
    return local_descent(scenario).steps, (match.psnr_db, blind.psnr_db, decoy.psnr_db), picture


def images(seeds: int, picture: Path | None) -> None:
    print("| Model | Samples | Batch | Steps | PSNR, dB | Blind guess | Against another drone's |")
    print("|---" * 7 + "|")
    columns, width, height = 4, 350, 200
    sheet = Image.new("L", (columns * width, height * -(-len(INVERSIONS) // columns)), 255)
    for place, (model, samples, batch_size, epochs) in enumerate(INVERSIONS):
        steps, psnrs_db, pictures = zip(
            *(invert(seed, model, samples, batch_size, epochs) for seed in range(seeds)), strict=True
        )
        figures = " | ".join(f"{value:.1f}" for value in np.mean(psnrs_db, axis=0))
        print(f"| {model} | {samples} | {batch_size} | {steps[0]} | {figures} |", flush=True)
        left, top = place % columns * width + 7, place // columns * height
        caption = f"{model}: samples {samples}, batch {batch_size}, steps {steps[0]}"
        ImageDraw.Draw(sheet).text((left, top + 6), caption, fill=0, font_size=17)
        sheet.paste(Image.open(io.BytesIO(pictures[0])), (left, top + 29))
    if picture:
        sheet.save(picture, optimize=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("attack", choices=["labels", "images"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--picture", type=Path, help="images: draw the first seed's results in this PNG")
    arguments = parser.parse_args()
    if arguments.attack == "labels":
        labels(arguments.seeds)
    else:
        images(arguments.seeds, arguments.picture)
