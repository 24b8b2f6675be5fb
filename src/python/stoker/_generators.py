"""The global generators that a user's code draws from."""

import gc
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np


def seed_generators(seed: int) -> None:
    """NumPy and PyTorch would make the same stream of the same 32 bits, so each gets a half."""
    random.seed(seed)
    np.random.seed(seed >> 32)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed % 2**32)


def find_pipelines() -> list[Any]:
    """Each Compose of Albumentations has generators of its own, which every worker would inherit in
    the same state."""
    base = getattr(sys.modules.get("albumentations"), "Compose", None)
    kinds: list[Any] = [base] if hasattr(base, "set_random_state") else []
    for kind in kinds:
        kinds += kind.__subclasses__()
    return [one for one in gc.get_referrers(*kinds) if type(one) in kinds] if kinds else []


def join_pipelines(pipelines: list[Any]) -> None:
    """Makes them draw from the global generators."""
    if pipelines:
        shared = np.random.Generator(np.random.mtrand._rand._bit_generator)
        for pipeline in pipelines:
            pipeline.set_random_state(shared, random._inst)


@contextmanager
def generators_kept(pipelines: list[Any]) -> Iterator[None]:
    """For the calling thread: the trainer finds its generators, and its thread count, as it left
    them."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_rng_state, torch.get_rng_state())
            stack.callback(_restore_threads, torch, torch.get_num_threads())
        for pipeline in pipelines:
            stack.callback(pipeline.set_random_state, pipeline.random_generator, pipeline.py_random)
        join_pipelines(pipelines)
        yield


def _restore_threads(torch: Any, count: int) -> None:
    """The compute core holds OpenMP to one thread."""
    if torch.get_num_threads() != count:
        torch.set_num_threads(count)
