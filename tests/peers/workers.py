"""Worker processes on loopback, a shell that uses them, and a wire that can be cut."""

import contextlib
import os
import secrets
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Self

os.environ["MASER_CLUSTER_TOKEN"] = secrets.token_hex(16)


class Worker:
    def __init__(self, *options: str) -> None:
        self.options, self.address = options, "127.0.0.1:0"
        self.start()

    def start(self) -> None:
        """Start the process; after the first time, on the port that it had."""
        command = [os.path.abspath(sys.argv[1]), "worker", "--listen", self.address, *self.options]
        # Another working directory shows up any path that is sent as the program wrote it.
        self.process = subprocess.Popen(command, cwd="/", stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        assert self.process.stdout
        self.address = self.process.stdout.readline().removeprefix("Listening on ").strip()
        assert self.address, "the worker did not start"

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stall(self) -> None:
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)

    def resume(self) -> None:
        self.process.send_signal(signal.SIGCONT)


@contextlib.contextmanager
def cluster(count: int, *options: str) -> Iterator[list[Worker]]:
    with contextlib.ExitStack() as stack:
        workers = []
        for _ in range(count):
            workers.append(Worker(*options))
            stack.callback(workers[-1].kill)
        yield workers


def using(*addresses: str) -> list[str]:
    return ["--workers", ",".join(addresses)] if addresses else []


class Tripwire:
    """Stands in front of a worker, so that it can be made to fail at a chosen byte of a statement's traffic."""

    def __init__(self, worker: Worker) -> None:
        self.worker, self.listener = worker, socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.passed, self.lock = 0, threading.Lock()
        self.trap: tuple[int, Callable[[], None]] | None = None
        threading.Thread(target=self.accept, daemon=True).start()

    def after(self, count: int, action: Callable[[], None]) -> None:
        """Act once `count` more bytes have come, in either direction, and before they are passed on."""
        self.trap = (self.passed + count, action)

    def accept(self) -> None:
        while True:
            near, _ = self.listener.accept()
            try:
                far = socket.create_connection(("127.0.0.1", int(self.worker.address.rpartition(":")[2])))
            except OSError:
                near.close()
                continue
            for source, sink in [(near, far), (far, near)]:
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self.carry, args=(source, sink), daemon=True).start()

    def carry(self, source: socket.socket, sink: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                with self.lock:
                    self.passed += len(data)
                    if self.trap and self.passed >= self.trap[0]:
                        action, self.trap = self.trap[1], None
                        action()
                        if self.worker.process.poll() is not None:
                            break
                sink.sendall(data)
        for end in (source, sink):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


class Shell:
    """A session that goes on after errors, and takes statements one at a time."""

    def __init__(self, *options: str) -> None:
        self.process = subprocess.Popen(
            [sys.argv[1], "--output", "csv", *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def attempt(self, statements: str) -> str:
        """What the statements print, with their errors but without notes, warnings and blank lines."""
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(f"{statements}\n%put END OF ENTRY;\n")
        self.process.stdin.flush()
        lines: list[str] = []
        while (line := self.process.stdout.readline()) != "END OF ENTRY\n":
            assert line, f"the shell ended after {statements}\n{''.join(lines)}"
            lines += [] if line.startswith(("NOTE", "WARNING", "\n")) else [line]
        return "".join(lines)

    def run(self, statements: str) -> str:
        printed = self.attempt(statements)
        assert "ERROR" not in printed, f"{statements}\n{printed}"
        return printed
