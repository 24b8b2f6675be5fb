"""Images a second that reach the GPU, for the train recipe in normalised float32."""

import os
import re
import time
from functools import partial
from itertools import repeat

import torch
from isolation import SkippedError, require

MEAN, STD = [0.485 * 255, 0.456 * 255, 0.406 * 255], [0.229 * 255, 0.224 * 255, 0.225 * 255]
SIDE = 224
# In the order of DecodeStage.
STAGES = "clear", "tables", "taps", "Huffman", "IDCT", "colour", "first pass", "second pass"


def from_stoker(inputs, source, rows, cpus, **options):
    settings = {"preset": "imagenet-train", "last_batch": "rollover", "device": "cuda"} | options
    loader = inputs.loader(source, batch_size=rows, workers=cpus, **settings)
    while True:
        yield from loader


def from_data_loader(inputs, source, rows, cpus):
    vision, v2 = require("torchvision"), require("torchvision.transforms.v2")
    transform = v2.Compose([v2.RandomResizedCrop(SIDE), v2.RandomHorizontalFlip()])
    decode = partial(vision.io.decode_image, mode="RGB")
    photos = vision.datasets.ImageFolder(source, transform, loader=decode)
    order = torch.utils.data.RandomSampler(photos, replacement=True, num_samples=10**7)
    mean, std = (torch.tensor(values).cuda().view(3, 1, 1) for values in (MEAN, STD))
    pins = not inputs.double
    options = {"sampler": order, "num_workers": cpus, "pin_memory": pins}
    for images, labels in torch.utils.data.DataLoader(photos, rows, **options):
        yield (images.cuda(non_blocking=True) - mean) / std, labels.cuda(non_blocking=True)


def from_dali(inputs, source, rows, cpus, hardware_share):
    inputs.need_real_gpu()
    dali = require("nvidia.dali")
    fn = dali.fn

    @dali.pipeline_def(batch_size=rows, num_threads=cpus, device_id=0, exec_dynamic=True)
    def graph():
        files, labels = fn.readers.file(file_root=str(source), random_shuffle=True)
        images = fn.decoders.image_random_crop(
            files,
            device="mixed",
            random_area=[0.08, 1],
            hw_decoder_load=hardware_share,
            preallocate_width_hint=2048,
            preallocate_height_hint=2048,
        )
        images = fn.resize(images, size=[SIDE, SIDE], interp_type=dali.types.INTERP_LINEAR)
        images = fn.crop_mirror_normalize(images, mirror=fn.random.coin_flip(), mean=MEAN, std=STD)
        return images, labels.gpu()

    pipeline = graph()
    pipeline.build()
    while True:
        images, labels = (torch.from_dlpack(output.as_tensor()) for output in pipeline.run())
        yield images, labels.flatten().long()


def from_nowhere(inputs, source, rows, cpus):
    return repeat((torch.randn(rows, 3, SIDE, SIDE).cuda(), torch.randint(5, (rows,)).cuda()))


def resnet50_step(inputs):
    inputs.need_real_gpu()
    torch.backends.cudnn.benchmark = True
    model = require("torchvision").models.resnet50().to("cuda", memory_format=torch.channels_last)
    optimiser = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9, fused=True)

    def step(images, labels):
        with torch.autocast("cuda", torch.bfloat16):
            scores = model(images.contiguous(memory_format=torch.channels_last))
            torch.nn.functional.cross_entropy(scores, labels).backward()
        optimiser.step()
        optimiser.zero_grad()

    return step


def sizes(inputs):
    """The rows of a batch, the samples of an epoch, and the seconds to measure for."""
    return (2, 4, 0.01) if inputs.double else (256, 5120, 3)


def time_kernels(inputs):
    """In the second epoch. PyTorch's profiler sees every kernel of the process."""
    rows, samples, _ = sizes(inputs)
    batches = from_stoker(inputs, inputs.copies(samples), rows, 2, decoder="cuda")
    for _ in range(samples // rows):
        next(batches)
    torch.cuda.synchronize()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(samples // rows):
            next(batches)
        torch.cuda.synchronize()
    means = {event.key: event.device_time for event in profile.key_averages()}
    stages = {
        STAGES[int(found[1])]: mean
        for name, mean in sorted(means.items())
        if (found := re.search(r"decode_kernel.*?DecodeStage\)?(\d)", name))
    }
    if not stages:
        raise SkippedError(f"the profiler saw no decoder among {len(means)} kinds of event")
    parts = ", ".join(f"{stage} {mean:.0f}" for stage, mean in stages.items())
    core = sum(mean for name, mean in means.items() if "finish_kernel" in name)
    return f"{sum(stages.values()):,.0f} us to decode ({parts}), {core:.0f} us in the core"


def measure(contestant, cpus, inputs, trains=False):
    """After a whole epoch, on CPUs that the trainer shares."""
    rows, samples, seconds = sizes(inputs)
    source = inputs.copies(samples)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cpus])
    torch.set_num_threads(1)
    step = resnet50_step(inputs) if trains else lambda images, labels: None
    free_at_first, _ = torch.cuda.mem_get_info()
    batches = contestant(inputs, source, rows, cpus)
    for _ in range(samples // rows + 1):
        step(*next(batches))
    torch.cuda.synchronize()
    count, start = 0, time.perf_counter()
    # DataLoader's batches come in bursts of one from each worker.
    while time.perf_counter() - start < seconds or count % cpus:
        step(*next(batches))
        count += 1
    torch.cuda.synchronize()
    rate = count * rows / (time.perf_counter() - start)
    megabytes = (free_at_first - torch.cuda.mem_get_info()[0]) / 1e6
    return f"{rate:,.0f} images a second, {megabytes:,.0f} MB of GPU memory"


def measurements(inputs):
    contestants = {
        "Stoker": from_stoker,
        "Stoker, --decoder cuda": partial(from_stoker, decoder="cuda"),
        "DataLoader": from_data_loader,
        "DALI, 65% by hardware": partial(from_dali, hardware_share=0.65),
        "DALI, 90% by hardware": partial(from_dali, hardware_share=0.9),
    }
    usable = len(os.sched_getaffinity(0))
    counts = sorted({min(2, usable), min(2 if inputs.double else 16, usable)})
    alone = {
        f"{cpus} CPUs, {name}": partial(measure, contestant, cpus)
        for cpus in counts
        for name, contestant in contestants.items()
    }
    feeders = {"no loader": from_nowhere} | dict(list(contestants.items())[1::2])
    trained = {
        f"ResNet-50 on {counts[0]} CPUs, {name}": partial(measure, feeder, counts[0], trains=True)
        for name, feeder in feeders.items()
    }
    return {"GPU time of a batch, --decoder cuda": time_kernels} | alone | trained
