"""A worker process: takes jobs on standard input, answers on standard output, and dies with its parent."""

import os
import pickle
import queue
import sys
import threading
from pathlib import Path
from typing import Any, BinaryIO

STARTED = "started"

_GROWTH, _SLACK_MB = 1.25, 64
_LIBRARY_MODULES = 50


def serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a model reads or prints must not meet the messages, nor the results on the parent's standard output.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    inbox: queue.SimpleQueue[tuple[bytes, Path]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()

    def reply(message: Any) -> None:
        try:
            pickle.dump(message, replies)
            replies.flush()
        except OSError:
            os._exit(0)

    from docgauge.benchmark.running.environment import settled_memory_mb
    from docgauge.benchmark.running.executors.transport import unpack
    from docgauge.benchmark.running.job import Outcome, execute

    baseline, modules = 0.0, 0
    while True:
        packed, folder = inbox.get()
        job = unpack(packed)
        del packed
        reply(STARTED)
        outcome = job if isinstance(job, Outcome) else execute(job, folder)
        del job
        # Libraries keep graphs and compiled code for ever. A worker that has grown asks to be replaced,
        # unless it grew by importing a library, as the next one would too.
        memory = settled_memory_mb()
        if len(sys.modules) > modules + _LIBRARY_MODULES:
            baseline, modules = memory, len(sys.modules)
        reply((outcome, memory > max(baseline * _GROWTH, baseline + _SLACK_MB)))


def _listen(requests: BinaryIO, inbox: "queue.SimpleQueue[tuple[bytes, Path]]") -> None:
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        os._exit(0)
