"""Run as `python tether.py PARENT_PID PROGRAM ARGUMENT...`: a program that ends with its parent.

A separate step, because subprocess's preexec_fn is unsafe in a process that has gRPC's threads.
"""

import ctypes
import os
import signal
import sys

_PR_SET_PDEATHSIG = 1

if __name__ == "__main__":
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
    if os.getppid() == int(sys.argv[1]):
        os.execv(sys.argv[2], sys.argv[2:])
