"""How long batches, engines and their processes live."""

import io
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import harness
import pytest
import stoker
from loaders import contents, small_loader
from processes import descendants, wait_until, wait_until_gone

TRAINER = """
import os, signal, sys, time, stoker
loader = stoker.Loader(sys.argv[1], 4, transform="Resize((8, 8))", workers=2)
"""


def start_trainer(script, source, **options):
    words = [sys.executable, "-c", TRAINER + script, source]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(words, text=True, start_new_session=True, **pipes, **options)


def start_engine(loader):
    """Its process comes first, then its workers."""
    others = set(descendants(os.getpid()))
    len(loader)
    wait_until(lambda: len(set(descendants(os.getpid())) - others) > 2)
    return [pid for pid in descendants(os.getpid()) if pid not in others]


def test_held_batches_are_never_overwritten(folder):
    expected = contents(small_loader(folder, batch_size=1))
    loader = small_loader(folder, batch_size=1, prefetch=1)
    held = list(loader)
    slices = [batch["image"][0] for batch in loader]
    copies = [pixels.copy() for pixels in slices]
    list(loader)
    assert loader.close() == loader.close() == 46
    assert contents(held) == expected
    assert all((pixels == copy).all() for pixels, copy in zip(slices, copies, strict=True))
    with pytest.raises(stoker.UsageError, match="closed"):
        list(loader)


def test_a_plain_loop_is_lent_the_ring(folder):
    with small_loader(folder, batch_size=1) as loader:
        addresses = {batch["image"].ctypes.data for batch in loader}
        with open("/proc/self/maps") as maps:
            spans = [line.split()[0].split("-") for line in maps if "memfd:" in line]
    for address in addresses:
        assert any(int(start, 16) <= address < int(end, 16) for start, end in spans)
    assert loader.close() == 0


def test_kept_labels_keep_no_images(folder):
    loader = small_loader(folder, transform="Resize((32, 32))")
    kept = [(batch["label"], batch["index"]) for batch in loader]
    assert loader.close() == 0 and kept[-1][1].tolist() == [20, 21, 22]

    stream = harness.stoker("run", folder, "--transform", "Resize((32, 32))").stdout
    ((images, labels),) = stoker.read(io.BytesIO(stream))
    assert labels.flags.owndata and not images.flags.owndata


def test_a_released_batch_raises_and_its_arrays_stay(folder):
    loader = small_loader(folder)
    batch = next(iter(loader))
    image, before = batch["image"], batch["image"].copy()
    batch.release()
    batch.release()
    for use in (lambda: batch["image"], lambda: tuple(batch), batch.keys, lambda: batch.to("cpu")):
        with pytest.raises(stoker.UsageError, match="released"):
            use()
    list(loader)
    assert (image == before).all() and loader.close() == 1


def test_scopes_nest_release_and_keep(folder):
    loader = small_loader(folder)
    batches = iter(loader)
    with loader.scope() as outer:
        with loader.scope() as inner:
            dropped, kept, kept_twice = next(batches), next(batches), next(batches)
            inner.keep(kept)
            inner.keep(kept_twice)
        assert "released" in repr(dropped) and kept["index"][0] == 4
        outer.keep(kept_twice)
        with pytest.raises(stoker.UsageError, match="wasn't taken in this scope"):
            outer.keep(dropped)
    assert "released" in repr(kept) and kept_twice["index"][0] == 8
    assert loader.close() == 1


def test_threads_share_a_loop_and_release_anywhere(folder):
    loader = small_loader(folder, batch_size=1)
    opener = threading.Thread(target=len, args=[loader])
    opener.start()
    opener.join()
    batches = iter(loader)
    with ThreadPoolExecutor(4) as pool:
        taken = list(pool.map(lambda _: next(batches), range(23)))
        assert sorted(batch.number for batch in taken) == list(range(23))
        list(pool.map(stoker.Batch.release, taken))
    assert loader.close() == 0


@pytest.mark.parametrize("closed", [True, False])
def test_the_engine_lasts_from_first_use_to_the_loaders_end(folder, closed):
    loader = small_loader(folder)
    engine = start_engine(loader)
    if closed:
        loader.close()
    else:
        del loader
    wait_until_gone(engine)


def test_state_outlives_the_engine_and_a_new_one_goes_on(folder):
    expected = contents(small_loader(folder, prefetch=0))
    loader = small_loader(folder, prefetch=0)
    engine = start_engine(loader)
    batches = iter(loader)
    first = next(batches)
    os.kill(engine[0], signal.SIGKILL)
    wait_until_gone(engine)
    with pytest.raises(stoker.EngineError, match="killed by signal 9"):
        next(batches)
    assert loader.state_dict()["state"] == first.state
    assert contents([first, *batches]) == expected


def test_a_forked_child_goes_on_with_its_own_engine(folder):
    script = """
batches = iter(loader)
first = next(batches)
child = os.fork()
if child:
    os.waitpid(child, 0)
print([batch.number for batch in batches], flush=True)
loader.close()
"""
    with start_trainer(script, folder) as trainer:
        assert trainer.stdout.read() == "[1, 2, 3, 4, 5]\n" * 2


@pytest.mark.parametrize("workers", [2, 0])
def test_a_trainer_killed_outright_leaves_nothing(folder, workers):
    script = f"""
loader = stoker.Loader(sys.argv[1], workers={workers})
len(loader)
holder = os.fork()
if holder:
    print(holder, flush=True)
sys.stdin.read()
"""
    with start_trainer(script, folder) as trainer:
        holder = int(trainer.stdout.readline())
        engine = set(descendants(trainer.pid)) - {holder}
        trainer.kill()
        wait_until_gone(engine)


def test_the_engine_ignores_the_trainers_signals(folder):
    script = """
batches = iter(loader)
next(batches)
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2):
    signal.signal(number, lambda *_: None)
    os.killpg(0, number)
print(len(list(batches)), len(list(loader)))
"""
    with start_trainer(script, folder, stderr=subprocess.PIPE) as trainer:
        assert trainer.communicate() == ("5 6\n", "")


@pytest.fixture
def stalled_trainer():
    """Its source is a stream that never begins."""
    script = """
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    list(loader)
except KeyboardInterrupt:
    print("interrupted")
"""
    with start_trainer(script, "-") as trainer:
        wait_until(lambda: descendants(trainer.pid))
        yield trainer, descendants(trainer.pid)
        trainer.kill()


def test_ctrl_c_interrupts_a_wait(stalled_trainer):
    trainer, engine = stalled_trainer
    os.killpg(trainer.pid, signal.SIGINT)
    assert trainer.stdout.read() == "interrupted\n"
    wait_until_gone(engine)


def test_an_engine_that_is_still_opening_dies_with_its_trainer(stalled_trainer):
    trainer, engine = stalled_trainer
    trainer.kill()
    wait_until_gone(engine)


def test_an_interrupted_seek_can_be_taken_up_again(folder):
    script = """
import threading
signal.signal(signal.SIGINT, signal.default_int_handler)
print(len(loader), flush=True)
engine = int(sys.stdin.readline())
loader.set_epoch(3)
os.kill(engine, signal.SIGSTOP)
try:
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    next(iter(loader))
except KeyboardInterrupt:
    os.kill(engine, signal.SIGCONT)
loader.set_epoch(5)
print([batch.epoch for batch in loader])
"""
    with start_trainer(script, folder) as trainer:
        trainer.stdout.readline()
        assert trainer.communicate(f"{descendants(trainer.pid)[0]}\n")[0] == f"{[5] * 6}\n"


@pytest.mark.parametrize("call", ["loader.close()", "len(loader)"])
def test_a_signal_handler_may_use_the_loader_as_a_batch_arrives(folder, call):
    script = f"""
signal.signal(signal.SIGTERM, lambda *_: {call})
take_batch = stoker._engine.take_batch
def take_batch_after_signal(*arguments):
    signal.raise_signal(signal.SIGTERM)
    return take_batch(*arguments)
stoker._engine.take_batch = take_batch_after_signal
print(next(iter(loader))["index"].tolist())
"""
    with start_trainer(script, folder) as trainer:
        assert trainer.stdout.read() == "[0, 1, 2, 3]\n"


def test_closing_ends_another_threads_wait(folder):
    loader = small_loader(folder, prefetch=0)
    engine = start_engine(loader)
    os.kill(engine[-1], signal.SIGSTOP)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(list, loader)
        wait_until(waiting.running)
        loader.close()
        assert "closed" in str(waiting.exception())
    wait_until_gone(engine)


def test_halves_of_different_versions_are_refused(folder, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "lib").mkdir()
    shutil.copy(harness.BUILD / "lib" / "libstoker.so.0", tmp_path / "lib")
    other = tmp_path / "bin" / "stoker"
    other.write_text(
        f"#!{sys.executable}\nimport os, struct, sys\n"
        "os.write(int(sys.argv[2]), struct.pack('IIQQ', 0, 0, 0, 3) + b'9.9')\n"
    )
    other.chmod(0o755)
    environment = os.environ | {"PATH": str(other.parent)}
    with start_trainer("len(loader)", folder, env=environment, stderr=subprocess.PIPE) as trainer:
        assert "is version 9.9, but libstoker is" in trainer.communicate()[1]


def test_serve_is_not_for_people():
    assert "stoker run" in harness.stoker("serve", status=2).stderr
