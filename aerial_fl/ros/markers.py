"""A round as markers for RViz and Foxglove."""

from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from aerial_fl.roles.fog.state import Row
from aerial_fl.ros.graph import FRAME
from aerial_fl.scenario import Position

# From Okabe and Ito's palette, which colour-blind people can tell apart.
_COUNTED = (0.0, 0.62, 0.45)
_NOT_COUNTED = (0.9, 0.62, 0.0)
_SAT_OUT = (0.6, 0.6, 0.6)
_FOG = (0.0, 0.45, 0.7)
_EAVESDROPPER = (0.84, 0.37, 0.0)
_LABEL_HEIGHT_M = 8.0


def round_markers(record: Row) -> MarkerArray:
    """Drones and their links by outcome, the fog, the eavesdroppers, and what each one decoded."""
    markers = [Marker(action=Marker.DELETEALL, ns="clear")]

    def add(
        group: str, kind: int, colour: tuple[float, ...], size_m: float, *at_m: Position, text: str = ""
    ) -> None:
        marker = Marker(header=Header(frame_id=FRAME), ns=group, id=len(markers), type=kind, text=text)
        marker.color = ColorRGBA(**dict(zip("rgba", (*colour, 1.0), strict=True)))
        marker.scale = Vector3(x=size_m, y=size_m, z=size_m)
        points = [Point(x=float(east), y=float(north), z=float(up)) for east, north, up in at_m]
        if kind == Marker.LINE_LIST:
            marker.points = points
        else:
            marker.pose.position = points[0]
        markers.append(marker)

    fog_m, listeners_m = record["fog_m"], record["eavesdroppers_m"]
    if fog_m:
        add("fog", Marker.CUBE, _FOG, 10.0, fog_m)
    for position_m in listeners_m:
        add("eavesdroppers", Marker.CYLINDER, _EAVESDROPPER, 8.0, position_m)
    for row in record["drones"]:
        if not (position_m := row["position_m"]):
            continue
        sent = "power_w" in row
        colour = _COUNTED if row["outcome"] == "aggregated" else _NOT_COUNTED if sent else _SAT_OUT
        add("drones", Marker.SPHERE, colour, 6.0, position_m)
        above_m = (position_m[0], position_m[1], position_m[2] + _LABEL_HEIGHT_M)
        add("labels", Marker.TEXT_VIEW_FACING, colour, 6.0, above_m, text=f"{row['id']}: {row['outcome']}")
        if sent:
            add("links", Marker.LINE_LIST, colour, 0.8, position_m, fog_m)
        for heard in row.get("overheard", ()):
            if heard["decoded"]:
                listener_m = listeners_m[heard["eavesdropper"] - 1]
                add("overheard", Marker.LINE_LIST, _EAVESDROPPER, 0.4, position_m, listener_m)
    return MarkerArray(markers=markers)
