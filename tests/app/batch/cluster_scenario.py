"""Starts Ray, runs a batch on it, and kills a worker midway. The arguments are a scratch folder and the batch's flags.

Ray looks for cloud services and listens on every interface, so this runs only where there is nothing but loopback.
"""

import fcntl
import os
import secrets
import signal
import socket
import struct
import subprocess
import sys
from pathlib import Path

from tests.support.waiting import wait_for

SET_INTERFACE_FLAGS, UP = 0x8914, 1

# The batch works on a copy, in a file system that is mounted for it alone.
PRIVATELY = 'mkdir own; mount -t tmpfs own own; cp -r in own; cd own; "$@"; status=$?; cp -r out ..; exit $status'

assert [name for _, name in socket.if_nameindex()] == ["lo"], "Run this in a network namespace of its own."
with socket.socket() as handle:
    fcntl.ioctl(handle, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))

scratch, *flags = sys.argv[1:]
os.environ.update(HOME=scratch, RAY_TMPDIR=scratch, RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))  # this cluster's own
head = ["--head", "--node-ip-address=127.0.0.1", "--port=6379", "--include-dashboard=false"]
resources = ["--num-cpus=2", "--num-gpus=1", "--object-store-memory=100000000"]
subprocess.run([Path(sys.executable).with_name("ray"), "start", *head, *resources], check=True, stdout=sys.stderr)

command = [sys.executable, "-m", "vitrail", "batch", *flags, "--ray", "127.0.0.1:6379"]
with subprocess.Popen(["unshare", "--mount", "sh", "-c", PRIVATELY, "sh", *command]) as batch:
    hung = Path(os.environ["HUNG_WORKER"])
    wait_for(lambda: hung.exists() or batch.poll() is not None)
    assert not os.listdir("own")
    os.kill(int(hung.read_text()), signal.SIGKILL)
sys.exit(batch.returncode)
