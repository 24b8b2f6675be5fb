"""A Loader as accelerate expects a prepared one to be."""

import operator
from collections.abc import Callable, Iterator
from typing import Any

import accelerate
import torch
from accelerate.state import GradientState
from accelerate.utils import gather_object, recursively_apply, send_to_device

from ._dicts import Naming, apply_naming
from ._errors import UsageError
from ._frameworks import framework_named
from ._loader import Loader, _Loop


class _Progress:
    """What accelerate asks of the loader whose loop is under way."""

    remainder = -1  # gather_rows drops the filler rows, which needn't be the last

    def __init__(self, loader: Loader) -> None:
        self.loader = loader
        self.end_of_dataloader = False
        self.valid: Any = None  # of the latest batch's rows


class PreparedLoader:
    """Gives a Loader's batches on a device. All its other attributes are the Loader's."""

    use_stateful_dataloader = True  # so save_state and load_state keep its place

    def __init__(
        self,
        loader: Loader,
        finish: Callable[[Any], Any],
        naming: Naming,
        skipped: int | None = None,
    ) -> None:
        """`finish` gets each batch last. Each loop starts behind `skipped` batches of its epoch."""
        vars(self).update(_loader=loader, _finish=finish, _naming=naming, _skipped=skipped)

    def __getattr__(self, name: str) -> Any:
        if name == "_loader":  # while it is being unpickled
            raise AttributeError(name)
        return getattr(self._loader, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._loader, name, value)

    def __len__(self) -> int:
        return max(len(self._loader) - (self._skipped or 0), 0)

    def __iter__(self) -> Iterator[Any]:
        loader, state = self._loader, GradientState()
        if self._skipped is not None:
            loader._cursor.skip_to(self._skipped)
        progress = _Progress(loader)
        state._add_dataloader(progress)
        try:
            for batch in _Loop(loader, finish=lambda batch: batch):
                progress.end_of_dataloader = loader._cursor.running is None
                progress.valid = batch["valid"]
                yield self._finish(apply_naming(batch, self._naming))
        finally:
            state._remove_dataloader(progress)

    @property
    def total_batch_size(self) -> int:
        info = self._loader.info()
        return int(info["batch_size"] * info["world_size"])

    @property
    def total_dataset_length(self) -> int:
        return len(self._loader.dataset)

    def without_first(self, batches: int) -> "PreparedLoader":
        if not 0 <= operator.index(batches) < 2**31:
            raise UsageError(f"can't skip {batches} batches")
        return PreparedLoader(self._loader, self._finish, self._naming, operator.index(batches))


def adopt(loader: Loader) -> None:
    """It gives tensors, and loads nothing until it is known where its first loop starts."""
    if loader._given["framework"] not in (None, "torch"):
        raise UsageError("accelerate takes PyTorch's tensors: leave the loader's framework out")
    loader._framework = framework_named("torch")
    loader._cursor.opens_idle = True


def check_sharing(accelerator: Any, loader: Loader) -> None:
    """The loader gives each process its own batch_size rows."""
    if accelerator.num_processes > 1 and accelerator.split_batches:
        raise UsageError("split_batches: a Loader's batch_size is each rank's; divide it instead")
    config = getattr(accelerator, "parallelism_config", None)
    if config and config.non_data_parallel_size > 1 and "world_size" not in loader._given:
        raise UsageError(
            "some of these processes must get the same batches: give the Loader the rank and"
            " world_size of the data-parallel group"
        )


def _count_rows(accelerator: Any, valid: Any) -> list[list[int]]:
    """Each rank's rows, and the valid ones among them, which come first."""
    own = torch.tensor([[len(valid), int(valid.sum())]], device=accelerator.device)
    counts: list[list[int]] = accelerator.gather(own).tolist()
    return counts


def _find_rows(total: int, counts: list[list[int]], loader: Loader) -> list[int] | None:
    """Where the valid rows are among `total` gathered ones, in the epoch's order; None if those
    aren't rows. Trainer repeats a loss for a whole batch, also for a short one."""
    sizes = [rows for rows, _ in counts]
    if total != sum(sizes):
        if total not in (len(sizes) * max(sizes), len(sizes) * (loader.batch_size or -1)):
            return None
        sizes = [total // len(sizes)] * len(sizes)
    places = [(row, rank) for rank, (_, valid) in enumerate(counts) for row in range(valid)]
    if loader.batch_sampler is None:  # ranks take rows in turn, and a batch sampler's whole batches
        places.sort()
    starts = [sum(sizes[:rank]) for rank in range(len(sizes))]
    return [starts[rank] + row for row, rank in places]


def _holds_only_tensors(data: Any) -> bool:
    try:
        recursively_apply(lambda tensor: tensor, data, error_on_other_type=True)
    except TypeError:
        return False
    return True


def gather_rows(accelerator: Any, data: Any, use_gather_object: bool = False) -> Any:
    """As gather_for_metrics. In a Loader's loop it gives each sample once, in the epoch's order."""
    progress = GradientState().active_dataloader
    if not isinstance(progress, _Progress):
        return accelerate.Accelerator.gather_for_metrics(accelerator, data, use_gather_object)
    counts = _count_rows(accelerator, progress.valid)

    def pick(gathered: Any) -> Any:
        is_list = isinstance(gathered, list)
        if not is_list and not getattr(gathered, "ndim", 0):
            return gathered
        rows = _find_rows(len(gathered), counts, progress.loader)
        if rows is None:
            return gathered
        return [gathered[row] for row in rows] if is_list else gathered[rows]

    if use_gather_object or not _holds_only_tensors(data):
        return pick(gather_object(data))
    if len({rows for rows, _ in counts}) > 1:
        data = accelerator.pad_across_processes(data)
    return recursively_apply(pick, accelerator.gather(data))


class ToDevice:
    def __init__(self, accelerator: Any, is_wanted: bool = True) -> None:
        self._device = accelerator.device if is_wanted else None
        self._non_blocking = accelerator.non_blocking

    def __call__(self, batch: Any) -> Any:
        if self._device is None:
            return batch
        return send_to_device(batch, self._device, non_blocking=self._non_blocking)


class Accelerator(accelerate.Accelerator):  # type: ignore[misc]
    """accelerate's, which also prepares a stoker.Loader, skips its batches and gathers its rows."""

    def _prepare_one(self, obj: Any, first_pass: bool = False, device_placement: Any = None) -> Any:
        if first_pass and isinstance(obj, Loader):
            return self.prepare_data_loader(obj, device_placement)
        return super()._prepare_one(obj, first_pass, device_placement)

    def prepare_data_loader(
        self, data_loader: Any, device_placement: Any = None, slice_fn_for_dispatch: Any = None
    ) -> Any:
        if isinstance(data_loader, PreparedLoader):
            return data_loader
        if not isinstance(data_loader, Loader):
            return super().prepare_data_loader(data_loader, device_placement, slice_fn_for_dispatch)
        check_sharing(self, data_loader)
        adopt(data_loader)
        moves = self.device_placement if device_placement is None else device_placement
        prepared = PreparedLoader(data_loader, ToDevice(self, moves), data_loader._naming)
        self._dataloaders.append(prepared)
        return prepared

    def skip_first_batches(self, dataloader: Any, num_batches: int = 0) -> Any:
        """A Loader's are counted from the start of its next loop's epoch, and none is loaded."""
        if isinstance(dataloader, Loader):
            dataloader = PreparedLoader(dataloader, ToDevice(self, False), dataloader._naming)
        if isinstance(dataloader, PreparedLoader):
            return dataloader.without_first(num_batches)
        return super().skip_first_batches(dataloader, num_batches)

    def gather_for_metrics(self, input_data: Any, use_gather_object: bool = False) -> Any:
        return gather_rows(self, input_data, use_gather_object)
