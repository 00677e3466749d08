"""The page of one run."""

from aerial_fl.analysis.report.families import describe, shares
from aerial_fl.analysis.report.history import History, summary_so_far
from aerial_fl.analysis.report.landscape import landscape
from aerial_fl.analysis.report.page import render
from aerial_fl.analysis.summary import in_plain_words
from aerial_fl.storage.run_folder import RunFolder

_SHOWN_LISTENERS = 8


def run_page(folder: RunFolder) -> bytes:
    scenario, summary = folder.scenario, summary_so_far(folder)
    history = History(folder, summary)
    drones = [scenario.drones[place] for place in history.places]
    headline, *sentences = in_plain_words(summary | {"outcomes": {}})
    listeners = sorted(history.listeners.items(), key=lambda item: (-item[1]["decoded"], item[0]))
    return render(
        "run.html",
        name=folder.path.name,
        scenario=scenario,
        summary=summary,
        headline=headline,
        sentences=sentences,
        outcomes=shares(summary["outcomes"]),
        listeners=sorted(listeners[:_SHOWN_LISTENERS]),
        exhibits=history.exhibits,
        data={
            "ids": [drone.id for drone in drones],
            "reserve_j": [drone.reserve_j for drone in drones],
            "max_power_w": [drone.max_power_w for drone in drones],
            "admission": scenario.admission,
            "geofence_m": scenario.placement.geofence_m,
            "outcomes": list(map(describe, history.outcomes)),
            "curve": history.curve,
            "fleet": history.fleet,
            "frames": history.frames,
            "map": landscape(scenario, history.frames),
        },
    )
