"""The installed wheel in one process with PyTorch and opencv-python, which bring their own OpenCV,
oneDNN, libjpeg and OpenMP.

python beside_peers.py FOLDER
"""

import sys
from pathlib import Path

import cv2
import stoker
import torch
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

assert (Path(stoker.__file__).parent.parent / "stoker.libs").is_dir(), "not the repaired wheel"

transform = v2.Compose([v2.Resize((24, 24)), v2.PILToTensor()])
dataset = ImageFolder(sys.argv[1], transform)
with stoker.Loader(dataset, batch_size=8) as loader:
    images, _ = next(iter(loader))

expected = torch.stack([dataset[i][0] for i in range(8)])
assert (images.int() - expected.int()).abs().max() <= 1
assert torch.nn.Conv2d(3, 4, 3)(images.float()).isfinite().all()
assert cv2.GaussianBlur(images[0, 0].numpy(), (3, 3), 0).shape == (24, 24)
assert "stoker.libs" not in Path("/proc/self/maps").read_text(), "the trainer met our libraries"

# With Python code, they share a process.
blur = v2.Compose([v2.Resize((24, 24)), v2.GaussianBlur(3), v2.PILToTensor()])
assert stoker.compile(blur)(dataset.samples[0][0]).shape == (3, 24, 24)
resize = [transform, lambda image: cv2.resize(image[0].numpy(), (9, 9))]
assert next(iter(stoker.Loader(sys.argv[1], 8, transform=resize)))["image"].shape == (8, 9, 9)
