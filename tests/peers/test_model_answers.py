"""A trained model answers the same through Stoker as through torchvision's loader."""

import pytest
import stoker
import timm
import torch
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
from torch.utils.data import DataLoader
from torchvision import datasets, transforms

MODEL = "resnet18.a1_in1k"
VALIDATION = transforms.Compose(
    [
        transforms.Resize(256),
        transforms.CenterCrop(224),
        transforms.ToTensor(),
        transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    ]
)


@pytest.fixture(scope="module")
def model():
    try:
        return timm.create_model(MODEL, pretrained=True).eval()
    except (HfHubHTTPError, LocalEntryNotFoundError) as error:
        pytest.skip(f"the weights of {MODEL} can't be downloaded: {error}")


@torch.inference_mode()
def logits_of(model, loader):
    return torch.cat([model(images) for images, _ in loader])


def test_resnet18_gives_the_same_logits(shared_data, model):
    photos = shared_data / "photos"
    theirs = logits_of(model, DataLoader(datasets.ImageFolder(photos, VALIDATION), batch_size=10))
    with stoker.Loader(photos, preset="imagenet-val", batch_size=10, framework="torch") as loader:
        ours = logits_of(model, loader)
    difference = (ours - theirs).abs().max().item()
    print(f"the largest difference over {len(ours)} photos is {difference:.2g}")
    assert difference <= 1e-4
    assert len(theirs.argmax(1).unique()) > len(theirs) / 4, "the model tells the photos apart"
