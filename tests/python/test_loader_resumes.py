"""A resume or an interrupt at any point loses no sample, and repeats none."""

import inspect
import itertools
import json
import pickle
import random
import sys
from contextlib import ExitStack
from unittest.mock import Mock

import pytest
import stoker
from loaders import indices, small_loader

EPOCHS = 3


def draw_order(draw):
    kind = draw.choice(["all", "shuffle", "interval", "list", "list", "list"])
    options = {
        "all": {},
        "shuffle": {"shuffle": True},
        "interval": {"sampler": "interval:4"},
        "list": {"sampler": draw.sample(range(23), draw.randint(15, 23))},
    }[kind]
    if draw.random() < 0.3:
        options["repeats"] = draw.randint(2, 3)
    if draw.random() < 0.3:
        options["epoch_size"] = draw.randint(15, 50)
    return options


def expected_epochs(folder, options):
    if not isinstance(options.get("sampler"), list):
        with small_loader(folder, batch_size=64, workers=0, **options) as loader:
            return [indices(loader)[0] for _ in range(EPOCHS)]
    sampler = options["sampler"]
    repeated = [index for index in sampler for _ in range(options.get("repeats", 1))]
    size = options.get("epoch_size", len(sampler))
    return [list(itertools.islice(itertools.cycle(repeated), size))] * EPOCHS


def valid_samples(batches):
    """Of one step, in the order over all ranks."""
    rows = zip(*(zip(b["index"].tolist(), b["valid"], strict=True) for b in batches), strict=True)
    return [index for row in rows for index, is_valid in row if is_valid]


def run_leg(folder, options, shape, saved, steps, sets_epoch):
    """Resumes on `shape`'s batch size and ranks. Gives each step's samples, and the last state."""
    size, world = shape
    with ExitStack() as stack:
        ranks = [
            stack.enter_context(
                small_loader(
                    folder, batch_size=size, rank=n, world_size=world, workers=0, **options
                )
            )
            for n in range(world)
        ]
        for loader in ranks:
            loader.load_state_dict(saved)

        def take_steps():
            first = saved["epoch"] + (not sets_epoch and saved.get("ends_epoch", False))
            for epoch in range(first, EPOCHS):
                for loader in ranks if sets_epoch else ():
                    loader.set_epoch(epoch)
                yield from map(valid_samples, zip(*ranks, strict=True))

        taken = list(itertools.islice(take_steps(), steps))
        (state,) = {json.dumps(loader.state_dict()) for loader in ranks}
    return taken, json.loads(state)


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("last_batch", ["keep", "pad", "discard", "rollover"])
def test_resumes_give_each_sample_once_and_in_order(folder, last_batch, seed):
    draw = random.Random(f"{last_batch}{seed}")
    order = draw_order(draw)
    epochs = expected_epochs(folder, order)
    saved, seen, sizes = {"version": 1, "epoch": 0, "state": None}, [], []
    for stop in draw.randint(1, 5), draw.randint(1, 5), draw.randint(1, 3), None:
        shape = draw.randint(1, 5), draw.randint(1, 3)
        options = order | {"last_batch": last_batch}
        taken, saved = run_leg(folder, options, shape, saved, stop, draw.random() < 0.5)
        seen += itertools.chain(*taken)
        sizes += [shape[0] * shape[1]] * len(taken)
    whole = list(itertools.chain(*epochs))
    if last_batch in ("keep", "pad"):
        assert seen == whole
    elif last_batch == "rollover":
        assert seen == whole[: len(seen)] and len(whole) - len(seen) < max(
            *sizes, shape[0] * shape[1]
        )
    else:
        assert seen == without_tails(epochs, sizes)


def without_tails(epochs, sizes):
    """An epoch ends when the step just taken, or the next, no longer fits."""
    kept, sizes = [], list(sizes)
    for left in epochs:
        while sizes and len(left) >= sizes[0]:
            size = sizes.pop(0)
            kept, left = kept + left[:size], left[size:]
            if len(left) < size:
                break
    assert not sizes and len(left) < 15
    return kept


def test_repeats_and_the_epoch_size_reach_a_sampler_from_variables(folder, monkeypatch):
    monkeypatch.setenv("STOKER_REPEATS", "2")
    monkeypatch.setenv("STOKER_EPOCH_SIZE", "5")
    loader = small_loader(folder, sampler=itertools.count())
    assert (len(loader), len(loader.sampler), indices(loader)) == (2, 5, [[0, 0, 1, 1], [2]])


def test_a_sampler_ends_with_the_given_epochs(folder):
    loader = small_loader(folder, sampler=[1, 2], epochs=1)
    assert indices(loader) == [[1, 2]]
    with pytest.warns(UserWarning, match="empty, since epochs=1"):
        assert indices(loader) == []


def test_a_new_engine_keeps_what_rolled_over_after_a_resume(folder):
    before = small_loader(folder, last_batch="rollover", batch_size=3)
    next(iter(before))
    after = small_loader(folder, last_batch="rollover", batch_size=6)
    after.load_state_dict(before.state_dict())
    assert indices(after)[-1] == [15, 16, 17, 18, 19, 20]
    assert indices(pickle.loads(pickle.dumps(after)))[0] == [21, 22, 0, 1, 2, 3]


def test_a_samplers_state_in_the_first_releases_form(folder, recwarn):
    options = {"sampler": range(7), "last_batch": "rollover"}
    loader = small_loader(folder, **options)
    list(loader)
    state = next(iter(loader)).state
    saved = {"version": 1, "epoch": 1, "batch": 0, "state": state, "ends_epoch": False}
    saved |= {"order_digest": 3039953451, "carried": [[1, [4, 5, 6]], [2, [5, 6]]]}
    loader = small_loader(folder, **options)
    loader.load_state_dict(saved)
    assert [indices(loader), indices(loader)] == [[[1, 2, 3, 4]], [[5, 6, 0, 1], [2, 3, 4, 5]]]
    assert not recwarn
    loader.load_state_dict(saved | {"order_digest": 1})
    with pytest.warns(UserWarning, match="another order"):
        list(loader)


def interrupt_next(loop, nth):
    """Raises where Python may run a signal handler: at the nth start of a function or return from
    a built-in one. Returns the batch if `next` has fewer."""
    events = itertools.count()

    def profile(frame, event, _):
        in_package = frame.f_globals["__name__"].startswith("stoker.")
        # What a generator raises while it is collected reaches nobody.
        counts = in_package and not frame.f_code.co_flags & inspect.CO_GENERATOR
        if counts and event in ("call", "c_return") and next(events) == nth:
            raise KeyboardInterrupt

    sys.setprofile(profile)
    try:
        return next(loop)
    except KeyboardInterrupt:
        return None
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize("taken", [0, 1, 2])
@pytest.mark.parametrize("order", [{}, {"sampler": range(23)}], ids=["own", "sampler"])
def test_an_interrupt_anywhere_in_next_loses_nothing(folder, order, taken):
    loader = small_loader(folder, batch_size=8, workers=0, **order)
    list(loader)
    for nth in itertools.count():
        loader.set_epoch(5)
        loop = iter(loader)
        batches = list(itertools.islice(loop, taken))
        before = loader.state_dict()
        if interrupt_next(loop, nth):
            break
        assert loader.state_dict() == before
        batches += loader if taken == 0 and nth % 2 else loop
        assert [(batch.epoch, batch.number) for batch in batches] == [(5, 0), (5, 1), (5, 2)]
        assert next(iter(loader)).epoch == 6
    del batches
    assert nth > 10 and loader.close() == 0


def test_an_interrupt_keeps_the_place_of_the_resume_option(folder, monkeypatch):
    loader = small_loader(folder, resume=next(iter(small_loader(folder))).state)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(stoker._engine, "take_batch", Mock(side_effect=KeyboardInterrupt))
        list(loader)
    assert [batch.number for batch in loader] == [1, 2, 3, 4, 5]
