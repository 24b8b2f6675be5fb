"""Trains a tiny network to tell depth from one photo.

    python examples/depth/train.py scenes/pairs.csv

Each row of the list names a photo, then its depth: a 16-bit PNG in millimetres, where 0 is unknown.
The map gets the photo's crop and flip, but not its jitter or its scaling. Nothing is resized, since
that would blend the zeros into their neighbours.
"""

import argparse

import stoker
import torch
from torch import nn

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("pairs")
parser.add_argument("--size", type=int, default=416)
parser.add_argument("--batch-size", type=int, default=8)
parser.add_argument("--epochs", type=int, default=10)
args = parser.parse_args()

augment = f"RandomCrop({args.size}), RandomHorizontalFlip(), ColorJitter(0.1, 0.1), ToTensor()"
options = {"fields": {"depth": "map:2"}, "shuffle": True, "framework": "torch"}
loader = stoker.Loader(args.pairs, args.batch_size, transform=augment, **options)

model = nn.Sequential(nn.Conv2d(3, 16, 3, padding=1), nn.ReLU(), nn.Conv2d(16, 1, 3, padding=1))
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
for epoch in range(args.epochs):
    losses = []
    for batch in loader:
        metres = batch["depth"] / 1000
        is_known = metres > 0
        loss = (model(batch["image"] - 0.5)[is_known] - metres[is_known].log()).abs().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    print(f"epoch {epoch}: log error {sum(losses) / len(losses):.3f}")
