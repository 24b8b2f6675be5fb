"""The commands whose results are recorded. They run in a copy of data/, beside one of released/.

Only the cases with "resize", "preset" or "preview" in their names resize an image.
"""

CROP = "--transform 'RandomCrop(20), RandomHorizontalFlip()' --batch-size 4"
SHUFFLED = f"{CROP} --shuffle --seed 3 --epochs 2"
MASKED = "photos --mask 'masks/{key}.png'"
NORMALIZE = "ToTensor(), Normalize([0.5, 0.4, 0.3], [0.2, 0.25, 0.3])"


def named(prefix, cases):
    return {f"{prefix}-{name}": words for name, words in cases.items()}


def transformed(source, transforms, batchify="stack"):
    order = f"--batch-size 4 --shuffle --epochs 2 --batchify {batchify}"
    return {name: f'{source} {order} --transform "{code}"' for name, code in transforms.items()}


SOURCES = {
    "folder": "photos",
    "images": "'photos/*/*.jpg' --label folder",
    "hub": "hub --emit text",
    "lst": "list.lst",
    "lst-boxes": "boxes.lst",
    "text": "list.txt",
    "csv": "list.csv --emit key,caption,number=weight",
    "csv-real": "list.csv --label weight",
    "csv-columns": "list.csv --label id,weight",
    "csv-tags": "list.csv --label tags --label-type tags",
    "csv-template": "list.csv --root photos --path '{label}/{id}.jpg'",
    "csv-classes": "list.csv --classes classes.txt",
    "csv-excel": "excel.csv",
    "csv-utf16": "utf16.tsv",
    "jsonl": "list.jsonl --emit txt",
    "coco": "coco.json --root . --emit image_id",
    "coco-captions": "captions.json --root . --emit txt",
    "mask": MASKED,
    "recordio": "plain.rec",
    "recordio-boxes": "boxes.rec",
    "webdataset": "'shard-{0..1}.tar' --emit key,txt,json.score,by.name",
    "tar": "folders.tar",
    "zip": "folders.zip",
    "tfrecord": "plain.tfrecord --emit key,score",
    "joined": "photos folders.zip list.csv",
    "stream-gzip": "'shard-{0..1}.tar.gz' --emit key,txt",
    "stream-tar": "'pipe:cat folders.tar' --classes classes.txt",
    "stream-recordio": "'pipe:cat plain.rec'",
    "stream-tfrecord": "'pipe:cat plain.tfrecord'",
    "cifar": "data_batch_1.bin",
}
SMALL_SOURCES = {
    "mnist": "t10k-images-idx3-ubyte",
    "npy": "x_pixels.npy",
    "npy-features": "features.npy --label y_pixels.npy",
}

PRESETS = {
    "cifar": "data_batch_1.bin",
    "clip": "list.csv",
    "deit": "photos large",
    "detection": "coco.json --root . --epoch-size 4",
    "dino": "large",
    "imagenet-train": "photos large",
    "imagenet-val": "large",
    "segmentation": f"{MASKED} --epoch-size 4",
    "torchvision-v2": "photos large",
}

# Filtered resizing has changed since the release. Nearest resizing hasn't, so these hold the rest
# of each preset to the release's bytes. "cifar" doesn't resize.
NEAREST_CROP = "RandomResizedCrop(32, interpolation='nearest'), RandomHorizontalFlip()"
NEAREST_PRESETS = {
    "clip": NEAREST_CROP,
    "deit": f"{NEAREST_CROP}, rand_augment_transform('rand-m9-inc1', {{'interpolation': 0}}), "
    "ToTensor(), RandomErasing(probability=0.25, mode='pixel'), RandomChoice([MixUp(), CutMix()])",
    "detection": "RandomShortestSize([40, 48], 60, 'nearest'), RandomCrop(32), "
    "ClampBoundingBoxes(), SanitizeBoundingBoxes()",
    "dino": f"Views([Compose([{NEAREST_CROP}, ColorJitter(0.4), RandomGrayscale()])] * 3)",
    "imagenet-train": f"{NEAREST_CROP}, {NORMALIZE}",
    "imagenet-val": f"Resize(40, 'nearest'), CenterCrop(32), {NORMALIZE}",
    "segmentation": "RandomResize(26, 104, 'nearest'), RandomCrop(48, pad_if_needed=True)",
    "torchvision-v2": f"{NEAREST_CROP}, TrivialAugmentWide(), ToTensor(), RandomErasing(), MixUp()",
}

# For images alone, with masks and with boxes.
GEOMETRY = {
    "flips": "RandomHorizontalFlip(), RandomVerticalFlip()",
    "pad": "Pad((1, 2, 3, 4), fill=7), RandomHorizontalFlip()",
    "crop": "RandomCrop(36, padding=2, pad_if_needed=True, fill={Mask: 255, 'others': 9})",
    "affine": "RandomAffine(30, (0.1, 0.1), (0.8, 1.2), 10, interpolation='bilinear', fill=5)",
    "rotation": "RandomRotation(40, expand=True), RandomCrop(24)",
    "perspective": "RandomPerspective(0.4, p=0.8)",
    "zoom-out": "RandomZoomOut(side_range=(1.0, 2.0)), ColorJitter(0.3)",
    "resize": "Resize(20), RandomHorizontalFlip()",
    "resize-crop": f"RandomResizedCrop(24), RandomHorizontalFlip(), {NORMALIZE}",
    "resize-jitter": "ScaleJitter((32, 32), (0.5, 1.5)), Pad(2), CenterCrop(24)",
}

PIXELS = {
    "jitter": "ColorJitter(0.4, 0.4, 0.4, 0.1), RandomGrayscale(0.3), RandomPhotometricDistort()",
    "tones": "RandomInvert(), RandomPosterize(3), RandomSolarize(100), RandomEqualize()",
    "contrast": "RandomAutocontrast(), RandomAdjustSharpness(2), RandomChannelPermutation()",
    "degrade": "GaussianBlur(3), JPEG((30, 90)), ToTensor(), GaussianNoise()",
    "grayscale": "Grayscale(), ToTensor()",
    "choices": "RandomChoice([RandomInvert(1), RandomOrder([RandomLighting(0.1), Identity()])])",
    "policies": "RandomChoice([RandAugment(), AutoAugment(), TrivialAugmentWide(), AugMix()])",
    "views": "Views([RandomCrop(16)] + [Compose([RandomCrop(8), ColorJitter(0.4)])] * 2)",
    "ten-crop": "TenCrop(12), ToTensor()",
    "erasing": f"{NORMALIZE}, RandomErasing(0.7, value='random')",
    "mixup": f"{NORMALIZE}, MixUp(alpha=0.8)",
    "cutmix": f"{NORMALIZE}, CutMix(alpha=1.0)",
    "mixing": "ToTensor(), RandomErasing(), RandomChoice([MixUp(), CutMix()])",
}

FLOATS = f"--batch-size 4 --transform 'RandomCrop(20), {NORMALIZE}'"
MIXED = f"--batch-size 4 --transform 'RandomCrop(20), {NORMALIZE}, MixUp()'"
BATCHES = {
    "emit": f"photos {SHUFFLED} --emit key,crop,size,bytes",
    "emit-views": "photos --emit crop,size --transform 'Views([RandomCrop(16), RandomCrop(8)])'",
    "emit-resize": "large --emit crop,size --epochs 3 --transform 'RandomResizedCrop(32)'",
    "pad": "photos --batchify pad --emit size --batch-size 4",
    "pad-floats": f"photos --batchify pad --layout nhwc --transform '{NORMALIZE}'",
    "reflect-mask": f"{MASKED} --transform \"CenterCrop(20), Pad(3, padding_mode='reflect')\"",
    "pad-mask": f"{MASKED} --batchify pad --batch-size 4",
    "list": "photos --batchify list --batch-size 4",
    "list-floats": f"photos --batchify list --layout nhwc --transform '{NORMALIZE}'",
    "list-mask": f"{MASKED} --batchify list --batch-size 4",
    "list-boxes": "coco.json --root . --batchify list --batch-size 4",
    "nhwc": f"photos {FLOATS} --layout nhwc",
    "nhwc-bytes": f"photos {CROP} --layout nhwc",
    "nhwc-mixed": f"photos {MIXED} --layout nhwc --dtype bf16 --last-batch pad",
    "f16": f"photos {FLOATS} --dtype f16",
    "bf16": f"photos {FLOATS} --dtype bf16",
    "gray": f"photos {CROP} --color gray",
    "gray-mnist": "t10k-images-idx3-ubyte --color gray --transform 'ToTensor()'",
    "float-labels": f"plain.rec {CROP} --label-type float",
    "no-labels": f"photos {CROP} --label none",
    "codecs": "codecs --batchify list --emit key",
    "codecs-gray": "codecs --batchify list --color gray --exif apply",
    "cache": f"photos {SHUFFLED} --cache decoded --emit key,crop,size",
    "cache-mask": f"{MASKED} {SHUFFLED} --cache decoded",
    "cache-boxes": f"coco.json --root . {SHUFFLED} --cache decoded",
    "cache-columns": f"list.csv {SHUFFLED} --cache decoded --emit caption,bytes",
    "cache-resize": "large --cache decoded --epochs 3 --transform 'Resize(40), RandomCrop(32)'",
    "resize-fast-decode": "large --fast-decode --transform 'Resize((24, 24))'",
    "skip": f"bad.txt {SHUFFLED} --on-error skip --emit key",
    "replace": f"bad.txt {SHUFFLED} --on-error replace --emit key",
    "skip-pad": "bad.txt --batchify pad --batch-size 3 --on-error skip",
} | {
    f"resize-{name}": f"large --transform \"Resize((30, 170), interpolation='{name}')\""
    for name in ("nearest", "bilinear", "bicubic", "lanczos")
}

ORDERS = {
    "discard": "--last-batch discard",
    "rollover": "--last-batch rollover",
    "pad": "--last-batch pad",
    "rank": "--rank 1 --world-size 2",
    "repeats": "--repeats 2 --epoch-size 14",
    "split": "--sampler split:20-90",
    "interval": "--sampler interval:2",
    "balanced": "--sampler balanced",
    "weighted": "--sampler weighted:weight",
    "indices": "--sampler @indices.txt",
}

# The release wrote released/packed/NAME with these.
PACKED = {
    f"{name}.{extension}": f"{words} --sampler @indices.txt"
    for name, words in {
        "classes": "photos",
        "columns": "list.csv --emit caption,weight",
        "tags": "list.csv --label tags --label-type tags --emit caption",
        "boxes": "coco.json --root .",
    }.items()
    for extension in ("tar", "rec")
}
PACKED_READINGS = {
    name.replace(".", "-"): f"../released/packed/{name} {SHUFFLED} --emit key"
    + (",caption,weight" if name.startswith("columns") else "")
    for name in PACKED
} | {
    f"mask-{extension}": f"../released/packed/classes.{extension} --mask 'masks/{{key}}.png' {CROP}"
    for extension in ("tar", "rec")
}

STREAMS = (
    named("source", {name: f"{words} {SHUFFLED}" for name, words in SOURCES.items()})
    | named("source", {name: f"{words} --batch-size 2" for name, words in SMALL_SOURCES.items()})
    | named("preset", {name: f"{words} --preset {name}" for name, words in PRESETS.items()})
    | {
        f"preset-nearest-{name}": f'{PRESETS[name]} --preset {name} --transform "{code}"'
        for name, code in NEAREST_PRESETS.items()
    }
    | named("image", transformed("photos", GEOMETRY, "list"))
    | named("mask", transformed(MASKED, GEOMETRY, "pad"))
    | named("boxes", transformed("coco.json --root .", GEOMETRY, "pad"))
    | named(
        "boxes",
        transformed("boxes.rec", {"iou-crop": "RandomIoUCrop(), SanitizeBoundingBoxes()"}, "pad"),
    )
    | named("pixels", transformed("photos", {n: f"RandomCrop(20), {c}" for n, c in PIXELS.items()}))
    | named("batch", BATCHES)
    | named("order", {name: f"list.csv {SHUFFLED} {words}" for name, words in ORDERS.items()})
    | {"order-batches": "photos --batch-sampler @batches.txt --batchify pad"}
    | named("packed", PACKED_READINGS)
    | {"seek": "large --transform 'RandomCrop(40)' --epochs 4"}
)

# The streams of which released/states.json has the state after the first batch.
RESUMED = [name for name in STREAMS if name.startswith(("source-", "order-"))]

# The streams for which the release wrote released/indexes/NAME. A folder has only NAME.seek.
INDEXED = [
    f"source-{name}"
    for name in ("csv", "lst-boxes", "coco", "recordio", "webdataset", "tar", "zip", "tfrecord")
] + ["seek"]

# The release wrote each into released/frames, as a stream and as a folder.
FRAMES = {
    "boxes": "coco.json --root . --mask 'masks/{key}.png' --emit key,crop --sampler split:0-45 "
    "--batch-size 2 --transform 'RandomCrop(6)'",
    "views": "hub --emit text --dtype f16 --transform 'Views([CenterCrop(4)] * 2), ToTensor()'",
    "listed": "x_pixels.npy --batchify list --batch-size 3",
}

DESCRIBED = SOURCES | SMALL_SOURCES
MEASURED = ("folder", "csv-tags", "coco", "mask", "webdataset", "stream-gzip", "mnist", "cifar")
REPORTS = (
    named("info", {name: f"info {words}" for name, words in DESCRIBED.items()})
    | named("info-preset", {n: f"info {words} --preset {n}" for n, words in PRESETS.items()})
    | named("info-packed", {n.replace(".", "-"): f"info ../released/packed/{n}" for n in PACKED})
    | named("check", {name: f"check {DESCRIBED[name]}" for name in MEASURED})
    | named("stats", {name: f"stats {DESCRIBED[name]}" for name in MEASURED})
    | {
        "check-bad": "check bad.txt",
        "check-codecs": "check codecs",
        "check-split": "check bad.txt --sampler split:0-50",
        "check-absent-masks": "check photos large --mask 'masks/{key}.png'",
        "stats-bad": "stats bad.txt --on-error skip",
        "stats-gray": "stats photos --color gray --sampler split:0-60",
        "stats-transform": f"stats photos --transform 'RandomCrop(20), {NORMALIZE}, MixUp()'",
        "stats-views": "stats photos --transform 'FiveCrop(8)'",
        "index-folder": "index large --index ../out/index",
        "index-bad": "index bad.txt --index ../out/index",
        "index-recordio": "index plain.rec --index ../out/index",
        "index-npy": "index x_pixels.npy --index ../out/index",
    }
)

PACKS = {
    f"pack-{name}-{extension}": f"{words} --output ../out/%d.{extension}"
    for name, words in {
        "shards": "photos --shuffle --seed 2 --maxcount 4",
        "columns": "list.csv",
        "vectors": "list.jsonl --emit txt",
        "tags": "list.csv --label tags --label-type tags",
        "boxes": "coco.json --root .",
        "webdataset": "'shard-{0..1}.tar' --emit txt",
        "stream": "'shard-{0..1}.tar.gz' --emit txt",
        "bad": "bad.txt --on-error skip",
        "encoded": "photos --transform 'RandomCrop(20)' --quality 80 --sampler split:30-100",
    }.items()
    for extension in ("tar", "rec")
}
# These hold PNG files, whose bytes are the compressor's choice. So they are read back.
PIXEL_PACKS = {"pack-cifar": "data_batch_1.bin", "pack-mnist": "t10k-images-idx3-ubyte"}

PREVIEWS = {
    "preview-folder": "photos",
    "preview-boxes": "coco.json --root . --transform 'RandomCrop(24)'",
    "preview-mask": f"{MASKED} --batchify pad",
    "preview-views": "photos --batch-size 2 --transform 'FiveCrop(16)'",
    "preview-mixed": f"photos {MIXED}",
    "preview-captions": "hub --emit txt",
}
