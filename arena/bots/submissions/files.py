"""Reading a bot's files from a file, a folder or a zip, and writing a read-only copy of them."""

import contextlib
import functools
import hashlib
import io
import os
import stat
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from arena.temporary import remove_tree
from gamekit.errors import InputError, failing_to

MAX_BYTES = 200 << 20
MAX_FILES = 5000
MAX_DEPTH = 32
_MAX_NAME_BYTES = 255
_CLUTTER = {"__MACOSX", "__pycache__", ".DS_Store", ".git", ".ipynb_checkpoints", "Thumbs.db"}
_FOREIGN_MARKERS = {"results.sqlite", "pyvenv.cfg", "conda-meta"}
# What `python -m venv .` adds to a project's own folder.
_ENVIRONMENT = {"pyvenv.cfg", "bin", "include", "lib", "lib64", "scripts", "share"}


class File(NamedTuple):
    data: bytes
    executable: bool


Files = dict[str, File]
"""By relative path, with forward slashes."""


class Node:
    """A file or folder, on disk or in a zip. Nothing is read until it is asked for.

    So the limits and refusals apply to each student in a class's zip, not to the whole of it.
    """

    def __init__(self, path: Path, *, is_folder: bool) -> None:
        self.path, self.name, self.is_folder = path, path.name, is_folder

    @property
    def is_zip(self) -> bool:
        return not self.is_folder and self.name.lower().endswith(".zip")

    @property
    def is_container(self) -> bool:
        return self.is_folder or self.is_zip

    def read(self) -> File:
        raise NotImplementedError

    def listing(self) -> list["Node"]:
        """All that is in a folder or zip."""
        return _open_zip(self.path, io.BytesIO(self.read().data)).listing()

    def is_foreign(self) -> bool:
        """Whether it is a run, a league or a Python environment, and so no part of a bot."""
        names = {node.name for node in self.listing()} if self.is_folder else set()
        is_project = "pyvenv.cfg" in names and any(name.endswith(".py") for name in names)
        return bool(names & _FOREIGN_MARKERS) and not is_project

    def children(self) -> list["Node"]:
        """What is in a folder or zip, without what systems and editors leave there."""
        nodes = [node for node in self.listing() if node.name not in _CLUTTER]
        if any(node.name == "pyvenv.cfg" for node in nodes):
            return [node for node in nodes if node.name.lower() not in _ENVIRONMENT]
        return nodes


class OnDisk(Node):
    def __init__(self, path: Path, *, is_named_by_user: bool = True) -> None:
        # Followed with the organiser's rights, a link could copy in a rival's files or the seed.
        self._is_link = not is_named_by_user and path.is_symlink()
        super().__init__(path, is_folder=not self._is_link and path.is_dir())

    def read(self) -> File:
        if self._is_link:
            raise InputError(f"{self.path} is a link, and a bot may hold only files and folders.")
        with failing_to(f"read {self.path}"), self.path.open("rb") as file:
            return File(file.read(MAX_BYTES + 1), os.access(self.path, os.X_OK))

    def listing(self) -> list[Node]:
        if self._is_link:
            return super().listing()
        with failing_to(f"read {self.path}"):
            if not self.is_folder:
                status = self.path.stat()
                return _zip_on_disk(self.path, status.st_size, status.st_ctime_ns).listing()
            with os.scandir(self.path) as entries:
                found = frozenset(
                    (each.name, each.is_symlink(), each.is_dir(follow_symlinks=False))
                    for each in entries
                    if each.is_symlink() or each.is_file() or each.is_dir()
                )
            return _folder_on_disk(self.path, found)

    def is_foreign(self) -> bool:
        markers = (self.path / name for name in _FOREIGN_MARKERS)
        return self.is_folder and any(map(os.path.exists, markers)) and super().is_foreign()


class _InMemory(Node):
    def __init__(self, name: str, file: File) -> None:
        super().__init__(Path(name), is_folder=False)
        self._file = file

    def read(self) -> File:
        return self._file


class _ZippedFile(Node):
    def __init__(self, path: Path, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> None:
        super().__init__(path, is_folder=False)
        self._archive, self._info = archive, info

    def read(self) -> File:
        info, mode = self._info, self._info.external_attr >> 16
        if stat.S_ISLNK(mode):
            raise InputError(f"{self.path} is a link, and a bot may hold only files and folders.")
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{self.path} is not compressed in the usual way (deflate).")
        if info.file_size > MAX_BYTES:
            raise _too_large(self.path)
        with _unpacking(self.path), self._archive.open(info) as file:
            return File(file.read(info.file_size), bool(mode & stat.S_IXUSR))


_Members = list[tuple[str, zipfile.ZipInfo]]
"""A zip's files below some folder, each with its path from there."""


class _ZippedFolder(Node):
    def __init__(self, path: Path, archive: zipfile.ZipFile, members: _Members) -> None:
        super().__init__(path, is_folder=True)
        self._archive, self._members = archive, members

    def listing(self) -> list[Node]:
        return self._nodes

    @functools.cached_property
    def _nodes(self) -> list[Node]:
        nodes: dict[str, Node] = {}
        folders: dict[str, _Members] = {}
        for path, info in self._members:
            name, _, rest = path.partition("/")
            if name[1:2] == ":":  # on Windows, a drive
                raise InputError(f"{self.path} is refused: {name} points outside its folder.")
            if rest:
                folders.setdefault(name, []).append((rest, info))
            else:
                nodes[name] = _ZippedFile(self.path / name, self._archive, info)
        for name, members in folders.items():
            if name in nodes:
                raise InputError(f"{self.path} holds {name} as both a file and a folder.")
            nodes[name] = _ZippedFolder(self.path / name, self._archive, members)
        return [nodes[name] for name in sorted(nodes)]


@functools.lru_cache(maxsize=64)
def _folder_on_disk(path: Path, entries: frozenset[tuple[str, bool, bool]]) -> list[Node]:
    """The same nodes for as long as the entries keep their names and types.

    A class's folder is listed once for each student, and making its nodes is the slow part.
    """
    paths = sorted(path / name for name, *_ in entries)
    return [OnDisk(each, is_named_by_user=False) for each in paths]


@functools.lru_cache(maxsize=2)
def _zip_on_disk(path: Path, *version: int) -> Node:
    """Kept open, since a class's zip is asked for once for each student."""
    return _open_zip(path, path)


def _open_zip(path: Path, source: Path | io.BytesIO) -> Node:
    with _unpacking(path):
        archive = zipfile.ZipFile(source)
    members = []
    for info in archive.infolist():
        text = info.filename.replace("\\", "/")
        name = PurePosixPath(text)
        if name.is_absolute() or ".." in name.parts:
            raise InputError(f"{path} is refused: {info.filename} points outside its folder.")
        if name.parts and not text.endswith("/"):
            members.append((str(name), info))
    return _ZippedFolder(path, archive, members)


@contextlib.contextmanager
def _unpacking(path: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        raise InputError(f"cannot unpack {path}: {error}.") from None


def read_files(path: Path, *, as_is: bool = False) -> Files:
    """All of a bot. Unless `as_is`, a zip is unpacked and a folder that wraps the rest left out."""
    node = OnDisk(path)
    return (
        collect(path, walk(node, "" if node.is_folder else node.name)) if as_is else files_of(node)
    )


def files_of(node: Node) -> Files:
    return unwrapped(collect(node.path, contents(node)))


def contents(node: Node, prefix: str = "") -> Iterator[tuple[str, Node]]:
    """The files in a folder or zip; or the file itself."""
    for child in node.children() if node.is_container else [node]:
        if child is node or not child.is_foreign():
            yield from walk(child, prefix + child.name)


def walk(node: Node, name: str) -> Iterator[tuple[str, Node]]:
    """Each file at or below `node`, with the path that it has if `node` is called `name`."""
    if name.count("/") > MAX_DEPTH:
        raise InputError(f"{node.path} is nested deeper than {MAX_DEPTH} folders.")
    if isinstance(node, _ZippedFile | _ZippedFolder):
        _check_name(name.rpartition("/")[2], node)
    if node.is_folder:
        yield from contents(node, name and f"{name}/")
    else:
        yield name, node


def _check_name(name: str, node: Node) -> None:
    """A zip can hold names that cannot safely be written to disk."""
    if ":" in name:  # on Windows, a drive or a hidden stream
        raise InputError(f"{node.path} is refused: its name has a colon. Rename it.")
    if len(name.encode()) > _MAX_NAME_BYTES:
        raise InputError(f"{node.path.parent} is refused: a name in it is too long.")


def collect(
    owner: Path, nodes: Iterable[tuple[str, Node]], wanted: Callable[[str], object] = bool
) -> Files:
    """Read one bot's files, or only those whose paths are `wanted`, within the limits."""
    files: Files = {}
    size = 0
    for count, (name, node) in enumerate(nodes, 1):
        if wanted(name):
            files[name] = node.read()
            size += len(files[name].data)
        if size > MAX_BYTES or count > MAX_FILES:
            raise _too_large(owner, _bulk_of(files, by_size=size > MAX_BYTES))
    return files


def _bulk_of(files: Files, *, by_size: bool) -> str:
    """The top-level folder or file that takes up most of the limit."""
    shares = Counter[str]()
    for name, file in unwrapped(files).items():
        shares[name.partition("/")[0]] += len(file.data) if by_size else 1
    return max(shares, key=shares.__getitem__, default="")


def unwrapped(files: Files) -> Files:
    """Without the folders that hold all of the files."""
    while all("/" in name for name in files) and len({n.partition("/")[0] for n in files}) == 1:
        files = {name.partition("/")[2]: file for name, file in files.items()}
    return files


def with_zips_unpacked(owner: Path, files: Files) -> Files:
    """A lone zip's files join those handed in beside it. Several zips each become a folder."""
    zips = [node for name, file in files.items() if (node := _InMemory(name, file)).is_zip]
    inner = collect(owner, (each for z in zips for each in contents(z, f"{z.path.as_posix()}/")))
    inner = unwrapped(inner)
    folders = {name.partition("/")[0] for name in inner}
    rest = {
        name: file
        for name, file in files.items()
        if not name.lower().endswith(".zip") and name.partition("/")[0] not in folders
    }
    return rest | inner


def digest(files: Files) -> str:
    """A hash of the files' names and contents, which serves as a bot's version."""
    hashes = [(name, hashlib.sha256(files[name].data).hexdigest()) for name in sorted(files)]
    return hashlib.sha256(ascii(hashes).encode()).hexdigest()[:20]


def write_files(files: Files, home: Path) -> None:
    """Write a read-only copy to `home`, atomically. If `home` exists, it is taken to be that."""
    if home.exists():
        return
    home.parent.mkdir(parents=True, exist_ok=True)
    aside = Path(tempfile.mkdtemp(dir=home.parent, prefix=".part-"))
    try:
        for name, file in files.items():
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
            (aside / name).write_bytes(file.data)
            (aside / name).chmod(0o555 if file.executable or file.data[:2] == b"#!" else 0o444)
        aside.rename(home)
    except OSError:
        remove_tree(aside)
        if not home.exists():
            raise


def zipped(files: Files) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, file in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | (0o755 if file.executable else 0o644)) << 16
            archive.writestr(entry, file.data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _too_large(path: Path, bulk: str = "") -> InputError:
    return InputError(
        f"{path} is refused: the limit is {MAX_BYTES >> 20} MB unpacked, in {MAX_FILES:,} files."
        + f" Leave out what it does not need to play, such as parts of {bulk}." * bool(bulk)
    )
