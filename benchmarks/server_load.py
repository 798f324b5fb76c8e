"""GET /v1/recommendations by wrk, beside an empty route of the same server, with reads arriving.

    python benchmarks/server_load.py READS.parquet FOLDER

FOLDER is a site that server_store.py has filled. Queries are the real histories of the log's last reads. wrk cannot
hold a rate, so the latencies at half load come from requests that this script sends at random times, at that rate, and
are counted from when each was due. Requests carry the key, which exempts them from one client's limits.
"""

import asyncio
import random
import re
import subprocess
import threading
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import NamedTemporaryFile
from urllib.parse import urlencode

import numpy as np
import uvloop
from common import Server, eventually, parser, reads_of

READS_A_SECOND, BEACONS_A_SECOND = 50, 10


def queries(reads, route):
    paths, histories = [], {}
    for read in reads.iter_rows(named=True):
        (history := histories.setdefault(read["session"], [])).append(read["article"])
        query = {"history": history[-20:]} | {name: read[name] for name in ("place", "device", "referrer", "session")}
        paths.append(f"/v1/{route}?{urlencode(query, doseq=True)}")
    return paths


def wrk(server, paths, seconds):
    """Requests a second."""
    with NamedTemporaryFile("w", suffix=".lua") as script:
        script.write("local paths, n = {" + ",".join(f'"{path}"' for path in paths) + "}, 0\n")
        script.write("function init() for i, path in ipairs(paths) do paths[i] = wrk.format(nil, path) end end\n")
        script.write("function request() n = n % #paths + 1 return paths[n] end\n")
        script.flush()
        flags = ["-t1", "-c16", f"-d{seconds}s", "-s", script.name, "-H", f"Authorization: Bearer {server.key}"]
        output = subprocess.run(["wrk", *flags, server.url], capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in output, output
    return float(re.search(r"Requests/sec:\s*([\d.]+)", output)[1])


def paced(server, paths, rate, seconds, until=lambda: True):
    """Milliseconds from when each request was due until its answer. It goes on `seconds` at a time `until` a sign."""
    latencies, idle = [], []

    async def ask(path, due):
        reader, writer = idle.pop() if idle else await asyncio.open_connection("127.0.0.1", server.port)
        writer.write(f"GET {path} HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {server.key}\r\n\r\n".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200"), head
        await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        latencies.append(1000 * (time.perf_counter() - due))
        idle.append((reader, writer))

    async def run():
        due, draws, asking = time.perf_counter(), random.Random(0), set()
        for n in count():
            if n and n % int(rate * seconds) == 0 and until():
                break
            due += draws.expovariate(rate)
            if (wait := due - time.perf_counter()) > 0:
                await asyncio.sleep(wait)
            asking.add(task := asyncio.create_task(ask(paths[n % len(paths)], min(due, time.perf_counter()))))
            task.add_done_callback(asking.discard)
        await asyncio.gather(*asking)

    uvloop.run(run())
    median, high = np.quantile(latencies, [0.5, 0.99])
    return f"p50 {median:.2f} ms, p99 {high:.2f} ms ({high / median:.1f} medians), worst {max(latencies):.0f} ms"


@contextmanager
def reads_arriving(server, reads):
    done = threading.Event()

    def report():
        for part in reads.iter_slices(READS_A_SECOND // BEACONS_A_SECOND):
            if done.wait(1 / BEACONS_A_SECOND):
                return
            given = [
                {"article": r["article"], "session": f"again {r['session']}", "place": r["place"]}
                for r in part.iter_rows(named=True)
            ]
            server.admin.post("/v1/reads", json=given).raise_for_status()

    thread = threading.Thread(target=report)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def effect_of_a_read(server):
    """Seconds from sending a burst of reads of a new story until it leads the list."""
    first, second = (f"fresh-{time.time_ns()}-{n}" for n in range(2))
    server.publish(first, second)
    began = time.perf_counter()
    server.admin.post("/v1/reads", json=[{"article": second, "previous": first}] * 100).raise_for_status()
    eventually(lambda: server.ids(history=first)[0] == second)
    return time.perf_counter() - began


def main():
    options = parser(__doc__)
    options.add_argument("reads")
    options.add_argument("folder", type=Path)
    options.add_argument("--seconds", type=int, default=8)
    arguments = options.parse_args()
    reads, seconds = reads_of(arguments.reads).tail(20_000), arguments.seconds
    paths = queries(reads.tail(5_000), "recommendations")
    # The trainer runs at every start, and then rests for the default 15 minutes.
    server = Server(arguments.folder, settings="# defaults\n")
    untrained = (snapshot := arguments.folder / "snapshot.zip").read_bytes()
    server.start(seconds=3_600)

    afterwards = count()  # the old site has yet to be freed
    deadline = time.monotonic() + 1_800

    def is_swapped():
        assert "Trained nothing new" not in server.log, "the site is trained already; run server_store.py again"
        assert time.monotonic() < deadline, f"no new models came in half an hour:\n{server.log}"
        return "Now serving" in server.log and "Surveyed" in server.log and next(afterwards) >= 3

    try:
        with reads_arriving(server, reads):
            rate = wrk(server, paths, 2)
            print(f"through a retraining, at {rate / 2:,.0f} a second:", paced(server, paths, rate / 2, 2, is_swapped))
            time.sleep(10)
            empty, rate = wrk(server, ["/healthz"], seconds), wrk(server, paths, seconds)
            print(f"/healthz {empty:,.0f} a second; /v1/recommendations {rate:,.0f} ({rate / empty:.2f} of that)")
            print(f"at {rate / 2:,.0f} a second:", paced(server, paths, rate / 2, seconds))
            print(f"/v1/near {wrk(server, queries(reads.tail(5_000), 'near'), 3):,.0f} a second")
        print(f"a read to its effect: {max(effect_of_a_read(server) for _ in range(10)):.2f} s at worst, of 10")
    finally:
        server.kill()
        snapshot.write_bytes(untrained)  # so that the next run has as much to train


if __name__ == "__main__":
    main()
