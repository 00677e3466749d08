"""A run's totals of what eavesdroppers learned, and how to say them."""

from collections import Counter
from typing import Any

from aerial_fl.roles.fog.state import Row


class _Mean:
    """Of a score and of the blind guess's, over the uploads that have it."""

    def __init__(self, score: str) -> None:
        self._names = (score, f"blind_{score}")
        self._uploads = 0
        self._sums: Counter[str] = Counter()

    def add(self, leak: Row) -> None:
        if self._names[0] in leak:
            self._uploads += 1
            self._sums.update({name: leak[name] for name in self._names})

    def result(self) -> Row | None:
        means = {name: total / self._uploads for name, total in self._sums.items()}
        return {"uploads": self._uploads, **means} if self._uploads else None


class LeakTotals:
    def __init__(self) -> None:
        self._labels, self._read_labels = _Mean("label_error"), _Mean("label_error")
        self._images = _Mean("psnr_db")

    def add(self, row: Row) -> None:
        """Count one drone's round."""
        if leak := row.get("leak"):
            self._labels.add(leak)
            self._images.add(leak)
            if any(heard["read"] for heard in row["overheard"]):
                self._read_labels.add(leak)

    def summary(self) -> dict[str, Row | None]:
        return {
            "label_inference": self._labels.result(),
            "label_inference_when_read": self._read_labels.result(),
            "image_reconstruction": self._images.result(),
        }


def leaks_in_words(summary: dict[str, Any]) -> list[str]:
    lines = []
    if labels := summary.get("label_inference_when_read"):
        lines.append(
            f"From those, their guess at a drone's labels was off by {labels['label_error']:.0%}; "
            f"a blind guess is off by {labels['blind_label_error']:.0%}."
        )
    elif summary.get("label_inference") and summary["updates_decoded_by_eavesdroppers"]:
        lines.append("They know no more of the drones' labels than a blind guess.")
    if images := summary.get("image_reconstruction"):
        lines.append(
            f"They reconstructed images from {images['uploads']:,} of them, at a PSNR of "
            f"{images['psnr_db']:.1f} dB; a blind guess has {images['blind_psnr_db']:.1f} dB."
        )
    return lines
