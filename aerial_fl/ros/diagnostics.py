"""Every node's state on `/diagnostics`, once a second."""

from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from aerial_fl.ros.host import RosHost, Seat

PERIOD_S = 1.0

Condition = tuple[bool, str]
"""Whether all is well, and a few words."""


class Diagnostics:
    def __init__(self, host: RosHost) -> None:
        self._conditions: list[tuple[Seat, Callable[[], Condition]]] = []
        self._since_s = 0.0
        host.on_tick.append(self._tick)

    def report(self, seat: Seat, condition: Callable[[], Condition] = lambda: (True, "running")) -> None:
        if not self._conditions:
            self._node = seat.node
            self._publisher = seat.node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._conditions.append((seat, condition))

    def _tick(self, elapsed_s: float) -> None:
        self._since_s += elapsed_s
        if self._since_s < PERIOD_S or not self._publisher.get_subscription_count():
            return
        self._since_s = 0.0
        message = DiagnosticArray(
            status=[_status(seat, *condition()) for seat, condition in self._conditions]
        )
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)


def _status(seat: Seat, well: bool, words: str) -> DiagnosticStatus:
    return DiagnosticStatus(
        level=DiagnosticStatus.OK if well else DiagnosticStatus.WARN,
        name=seat.node.get_fully_qualified_name(),
        hardware_id=seat.node.get_namespace(),
        message=words,
        values=[
            KeyValue(key=f"dropped: {cause}", value=str(count)) for cause, count in seat.dropped().items()
        ],
    )
