import gzip
import io
import tarfile

import pytest

from dagpod.wire import limits
from dagpod.wire.bundle import BadBundle, unpack


def archive(*members):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as tar:
        for fields in members:
            member = tarfile.TarInfo()
            for name, value in fields.items():
                setattr(member, name, value)
            tar.addfile(member)
    return stream.getvalue()


@pytest.mark.parametrize("name", ["../escaped", "a/../../escaped", "{outside}/escaped"])
def test_a_path_cannot_leave_the_folder(name, tmp_path):
    with pytest.raises(BadBundle, match="outside its folder"):
        unpack(archive({"name": name.format(outside=tmp_path)}), tmp_path / "code")
    assert not (tmp_path / "escaped").exists()


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE])
def test_only_regular_files_are_unpacked(kind, tmp_path):
    with pytest.raises(BadBundle, match="not a regular file"):
        unpack(archive({"name": "link", "type": kind, "linkname": ".."}), tmp_path)


@pytest.mark.parametrize("second", ["a", "a/b", "a/b/c"])
def test_entries_that_clash_are_refused(second, tmp_path):
    with pytest.raises(BadBundle, match="two entries"):
        unpack(archive({"name": "a"}, {"name": second}), tmp_path)


def test_set_uid_is_dropped_and_the_exec_bit_kept(tmp_path):
    unpack(archive({"name": "./run.sh", "mode": 0o4777}), tmp_path)
    assert (tmp_path / "run.sh").stat().st_mode & 0o7777 == 0o755


def test_a_small_archive_cannot_expand_without_bound(tmp_path):
    with pytest.raises(BadBundle, match="expands to more than"):
        unpack(gzip.compress(bytes(limits.MIB)) * 2000, tmp_path)


@pytest.mark.parametrize("data", [b"", b"plain text", archive({"name": "a"})[:-12], gzip.compress(b"no tar" * 200)])
def test_damaged_bytes_are_named_as_such(data, tmp_path):
    with pytest.raises(BadBundle, match="damaged"):
        unpack(data, tmp_path)
