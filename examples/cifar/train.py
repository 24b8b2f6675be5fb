"""Trains a small CNN on 32x32 images in DATA/train and DATA/test, each a folder of class folders.

    python train.py DATA --loader torch      PyTorch's DataLoader
    python train.py DATA                     Stoker, with the same training loop
    torchrun --nproc-per-node 2 train.py DATA --checkpoint job.pt

With --checkpoint, SIGTERM saves the job and stops it. The same command then goes on with the
samples that were left, on any number of ranks.
"""

import argparse
import os
import signal
import threading
from pathlib import Path
from typing import Any

import stoker
import torch
import torch.distributed as dist
from common import TEST_TRANSFORM, TRAIN_TRANSFORM, small_cnn
from torch import nn
from torch.utils.data import DataLoader
from torchvision.datasets import ImageFolder


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--loader", choices=["stoker", "torch"], default="stoker")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--checkpoint", type=Path)
    parser.add_argument("--record", help="append each sample's epoch and number to RECORD.RANK")
    arguments = parser.parse_args()
    needs_stoker = arguments.checkpoint or arguments.record or dist.is_torchelastic_launched()
    if needs_stoker and arguments.loader != "stoker":
        parser.error("--checkpoint, --record and torchrun need --loader stoker")
    return arguments


def make_loaders(arguments: argparse.Namespace) -> tuple[Any, Any]:
    loader_class = stoker.Loader if arguments.loader == "stoker" else DataLoader
    train = ImageFolder(arguments.data / "train", TRAIN_TRANSFORM)
    test = ImageFolder(arguments.data / "test", TEST_TRANSFORM)
    generator = torch.Generator().manual_seed(arguments.seed)
    return (
        loader_class(train, batch_size=arguments.batch_size, shuffle=True, generator=generator),
        loader_class(test, batch_size=256),
    )


def sum_over_ranks(*numbers: int) -> list[int]:
    total = torch.tensor(numbers)
    if dist.is_initialized():
        dist.all_reduce(total)
    return total.tolist()


def must_stop(stop: threading.Event) -> bool:
    """The signal reaches the ranks at different moments, and all must stop at the same step."""
    (signalled_ranks,) = sum_over_ranks(int(stop.is_set()))
    return signalled_ranks > 0


def record_samples(prefix: str, rank: int, batch: stoker.Batch) -> None:
    with open(f"{prefix}.{rank}", "a") as log:
        log.writelines(f"{batch.epoch} {i}\n" for i in batch["index"][batch["valid"]].tolist())


@torch.no_grad()
def measure_accuracy(model: nn.Module, loader: Any) -> float:
    model.eval()
    right = seen = 0
    for batch in loader:
        images, labels = batch
        hits = model(images).argmax(1) == labels
        if isinstance(batch, stoker.Batch):
            hits = hits[batch["valid"]]  # rows that only even out the ranks don't count
        right, seen = right + int(hits.sum()), seen + len(hits)
    model.train()
    right, seen = sum_over_ranks(right, seen)
    return right / seen


def save(path: Path, parts: dict[str, Any]) -> None:
    """Renames a whole file into place, so that a kill can't damage the last checkpoint."""
    unfinished = path.with_name(path.name + ".part")
    torch.save({name: part.state_dict() for name, part in parts.items()}, unfinished)
    unfinished.replace(path)


def restore(path: Path, parts: dict[str, Any]) -> int:
    """Returns the epoch to go on with."""
    saved = torch.load(path)
    for name, part in parts.items():
        part.load_state_dict(saved[name])
    return int(saved["loader"]["epoch"])


def train(arguments: argparse.Namespace, rank: int, stop: threading.Event) -> None:
    torch.manual_seed(arguments.seed)
    train_loader, test_loader = make_loaders(arguments)
    model = small_cnn(len(train_loader.dataset.classes))
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-3)
    parts = {"model": model, "optimizer": optimizer, "loader": train_loader}
    first_epoch = 0
    if arguments.checkpoint and arguments.checkpoint.exists():
        first_epoch = restore(arguments.checkpoint, parts)
    wrapped = nn.parallel.DistributedDataParallel(model) if dist.is_initialized() else model

    for epoch in range(first_epoch, arguments.epochs):
        if arguments.loader == "stoker":
            train_loader.set_epoch(epoch)
        for batch in train_loader:
            images, labels = batch
            optimizer.zero_grad()
            nn.functional.cross_entropy(wrapped(images), labels).backward()
            optimizer.step()
            if arguments.record:
                record_samples(arguments.record, rank, batch)
            if arguments.checkpoint and must_stop(stop):
                if rank == 0:
                    save(arguments.checkpoint, parts)
                    print(f"saved after batch {batch.number} of epoch {epoch}")
                return
        accuracy = measure_accuracy(model, test_loader)
        if rank == 0:
            print(f"epoch {epoch}: accuracy {accuracy:.3f}", flush=True)


def main() -> None:
    arguments = parse_arguments()
    stop = threading.Event()
    if arguments.checkpoint:
        signal.signal(signal.SIGTERM, lambda *_: stop.set())
    if dist.is_torchelastic_launched():
        dist.init_process_group("gloo")
    train(arguments, int(os.environ.get("RANK", 0)), stop)
    if dist.is_initialized():
        dist.destroy_process_group()


if __name__ == "__main__":
    main()
