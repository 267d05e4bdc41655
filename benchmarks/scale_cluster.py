"""Two worker processes and a store on moto's S3 server, against the same stages run locally.

The second time, a busy worker is killed halfway through each stage. All of it stays on 127.0.0.1.
"""

import argparse
import logging
import os
import signal
import sys
import threading
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import boto3
from distributed import Client, LocalCluster
from moto.server import ThreadedMotoServer
from scale import COMMAND
from scale_faults import agree, results, stages
from timing import report, run

import corpusstore as cs


def start_s3() -> ThreadedMotoServer:
    """The environment then leads this process, its workers and its commands to that server."""
    logging.getLogger("werkzeug").disabled = True
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        AWS_ACCESS_KEY_ID="dummy",
        AWS_SECRET_ACCESS_KEY="dummy",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AWS_EC2_METADATA_DISABLED="true",
        AWS_DEFAULT_REGION="us-east-1",
        no_proxy="127.0.0.1",
    )
    boto3.client("s3").create_bucket(Bucket="bucket")
    return server


def kill_busy_worker(
    client: Client, after: float, done: threading.Event, killed: list[str]
) -> None:
    pids = client.run(os.getpid)
    done.wait(after)
    while not done.is_set() and not killed:
        for address in [address for address, tasks in client.processing().items() if tasks][:1]:
            os.kill(pids[address], signal.SIGKILL)
            killed.append(address)
        done.wait(0.05)


def cpu_seconds(client: Client) -> list[int]:
    client.wait_for_workers(2)
    return [round(seconds) for seconds in client.run(time.process_time).values()]


def on_cluster(words: list[Any], store: str, client: Client, kill_after: float | None) -> float:
    """Returns the seconds that the command took."""
    client.wait_for_workers(2)
    done, killed = threading.Event(), []
    if kill_after:
        threading.Thread(target=kill_busy_worker, args=(client, kill_after, done, killed)).start()
    options = "--scheduler", client.scheduler.address, "--checkpoint", 2, "--quiet"
    try:
        timed = run(*COMMAND, *words, "--store", store, *options)
    finally:
        done.set()
    if kill_after and not killed:
        sys.exit("The stage ended before a worker could be killed; give it more text.")
    print(f"  {words[0]}: {timed.seconds:.1f} s")
    return timed.seconds


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", help="files, folders or globs of text")
    parser.add_argument("--tasks", nargs="+", required=True, help="files or catalog names")
    parser.add_argument("--words", type=int, default=20_000)
    parser.add_argument("--rank", type=int, default=200)
    arguments = parser.parse_args()
    commands = stages(arguments.inputs, arguments.words, arguments.rank)

    def scores(store: object, **resources: Any) -> Any:
        vectors = cs.open_store(str(store)).find_vectors()
        return cs.evaluate(vectors, arguments.tasks, **resources).score

    server, met = start_s3(), []
    with (
        TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Its HTTP server, on any port.
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        local = Path(folder, "local")
        for words in commands.values():
            run(*COMMAND, *words, "--store", local, "--quiet")
        expected, halves = results(local), dict.fromkeys(commands)
        for name in ("undisturbed", "killed"):
            print(f"On the cluster, {name}")
            store = f"s3://bucket/{name}"
            for stage, words in commands.items():
                halves[stage] = on_cluster(words, store, client, halves[stage]) / 2
                print(f"    the workers' CPU seconds so far: {cpu_seconds(client)}")
            differing = sum(not agree(*pair) for pair in zip(results(store), expected, strict=True))
            met.append(report("results that differ", differing, 0, at_most=True))
            found = scores(store, scheduler=client.scheduler.address)
            gap = float(abs(found - scores(local)).max(skipna=False))
            met.append(report("largest difference in a score", gap, 0.002, at_most=True))
    server.stop()
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
