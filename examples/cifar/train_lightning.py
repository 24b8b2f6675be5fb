"""train.py's job under Lightning: python train_lightning.py DATA [--devices 2]"""

import argparse
from pathlib import Path

import lightning
import stoker
import torch
from common import TEST_TRANSFORM, TRAIN_TRANSFORM, small_cnn
from torch import nn


class Classifier(lightning.LightningModule):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.model = small_cnn(classes)

    def training_step(self, batch: stoker.Batch) -> torch.Tensor:
        images, labels = batch
        return nn.functional.cross_entropy(self.model(images), labels)

    def validation_step(self, batch: stoker.Batch) -> None:
        images, labels = batch
        hits = (self.model(images).argmax(1) == labels)[batch["valid"]]
        self.log("accuracy", hits.float().mean(), batch_size=len(hits), sync_dist=True)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), lr=2e-3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--devices", type=int, default=1)
    arguments = parser.parse_args()

    lightning.seed_everything(0)
    train = stoker.Loader(
        arguments.data / "train", 64, shuffle=True, transform=TRAIN_TRANSFORM, framework="torch"
    )
    test = stoker.Loader(arguments.data / "test", 256, transform=TEST_TRANSFORM, framework="torch")
    trainer = lightning.Trainer(
        max_epochs=arguments.epochs,
        devices=arguments.devices,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
    )
    trainer.fit(Classifier(len(train.dataset.classes)), train, test)
    if trainer.is_global_zero:
        print(f"{trainer.global_step} steps: accuracy {trainer.callback_metrics['accuracy']:.3f}")


if __name__ == "__main__":
    main()
