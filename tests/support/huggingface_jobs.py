"""`python huggingface_jobs.py FOLDER WORK RANKS`: small jobs under Trainer and accelerate, which
check themselves. The ranks are forked, so that the libraries are imported once."""

import multiprocessing
import os
import sys
from pathlib import Path

import numpy as np
import pytest
import stoker
import torch
import transformers
from file_server import FileServer
from stoker.huggingface import Accelerator, Trainer
from torchvision.datasets import ImageFolder
from transformers import TrainerCallback, TrainingArguments

TRAIN = "RandomResizedCrop(8), ToTensor()"
PROCESSOR = transformers.ViTImageProcessor(size=8)
SMALL = {"num_stages": 1, "hidden_sizes": [8], "depths": [1], "num_labels": 3}


def make_trainer(work, arguments=None, **keywords):
    torch.manual_seed(0)
    model = transformers.ConvNextForImageClassification(transformers.ConvNextConfig(**SMALL))
    sizes = {"per_device_train_batch_size": 2, "per_device_eval_batch_size": 4}
    quiet = {"disable_tqdm": True, "logging_strategy": "no", "use_cpu": True}
    args = TrainingArguments(work, **sizes | quiet | (arguments or {}))
    return Trainer(model, args, **keywords)


def trainer_evaluates_each_row_once(folder, work):
    pairs = ImageFolder(folder, lambda image: PROCESSOR(image)["pixel_values"][0])
    images, labels = torch.utils.data.default_collate(list(pairs))
    val = stoker.Loader(folder, transform=PROCESSOR, workers=0)
    trainer = make_trainer(
        work, eval_dataset=val, compute_metrics=lambda p: {"n": len(p.label_ids)}
    )
    assert trainer.evaluate()["eval_n"] == len(labels)
    predicted = trainer.predict(val)
    assert predicted.label_ids.tolist() == labels.tolist()
    with torch.no_grad():
        np.testing.assert_allclose(predicted.predictions, trainer.model(images).logits, atol=1e-6)

    rows = [{"image": image, "label": label, "note": "unused"} for image, label in pairs]
    named = lambda one: {"pixel_values": one["image"], "labels": one["label"], "n": 1}  # noqa: E731
    for loader in (
        stoker.Loader(rows, workers=0),
        stoker.Loader(list(pairs), workers=0),
        stoker.Loader(pairs, workers=0, collate_fn=torch.utils.data.default_collate),
        stoker.Loader(folder, transform=PROCESSOR, workers=0, map_sample=named),
    ):
        again = trainer.predict(loader)
        assert again.label_ids.tolist() == labels.tolist()
        np.testing.assert_allclose(again.predictions, predicted.predictions, atol=1e-6)

    def collate(rows):
        batch = transformers.default_data_collator(rows)
        return batch | {"labels": 2 - batch["labels"]}

    flipped = make_trainer(work, data_collator=collate).predict(val).label_ids
    assert flipped.tolist() == (2 - labels).tolist()
    with pytest.raises(
        stoker.UsageError, match="batch_size is 5, but the TrainingArguments give 2"
    ):
        make_trainer(work, train_dataset=stoker.Loader(folder, 5))


def trainer_resumes_without_loading_what_it_skips(folder, work):
    files = ImageFolder(folder).samples
    arguments = {"num_train_epochs": 2, "save_steps": 1, "learning_rate": 0.01}
    with FileServer(folder) as server:
        urls = [(server.url + path.removeprefix(str(folder)), label) for path, label in files]

        def train(checkpoint=None):
            """The weights, and how many files had been fetched by the end of each step."""
            server.requests.clear()
            fetched = []
            counter = TrainerCallback()
            counter.on_step_end = lambda *_, **__: fetched.append(len(server.requests))
            with stoker.Loader(
                stoker.Samples(urls), transform=TRAIN, workers=0, prefetch=1
            ) as data:
                trainer = make_trainer(work, arguments, train_dataset=data, callbacks=[counter])
                trainer.train(checkpoint)
            return torch.nn.utils.parameters_to_vector(trainer.model.parameters()), fetched

        weights, fetched = train()
        step = len(fetched) - 1
        resumed_weights, resumed_fetched = train(str(work / f"checkpoint-{step}"))
    assert torch.equal(weights, resumed_weights)
    assert len(resumed_fetched) == 1 and resumed_fetched[0] <= 4  # its batch, and the one ahead


def accelerate_saves_and_skips(folder, work):
    def start():
        accelerator = Accelerator(cpu=True, gradient_accumulation_steps=100)
        loader = stoker.Loader(folder, 2, shuffle=True, transform=TRAIN, workers=0)
        return accelerator, accelerator.prepare(loader)

    def contents(batches):
        return [(batch["index"].tolist(), batch["image"].numpy().tobytes()) for batch in batches]

    accelerator, loader = start()
    loader.set_epoch(3)
    batches, gathered, names, syncs = [], [], [], []
    for batch in loader:
        batches.append(batch)
        gathered += accelerator.gather_for_metrics(batch["index"]).tolist()
        names += accelerator.gather_for_metrics([str(index) for index in batch["index"].tolist()])
        with accelerator.accumulate():
            syncs.append(accelerator.sync_gradients)
        if len(batches) == 2:
            accelerator.save_state(work / "state")
    alone = stoker.Loader(folder, 23, shuffle=True, transform=TRAIN, workers=0, world_size=1)
    alone.set_epoch(3)
    assert gathered == next(iter(alone))["index"].tolist() == list(map(int, names))
    assert syncs == [False] * (len(loader) - 1) + [True]
    following = contents(loader)

    accelerator.wait_for_everyone()
    for skips in False, True:
        accelerator, loader = start()
        accelerator.load_state(work / "state")
        rest = accelerator.skip_first_batches(loader, 2) if skips else loader
        assert contents(rest) == contents(batches[2:]) and contents(loader) == following

    numbers = accelerator.prepare(stoker.Loader(range(7), 2, workers=0))
    assert torch.cat([accelerator.gather_for_metrics(x) for x in numbers]).tolist() == [*range(7)]

    accelerator.state.device = torch.device("meta")
    images, labels = next(iter(accelerator.prepare(stoker.Loader(folder, 2, transform=TRAIN))))
    assert images.is_meta and labels.is_meta


def run_rank(folder, work, rank, ranks):
    os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank), GLOO_SOCKET_IFNAME="lo")
    os.environ.update(WORLD_SIZE=str(ranks), LOCAL_WORLD_SIZE=str(ranks), MASTER_ADDR="127.0.0.1")
    if ranks > 1:
        torch.distributed.init_process_group(
            "gloo", f"file://{work}/group", rank=rank, world_size=ranks
        )
    trainer_evaluates_each_row_once(folder, work)
    trainer_resumes_without_loading_what_it_skips(folder, work)
    accelerate_saves_and_skips(folder, work)


if __name__ == "__main__":
    ranks = int(sys.argv[3])
    places = [(Path(sys.argv[1]), Path(sys.argv[2]), rank, ranks) for rank in range(ranks)]
    jobs = [multiprocessing.get_context("fork").Process(None, run_rank, args=one) for one in places]
    for job in jobs:
        job.start()
    for job in jobs:
        job.join()
    sys.exit(any(job.exitcode for job in jobs))
