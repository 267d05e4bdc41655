"""Starting the explorer: its port, what it must build first, its address and the browser."""

import logging
import secrets
import socket
import threading
import time
import webbrowser
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from waitress.server import create_server

import corpusstore as cs
from corpusstore.errors import SelectionError, SettingError
from corpusstore.explorer.application import create_application
from corpusstore.explorer.site import Site
from corpusstore.explorer.workers import Job, Workers

# Each open panel holds a thread, which only waits for a worker.
_THREADS = 24


def serve(
    store: cs.Store,
    corpora: Sequence[str],
    build: Job[str] | None,
    resources: Mapping[str, Any],
    port: int,
    opens_browser: bool,
    announce: Callable[[str], None],
) -> None:
    """Serve `corpora`, or all, until Ctrl-C. The one whose name `build` returns comes first."""
    with _listen(port) as listener, closing(Workers(resources)) as workers:
        built = [workers.alone(build)] if build else []
        workers.start()
        site = Site(store, list(dict.fromkeys([*built, *(corpora or _names(store))])), workers)
        secret = secrets.token_hex(16)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(
            create_application(site, secret),
            sockets=[listener],
            threads=_THREADS,
            channel_request_lookahead=1,  # So that it notices when a browser leaves.
            max_request_body_size=1,
        )
        threading.Thread(target=server.run, daemon=True).start()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/{secret}/"
        with TemporaryDirectory() as folder, suppress(KeyboardInterrupt):
            announce(address)
            if opens_browser:
                open_browser(address, Path(folder))
            while True:
                time.sleep(60)


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError:
        raise SettingError(f"The port {port} is not free; leave out --port.") from None


def _names(store: cs.Store) -> list[str]:
    """Those that can answer most come first."""
    store.info()  # Refuses an address at which there is no store.
    if not store.names:
        raise SelectionError(f"{store.address} holds no corpus; name the files to explore.")
    return sorted(store.names, key=lambda name: -len(cs.abilities(store, name).can))


def open_browser(address: str, private_folder: Path) -> None:
    """Other users can read a browser's command line, so that names only a file which leads on."""
    file = private_folder / "explorer.html"
    file.write_text(
        f'<!doctype html><meta http-equiv="refresh" content="0;url={address}">'
        f'<a href="{address}">Open the explorer</a>',
        encoding="utf-8",
    )
    # Some browsers return only when they are closed.
    threading.Thread(target=webbrowser.open, args=[file.as_uri()], daemon=True).start()
