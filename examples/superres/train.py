"""Trains a tiny super-resolution network on DIV2K, unpacked as it ships.

    python examples/superres/train.py DIV2K/ --scale 4

The small images, such as DIV2K_train_LR_bicubic/X4/0001x4.png, are the source. The large ones, such
as DIV2K_train_HR/0001.png, are a field, which gets the same crop and turns at its own scale.
"""

import argparse

import stoker
import torch
from torch import nn
from torch.nn import functional

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("root")
parser.add_argument("--scale", type=int, default=4)
parser.add_argument("--patch", type=int, default=48, help="in pixels of the small image")
parser.add_argument("--batch-size", type=int, default=16)
parser.add_argument("--epochs", type=int, default=10)
args = parser.parse_args()


def pairs(split: str, transform: str, batch_size: int, shuffle: bool) -> stoker.Loader:
    small = f"{args.root}/DIV2K_{split}_LR_bicubic/X{args.scale}"
    large = {"large": f"image:{args.root}/DIV2K_{split}_HR/{{key/x{args.scale}/}}.png"}
    return stoker.Loader(
        small, batch_size, shuffle, fields=large, transform=transform, framework="torch"
    )


patches = f"RandomCrop({args.patch}), RandomHorizontalFlip(), RandomRotate90(), ToTensor()"
train = pairs("train", patches, args.batch_size, shuffle=True)
val = pairs("valid", "ToTensor()", 1, shuffle=False)

details = nn.Sequential(
    nn.Conv2d(3, 32, 3, padding=1),
    nn.ReLU(),
    nn.Conv2d(32, 3 * args.scale**2, 3, padding=1),
    nn.PixelShuffle(args.scale),
)


def error_of(batch: stoker.Batch) -> torch.Tensor:
    blocky = functional.interpolate(batch["image"], scale_factor=args.scale)
    return functional.mse_loss(blocky + details(batch["image"] - 0.5), batch["large"])


optimizer = torch.optim.Adam(details.parameters(), lr=3e-3)
for epoch in range(args.epochs):
    for batch in train:
        optimizer.zero_grad()
        error_of(batch).backward()
        optimizer.step()
    with torch.no_grad():
        errors = torch.stack([error_of(batch) for batch in val])
    print(f"epoch {epoch}: PSNR {-10 * errors.log10().mean():.2f} dB")
