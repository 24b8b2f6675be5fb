"""tf.data, with the crop fused into the decoder."""

from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from loaders import MEAN_255, STD_255, Job


def window(shape: Any, trains: bool) -> Any:
    if trains:
        start, size, _ = tf.image.sample_distorted_bounding_box(
            shape,
            tf.zeros([1, 0, 4]),
            min_object_covered=0,
            area_range=[0.08, 1.0],
            max_attempts=10,
            use_image_if_no_bounding_boxes=True,
        )
        return tf.concat([start[:2], size[:2]], 0)
    side = tf.reduce_min(shape[:2]) * 224 // 256
    return tf.concat([(shape[:2] - side) // 2, [side, side]], 0)


def batches(job: Job) -> Iterator[Any]:
    def load(path: Any, label: Any) -> tuple[Any, Any]:
        encoded = tf.io.read_file(path)
        crop = window(tf.image.extract_jpeg_shape(encoded), job.trains)
        image = tf.image.decode_and_crop_jpeg(
            encoded, crop, channels=3, dct_method="INTEGER_ACCURATE"
        )
        if job.trains:
            image = tf.image.random_flip_left_right(image)
        image = tf.transpose(tf.image.resize(image, [224, 224], antialias=True), [2, 0, 1])
        return (image - mean) * scale, label

    mean, scale = tf.reshape(MEAN_255, [3, 1, 1]), 1 / tf.reshape(STD_255, [3, 1, 1])
    paths, labels = zip(*job.labelled_files(), strict=True)
    data = tf.data.Dataset.from_tensor_slices((list(paths), list(labels)))
    data = data.shuffle(len(paths)).repeat().map(load, num_parallel_calls=2 * job.workers)
    return iter(data.batch(job.batch_size).prefetch(2))
