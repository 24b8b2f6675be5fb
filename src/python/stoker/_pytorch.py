"""What PyTorch knows of this process, if the script has imported it."""

import os
import sys


def _awaits_lightnings_group() -> bool:
    """Lightning runs the script again for each further rank, with WORLD_SIZE but no RANK. Until
    `fit` joins the group, each copy must see what the first one sees."""
    return (
        not sys.modules.keys().isdisjoint(("lightning.fabric", "lightning_fabric"))
        and os.environ.keys() >= {"WORLD_SIZE", "LOCAL_RANK", "NODE_RANK"}
        and "RANK" not in os.environ
    )


def process_group() -> tuple[int, int] | None:
    """The rank in the live torch.distributed group, and its size."""
    group = sys.modules.get("torch.distributed")
    if group is None or not group.is_available():
        return None
    if group.is_initialized():
        return group.get_rank(), group.get_world_size()
    return (0, 1) if _awaits_lightnings_group() else None


def current_gpu() -> int | None:
    """None until CUDA is initialised."""
    cuda = sys.modules.get("torch.cuda")
    return int(cuda.current_device()) if cuda and cuda.is_initialized() else None


def gpu_count() -> int:
    cuda, gpu = sys.modules.get("torch.cuda"), current_gpu()
    return max(int(cuda.device_count()) if cuda else 0, 0 if gpu is None else gpu + 1)


def leading_words() -> list[str]:
    """The words that `stoker serve` takes before all others."""
    group, gpu = process_group(), current_gpu()
    words = [f"--process-group={group[0]}/{group[1]}"] if group else []
    if group or gpu is not None:
        words.append(f"--current-gpu={-1 if gpu is None else gpu}/{gpu_count()}")
    return words
