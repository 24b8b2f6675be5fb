"""PyTorch's way to the GPU, on the batches that gpu_measure times."""

import time

import torch

ROWS, ROUNDS, WARM_UP = 256, 50, 5


def batches_a_second(deliver):
    for number in range(WARM_UP + ROUNDS):
        if number == WARM_UP:
            torch.cuda.synchronize()
            start = time.perf_counter()
        deliver()
    torch.cuda.synchronize()
    return ROUNDS / (time.perf_counter() - start)


def upload(batch):
    return batch.pin_memory().cuda(non_blocking=True)


def main():
    pixels = torch.randint(256, (ROWS, 3, 224, 224), dtype=torch.uint8).share_memory_()
    floats = pixels.float().share_memory_()
    scale, bias = torch.rand(2, 3, 1, 1, device="cuda")
    ways = {
        "F32 by pin_memory and cuda": lambda: upload(floats),
        "U8 likewise, normalised on the GPU": lambda: torch.addcmul(bias, upload(pixels), scale),
    }
    for name, deliver in ways.items():
        print(f"PyTorch, {name}: {batches_a_second(deliver):.1f} batches of {ROWS} a second")


if __name__ == "__main__":
    main()
