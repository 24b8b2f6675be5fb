"""Each case of cases.py gives what was recorded. record.py takes in a change that is meant."""

import cases
import pytest
from observe import KINDS, observe_stream, read_recorded, skip_without_seek_index, without_additions

RECORDED = {kind: read_recorded(kind) for kind in KINDS}


@pytest.mark.threads
@pytest.mark.parametrize(
    ("kind", "name"), [(kind, name) for kind, (_, table) in KINDS.items() for name in table]
)
def test_case(place, kind, name):
    if name.startswith("index-"):
        skip_without_seek_index()
    observe, table = KINDS[kind]
    found, recorded = observe(place, table[name]), RECORDED[kind][name]
    assert without_additions(found, recorded) == recorded, table[name]


@pytest.mark.parametrize("mode", ["--simd none", "--simd avx2 --thread-pool", "--workers 0"])
@pytest.mark.parametrize("name", ["preset-deit", "mask-affine", "pixels-mixup", "batch-emit"])
def test_the_machine_changes_no_byte(place, name, mode):
    assert observe_stream(place, f"{cases.STREAMS[name]} {mode}") == RECORDED["streams"][name]
