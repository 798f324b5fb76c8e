"""What one worker does when it is offered three times what it can answer, in an open loop.

    python benchmarks/server_overload.py READS.parquet ARTICLES.jsonl

The site and the requests are those of served_day.py. Each page view asks for both boxes, and reports a read, a box and
an engaged time. Capacity is the best rate at which wrk gets that mixture answered. A request is sent when it is due,
on a new connection if none is idle, and so is a health check ten times a second. Afterwards every read that was
acknowledged is looked for in the store, which must hold no refused one.
"""

import http.client
import re
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager

import numpy as np
from load_generators import TIMEOUT, offer, wrk
from served_day import ROUTES, options, served_day

from dateline.store.site_store import Store


def mixture(day, least=1):
    """No two are the same."""
    found = []
    while len(found) < least:
        found += [request for view in zip(*map(day.requests, ROUTES), strict=True) for request in view]
    return found


@contextmanager
def health_checks(port):
    """Gives a list that fills with each one's status and seconds."""
    checks, done = [], threading.Event()

    def check():
        while not done.wait(0.1):
            began = time.perf_counter()
            with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT)) as connection:
                try:
                    connection.request("GET", "/healthz")
                    checks.append((connection.getresponse().status, time.perf_counter() - began))
                except TimeoutError:
                    checks.append((0, TIMEOUT))

    thread = threading.Thread(target=check)
    thread.start()
    try:
        yield checks
    finally:
        done.set()
        thread.join()


def show(name, outcomes):
    for status in sorted({status for status, _ in outcomes}):
        taken = [seconds for each, seconds in outcomes if each == status]
        median, high, worst = 1e3 * np.quantile(taken, [0.5, 0.99, 1])
        times = f"median {median:6.1f} ms, p99 {high:6.1f} ms, worst {worst:5.0f} ms"
        print(f"  {name:20}{status or 'none':>5}{len(taken):9,}{len(taken) / len(outcomes):7.1%}  {times}")


def overload(day, capacity, times, seconds):
    server, requests = day.server, mixture(day, times * capacity * seconds)
    with Store(server.data) as store:
        before = store.log.head().traffic
        with health_checks(server.port) as checks:
            answers = offer(server.port, requests, times * capacity, seconds)
        server.learned()
        stored = Counter(
            (entry.event.read.session, entry.event.read.article)
            for entry in store.log.all_traffic(before)
            if entry.kind == "read"
        )
    served = sum(answer.status == 200 for answer in answers) / seconds
    print(f"{times:g} times capacity: {served:,.0f} a second are served, which is {served / capacity:.2f} of capacity")
    by_route = {route: [a for a in answers if ROUTES[a.number % len(ROUTES)] == route] for route in ROUTES}
    for route, found in by_route.items():
        show(f"/v1/{route}", [(answer.status, answer.seconds) for answer in found])
    show("/healthz", checks)

    def reads(answers):
        found = (re.search(r'-(\w+)", "session": "(.*?)"', requests[a.number].decode()) for a in answers)
        return Counter((match[2], match[1]) for match in found)

    acknowledged = reads(answer for answer in by_route["reads"] if b'"stored":1' in answer.text)
    unanswered = reads(answer for answer in by_route["reads"] if not answer.status)
    lost, refused = (acknowledged - stored).total(), (stored - acknowledged - unanswered).total()
    print(f"  {lost} of {acknowledged.total():,} acknowledged reads are lost, and {refused} refused ones are stored")


def main():
    parser = options(__doc__)
    parser.add_argument("--times", type=float, nargs="+", default=[0.5, 3])
    parser.add_argument("--seconds", type=int, default=20)
    arguments = parser.parse_args()
    with served_day(arguments) as day:
        server = day.server
        # Too few connections leave it waiting for commits, and with too many it spends its time on refusals.
        capacity = max(wrk(server.process, server.port, mixture(day), 3, each).rate for each in (96, 144, 192, 256))
        server.learned()
        print(f"capacity: {capacity:,.0f} requests a second", flush=True)
        for times in arguments.times:
            overload(day, capacity, times, arguments.seconds)


if __name__ == "__main__":
    main()
