"""A `maser serve` on loopback, for as long as a `with` block."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

HOST = "127.0.0.1"


@contextmanager
def server(user: str, password: str, *options: str) -> Iterator[int]:
    """Gives the port of a server that has this one user."""
    with tempfile.TemporaryDirectory() as folder:
        users, log = Path(folder, "users"), Path(folder, "log")
        add = [sys.argv[1], "user", "add", user, "--users", str(users)]
        subprocess.run(add, input=password, text=True, check=True, capture_output=True)
        command = [sys.argv[1], "serve", "--listen", f"{HOST}:0", "--users", str(users), *options]
        with log.open("w") as errors, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as process:
            try:
                first_line = process.stdout.readline() if process.stdout else b""
                if not first_line:
                    sys.exit(f"the server did not start:\n{log.read_text()}")
                yield int(first_line.rsplit(b":", 1)[1].strip(b"/\n"))
            finally:
                process.terminate()
