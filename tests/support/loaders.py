"""Small loaders, and their batches as plain values."""

import stoker


def small_loader(source, **options):
    defaults = {"batch_size": 4, "transform": "RandomResizedCrop(8)", "workers": 1}
    return stoker.Loader(source, **defaults | options)


def indices(batches):
    return [batch["index"].tolist() for batch in batches]


def contents(batches):
    return [(b.epoch, b.number, b["index"].tolist(), b["image"].tobytes()) for b in batches]
