"""Draws a small data set of class folders."""

import argparse
import random
from pathlib import Path

from PIL import Image, ImageDraw

CLASSES = ("cross", "disc", "ring", "square", "triangle")
IMAGES_PER_CLASS = 400
LINE_WIDTH = 9


def draw_shape(name: str, chance: random.Random) -> Image.Image:
    def colour(low: int, high: int) -> tuple[int, ...]:
        return tuple(chance.randint(low, high) for _ in range(3))

    width, height = chance.randint(96, 160), chance.randint(96, 160)
    image = Image.new("RGB", (width, height), colour(0, 100))
    pen, ink = ImageDraw.Draw(image), colour(140, 255)
    x, y = width / 2 + chance.uniform(-8, 8), height / 2 + chance.uniform(-8, 8)
    radius = min(width, height) * chance.uniform(0.24, 0.36)
    box = (x - radius, y - radius, x + radius, y + radius)
    if name == "cross":
        pen.line(box, ink, LINE_WIDTH)
        pen.line((box[0], box[3], box[2], box[1]), ink, LINE_WIDTH)
    elif name == "disc":
        pen.ellipse(box, ink)
    elif name == "ring":
        pen.ellipse(box, outline=ink, width=LINE_WIDTH)
    elif name == "square":
        pen.rectangle(box, ink)
    else:
        pen.regular_polygon((x, y, radius), 3, fill=ink)
    return image


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    root = parser.parse_args().folder
    if any((root / name).exists() for name in CLASSES):
        parser.error(f"{root} holds class folders already; remove them, or name another folder")

    chance = random.Random(0)
    for name in CLASSES:
        (root / name).mkdir(parents=True)
        for number in range(IMAGES_PER_CLASS):
            draw_shape(name, chance).save(root / name / f"{number:03}.jpg", quality=90)


if __name__ == "__main__":
    main()
