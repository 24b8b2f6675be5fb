"""The manual's examples that name a URL, against SeaweedFS."""

import os
import re

import pytest
from manual_examples import examples_that_need, run_example, write_captioned_shards, write_data
from real_servers import KEY, SECRET, s3_serving

SRUN_OF_ONE_TASK = """#!/bin/sh
SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 exec "$@"
"""


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    bucket = tmp_path_factory.mktemp("bucket")
    write_captioned_shards(bucket / "train", 3)
    with s3_serving(bucket, tmp_path_factory.mktemp("weed"), "bucket") as url:
        yield url


@pytest.mark.parametrize("example", examples_that_need("server"), ids=str)
def test_example(example, endpoint, tmp_path, monkeypatch):
    assert set(re.findall(r"(\w+)://", example.code)) == {"s3"}, "it would leave this machine"
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    (tmp_path / "srun").write_text(SRUN_OF_ONE_TASK)
    (tmp_path / "srun").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    run_example(example, write_data(tmp_path))
