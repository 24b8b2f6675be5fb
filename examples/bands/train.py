"""Classifies satellite tiles by all their bands, such as EuroSAT's 13 of 16 bits.

    python examples/bands/train.py EuroSAT_MS/

The folder holds a folder of TIFF or .npy files for each class. A fifth of them are held out, and
each band is normalised by its mean and deviation in the rest.
"""

import argparse
import json
import subprocess

import stoker
import torch
from torch import nn

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("tiles")
parser.add_argument("--batch-size", type=int, default=64)
parser.add_argument("--epochs", type=int, default=10)
args = parser.parse_args()

measure = ["stoker", "stats", args.tiles, "--color=raw", "--sampler=split:0-80", "--json"]
stats = json.loads(subprocess.check_output(measure))
plain = f"ToTensor(), {stats['normalize']}"
turned = f"RandomHorizontalFlip(), RandomRotate90(), {plain}"
common = {"batch_size": args.batch_size, "color": "raw", "framework": "torch"}
train = stoker.Loader(args.tiles, sampler="split:0-80", shuffle=True, transform=turned, **common)
val = stoker.Loader(args.tiles, sampler="split:80-100", transform=plain, **common)

model = nn.Sequential(
    nn.Conv2d(len(stats["mean"]), 32, 3, stride=2),
    nn.ReLU(),
    nn.AdaptiveAvgPool2d(1),
    nn.Flatten(),
    nn.Linear(32, len(train.classes)),
)
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
for epoch in range(args.epochs):
    for tiles, labels in train:
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(tiles), labels).backward()
        optimizer.step()
    with torch.no_grad():
        hits = torch.cat([model(tiles).argmax(1) == labels for tiles, labels in val])
    print(f"epoch {epoch}: accuracy {hits.float().mean():.3f} on {len(hits)} tiles")
