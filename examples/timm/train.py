"""Trains a timm model on ImageNet's folders, with timm's own transforms and Mixup.

    python examples/timm/train.py imagenet/ --model resnet50

The folder holds train/ and val/, each with a folder for every class.
"""

import argparse
from pathlib import Path

import stoker
import timm
import torch
from timm.data import Mixup, create_transform
from timm.loss import SoftTargetCrossEntropy

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("root", type=Path)
parser.add_argument("--model", default="resnet50")
parser.add_argument("--size", type=int, default=224)
parser.add_argument("--batch-size", type=int, default=256)
parser.add_argument("--epochs", type=int, default=90)
arguments = parser.parse_args()
device = "cuda" if torch.cuda.is_available() else "cpu"

augment = create_transform(
    arguments.size, is_training=True, auto_augment="rand-m7-mstd0.5-inc1", re_prob=0.25
)
common = {"batch_size": arguments.batch_size, "framework": "torch", "device": device}
val = stoker.Loader(arguments.root / "val", transform=create_transform(arguments.size), **common)
mixup = Mixup(mixup_alpha=0.2, cutmix_alpha=1.0, num_classes=len(val.classes))
train = stoker.Loader(arguments.root / "train", shuffle=True, transform=[augment, mixup], **common)

model = timm.create_model(arguments.model, num_classes=len(train.classes)).to(device)
optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3, weight_decay=0.05)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, arguments.epochs * len(train))
criterion = SoftTargetCrossEntropy()
for epoch in range(arguments.epochs):
    model.train()
    for images, soft_labels in train:
        optimizer.zero_grad()
        criterion(model(images), soft_labels).backward()
        optimizer.step()
        schedule.step()
    model.eval()
    with torch.inference_mode():
        right = sum((model(images).argmax(1) == labels).sum() for images, labels in val)
    print(f"epoch {epoch}: accuracy {right / len(val.dataset):.3f}")
