"""python seed_responses.py DIR"""

import sys
from pathlib import Path

SEEDS = [
    'HTTP/1.1 206 Partial\r\nContent-Range: bytes 4-11/20\r\nETag: "a"\r\n\r\n0123\n4567',
    "HTTP/1.1 200 OK\r\nContent-Length: 16\r\nLast-Modified: today\r\n\r\n0123456789abcdef",
    "HTTP/1.1 503 Busy\r\nRetry-After: 1\r\nx-amz-bucket-region: a\r\n\r\n<Code>SlowDown</Code>",
    "https://me:pw@host:1/a?sig=x: s3://bucket/a?",
]

for number, seed in enumerate(SEEDS):
    (Path(sys.argv[1]) / str(number)).write_text(seed)
