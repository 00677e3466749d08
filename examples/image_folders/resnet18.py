"""Fine-tunes a ResNet-18 that was trained on ImageNet. Only the model is ours; the scenario names the data.

The weights are timm's `resnet18.a1_in1k` (Wightman, Touvron and Jégou; Apache-2.0). They come from
`resnet18.safetensors` beside this file, or else from Hugging Face, which needs `pip install huggingface_hub`.
"""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from aerial_fl.learning.data import FleetData
from aerial_fl.scenario import Scenario

LOCAL_WEIGHTS = Path(__file__).with_name("resnet18.safetensors")
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


def last_layer(scenario: Scenario) -> nn.Module:
    """A frozen backbone stays on the drones, so an upload is 2 kB a class."""
    model = whole(scenario).requires_grad_(False)
    model.fc.requires_grad_(True)
    return model


def whole(scenario: Scenario) -> "ResNet18":
    """Everything trains, and an upload is 45 MB."""
    model = ResNet18()
    model.load_state_dict(load_file(pretrained_weights()))
    model.fc = nn.Linear(model.fc.in_features, len(FleetData(scenario).classes))
    return model


def pretrained_weights() -> Path:
    if LOCAL_WEIGHTS.exists():
        return LOCAL_WEIGHTS
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))


class ResNet18(nn.Module):
    """Takes RGB images from 0 to 1. Its state dict has the keys of timm's and torchvision's."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, stride=2, padding=3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(Block(64, 64), Block(64, 64))
        self.layer2 = nn.Sequential(Block(64, 128), Block(128, 128))
        self.layer3 = nn.Sequential(Block(128, 256), Block(256, 256))
        self.layer4 = nn.Sequential(Block(256, 512), Block(512, 512))
        self.fc = nn.Linear(512, 1000)

    def forward(self, images: Tensor) -> Tensor:
        mean, deviation = images.new_tensor([IMAGENET_MEAN, IMAGENET_DEVIATION])[..., None, None]
        features = torch.relu(self.bn1(self.conv1((images - mean) / deviation)))
        features = nn.functional.max_pool2d(features, 3, stride=2, padding=1)
        features = self.layer4(self.layer3(self.layer2(self.layer1(features))))
        return self.fc(features.mean(dim=(2, 3)))


class Block(nn.Module):
    """A residual block. One that adds channels also halves the image."""

    def __init__(self, channels_in: int, channels: int) -> None:
        super().__init__()
        stride = channels // channels_in
        self.conv1 = nn.Conv2d(channels_in, channels, 3, stride, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(channels)
        self.conv2 = nn.Conv2d(channels, channels, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(channels)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.append(nn.Conv2d(channels_in, channels, 1, stride, bias=False))
            self.downsample.append(nn.BatchNorm2d(channels))

    def forward(self, features: Tensor) -> Tensor:
        residual = self.bn2(self.conv2(torch.relu(self.bn1(self.conv1(features)))))
        return torch.relu(residual + self.downsample(features))
