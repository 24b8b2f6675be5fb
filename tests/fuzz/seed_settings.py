"""python seed_settings.py FOLDER: seeds for settings.c."""

import sys
from pathlib import Path

SEEDS = [
    "--batch-size\n8\n--no-shuffle\n--emit=a=key,crop,txt\n--cache-size=1.5G\n--\na::b",
    "--name=val\n--preset=cifar\n--dtype=bf16\n--timeout=2.5\n--batch-sampler=@x",
    '# a comment\nexport STOKER_SEED=3 # more\nSTOKER_TRANSFORM="a,\n b"',
    "STOKER_SOURCE='a::[::1]'",
    "STOKER_NAME=val\nSTOKER_VAL__EPOCHS=2\nMXNET_MP_WORKER_NTHREADS=2\nSTOKER_WORKRES=1",
    "RANK=1\nWORLD_SIZE=2\nLOCAL_RANK=1\nLOCAL_WORLD_SIZE=2",
    "SLURM_PROCID=1\nSLURM_NTASKS=4\nSLURM_STEP_ID=0\nSLURM_TASKS_PER_NODE=2(x2)",
    "s1-0-4-1-1-7b17df14-980f527-5159d7f4-f274",
    "index\n[1, 2; 3] # more\r\n4.0\n",
]

for number, seed in enumerate(SEEDS):
    Path(sys.argv[1], f"seed-{number}").write_text(seed)
