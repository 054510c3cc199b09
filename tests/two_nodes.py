"""Two nodes on one machine: network namespaces with host names of their own, and a slow link.

    unshare --map-root-user --net --uts python two_nodes.py REPORT DELAY RATE RANKS COMMAND...

runs COMMAND under Open MPI's mpirun, with RANKS on each node. This process is the first node, and
the link: it passes frames between two TAP devices, DELAY seconds late and at RATE bytes a second,
since many kernels lack netem. REPORT gets the bytes that crossed. Nothing else can be reached.
"""

import collections
import fcntl
import os
import select
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

ADDRESSES = ("10.0.0.1", "10.0.0.2")
TUNSETIFF, TAP_WITHOUT_PREFIX = 0x400454CA, 0x1002
MOST_BYTES = 65000


def ip(*words, inside=()):
    subprocess.run([*inside, "ip", *words], check=True)


def open_tap(name):
    tap = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH22x", name.encode(), TAP_WITHOUT_PREFIX))
    return tap


def bring_up(name, address, inside=()):
    ip("link", "set", "lo", "up", inside=inside)
    ip("address", "add", f"{address}/24", "dev", name, inside=inside)
    ip("link", "set", name, "mtu", str(MOST_BYTES), "up", inside=inside)


def start_second_node():
    """It lives until this process closes its input, or ends."""
    script = "hostname node2 && echo ready && read line"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    node = subprocess.Popen(["unshare", "--net", "--uts", "sh", "-c", script], **pipes)
    assert node.stdout.readline() == b"ready\n"
    return node


def relay(taps, delay, rate, job):
    """Until the job ends. Returns the bytes that it passed on."""
    under_way = {tap: collections.deque() for tap in taps}  # by the end at which they arrive
    free_at = dict.fromkeys(taps, 0.0)
    crossed = 0
    while job.poll() is None:
        due = min((frames[0][0] for frames in under_way.values() if frames), default=None)
        patience = 0.05 if due is None else max(0, due - time.monotonic())
        for tap in select.select(taps, [], [], patience)[0]:
            frame, far_end = os.read(tap, 2 * MOST_BYTES), taps[tap == taps[0]]
            free_at[far_end] = max(free_at[far_end], time.monotonic()) + len(frame) / rate
            under_way[far_end].append((free_at[far_end] + delay, frame))
        for tap, frames in under_way.items():
            while frames and frames[0][0] <= time.monotonic():
                crossed += os.write(tap, frames.popleft()[1])
    return crossed


def mpi_settings(agent):
    subnet = "10.0.0.0/24"
    return {
        "OMPI_MCA_plm_rsh_agent": agent,
        "PRTE_MCA_plm_ssh_agent": agent,
        "OMPI_MCA_oob_tcp_if_include": subnet,
        "OMPI_MCA_btl_tcp_if_include": subnet,
        "OMPI_MCA_btl": "^openib,uct,ofi,usnic",
    }


def main(report, delay, rate, ranks, *command):
    socket.sethostname("node1")
    taps = [open_tap("link1"), open_tap("link2")]
    node = start_second_node()
    inside = ["nsenter", f"--target={node.pid}", "--net", "--uts"]
    ip("link", "set", "link2", "netns", str(node.pid))
    bring_up("link1", ADDRESSES[0])
    bring_up("link2", ADDRESSES[1], inside)

    agent = Path(report).with_name("enter-node2")  # in place of ssh
    agent.write_text(f'#!/bin/sh\nshift\nexec {" ".join(inside)} sh -c "$*"\n')
    agent.chmod(0o755)
    hosts = ",".join(f"{address}:{ranks}" for address in ADDRESSES)
    words = ["mpirun", "--host", hosts, "-np", str(2 * int(ranks)), *command]
    job = subprocess.Popen(words, env=os.environ | mpi_settings(str(agent)))
    Path(report).write_text(str(relay(taps, float(delay), float(rate), job)))
    return job.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
