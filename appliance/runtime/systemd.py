"""The service manager's notification protocol."""

import contextlib
import os
import socket


def notify(state: str) -> None:
    if path := os.environ.get("NOTIFY_SOCKET"):
        address = f"\0{path[1:]}" if path.startswith("@") else path
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock, contextlib.suppress(OSError):
            sock.sendto(state.encode(), socket.MSG_DONTWAIT, address)
