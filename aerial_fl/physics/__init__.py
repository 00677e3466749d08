"""Channel, secrecy and energy equations, on arrays."""

from collections.abc import Callable
from functools import lru_cache

from aerial_fl.physics.channel import Channel
from aerial_fl.physics.ideal import IdealChannel
from aerial_fl.physics.nakagami import NakagamiChannel
from aerial_fl.physics.path_loss import MeanPathLossChannel
from aerial_fl.scenario.radio import ChannelSettings

__all__ = ["Channel", "make_channel"]

CHANNELS: dict[str, Callable[[ChannelSettings], Channel]] = {
    "ideal": lambda settings: IdealChannel(),
    "mean_path_loss": lambda settings: MeanPathLossChannel(settings.path_loss),
    "nakagami": lambda settings: NakagamiChannel(settings.nakagami),
}


@lru_cache(maxsize=16)
def make_channel(settings: ChannelSettings) -> Channel:
    """The channel that the settings name. Channels hold no state, so equal settings share one."""
    return CHANNELS[settings.model](settings)
