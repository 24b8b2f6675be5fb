"""The rules of buckets, written apart from the engine, and a kohya folder."""

import math
from fractions import Fraction

from harness import make_picture


def kohya_buckets(resolution):
    """As (height, width), in the order of width and then height."""
    square = resolution // 64 * 64
    pairs = {(square, square)}
    for width in range(256, 2 * resolution + 1, 64):
        height = min(resolution**2 // width // 64 * 64, 2 * resolution)
        if height >= 256:
            pairs |= {(width, height), (height, width)}
    return [(height, width) for width, height in sorted(pairs)]


def nearest(buckets, height, width):
    return min(buckets, key=lambda one: abs(Fraction(one[1], one[0]) - Fraction(width, height)))


def cover(bucket, height, width):
    scale = max(Fraction(bucket[0], height), Fraction(bucket[1], width))
    return tuple(math.floor(side * scale + Fraction(1, 2)) for side in (height, width))


def write_kohya_folder(root):
    """Six images, 14 with their repeats. 5.png has no caption."""
    sizes = [(90, 90), (130, 70), (70, 125), (100, 96), (140, 80), (64, 66)]
    for n, size in enumerate(sizes):
        path = root / ("3_sks dog" if n < 4 else "1_dog") / f"{n}.{'png' if n % 2 else 'jpg'}"
        path.parent.mkdir(parents=True, exist_ok=True)
        make_picture(n, *size).save(path)
        if n < 5:
            path.with_suffix(".txt").write_text(f"picture {n}\n")
    return root
