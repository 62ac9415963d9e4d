"""A TCP connection to one address, which never waits and makes itself again when it breaks."""

import logging
import socket
import threading
import time

RETRY = 1.0  # seconds between tries
SILENCE = 10.0  # A server whose power is cut never says so. After this long, we connect afresh.
_TIMEOUT = 3.0
_MOST_BYTES = 2**17  # In one frame, so that a flood cannot stop the drawing.

log = logging.getLogger("orndroids")


class Connection:
    """Connects from the first `receive` on, and sends a `greeting` each time.

    Looking up a name and connecting can take seconds, so a thread does them, and nothing else.
    """

    def __init__(self, host: str, port: int, greeting: bytes) -> None:
        self.name = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        self.heard = 0.0  # When bytes last came, by time.monotonic.
        self._address, self._greeting = (host, port), greeting
        self._socket: socket.socket | None = None
        self._thread: threading.Thread | None = None
        self._closed, self._lock = threading.Event(), threading.Lock()
        self._problem = ""

    @property
    def is_open(self) -> bool:
        return self._socket is not None

    def receive(self) -> bytes | None:
        """The bytes that wait. None while there is no connection, and at least once between two."""
        if (link := self._socket) is None:
            if not (self._thread and self._thread.is_alive()) and self._socket is None:
                pause = RETRY if self._thread else 0.0
                self._thread = threading.Thread(target=self._connect, args=(pause,), daemon=True)
                self._thread.start()
            return None
        try:
            if data := link.recv(_MOST_BYTES):
                self.heard = time.monotonic()
                return data
            self.drop("it closed the connection")
        except BlockingIOError:
            if time.monotonic() - self.heard < SILENCE:
                return b""
            self.drop(f"it has sent nothing for {SILENCE:g} s")
        except OSError as error:
            self.drop(error.strerror or str(error))
        return None

    def drop(self, why: str) -> None:
        """End this connection. The next `receive` starts on another."""
        self._note(why)
        self._hang_up()

    def close(self) -> None:
        """End it for good."""
        self._closed.set()
        self._hang_up()

    def _hang_up(self) -> None:
        with self._lock:
            if self._socket:
                self._socket.close()
            self._socket = None

    def _connect(self, pause: float) -> None:
        if self._closed.wait(pause):
            return
        link = None
        try:
            link = socket.create_connection(self._address, _TIMEOUT)
            link.sendall(self._greeting)
            link.setblocking(False)
            with self._lock:
                if not self._closed.is_set():
                    self.heard, self._socket, link = time.monotonic(), link, None
        except OSError as error:
            self._note(error.strerror or str(error))
        finally:
            if link:
                link.close()

    def _note(self, why: str) -> None:
        """The same trouble, try after try, is logged once."""
        if why != self._problem and not self._closed.is_set():
            log.warning("No tracking from %s: %s. Trying again.", self.name, why)
        self._problem = why
