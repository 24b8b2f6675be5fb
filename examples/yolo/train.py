"""Trains a tiny one-stage detector with YOLO's recipe, and with no mosaics in the last epoch.

    python examples/yolo/train.py data.yaml

Each cell of the model's grid learns the class and the box of an object whose centre it holds.
"""

import argparse

import stoker
import torch
from torch import nn
from torch.nn import functional
from torchvision.ops import box_convert, box_iou

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("data", help="a data.yaml with train and val")
parser.add_argument("--size", type=int, default=640, help="a multiple of 16")
parser.add_argument("--batch-size", type=int, default=16)
parser.add_argument("--epochs", type=int, default=30)
arguments = parser.parse_args()
size, device = arguments.size, "cuda" if torch.cuda.is_available() else "cpu"

recipe = f"""
    Mosaic({size}, p=1, resize_once=True),
    RandomAffine(0, (0.05, 0.05), (0.5, 1.5), interpolation='bilinear', fill=114),
    CenterCrop({size}),
    SanitizeBoundingBoxes(2, min_visibility=0.1, max_ratio=100, polygon_visibility=0.01),
    RandomHSV(), RandomHorizontalFlip(), ToTensor(),
    ConvertBoundingBoxFormat('CXCYWH', normalize=True)"""
letter_box = f"LetterBox({size}, round_up=True), ToTensor()"
common = {"batch_size": arguments.batch_size, "framework": "torch", "device": device}
train = stoker.Loader(arguments.data, shuffle=True, transform=recipe, **common)
val = stoker.Loader(arguments.data, split="val", transform=letter_box, emit="to_original", **common)

layers: list[nn.Module] = []
for before, after, stride in (3, 16, 2), (16, 32, 2), (32, 48, 2), (48, 48, 1):
    layers += [nn.Conv2d(before, after, 3, stride, 1), nn.BatchNorm2d(after), nn.SiLU()]
model = nn.Sequential(*layers, nn.Conv2d(48, 4 + len(train.classes), 1)).to(device)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-2)
grid = size // 8
steps = torch.arange(grid, device=device) + 0.5
centres = torch.cartesian_prod(steps, steps).flip(1) / grid


def predict(images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Each cell's box, in the training format, and its logits."""
    cells = model(images).flatten(2).transpose(1, 2)
    boxes = torch.cat([centres + cells[..., :2] / grid, cells[..., 2:4].sigmoid()], 2)
    return boxes, cells[..., 4:]


def loss_of(batch: stoker.Batch) -> torch.Tensor:
    boxes, logits = predict(batch["image"])
    wanted, errors = torch.zeros_like(logits), []
    for row, target in enumerate(batch.targets):
        x, y = (target["boxes"][:, :2] * grid).long().T
        wanted[row, y * grid + x, target["labels"]] = 1
        errors.append((boxes[row, y * grid + x] - target["boxes"]).abs())
    misses = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="sum")
    return (misses + 10 * torch.cat(errors).sum()) / wanted.sum().clamp(min=1)


for epoch in range(arguments.epochs):
    if epoch == arguments.epochs - 1:
        train.set_transform(recipe.replace("p=1", "p=0"))
    losses, objects = [], 0
    for batch in train:
        optimizer.zero_grad()
        (loss := loss_of(batch)).backward()
        optimizer.step()
        losses.append(loss.item())
        objects += sum(map(len, batch["boxes"]))
    print(f"epoch {epoch}: loss {sum(losses) / len(losses):.3f}, objects {objects}")

model.eval()
found, overlaps = [], []  # each image's surest box, in the pixels of its file
with torch.inference_mode():
    for batch in val:
        rows = *predict(batch["image"]), batch["boxes"], batch["to_original"]
        for boxes, logits, truth, (scale, shift) in zip(*rows, strict=True):
            surest = box_convert(boxes[logits.amax(1).argmax()] * size, "cxcywh", "xyxy")
            found.append(surest * scale + shift)
            overlaps.append(max([0, *box_iou(found[-1][None], truth * scale + shift)[0].tolist()]))
print(f"overlap {sum(overlaps) / len(overlaps):.3f}; in the first image {found[0].tolist()}")
