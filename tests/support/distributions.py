"""Whether two sets of draws, or of images, come from one distribution."""

import numpy as np


def farthest(draws):
    """Two samples of one distribution lie this far apart once in 10^5 times."""
    return np.sqrt(-np.log(1e-5 / 2) / draws)


def distance(ours, theirs, slack=0):
    """The Kolmogorov-Smirnov distance, with values that are within `slack` taken as equal."""
    a, b = np.sort(ours), np.sort(theirs)
    return max(
        (
            np.searchsorted(x, x, "right") / len(x)
            - np.searchsorted(y, x + slack, "right") / len(y)
        ).max()
        for x, y in ((a, b), (b, a))
    )


def features(images):
    """Each channel's mean and spread in each quarter, and the image's roughness."""
    count, channels, height, width = images.shape
    quarters = images.reshape(count, channels, 2, height // 2, 2, width // 2)
    roughness = np.abs(np.diff(images)).mean(axis=(1, 2, 3))
    measures = [quarters.mean(axis=(3, 5)), quarters.std(axis=(3, 5)), roughness]
    return np.hstack([measure.reshape(count, -1) for measure in measures]).T


def image_distance(ours, theirs):
    pairs = zip(features(ours), features(theirs), strict=True)
    return max(distance(a, b, slack=0.3) for a, b in pairs)
