"""Learns to count things in photos, from a Dataset class and a collate_fn of one's own.

    python examples/dataset/train.py counts.json

The file lists {"file": PATH, "points": [[X, Y], ...]}, with paths from its own folder. Beside the
import, two lines differ from a script for DataLoader. A second run goes on from the checkpoint.
"""

import argparse
import json
from pathlib import Path

import stoker
import torch
from torch import nn
from torchvision.transforms import Compose, RandomHorizontalFlip, Resize, ToTensor

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("annotations", type=Path)
parser.add_argument("--checkpoint", type=Path, default=Path("counter.pt"))
parser.add_argument("--size", type=int, default=256)
parser.add_argument("--batch-size", type=int, default=32)
parser.add_argument("--epochs", type=int, default=10)
arguments = parser.parse_args()


class Counts(torch.utils.data.Dataset):
    def __init__(self, annotations: Path, transform: Compose) -> None:
        self.root, self.records = annotations.parent, json.loads(annotations.read_text())
        self.transform = stoker.compile(transform)  # it takes a path, and decodes it natively

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: int) -> dict:
        record = self.records[index]
        return {"image": self.transform(self.root / record["file"]), "points": record["points"]}


def collate(samples: list[dict]) -> tuple[torch.Tensor, torch.Tensor]:
    counts = torch.tensor([float(len(sample["points"])) for sample in samples])
    return torch.stack([sample["image"] for sample in samples]), counts


transform = Compose([Resize((arguments.size,) * 2), RandomHorizontalFlip(), ToTensor()])
data = Counts(arguments.annotations, transform)
loader = stoker.Loader(data, arguments.batch_size, shuffle=True, collate_fn=collate)

torch.manual_seed(0)
model = nn.Sequential(nn.Conv2d(3, 16, 5, stride=2), nn.ReLU(), nn.Conv2d(16, 1, 1))
optimizer = torch.optim.Adam(model.parameters(), lr=3e-3)
parts = {"model": model, "optimizer": optimizer, "loader": loader}
saved = torch.load(arguments.checkpoint) if arguments.checkpoint.exists() else {"epochs": 0}
for name in parts.keys() & saved.keys():
    parts[name].load_state_dict(saved[name])

for epoch in range(saved["epochs"], arguments.epochs):
    loader.set_epoch(epoch)
    error = 0.0
    for images, counts in loader:
        misses = model(images).sum((1, 2, 3)) - counts
        optimizer.zero_grad()
        misses.square().mean().backward()
        optimizer.step()
        error += misses.abs().sum().item()
    states = {name: part.state_dict() for name, part in parts.items()}
    torch.save(states | {"epochs": epoch + 1}, arguments.checkpoint)
    print(f"epoch {epoch}: off by {error / len(data):.4f}")
