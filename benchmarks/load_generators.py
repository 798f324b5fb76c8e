"""Two ways to load a server on loopback with requests that are given as bytes: as fast as it answers, or at a rate."""

import gc
import random
import re
import resource
import select
import socket
import subprocess
import time
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import psutil

TIMEOUT = 5.0
"""The widget's."""
_MOST_CONNECTIONS = 8_000
_SCRIPT = """
local requests, n = {}, 0
for each in io.open("%s", "rb"):read("*a"):gmatch("%%Z+") do requests[#requests + 1] = each end
function request() n = n %% #requests + 1 return requests[n] end
"""


class Speed(NamedTuple):
    rate: float
    microseconds: float


class Answer(NamedTuple):
    """`number` counts the requests sent. A `status` of 0 is no answer within `TIMEOUT`."""

    number: int
    status: int
    seconds: float
    text: bytes


def wrk(process, port, requests, seconds, connections, finish=lambda: None):
    """Answers a second, and the process's time for each, with what it does until `finish` returns."""
    with NamedTemporaryFile() as data, NamedTemporaryFile("w", suffix=".lua") as script:
        data.write(b"\0".join(requests))
        script.write(_SCRIPT % data.name)
        data.flush()
        script.flush()
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "-s", script.name, f"http://127.0.0.1:{port}"]
        before = sum(psutil.Process(process.pid).cpu_times()[:2])
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        finish()
        spent = sum(psutil.Process(process.pid).cpu_times()[:2]) - before
    refused = re.search(r"Non-2xx.*: (\d+)", output)
    answered = int(re.search(r"(\d+) requests in", output)[1]) - int(refused[1] if refused else 0)
    return Speed(answered / seconds, 1e6 * spent / answered)


def offer(port, requests, rate, seconds):
    """An open loop: each request goes at a random time, on a new connection if none is idle. Times run from then."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    draws, answers, idle, waiting = random.Random(0), [], [], {}
    number, total, due = 0, int(rate * seconds), time.perf_counter()
    gc.disable()  # or this process's own pauses would count as the server's
    with select.epoll() as poller:
        while number < total or (waiting and time.perf_counter() < due + TIMEOUT):
            for _ in range(64):
                if number == total or due > time.perf_counter():
                    break
                if idle:
                    (connection := idle.pop()).send(requests[number % len(requests)])
                    waiting[connection.fileno()] = connection, number, due
                elif len(waiting) < _MOST_CONNECTIONS:
                    (connection := socket.socket()).setblocking(False)
                    connection.connect_ex(("127.0.0.1", port))
                    poller.register(connection, select.EPOLLOUT)
                    waiting[connection.fileno()] = connection, number, due
                else:
                    answers.append(Answer(number, 0, TIMEOUT, b""))
                number, due = number + 1, due + draws.expovariate(rate)
            # epoll's own timeout is in whole milliseconds.
            select.select([poller], [], [], max(due - time.perf_counter(), 0) if number < total else 0.01)
            for file, event in poller.poll(0):
                connection, sent, began = waiting[file]
                if event == select.EPOLLOUT:
                    connection.send(requests[sent % len(requests)])
                    poller.modify(file, select.EPOLLIN)
                elif _is_whole(connection.recv(2**16, socket.MSG_PEEK)):
                    text, taken = connection.recv(2**16), time.perf_counter() - began
                    answers.append(Answer(sent, int(text[9:12]) * (taken < TIMEOUT), min(taken, TIMEOUT), text[-40:]))
                    idle.append(waiting.pop(file)[0])
    gc.enable()
    answers += [Answer(sent, 0, TIMEOUT, b"") for _, sent, _ in waiting.values()]
    for connection in (*idle, *(each[0] for each in waiting.values())):
        connection.close()
    return answers


def _is_whole(answer):
    """Every answer is a JSON object."""
    assert answer, "the server closed a connection"
    return answer.endswith(b"}")
