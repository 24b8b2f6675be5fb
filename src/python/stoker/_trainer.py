"""transformers' Trainer, with Loaders as its data sets."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import transformers

from ._accelerate import PreparedLoader, ToDevice, adopt, check_sharing, gather_rows
from ._errors import UsageError
from ._loader import Loader

_ORDERING = ("shuffle", "sampler", "batch_sampler")
_FIELDS = {"pixel_values": "image", "labels": "label"}


def _follow_arguments(loader: Loader, args: Any, batch_size: int, is_training: bool) -> None:
    """What the loader leaves unset comes from the TrainingArguments."""
    adopt(loader)
    given = loader._given.keys()
    wanted: dict[str, Any] = {}
    if "batch_sampler" not in given:
        if loader._given.get("batch_size", batch_size) != batch_size:
            raise UsageError(
                f"the Loader's batch_size is {loader._given['batch_size']}, but the"
                f" TrainingArguments give {batch_size}: leave the Loader's out"
            )
        wanted["batch_size"] = batch_size
        if given.isdisjoint(("last_batch", "drop_last")):
            wanted["last_batch"] = "discard" if args.dataloader_drop_last else "keep"
    if given.isdisjoint(("seed", "generator")):
        wanted["seed"] = args.seed if args.data_seed is None else args.data_seed
    if given.isdisjoint(_ORDERING):
        strategy = getattr(args, "train_sampling_strategy", "random")
        if strategy not in ("random", "sequential"):
            raise UsageError(f"train_sampling_strategy={strategy!r}: give the Loader a sampler")
        wanted["shuffle"] = is_training and strategy == "random"
    with loader._cursor.lock:
        for name, value in wanted.items():
            loader._cursor.change_option(name, value)


def _as_inputs(taken: Collection[str] | None, batch: dict[str, Any]) -> dict[str, Any]:
    """Under the names that models use, and less what the model doesn't take, if that is known."""
    renamed = {old: new for new, old in _FIELDS.items() if new not in batch}
    inputs = {renamed.get(name, name): value for name, value in batch.items()}
    return {
        name: value
        for name, value in inputs.items()
        if (name not in ("index", "valid") if taken is None else name in taken)
    }


def _collate_rows(collator: Any, batch: dict[str, Any]) -> Any:
    rows = zip(*batch.values(), strict=True)
    return collator([dict(zip(batch, row, strict=True)) for row in rows])


def _in_turn(steps: list[Callable[[Any], Any]], batch: Any) -> Any:
    for step in steps:
        batch = step(batch)
    return batch


def _only_stacks(collator: Any) -> bool:
    is_default = type(collator) is transformers.DefaultDataCollator
    return is_default or collator is transformers.default_data_collator


class Trainer(transformers.Trainer):  # type: ignore[misc]
    """Also takes a stoker.Loader wherever it takes a data set.

    The batch size, shuffling, seed and drop_last come from the TrainingArguments, unless the loader
    has its own. Unless `as_dict` names the fields, `image` and `label` become `pixel_values` and
    `labels`, and remove_unused_columns holds. A data_collator of your own gets the rows.
    """

    def __init__(
        self,
        model: Any = None,
        args: Any = None,
        data_collator: Any = None,
        train_dataset: Any = None,
        *more: Any,
        **keywords: Any,
    ) -> None:
        if isinstance(train_dataset, Loader) and args is not None:  # its length is asked at once
            _follow_arguments(train_dataset, args, args.train_batch_size, is_training=True)
        super().__init__(model, args, data_collator, train_dataset, *more, **keywords)

    def _prepare_loader(self, loader: Loader, batch_size: int, is_training: bool) -> PreparedLoader:
        if not is_training and loader is self.train_dataset:
            loader = loader._remake()  # its loop may be under way
        check_sharing(self.accelerator, loader)
        _follow_arguments(loader, self.args, batch_size, is_training)
        steps: list[Callable[[Any], Any]] = []
        is_collated = loader._cursor.program.has_collate_fn
        if not isinstance(loader._naming, dict):
            steps.append(partial(_as_inputs, None if is_collated else self._names_taken()))
        if not is_collated and not _only_stacks(self.data_collator):
            steps.append(partial(_collate_rows, self.data_collator))
        finish = partial(_in_turn, [*steps, ToDevice(self.accelerator)])
        return PreparedLoader(loader, finish, loader._naming or True)

    def _names_taken(self) -> set[str] | None:
        if not self.args.remove_unused_columns:
            return None
        self._set_signature_columns_if_needed()
        return {*self._signature_columns, *_FIELDS}

    def get_train_dataloader(self) -> Any:
        if not isinstance(self.train_dataset, Loader):
            return super().get_train_dataloader()
        return self._prepare_loader(self.train_dataset, self._train_batch_size, is_training=True)

    def get_eval_dataloader(self, eval_dataset: Any = None) -> Any:
        chosen = self.eval_dataset if eval_dataset is None else eval_dataset
        chosen = self.eval_dataset[chosen] if isinstance(chosen, str) else chosen
        if not isinstance(chosen, Loader):
            return super().get_eval_dataloader(eval_dataset)
        return self.get_test_dataloader(chosen)

    def get_test_dataloader(self, test_dataset: Any) -> Any:
        if not isinstance(test_dataset, Loader):
            return super().get_test_dataloader(test_dataset)
        return self._prepare_loader(test_dataset, self.args.eval_batch_size, is_training=False)

    def get_resumed_dataloader(self, dataloader: Any, num_batches: int) -> Any:
        if not isinstance(dataloader, PreparedLoader):
            return super().get_resumed_dataloader(dataloader, num_batches)
        return dataloader.without_first(num_batches)

    def evaluation_loop(self, dataloader: Any, *more: Any, **keywords: Any) -> Any:
        if isinstance(dataloader, PreparedLoader):
            as_objects = self.args.eval_use_gather_object
            self.gather_function = partial(
                gather_rows, self.accelerator, use_gather_object=as_objects
            )
        return super().evaluation_loop(dataloader, *more, **keywords)
