import base64
import gzip
import io
import os
import tarfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagpod.compiler.chunks import pack_code
from dagpod.wire import limits
from dagpod.wire.bundle import BadBundle, File, files, unpack
from tests.support.caps import capped

PARTS = st.text(st.characters(codec="utf-8", exclude_characters="/\0"), min_size=1, max_size=60)
PATHS = st.lists(PARTS.filter(lambda part: part not in (".", "..")), min_size=1, max_size=4).map("/".join)
FILES = st.lists(st.builds(File, PATHS, st.binary(max_size=600), st.booleans()), max_size=5, unique_by=lambda f: f.name)
seeded = settings(derandomize=True, database=None, deadline=None)


def archive(*members, **options):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz", **options) as tar:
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


@capped(256)
def test_a_small_archive_cannot_expand_without_bound(tmp_path):
    with pytest.raises(BadBundle, match="expands to more than"):
        unpack(gzip.compress(bytes(limits.MIB)) * 2000, tmp_path)


@pytest.mark.parametrize("data", [b"", b"plain text", archive({"name": "a"})[:-12], gzip.compress(b"no tar" * 200)])
def test_damaged_bytes_are_named_as_such(data, tmp_path):
    with pytest.raises(BadBundle, match="damaged"):
        unpack(data, tmp_path)


@pytest.mark.parametrize(
    ("shared", "own"), [(20_000, 0), (1, 0), (0, 20_000)], ids=["many for all files", "one for all", "many for one"]
)
@capped(128)
def test_extended_headers_cannot_fill_the_memory(shared, own):
    shared, own = (dict.fromkeys(map(str, range(count)), "") for count in (shared, own))
    others = ({"name": f"f{number}"} for number in range(3000))
    with pytest.raises(BadBundle, match="header"):
        list(files(archive({"name": "a", "pax_headers": own}, *others, pax_headers=shared)))


@capped(256)
def test_a_bundle_is_read_at_both_its_limits_and_refused_with_one_file_more():
    def entry(name, size):
        header = tarfile.TarInfo(name)
        header.size = size
        return gzip.compress(header.tobuf() + bytes(size + -size % tarfile.BLOCKSIZE), 1)

    small = limits.BUNDLE_FILES - 1
    full = entry("large", limits.BUNDLE_BYTES - small) + entry("é" * 250, 1) * small
    assert sum(len(file.content) for file in files(full)) == limits.BUNDLE_BYTES
    with pytest.raises(BadBundle, match="more than 20,000 files"):
        list(files(full + entry("more", 0)))


@seeded
@given(FILES)
def test_any_files_come_back_from_their_bundle(originals):
    _, (chunk,) = pack_code(originals)
    assert sorted(files(base64.b64decode(chunk["spec"]["data"]))) == sorted(originals)


@settings(seeded, max_examples=300)
@given(
    st.dictionaries(
        st.sampled_from(["path", "size", "mtime", "GNU.sparse.map", "GNU.sparse.size", "GNU.sparse.name"]),
        st.lists(st.sampled_from(["a", "/", ".", "..", "-", "1", "9" * 30, ",", "\0"]), max_size=5).map("".join),
    )
)
def test_any_header_gives_a_path_inside_the_folder_or_a_refusal(headers):
    with suppress(BadBundle):
        for file in files(archive({"name": "a", "pax_headers": headers}, {"name": "b"})):
            assert os.path.normpath(f"/code/{file.name}") == f"/code/{file.name}"
