"""Fetches public files into the user's cache."""

import gzip
import hashlib
import logging
import os
import uuid
import zlib
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from aerial_fl.errors import InputError

MAX_DOWNLOAD_BYTES = 2**26
TIMEOUT_S = 30

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "aerial_fl"


def download(url: str, sha256: str, target: Path) -> None:
    """Unpack a gzipped file into `target`, which appears whole and checked or not at all."""
    log.warning("Downloading %s", url)
    advice = "put the data set's files in a folder and name it in data.path"
    try:
        with urlopen(url, timeout=TIMEOUT_S) as response:
            content = gzip.GzipFile(fileobj=response).read(MAX_DOWNLOAD_BYTES)
    except (OSError, EOFError, HTTPException, zlib.error) as error:
        raise InputError(f"{url}: the download failed ({error}); {advice}") from None
    if hashlib.sha256(content).hexdigest() != sha256:
        raise InputError(f"{url}: the download has the wrong checksum; {advice}")
    partial = target.with_name(f".{uuid.uuid4().hex}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{target}: {error.strerror}; set XDG_CACHE_HOME, or {advice}") from None
