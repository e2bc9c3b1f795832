"""Where a session lives: a SQLite file, or a schema of a PostgreSQL database."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import psutil
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from qbc_plugin.errors import QbcError

# One slash too, since a URL that has been through pathlib loses the other.
_URL = re.compile(r"[a-z][a-z0-9+]+://|postgres(ql)?(\+\w+)?:/", re.IGNORECASE)
_HOSTS = re.compile(r"([^:]+://(?:[^@]*@)?)([^/?]*[,%][^/?]*)(.*)")
_HOST_AND_PORT = re.compile(r"\[?(.*?)\]?(?::(\d*))?")
_SESSION_NAME = re.compile(r"(?!pg_)[a-z_][a-z0-9_]{0,62}")
_NETWORK_TYPES = re.compile(
    r"nfs|cifs|smb|afpfs|afs|webdav|davfs|9p|ceph|lustre|gpfs|beegfs|vboxsf"
    r"|fuse\.(sshfs|rclone|gvfsd|glusterfs|s3fs|gcsfuse)"
)


@dataclass(frozen=True)
class FileLocation:
    path: Path

    def __str__(self) -> str:
        return str(self.path)

    @property
    def address(self) -> str:
        return str(self.path.absolute())

    @property
    def writable(self) -> bool:
        return self.unwritable_part is None

    @property
    def unwritable_part(self) -> Path | None:
        """The file, side file or folder that keeps this user from changing the session."""
        real = self.path.resolve()
        parts = (real, self.sidecar("wal"), self.sidecar("shm"), real.parent)
        # Twice, since a side file that another process makes or removes just then seems so once.
        return next((part for part in parts if _is_read_only(part) and _is_read_only(part)), None)

    @property
    def on_network(self) -> bool:
        real = self.path.resolve()
        if real.drive.startswith("\\\\"):
            return True
        mounts = [m for m in psutil.disk_partitions(all=True) if real.is_relative_to(m.mountpoint)]
        # Of two mounts on one point, the later hides the earlier.
        mount = max(reversed(mounts), key=lambda m: len(m.mountpoint), default=None)
        return mount is not None and (
            bool(_NETWORK_TYPES.match(mount.fstype)) or "remote" in mount.opts.split(",")
        )

    def sidecar(self, suffix: str) -> Path:
        return Path(f"{self.path.resolve()}-{suffix}")


@dataclass(frozen=True)
class ServerLocation:
    url: URL = field(repr=False)
    schema: str

    def __str__(self) -> str:
        """The URL without its password."""
        url = self.url
        query = {name: value for name, value in url.query.items() if "password" not in name}
        bare = URL.create("postgresql", url.username, None, url.host, url.port, url.database, query)
        return bare.render_as_string()

    @property
    def address(self) -> str:
        """The whole URL, password included: for connecting, never for showing."""
        return self.url.render_as_string(hide_password=False)


Location = FileLocation | ServerLocation
Where = str | os.PathLike[str] | Location


def is_url(where: object) -> bool:
    return isinstance(where, ServerLocation) or bool(_URL.match(str(where)))


def locate(where: Where) -> Location:
    if isinstance(where, Location):
        return where
    if not is_url(where):
        return FileLocation(Path(os.path.expanduser(where)))  # noqa: PTH111 (Path's raises on ~x)
    url = _parse(os.fspath(where))
    schema = url.query.get("session", "qbc")
    if not isinstance(schema, str) or not _SESSION_NAME.fullmatch(schema):
        raise QbcError("A session's name in a URL takes only small letters, digits and _.")
    return ServerLocation(url.set(drivername="postgresql+psycopg"), schema)


def _parse(address: str) -> URL:
    # The message never quotes the address, which may hold a password.
    refusal = QbcError(
        "A session's URL must read postgresql://user:password@host:port/database, with any @ in "
        "the password written as %40."
    )
    if not address.lower().startswith("postgres") or address.count("@") > 1:
        raise refusal
    try:
        found = _HOSTS.fullmatch(address)
        return _with_hosts(*found.groups()) if found else make_url(address)
    except (ArgumentError, ValueError):
        raise refusal from None


def _with_hosts(start: str, hosts: str, rest: str) -> URL:
    """libpq takes several hosts, or a socket's folder, where SQLAlchemy takes them as options."""
    pairs = [_HOST_AND_PORT.fullmatch(unquote(host)) for host in hosts.split(",")]
    names, ports = zip(*(pair.groups("") for pair in pairs if pair), strict=True)
    options = {"host": ",".join(names)} | ({"port": ",".join(ports)} if any(ports) else {})
    return make_url(start + rest).update_query_dict(options)


def _is_read_only(path: Path) -> bool:
    try:
        return not (os.access(path, os.W_OK) & bool(path.stat().st_mode & 0o222))
    except FileNotFoundError:
        return False
