"""Ranks that stay alive and run one command after another, by way of resident.c."""

import os
import select
import socket
import subprocess
import tempfile
import time
from pathlib import Path


class Resident:
    """`command` starts the ranks. Output goes to two files, which each command finds empty."""

    def __init__(self, command, ranks, env):
        self.ranks, self.links = ranks, []
        self.is_reusable = False
        self.folder = tempfile.TemporaryDirectory(prefix="resident", dir="/tmp")  # a short path
        self.files = [Path(self.folder.name, name) for name in ("out", "err")]
        self.door = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.door.bind(f"{self.folder.name}/socket")
        self.door.listen(ranks)
        with self.files[0].open("a") as out, self.files[1].open("a") as err:
            self.process = subprocess.Popen(
                [*map(str, command), self.folder.name],
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )

    def is_alive(self):
        return self.process.poll() is None

    def output(self):
        return [path.read_text(errors="replace") for path in self.files]

    def run(self, words, cwd, timeout):
        """A command that ends its process, as an abort does, gets the launcher's exit code."""
        self.is_reusable, deadline = False, time.monotonic() + timeout

        def becomes_readable(link):
            while not select.select([link], [], [], 0.05)[0]:
                if not self.is_alive():
                    return False
                if time.monotonic() > deadline:
                    raise subprocess.TimeoutExpired(words, timeout)
            return True

        for path in self.files if self.links else []:
            os.truncate(path, 0)
        while len(self.links) < self.ranks and becomes_readable(self.door):
            self.links.append(self.door.accept()[0])
        message = [Path(cwd or ".").resolve(), *words]
        for link in self.links if self.is_alive() else []:
            link.send(b"".join(os.fsencode(str(word)) + b"\0" for word in message))
        answers = [link.recv(1) if becomes_readable(link) else b"" for link in self.links]
        have_answered = len(answers) == self.ranks and all(answers)
        code = max(answers)[0] if have_answered else self.process.wait(timeout)
        self.is_reusable = have_answered and code != 1  # a failure may leave messages on their way
        return subprocess.CompletedProcess(words, code, *self.output())

    def close(self):
        """The ranks end once their links are closed."""
        for link in [self.door, *self.links]:
            link.close()
        self.process.wait(60)
        self.folder.cleanup()
