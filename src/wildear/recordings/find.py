"""From the files and folders that a user names to a list of recordings, each with a relative path of its own."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from wildear.errors import WildearError, warn
from wildear.recordings import suffixes

# Hidden without a leading dot, and often unreadable, at the top of a memory card or drive.
SYSTEM_FOLDERS = frozenset({"system volume information", "$recycle.bin", "lost+found", "__macosx"})

Inputs = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True)
class Found:
    path: Path
    relative: PurePosixPath
    """What the recording is known by, and its place under an output folder."""


@dataclass
class _Input:
    path: Path
    is_folder: bool
    files: list[tuple[str, ...]] = field(default_factory=list)
    """Each file's path below `path`, in parts. A named file has no parts."""
    depth: int = 1
    """How many of the last parts of `path` begin each relative path."""

    @property
    def parts(self) -> tuple[str, ...]:
        absolute = Path(os.path.abspath(self.path))  # noqa: PTH100 (a link keeps the name that the user knows)
        drive = "".join(filter(str.isalnum, absolute.drive))
        return ((drive,) if drive else ()) + absolute.parts[1:]

    @property
    def prefix(self) -> tuple[str, ...]:
        return self.parts[-self.depth :] if self.depth else ()


def find_recordings(inputs: Inputs, *, exclude: Path | None = None) -> list[Found]:
    """List the recordings in any mix of files and folders, sorted by relative path.

    A single folder's layout is kept as it is; of several folders, each keeps its own name too. Inputs that would
    share a name get as many of their parent folders as tell them apart. The search does not enter `exclude`.
    """
    paths = as_paths(inputs)
    if not paths:
        raise WildearError("No recordings were given: name at least one file or folder.")
    sources = _gather(paths, exclude)
    _set_aside_unreadable(sources, paths)
    folders = [source for source in sources if source.is_folder]
    if len(folders) == 1:
        folders[0].depth = 0
    while _separate(sources):
        pass
    found = []
    for source in sources:
        prefix = source.prefix
        found += [Found(source.path.joinpath(*parts), PurePosixPath(*prefix, *parts)) for parts in source.files]
    return sorted(found, key=lambda each: each.relative.parts)


def as_paths(inputs: Inputs) -> list[Path]:
    return [Path(inputs)] if isinstance(inputs, str | os.PathLike) else [Path(each) for each in inputs]


def disk_key(name: str) -> str:
    """A key that is equal for names that Windows or macOS would take for the same file."""
    return unicodedata.normalize("NFC", name).casefold()


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower()


def _gather(paths: list[Path], exclude: Path | None) -> list[_Input]:
    """Search every input, and leave out those that another already covers."""
    for path in paths:
        if not path.exists():
            raise WildearError(f"{path} does not exist: check the path.")
    sources = []
    seen: set[str] = set()
    excluded = os.path.realpath(exclude) if exclude else None
    searched: set[str] = set()
    # Outer folders go first, so that the order of the arguments does not matter.
    for folder in sorted((path for path in paths if path.is_dir()), key=lambda path: path.resolve().parts):
        if os.path.realpath(folder) not in searched:
            sources.append(_Input(folder, True, list(_walk(folder, (), excluded, searched, seen))))
    for path in paths:
        if path.is_dir() or path.name.startswith("._"):
            continue
        if _suffix(path.name) not in suffixes.AUDIO.union(suffixes.PROPRIETARY) and len(paths) > 1:
            continue  # a shell's `card/*` names the recorder's logs too
        _check_named_file(path)
        identity = os.path.realpath(path.parent) + os.sep + path.name
        if identity not in seen:
            seen.add(identity)
            sources.append(_Input(path, False, [()]))
    return sources


def _walk(
    folder: Path, below: tuple[str, ...], excluded: str | None, searched: set[str], seen: set[str]
) -> Iterator[tuple[str, ...]]:
    real = os.path.realpath(folder)
    if real in searched or (below and excluded and disk_key(real) == disk_key(excluded) and _same(real, excluded)):
        return
    searched.add(real)
    try:
        with os.scandir(folder) as listing:
            # A folder is searched once, so it goes before any link to it.
            entries = sorted(listing, key=lambda entry: (entry.is_symlink(), entry.name))
        for entry in entries:
            if entry.name.startswith(".") or entry.name.lower() in SYSTEM_FOLDERS:
                continue
            if entry.is_dir():
                yield from _walk(folder / entry.name, (*below, entry.name), excluded, searched, seen)
            elif _suffix(entry.name) in suffixes.AUDIO or _suffix(entry.name) in suffixes.PROPRIETARY:
                seen.add(real + os.sep + entry.name)
                yield (*below, entry.name)
    except OSError as error:
        raise WildearError(f"The folder {folder} cannot be read ({error.strerror}): check its permissions.") from error


def _same(one: str | Path, other: str | Path) -> bool:
    return Path(one).exists() and Path(other).exists() and Path(one).samefile(other)


def _check_named_file(path: Path) -> None:
    suffix = _suffix(path.name)
    if suffix in suffixes.PROPRIETARY:
        raise WildearError(f"{path} is in a recorder's own format: {suffixes.PROPRIETARY[suffix]}.")
    if suffix not in suffixes.AUDIO:
        raise WildearError(f"{path} is not a recording: give folders, or WAV, FLAC, AIFF, MP3, Ogg, Opus or M4A files.")


def _set_aside_unreadable(sources: list[_Input], paths: list[Path]) -> None:
    """Drop files in recorders' own formats, and say which inputs have nothing to offer."""
    remarks = []
    for source in (source for source in sources if source.is_folder):
        foreign = [parts for parts in source.files if _suffix(parts[-1]) in suffixes.PROPRIETARY]
        source.files = [parts for parts in source.files if _suffix(parts[-1]) in suffixes.AUDIO]
        if foreign:
            example = source.path.joinpath(*foreign[0])
            remarks.append(
                f"{source.path} has {len(foreign)} file(s) in a recorder's own format that cannot be read, "
                f"such as {example}: {suffixes.PROPRIETARY[_suffix(example.name)]}."
            )
        elif not source.files:
            remarks.append(f"No recordings were found in {source.path}: check the path.")
    if not any(source.files for source in sources):
        raise WildearError(" ".join(remarks) or f"{paths[0]} is not a recording: name audio files or folders.")
    for remark in remarks:
        warn(remark)


def _separate(sources: list[_Input]) -> bool:
    """Add a parent folder to inputs whose relative paths clash. Return whether anything changed."""
    claims: dict[str, list[tuple[_Input, tuple[str, ...]]]] = defaultdict(list)
    for source in sources:
        prefix = source.prefix
        # Folders of one name are told apart even if their files differ today, so that a rerun keeps its layout.
        for parts in [(), *source.files] if source.is_folder else source.files:
            claims[disk_key("/".join(prefix + parts))].append((source, parts))
    deepen: dict[int, _Input] = {}
    for (first, first_parts), (second, second_parts), *others in (each for each in claims.values() if len(each) > 1):
        one, other = first.path.joinpath(*first_parts), second.path.joinpath(*second_parts)
        if not second.is_folder and _same(one, other):  # one file, spelled in two ways
            sources.remove(second)
            return True
        rivals = [first, second, *(source for source, _ in others)]
        movable = [source for source in rivals if source.depth < len(source.parts)]
        if first is second or not movable or disk_key("/".join(first.parts)) == disk_key("/".join(second.parts)):
            raise WildearError(f"{one} and {other} would be one file on Windows or macOS: rename one of them.")
        deepen |= {id(source): source for source in [each for each in movable if not each.is_folder] or movable}
    for source in deepen.values():
        source.depth += 1
    return bool(deepen)
