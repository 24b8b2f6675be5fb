"""Trains torchvision's Mask R-CNN on a COCO file, or with --keypoints its Keypoint R-CNN.

    python examples/mask_rcnn/train.py coco/annotations/instances_train2017.json

It needs torch and torchvision, and downloads nothing: the backbone is a few untrained layers. For a
real job, put `maskrcnn_resnet50_fpn()` in the model's place, and raise --size to 800.
"""

import argparse

import stoker
import torch
from torch import nn
from torchvision.models.detection import (
    KeypointRCNN,
    MaskRCNN,
    faster_rcnn,
    keypoint_rcnn,
    mask_rcnn,
)
from torchvision.models.detection.anchor_utils import AnchorGenerator

WIDTH = 16


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", help="a COCO file, whose category 0 is unused")
    parser.add_argument("--keypoints", type=int, help="how many an object has")
    parser.add_argument("--size", type=int, default=256, help="of an image's shorter side")
    parser.add_argument("--batch-size", type=int, default=2)
    parser.add_argument("--epochs", type=int, default=3)
    return parser.parse_args()


def make_model(classes: int, points: int | None, size: int) -> nn.Module:
    backbone = nn.Sequential(
        nn.Conv2d(3, WIDTH, 4, 4), nn.ReLU(), nn.Conv2d(WIDTH, WIDTH, 3, 2, 1), nn.ReLU()
    )
    backbone.out_channels = WIDTH
    options = {
        "min_size": size,
        "max_size": 2 * size,
        "rpn_anchor_generator": AnchorGenerator(((size // 8, size // 4, size // 2),)),
        "box_batch_size_per_image": 16,
    }
    if points:
        predictor = keypoint_rcnn.KeypointRCNNPredictor(WIDTH, points)
        options |= {"keypoint_head": nn.Identity(), "keypoint_predictor": predictor}
        return KeypointRCNN(backbone, classes, **options)
    predictor = mask_rcnn.MaskRCNNPredictor(WIDTH, WIDTH, classes)
    box_head = faster_rcnn.FastRCNNPredictor(1024, classes)
    options |= {"mask_head": nn.Identity(), "mask_predictor": predictor, "box_predictor": box_head}
    return MaskRCNN(backbone, **options)


def without_crowds(target: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    return {name: rows[target["iscrowd"] == 0] for name, rows in target.items()}


def main() -> None:
    arguments = parse_arguments()
    torch.manual_seed(0)
    size, emit = arguments.size, "iscrowd,keypoints" if arguments.keypoints else "iscrowd,masks"
    transform = f"""
        Resize({size}, max_size={2 * size}), RandomHorizontalFlip(),
        ClampBoundingBoxes(), SanitizeBoundingBoxes(), ToTensor()
    """
    options = {"transform": transform, "emit": emit, "batchify": "list", "framework": "torch"}
    loader = stoker.Loader(arguments.source, arguments.batch_size, shuffle=True, **options)
    model = make_model(len(loader.classes), arguments.keypoints, size)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    for epoch in range(arguments.epochs):
        totals: dict[str, float] = {}
        for batch in loader:
            losses = model(batch["image"], list(map(without_crowds, batch.targets)))
            sum(losses.values()).backward()
            optimizer.step()
            optimizer.zero_grad()
            totals = {name: totals.get(name, 0) + loss.item() for name, loss in losses.items()}
        means = (f"{name} {total / len(loader):.3f}" for name, total in totals.items())
        print(f"epoch {epoch}:", *means)


if __name__ == "__main__":
    main()
