"""The compute core against torchvision: on the CPU, and the CUDA kernel's code run on the host."""

import numpy as np
import pytest
import torch
from harness import run, write_class_folders
from scipy import stats
from stand_in import install
from torchvision.transforms import v2

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
FLOATS = f"ToTensor(), Normalize({MEAN}, {STD})"
HEIGHT, WIDTH, ROWS = 21, 34, 6
MARK = 1000.0  # no normalised pixel has this value


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """One batch, in which each row is of its own class."""
    return write_class_folders(tmp_path_factory.mktemp("small"), ROWS, (WIDTH, HEIGHT), "abcdef")


@pytest.fixture(scope="module")
def normalised(small):
    (batch,) = run(small)
    return v2.functional.normalize(torch.tensor(batch["image"]) / 255, MEAN, STD)


@pytest.fixture(scope="module", params=["cpu", "kernel"])
def batches_of(request, small, tmp_path_factory):
    gpu = request.param == "kernel" and install(tmp_path_factory.mktemp("gpu"))

    def batches(operators, count, *more):
        words = small, "--transform", f"{FLOATS}, {operators}", "--epochs", count, *more
        return gpu.run(*words, "--device", "cuda")[0] if gpu else run(*words)

    return batches


def box_of(changed):
    """Top, left, height and width of what is true in a [C, H, W] array."""
    rows, columns = np.nonzero(np.asarray(changed).any(0))
    if len(rows) == 0:
        return 0, 0, 0, 0
    return rows.min(), columns.min(), np.ptp(rows) + 1, np.ptp(columns) + 1


def cut_of(batch, normalised):
    top, left, height, width = box_of(abs(batch["image"][0] - normalised[0].numpy()) > 1e-3)
    return left, top, left + width, top + height


def assert_mixed(batch, operator, images, **parameters):
    labels = torch.arange(ROWS)
    parameters |= {"labels": labels, "batch_size": ROWS}
    for name, given in ("image", images), ("label", labels):
        np.testing.assert_allclose(batch[name], operator.transform(given, parameters), atol=2e-6)


def assert_same_distributions(ours, theirs):
    for our_column, their_column in zip(np.transpose(ours), np.transpose(theirs), strict=True):
        assert stats.ks_2samp(our_column, their_column, method="asymp").pvalue > 1e-3


def test_erasing_gives_the_same_pixels(batches_of, normalised):
    value = [MARK, 2.0, -3.0]
    for batch in batches_of(f"RandomErasing(p=0.8, value={value})", 10):
        for image, plain in zip(batch["image"], normalised, strict=True):
            fill = torch.tensor(value)[:, None, None]
            expected = v2.functional.erase(plain, *box_of(image == MARK), fill)
            np.testing.assert_allclose(image, expected, atol=2e-6)


def test_mixup_comes_after_erasing(batches_of):
    erase = "RandomErasing(value='random')"
    pairs = zip(batches_of(f"{erase}, MixUp()", 10), batches_of(erase, 10), strict=True)
    for batch, erased in pairs:
        images, weight = torch.tensor(erased["image"]), float(batch["label"][0, 0])
        assert_mixed(batch, v2.MixUp(num_classes=ROWS), images, lam=weight)


def test_cutmix_gives_the_same_pixels_and_labels(batches_of, normalised):
    for batch in batches_of("CutMix()", 30):
        left, top, right, bottom = box = cut_of(batch, normalised)
        weight = 1 - (right - left) * (bottom - top) / (HEIGHT * WIDTH)
        assert_mixed(batch, v2.CutMix(num_classes=ROWS), normalised, box=box, lam_adjusted=weight)


@pytest.mark.parametrize(("name", "dtype"), [("f16", torch.float16), ("bf16", torch.bfloat16)])
def test_half_types_are_rounded_once(batches_of, name, dtype):
    operators = "RandomErasing(value='random'), MixUp()"
    pairs = zip(batches_of(operators, 3, "--dtype", name), batches_of(operators, 3), strict=True)
    for half, full in pairs:
        expected = torch.tensor(full["image"]).to(dtype).view(torch.int16)
        np.testing.assert_array_equal(half["image"].view(np.int16), expected)


def test_erased_boxes_have_the_same_distribution(small, normalised):
    torch.manual_seed(0)
    batches = run(small, "--transform", f"{FLOATS}, RandomErasing(value={MARK})", "--epochs", 700)
    ours = [box_of(image == MARK) for batch in batches for image in batch["image"]]
    erase = v2.RandomErasing(value=MARK)
    assert_same_distributions(ours, [box_of(erase(normalised[0]) == MARK) for _ in ours])


def test_noise_is_standard_normal(small, normalised):
    erase = "RandomErasing(p=1, value='random')"
    batches = run(small, "--transform", f"{FLOATS}, {erase}", "--epochs", 30)
    images = np.stack([batch["image"] for batch in batches])
    noise = images[abs(images - normalised.numpy()) > 1e-5]
    assert len(noise) > 30_000
    assert stats.kstest(noise, "norm").pvalue > 1e-3


@pytest.mark.parametrize("alpha", [0.2, 1.0])
def test_mixing_has_the_same_distribution(small, normalised, alpha):
    torch.manual_seed(0)
    words = small, "--epochs", 2000, "--transform"
    weights = [batch["label"][0, 0] for batch in run(*words, f"{FLOATS}, MixUp(alpha={alpha})")]
    assert stats.kstest(weights, stats.beta(alpha, alpha).cdf).pvalue > 1e-3

    ours = [cut_of(batch, normalised) for batch in run(*words, f"{FLOATS}, CutMix(alpha={alpha})")]
    theirs = [v2.CutMix(alpha=alpha).make_params([normalised])["box"] for _ in ours]
    theirs = [box if box[0] < box[2] and box[1] < box[3] else (0, 0, 0, 0) for box in theirs]
    assert_same_distributions(ours, theirs)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch sees no GPU")
def test_batches_reach_a_lagging_pytorch_stream(small):
    import stoker

    transform = f"{FLOATS}, RandomErasing(value='random'), MixUp()"
    loader = stoker.Loader(small, transform=transform, framework="torch", device="cuda")
    ballast, seen = torch.empty(2, 1 << 28, dtype=torch.uint8, device="cuda"), []
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(50):
            for images, _labels in loader:
                ballast[0].copy_(ballast[1])
                seen.append(images.clone())
    torch.cuda.synchronize()
    loader.close()
    expected = run(small, "--transform", transform, "--epochs", 50)
    for images, batch in zip(seen, expected, strict=True):
        np.testing.assert_array_equal(images.cpu(), batch["image"])
