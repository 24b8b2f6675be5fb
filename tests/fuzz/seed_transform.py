"""Writes transform texts into the folder that is named, for tests/fuzz/transform.c."""

import sys
from pathlib import Path

SEEDS = [
    "t = T.Compose([Resize(int(8 / .9), 'bicubic', 20), CenterCrop((4, 12)), ToTensor(),])  # x",
    "RandomResizedCrop(8, (.1, 1), (3./4, 4./3)), RandomHorizontalFlip(), RandomVerticalFlip(p=1)",
    "ToImage(), ToDtype({Image: torch.float16, 'others': None}, True), Normalize([.5], [2])",
    "RandomCrop(12, (1, 2), True, {Mask: 25, 'others': 0}), Pad((-1, 2), 0, 'reflect')",
    "Views([CenterCrop(3)] * 2 + [[Grayscale(), RGB()]]), RandomErasing(.3, value=(1, 2, 3))",
    "ToTensor(), RandomErasing(.2, mode='pixel'), RandomChoice([MixUp(.2), CutMix()], [1, 2])",
    "RandomRotation(90, 2, True, (1, 2)), RandomAffine(9, (1, 1), (.1, 9), (1, 2, 3, 4), 3)",
    "Mosaic(8, 0, resize_once=True), RandomAffine(0, (.5, .5), (.1, 9), None, 2, 114), RandomHSV()",
    "LetterBox((9, 20), stride=4), ConvertBoundingBoxFormat('CXCYWH', True)",
    "RandomPerspective(1, 1), RandomZoomOut(), RandomIoUCrop(), SanitizeBoundingBoxes()",
    "RandomOrder([ColorJitter(1, 1, (0, 2), .5), GaussianBlur((3, 5), 2), RandomLighting(9)])",
    "RandomApply([RandomSolarize(9), RandomPosterize(2), RandomAdjustSharpness(9)], .9)",
    "RandAugment(3, 9), AutoAugment('svhn'), TrivialAugmentWide(5), RandomPhotometricDistort()",
    "rand_augment_transform('rand-m9-n3-mstd0.5-inc1', dict(img_mean=9, translate_pct=.4))",
    "RandomShortestSize(range(4, 9), 12), RandomResize(3, 9), ScaleJitter((9, 9))",
    "CropResize(1, 1, 4, 3, (2 ** 3, 7 // 2), 1), ToPILImage('RGB')",
    "a = (4, 3), {'p': 1}; t = RandomInvert(**a[-1])\nCenterCrop(min(*a[0])), *[t for x in a]",
    "JPEG((5, 50)), TenCrop(3, True), ToTensor(), GaussianNoise(*tuple(x / 9 for x in (1, 2)))",
]

for number, seed in enumerate(SEEDS):
    (Path(sys.argv[1]) / f"transform-{number}").write_text(seed)
