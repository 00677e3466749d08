"""A few examples of what eavesdroppers made of the uploads that they read."""

import base64
from pathlib import Path

from aerial_fl.roles.fog.state import Row

MAX_EXHIBITS = 4
_MOST_CLASSES = 100
_MOST_PICTURE_BYTES = 400_000


class Exhibits:
    """Each drone's first leak that there is something to show of: no choice is made by how well it went."""

    def __init__(self, run_folder: Path) -> None:
        self.by_drone: dict[str, Row] = {}
        self.problem = ""
        """The first reason why an attack could not be made."""
        self._run_folder = run_folder

    def consider(self, round: int, row: Row) -> None:
        leak = row["leak"]
        self.problem = self.problem or leak.get("problem", "")
        if len(self.by_drone) == MAX_EXHIBITS or row["id"] in self.by_drone:
            return
        picture = self._data_uri(leak["picture"]) if "picture" in leak else None
        classes = list(zip(leak.get("label_shares", ()), leak.get("guessed_shares", ()), strict=True))
        classes = classes if len(classes) <= _MOST_CLASSES else []
        if picture or classes:
            self.by_drone[row["id"]] = leak | {"round": round, "picture": picture, "classes": classes}

    def _data_uri(self, name: str) -> str | None:
        """A run folder may come from someone else, and must not pull other files into the page."""
        path = (self._run_folder / name).resolve()
        ours = path.parent == self._run_folder / "leaks" and path.is_file()
        if not ours or path.stat().st_size > _MOST_PICTURE_BYTES:
            return None
        return "data:image/png;base64," + base64.b64encode(path.read_bytes()).decode()
