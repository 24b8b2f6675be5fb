"""Stoker on a GPU, as training jobs use it. Each case has a process of its own."""

import contextlib
import gc
import os
import signal
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import stoker
import torch
from isolation import SkippedError, require
from PIL import ImageOps

CASES = {}
LAG_CYCLES = 40_000_000
FLOATS = "ToTensor(), Normalize([0.5, 0.4, 0.3], [0.2, 0.3, 0.4])"
PRESETS = ("imagenet-train", "imagenet-val", "torchvision-v2", "deit", "dino")


def case(function):
    CASES[function.__name__] = function
    return function


def tensors_of(batch):
    parts = (field if isinstance(field, list) else [field] for _, field in batch.items())
    return [tensor for part in parts for tensor in part]


def assert_same(wanted, batches):
    count = 0
    for one, other in zip(wanted, batches, strict=True):
        for a, b in zip(tensors_of(one), tensors_of(other), strict=True):
            assert torch.equal(a, b.cpu()), f"batch {one.number} differs"
        count += 1
    assert count > 0


def assert_as_on_cpu(inputs, batches=2, epochs=1, decoder="auto", **options):
    with (
        inputs.loader(**options) as host,
        inputs.loader(**options, device="cuda", decoder=decoder) as gpu,
    ):
        assert decoder != "cuda" or gpu.info()["decoder"] == "cuda"
        for _ in range(epochs):
            arrived = list(islice(gpu, batches))
            assert all(tensor.is_cuda for tensor in tensors_of(arrived[0]))
            assert_same(islice(host, batches), arrived)


@case
def presets_give_the_cpus_bytes(inputs):
    for preset in PRESETS[:1] if inputs.double else PRESETS:
        for dtype, layout in ("f32", "nchw"), ("bf16", "nhwc"), ("f16", "nchw"):
            assert_as_on_cpu(inputs, preset=preset, dtype=dtype, layout=layout)


@case
def the_decoder_gives_the_cpus_bytes(inputs):
    """The second epoch has the seek points of the first."""
    views = "Views([RandomResizedCrop(40)] * 2 + [RandomResizedCrop(24, interpolation='bicubic')])"
    mixed = f"RandomResizedCrop(32), RandomVerticalFlip(), {FLOATS}, RandomErasing(), MixUp()"
    presets = [] if inputs.double else [{"preset": name} for name in PRESETS[:2]]
    for options in *presets, {"transform": views}, {"transform": mixed}:
        assert_as_on_cpu(inputs, None, 2, "cuda", **options)


@case
def odd_shapes_and_modes(inputs):
    for options in (
        {"transform": "RandomResizedCrop((33, 17))"},
        {"transform": f"Resize(31), {FLOATS}", "batchify": "pad"},
        {"transform": f"Resize(31), {FLOATS}", "batchify": "list"},
        {"transform": "Grayscale(), Resize((7, 5)), ToTensor()"},
        {"batch_size": 1},
        {"workers": 0},
        {"thread_pool": True},
        {"prefetch": 0},
    ):
        assert_as_on_cpu(inputs, **options)


@case
def boxes_and_masks(inputs):
    crop = f"RandomResizedCrop(32), {FLOATS}"
    assert_as_on_cpu(inputs, source=inputs.coco, transform=crop, batch_size=2)
    # In order, the last batch has no objects.
    objects = {"source": inputs.coco, "emit": "masks,keypoints,iscrowd", "batch_size": 2}
    flipped = f"Resize(40), RandomHorizontalFlip(), {FLOATS}"
    assert_as_on_cpu(inputs, None, transform=flipped, batchify="list", shuffle=False, **objects)
    assert_as_on_cpu(inputs, None, decoder="cuda", transform=crop, shuffle=False, **objects)
    mosaic = f"Mosaic(32), CenterCrop(40), SanitizeBoundingBoxes(), RandomHSV(), {FLOATS}"
    assert_as_on_cpu(inputs, transform=mosaic, **objects)
    mask = f"{inputs.masks}/{{key}}.png"
    assert_as_on_cpu(inputs, source=inputs.annotated, mask=mask, transform=crop, batch_size=2)


@case
def fields_and_bands(inputs):
    crop = f"RandomResizedCrop(32), RandomHorizontalFlip(), {FLOATS}"
    file = f"{inputs.masks}/{{key}}.png"
    fields = {"pair": f"image:{file}", "depth": f"map:{file}"}
    options = {"source": inputs.annotated, "transform": crop, "fields": fields, "batch_size": 2}
    for decoder in "auto", "cuda":
        assert_as_on_cpu(inputs, decoder=decoder, **options)
    bands = "RandomCrop(16), ToTensor(), Normalize([0.5] * 5, [0.2] * 5), RandomErasing()"
    assert_as_on_cpu(inputs, source=inputs.tiles, color="raw", transform=bands, batch_size=2)


@case
def buckets(inputs):
    options = {"buckets": "32x32,32x40,32x48", "emit": "original_size,offset"}
    for decoder in "auto", "cuda":
        assert_as_on_cpu(inputs, None, 1, decoder, transform=FLOATS, **options)


@case
def python_code(inputs):
    mirrored = ["RandomResizedCrop(32)", ImageOps.mirror, FLOATS]
    assert_as_on_cpu(inputs, transform=mirrored)
    assert_as_on_cpu(inputs, map_sample=lambda sample: sample | {"sum": sample["image"].sum()})
    rows = torch.utils.data.TensorDataset(torch.rand(9, 3, 8, 8), torch.arange(9))
    wanted = torch.utils.data.DataLoader(rows, 2)
    for pair, arrived in zip(wanted, stoker.Loader(rows, 2, device="cuda"), strict=True):
        for a, b in zip(pair, arrived, strict=True):
            assert b.is_cuda and torch.equal(a, b.cpu())


@case
def held_batches_and_resuming(inputs):
    with inputs.loader() as host, inputs.loader(device="cuda") as gpu:
        wanted, held = list(host), list(gpu)
        next(iter(gpu))
        with inputs.loader(device="cuda") as resumed:
            for loader in host, resumed:
                loader.load_state_dict(gpu.state_dict())
            assert_same(host, resumed)
    assert_same(wanted, held)


def assert_none_overwritten(inputs, batches, stream):
    """The host runs far ahead of `stream`, and drops each batch while its work is still queued."""
    sums = []
    for images, _ in batches:
        if images.is_cuda:
            stream.wait_stream(torch.cuda.current_stream())
            images.record_stream(stream)
        with torch.cuda.stream(stream):
            torch.cuda._sleep(LAG_CYCLES)
            sums.append(images.cuda(non_blocking=True).view(torch.int32).sum())
    torch.cuda.synchronize()
    with inputs.loader() as host:
        wanted = [images.view(torch.int32).sum().item() for images, _ in host]
    wrong = sum(a.item() != b for a, b in zip(sums, wanted, strict=True))
    assert wrong == 0, f"{wrong} of {len(sums)} batches were overwritten"


@case
def slow_default_stream(inputs):
    for options in {"device": "cuda"}, {"pin_memory": True}, {}:
        assert_none_overwritten(inputs, inputs.loader(**options), torch.cuda.default_stream())


@case
def slow_current_stream(inputs):
    with torch.cuda.stream(side := torch.cuda.Stream()):
        assert_none_overwritten(inputs, inputs.loader(device="cuda"), side)


@case
def slow_side_stream_with_record_stream(inputs):
    assert_none_overwritten(inputs, inputs.loader(device="cuda"), torch.cuda.Stream())


@case
def slow_prefetcher_of_pinned_batches(inputs):
    side = torch.cuda.Stream()
    assert next(iter(inputs.loader(pin_memory=True)))["image"].is_pinned()
    assert_none_overwritten(inputs, inputs.loader(pin_memory=True), side)


@case
def command_line(inputs):
    run = ["stoker", "run", inputs.photos, "--batch-size=4", "--transform"]
    run.append(f"RandomResizedCrop(32), {FLOATS}, CutMix()")
    stream = inputs.work / "stream"
    stream.write_bytes(subprocess.check_output(run))
    for more in ["--device=cuda"], ["--pin-memory"], ["--device=cuda", "--thread-pool"]:
        assert subprocess.check_output(run + more) == stream.read_bytes(), more
    uploaded = list(stoker.read(stream, framework="torch", device="cuda"))
    assert all(batch["image"].is_cuda for batch in uploaded)
    assert_same(stoker.read(stream, framework="torch"), uploaded)


@case
def read_gives_the_whole_batches_of_a_cut_stream(inputs):
    run = ["stoker", "run", inputs.photos, "--batch-size=4", "--transform=CenterCrop(32)"]
    whole, cut, batches = inputs.work / "whole", inputs.work / "cut", []
    whole.write_bytes(subprocess.check_output(run))
    cut.write_bytes(whole.read_bytes()[:30_000])
    try:
        batches.extend(stoker.read(cut, framework="torch", device="cuda"))
    except stoker.DataError:
        return assert_same(islice(stoker.read(whole, framework="torch"), 2), batches)
    raise AssertionError("the cut wasn't noticed")


@case
def jax_arrays(inputs):
    inputs.need_real_gpu()
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    if require("jax").default_backend() == "cpu":
        raise SkippedError("this JAX has no CUDA")
    host, gpu = inputs.loader(framework="numpy"), inputs.loader(framework="jax", device="cuda")
    for a, b in zip(host, gpu, strict=True):
        assert np.array_equal(a["image"], np.asarray(b["image"]))


@case
def cupy_arrays(inputs):
    inputs.need_real_gpu()
    cupy = require("cupy")
    host, gpu = inputs.loader(framework="numpy"), inputs.loader(framework="numpy", device="cuda")
    for a, b in zip(host, gpu, strict=True):
        assert np.array_equal(a["image"], cupy.from_dlpack(b["image"]).get())


@case
def cuda_graphs(inputs):
    """Python may collect a batch at any moment, also during a capture."""
    inputs.need_real_gpu()
    batches = iter(inputs.loader(device="cuda", last_batch="discard"))
    batch, graph = next(batches), torch.cuda.CUDAGraph()
    static = batch["image"].clone()
    with torch.cuda.graph(graph):
        doubled = 2 * static
        del batch
    for images, _ in batches:
        static.copy_(images)
        graph.replay()
        assert torch.equal(doubled, 2 * images)


@case
def loaders_leave_nothing_open(inputs):
    counts = []
    for _ in range(4 if inputs.double else 20):
        with inputs.loader(device="cuda") as gpu:
            next(iter(gpu))
        gc.collect()
        counts.append(len(os.listdir("/proc/self/fd")))
    assert counts[-1] <= counts[1], counts


@case
def a_fork_beside(inputs):
    loaders = inputs.loader(), inputs.loader(device="cuda"), inputs.loader(pin_memory=True)
    for wanted, *others in zip(*loaders, strict=True):
        if wanted.number == 1:
            assert len(list(torch.utils.data.DataLoader(range(8), 2, num_workers=2))) == 4
        assert_same([wanted, wanted], others)


def descendants(pid, depth):
    if depth == 0:
        return [pid]
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    return [found for child in children for found in descendants(child, depth - 1)]


@case
def killed_workers(inputs):
    with inputs.loader() as host:
        wanted = list(host)
    arrived, kills = [], 0
    for batch in inputs.loader(device="cuda"):
        arrived.append(batch)
        for worker in descendants(os.getpid(), 3)[: batch.number % 4 == 0]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL)
                kills += 1
    assert kills > 0
    assert_same(wanted, arrived)


@case
def exit_with_live_batches(inputs):
    script = (
        "import stoker, sys\n"
        "options = {'transform': 'CenterCrop(32)', 'batch_size': 2}\n"
        "loaders = [stoker.Loader(sys.argv[1], **options, **choice)\n"
        "           for choice in ({'device': 'cuda'}, {'pin_memory': True})]\n"
        "kept = [next(iter(loader)) for loader in loaders]"
    )
    subprocess.run([sys.executable, "-c", script, inputs.photos], check=True)


@case
def in_place_and_autograd(inputs):
    for images, _ in inputs.loader(device="cuda"):
        images.mul_(2).requires_grad_().square().sum().backward()
        assert torch.equal(images.grad, 2 * images.detach())


@case
def lightning_fit(inputs):
    inputs.need_real_gpu()
    lightning = require("lightning")

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.linear = torch.nn.Linear(3, 1000)

        def training_step(self, batch):
            images, labels = batch
            return torch.nn.functional.cross_entropy(self.linear(images.mean((2, 3))), labels)

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    for options in {"device": "cuda"}, {"pin_memory": True}:
        trainer = lightning.Trainer(max_epochs=2, accelerator="cuda", devices=1, **quiet)
        trainer.fit(Model(), loader := inputs.loader(**options))
        assert trainer.global_step == 2 * len(loader)


@case
def accelerate_prepare(inputs):
    inputs.need_real_gpu()
    require("accelerate")
    from stoker.huggingface import Accelerator

    images, _ = next(iter(Accelerator().prepare(inputs.loader())))
    assert images.is_cuda, "the batch stayed on the CPU"
