"""Trains a small open_clip model on several sets of WebDataset shards, each with its share.

    python examples/clip/train.py 'cc12m/{0000..1242}.tar' 'own/*.tar' --weights 0.8,0.2

Captions are tokenized in the workers. `open_clip.create_model` gives the full-size models.
"""

import argparse
from collections import Counter

import open_clip
import stoker
import torch

CONTEXT = 32

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("sources", nargs="+", help="shards whose samples have a .txt caption")
parser.add_argument("--weights", help="each source's share of an epoch")
parser.add_argument("--size", type=int, default=224)
parser.add_argument("--batch-size", type=int, default=256)
parser.add_argument("--epochs", type=int, default=3)
arguments = parser.parse_args()


def tokenize(sample: dict) -> dict:
    return sample | {"tokens": open_clip.tokenize(sample["txt"], CONTEXT)[0]}


options = {"shuffle": True, "drop_last": True, "emit": "txt,source", "framework": "torch"}
options |= {"transform": open_clip.image_transform(arguments.size, True), "map_sample": tokenize}
loader = stoker.Loader(
    arguments.sources, arguments.batch_size, weights=arguments.weights, **options
)

model = open_clip.CLIP(
    embed_dim=32,
    vision_cfg={"image_size": arguments.size, "layers": 2, "width": 32, "head_width": 16},
    text_cfg={"context_length": CONTEXT, "layers": 2, "width": 32, "heads": 2},
)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, fused=True)
criterion = open_clip.ClipLoss()
for epoch in range(arguments.epochs):
    total, shares = 0.0, Counter()
    for batch in loader:
        loss = criterion(*model(batch["image"], batch["tokens"]))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        total += loss.item()
        shares.update(batch["source"].tolist())
    print(f"epoch {epoch}: loss {total / len(loader):.3f}, samples", dict(sorted(shares.items())))
