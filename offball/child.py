"""What the supervisor starts: the API on an inherited socket, or else the worker."""

import os
import signal
import socket
import sys
import threading

from services.settings import Settings


def _stop_with_supervisor() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the supervisor's end closes, however it died
    os.kill(os.getpid(), signal.SIGTERM)


def main() -> None:
    threading.Thread(target=_stop_with_supervisor, daemon=True).start()
    if len(sys.argv) > 1:
        from api.app import serve

        serve(Settings(), socket.socket(fileno=int(sys.argv[1])))
    else:
        from worker.app import work

        work(Settings())


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
