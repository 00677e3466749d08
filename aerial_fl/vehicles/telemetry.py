"""What one autopilot's messages say about its vehicle. It does no I/O."""

import math

from aerial_fl.vehicles.dialect import Message, charge_in, mavlink, place_in
from aerial_fl.vehicles.tracker import Tracker

_PX4_AUTO = 4
_PX4_AUTO_MODES = {2: "takeoff", 3: "hold", 6: "land"}
STATE_STALE_AFTER_S = 3.0


class Telemetry:
    def __init__(self, system_id: int, tracker: Tracker) -> None:
        self.system_id = system_id
        self.tracker = tracker
        self.armed = False
        self.mode = ""
        """`takeoff`, `hold` or `land` in those modes of PX4, and otherwise empty."""
        self.untroubled = False
        """False in a failsafe, whose action may well be Hold mode."""
        self.in_air = False
        self.has_home = False
        self.height_m = 0.0
        """Above home, once there is one."""
        self.speed_m_s = 0.0
        self.repositions_answered = 0
        self._heartbeat_s = self._landed_state_s = -math.inf

    def receive(self, message: Message, now_s: float) -> None:
        if (charge := charge_in(message)) is not None:
            self.tracker.batteries.report(*charge, now_s)
        match message.get_type():
            case "GLOBAL_POSITION_INT":
                self.tracker.report(place_in(message), message.time_boot_ms / 1e3, now_s)
                self.height_m = message.relative_alt / 1e3
                self.speed_m_s = math.hypot(message.vx, message.vy, message.vz) / 100
            case "HEARTBEAT" if message.autopilot != mavlink.MAV_AUTOPILOT_INVALID:
                self.armed = bool(message.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)
                sub_mode, main_mode = divmod(message.custom_mode >> 16, 256)
                auto = message.autopilot == mavlink.MAV_AUTOPILOT_PX4 and main_mode == _PX4_AUTO
                self.mode = _PX4_AUTO_MODES.get(sub_mode, "") if auto else ""
                self.untroubled = message.system_status == mavlink.MAV_STATE_ACTIVE
                self._heartbeat_s = now_s
            case "EXTENDED_SYS_STATE":
                self.in_air = message.landed_state == mavlink.MAV_LANDED_STATE_IN_AIR
                self._landed_state_s = now_s
            case "HOME_POSITION":
                self.has_home = True
            case "COMMAND_ACK" if message.command == mavlink.MAV_CMD_DO_REPOSITION:
                self.repositions_answered += 1

    def state_known(self, now_s: float) -> bool:
        return now_s - min(self._heartbeat_s, self._landed_state_s) <= STATE_STALE_AFTER_S

    def holding(self, now_s: float) -> bool:
        """Whether it is known to hover in Hold mode, so that neither a pilot nor a failsafe is flying it."""
        hovering = self.armed and self.in_air and self.mode == "hold"
        return hovering and self.untroubled and self.state_known(now_s)
