"""Unpacking an archive so that nothing lands outside its folder, and the folder appears only when whole."""

import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from wildear.errors import WildearError


def unpack(archive: Path, folder: Path) -> None:
    """Unpack a zip or tar file as `folder`, which must not exist. Links and devices are left out."""
    partial = folder.with_name(f".{folder.name}.unpacking")
    shutil.rmtree(partial, ignore_errors=True)  # left by a run that was killed
    partial.mkdir(parents=True)
    try:
        if zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                _check(archive, [(each.filename, each.file_size) for each in zipped.infolist()], partial)
                zipped.extractall(partial)
        else:
            with tarfile.open(archive) as tarred:
                members = [each for each in tarred if each.isfile()]
                _check(archive, [(each.name, each.size) for each in members], partial)
                tarred.extractall(partial, members, filter="data")
        partial.rename(folder)
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, NotImplementedError) as error:
        raise WildearError(f"{archive} cannot be unpacked: unpack it with another program, as {folder}.") from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _check(archive: Path, members: Iterable[tuple[str, int]], folder: Path) -> None:
    needed = 0
    for name, size in members:
        path = PureWindowsPath(name)  # which knows drives, and both kinds of slash
        if path.anchor or ".." in path.parts:
            raise WildearError(f"{archive} would write {name!r} outside its folder: do not use this archive.")
        needed += size
    if needed > shutil.disk_usage(folder).free:
        raise WildearError(f"{archive} needs {needed / 1e9:.1f} GB unpacked: free some space and run again.")
