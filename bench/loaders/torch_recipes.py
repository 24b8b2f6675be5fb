"""Stoker's presets, as a torchvision user writes them. Each starts from Pillow or uint8 images."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torchvision import tv_tensors
from torchvision.transforms import v2

from loaders import MEAN, STD, VAL_CROP

BICUBIC = v2.InterpolationMode.BICUBIC


@dataclass
class Recipe:
    on_sample: Callable[..., Any]
    on_batch: Callable[..., Any] | None = None


class Finish(torch.nn.Module):
    """ToTensor and Normalize in one pass less than torchvision's own."""

    def __init__(self) -> None:
        super().__init__()
        self.scale = 1 / (255 * torch.tensor(STD).view(3, 1, 1))
        self.bias = -torch.tensor(MEAN).view(3, 1, 1) * 255 * self.scale

    def forward(self, image: Any) -> torch.Tensor:
        pixels = image if isinstance(image, torch.Tensor) else v2.functional.pil_to_tensor(image)
        floats = pixels.as_subclass(torch.Tensor).contiguous().float()
        return floats.mul_(self.scale).add_(self.bias)


def cropped(size: int, *rest: Any, **crop: Any) -> v2.Compose:
    return v2.Compose([v2.RandomResizedCrop(size, **crop), v2.RandomHorizontalFlip(), *rest])


def centre(image: Any) -> Any:
    """Cropping before the resize spares it the pixels that would be thrown away."""
    return v2.functional.center_crop(image, [round(min(v2.functional.get_size(image)) * VAL_CROP)])


def mixing(mixup_alpha: float) -> v2.RandomChoice:
    return v2.RandomChoice(
        [v2.MixUp(alpha=mixup_alpha, num_classes=1000), v2.CutMix(num_classes=1000)]
    )


def torchvision_v2() -> Recipe:
    augment = v2.TrivialAugmentWide(interpolation=v2.InterpolationMode.BILINEAR)
    return Recipe(cropped(176, augment, Finish(), v2.RandomErasing(p=0.1)), mixing(0.2))


def deit() -> Recipe:
    from timm.data import rand_augment_transform
    from timm.data.random_erasing import RandomErasing

    settings = {"img_mean": (124, 116, 104), "interpolation": 3}
    augment = rand_augment_transform("rand-m9-mstd0.5-inc1", settings)
    erase = RandomErasing(0.25, mode="pixel", device="cpu")
    return Recipe(cropped(224, augment, Finish(), erase, interpolation=BICUBIC), mixing(0.8))


def dino() -> Recipe:
    def view(size: int, scale: tuple[float, float], blur: float, *rest: Any) -> v2.Compose:
        steps = [
            v2.RandomApply([v2.ColorJitter(0.4, 0.4, 0.2, 0.1)], p=0.8),
            v2.RandomGrayscale(p=0.2),
            v2.RandomApply([v2.GaussianBlur(9, sigma=(0.1, 2.0))], p=blur),
        ]
        return cropped(size, *steps, *rest, Finish(), scale=scale, interpolation=BICUBIC)

    views = [view(224, (0.4, 1), 1), view(224, (0.4, 1), 0.1, v2.RandomSolarize(128, p=0.2))]
    views += 8 * [view(96, (0.05, 0.4), 0.5)]
    return Recipe(lambda image: [make(image) for make in views])


def with_target(geometry: list[Any]) -> Recipe:
    move, finish = v2.Compose(geometry), Finish()

    def on_sample(image: Any, target: Any) -> tuple[Any, Any]:
        image, target = move(image, target)
        return finish(image), target

    return Recipe(on_sample)


def detection() -> Recipe:
    resize = v2.RandomShortestSize(list(range(480, 801, 32)), max_size=1333)
    crop = v2.RandomApply([v2.RandomCrop(480, pad_if_needed=True)], p=0.5)
    return with_target([v2.RandomHorizontalFlip(), resize, crop, v2.SanitizeBoundingBoxes()])


def segmentation() -> Recipe:
    crop = v2.RandomCrop(480, pad_if_needed=True, fill={tv_tensors.Mask: 255, "others": 0})
    return with_target([v2.RandomResize(260, 1040), v2.RandomHorizontalFlip(), crop])


RECIPES: dict[str, Callable[[], Recipe]] = {
    "imagenet-train": lambda: Recipe(cropped(224, Finish())),
    "imagenet-val": lambda: Recipe(v2.Compose([centre, v2.Resize([224, 224]), Finish()])),
    "cifar": lambda: Recipe(
        v2.Compose([v2.RandomCrop(32, padding=4), v2.RandomHorizontalFlip(), Finish()])
    ),
    "clip": lambda: Recipe(
        v2.Compose([v2.RandomResizedCrop(224, scale=(0.9, 1), interpolation=BICUBIC), Finish()])
    ),
    "torchvision-v2": torchvision_v2,
    "deit": deit,
    "dino": dino,
    "detection": detection,
    "segmentation": segmentation,
}
