"""Reading users' text files, and writing files atomically."""

import errno
import os
import secrets
import shutil
from pathlib import Path

from tafl_env.errors import InputError

CONFIGS = Path(__file__).parents[2] / "configs"


def read_text(path: str | os.PathLike[str], limit: int) -> str:
    """The text of a UTF-8 file of at most `limit` bytes, with `\\n` line ends."""
    try:
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit:,} bytes")
    if b"\0" in data:
        raise InputError(f"{path} is not UTF-8 text; if it is text, save it again as UTF-8")
    # All syntax is ASCII, so another code page can only blur a letter in a name or a comment.
    text = data.decode("utf-8-sig", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_atomically(path: str | os.PathLike[str], content: bytes | str) -> None:
    """Write a file so that a crash or a full disk leaves the old one or the new one, whole.

    A link stays a link, a file keeps its permissions, and a pipe or a device is only written to.
    """
    data = content.encode(errors="replace") if isinstance(content, str) else content
    if os.path.exists(path) and not os.path.isfile(path):
        Path(path).write_bytes(data)
        return
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("wb") as file:
            if target.exists():
                if not os.access(target, os.W_OK):
                    raise PermissionError(errno.EACCES, "The file is read-only")
                shutil.copymode(target, partial)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def append_whole(path: str | os.PathLike[str], text: str) -> None:
    """Add `text` to a file. A full disk or an interrupt leaves all of it there, or none."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    data = text.encode(errors="replace")
    with open(path, "ab", buffering=0) as file:
        written = 0
        try:
            while written < len(data):
                written += file.write(data[written:])
            if os.path.isfile(path):
                os.fsync(file.fileno())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
        finally:
            if 0 < written < len(data):
                file.truncate(file.tell() - written)
