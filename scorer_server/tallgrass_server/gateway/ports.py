"""Where the gateway listens."""

import errno
import socket

from tallgrass._errors import InputError

# The gateway has no access control, so it listens on nothing else.
LOOPBACK = "127.0.0.1"


def check_port(port: int, flag: str) -> None:
    """Find a busy port now, not after minutes of downloading and loading."""
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        cause = "is already in use" if error.errno == errno.EADDRINUSE else "is not allowed"
        raise InputError(f"port {port} {cause}; pick another with {flag}") from None
