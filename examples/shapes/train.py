"""Trains a two-layer network in NumPy on whatever `stoker run` pipes in."""

from itertools import groupby

import numpy as np
import stoker
from numpy.typing import NDArray

Array = NDArray[np.float32]
HIDDEN = 96
MOST_CLASSES = 1000  # a stream doesn't say how many there are
LEARNING_RATE = 0.05


class Network:
    def __init__(self, inputs: int) -> None:
        weights = np.random.default_rng(0).standard_normal((inputs, HIDDEN), dtype=np.float32)
        self.first: Array = weights / inputs**0.5
        self.second: Array = np.zeros((HIDDEN, MOST_CLASSES), np.float32)

    def learn(self, pixels: Array, labels: NDArray[np.int64]) -> tuple[float, float]:
        """One step of gradient descent. Returns the loss and accuracy from before it."""
        rows = np.arange(len(labels))
        hidden = np.maximum(pixels @ self.first, 0)
        scores = hidden @ self.second
        chances = np.exp(scores - scores.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        loss = -np.log(chances[rows, labels] + 1e-9).mean()
        chances[rows, labels] -= 1
        step = chances * (LEARNING_RATE / len(labels))
        self.first -= pixels.T @ ((step @ self.second.T) * (hidden > 0))
        self.second -= hidden.T @ step
        return float(loss), float((scores.argmax(axis=1) == labels).mean())


def main() -> None:
    network = None
    for epoch, batches in groupby(stoker.read(), lambda batch: batch.epoch):
        results = []
        for images, labels in batches:
            pixels = images.reshape(len(images), -1).astype(np.float32, copy=False)
            if network is None:  # the first batch tells the images' size
                network = Network(pixels.shape[1])
            results.append(network.learn(pixels, labels))
        loss, accuracy = np.mean(results, axis=0)
        print(f"epoch {epoch}: loss {loss:.2f}, accuracy {accuracy:.0%}", flush=True)


if __name__ == "__main__":
    main()
