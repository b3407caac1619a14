"""What the supervisor starts: the API on an inherited socket, or the worker with its id."""

import os
import signal
import socket
import sys
import threading

from services.core import logs
from services.core.settings import Settings


def _stop_with_supervisor() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the supervisor's end closes, however it died
    os.kill(os.getpid(), signal.SIGTERM)


def main() -> None:
    threading.Thread(target=_stop_with_supervisor, daemon=True).start()
    logs.configure(Settings())
    if sys.argv[1] == "API":
        from api.app import serve

        serve(Settings(), socket.socket(fileno=int(sys.argv[2])))
    else:
        from worker.pool import work

        work(Settings(), sys.argv[2])


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
