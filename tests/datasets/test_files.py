import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest

import docgauge as dg
from docgauge.datasets.sources import limits

MEMBERS = {
    "set/train.csv": "text,label\ncat,a\ndog,b\n",
    "set/dev.csv": "text,label\ncat dog,a\n",
    "set/test.csv": "text,label\ndog cat,b\n",
}


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(members, kind=tarfile.REGTYPE):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.type = len(content), kind
            archive.addfile(member, io.BytesIO(content.encode()))
    return buffer.getvalue()


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_is_its_folder_in_any_order(load, write, pack):
    folder = [write(name, content) for name, content in MEMBERS.items()][0].parent  # noqa: RUF015
    members = dict(reversed(MEMBERS.items())) | {"__MACOSX/set/._train.csv": "junk", "set/.DS_Store": "junk"}
    assert load(write("packed", pack(members))).fingerprint == load(folder).fingerprint


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_compression_is_known_by_content(load, write, toy_csv, compress):
    assert load(write("toy.csv.dat", compress(toy_csv.read_bytes()))).fingerprint == load(toy_csv).fingerprint


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("name", ["../escaped.txt", "set/../../escaped.txt", "..\\escaped.txt", "{tmp}/escaped.txt"])
def test_a_member_cannot_leave_its_folder(load, write, tmp_path, pack, name):
    with pytest.raises(dg.InputError, match="points outside the archive"):
        load(write("inner/packed", pack(MEMBERS | {name.format(tmp=tmp_path): "text"})))
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["packed"]


def test_an_archive_of_one_file_is_that_file(load, write):
    text = "cat dog\nowl cat\n" * 5
    assert load(write("a.zip", zipped({"lines.txt": text}))).fingerprint == load(write("lines.txt", text)).fingerprint


def test_links_are_refused(load, write):
    with pytest.raises(dg.InputError, match="is a link"):
        load(write("a.tar.gz", tarred({"link": ""}, tarfile.SYMTYPE)))
    folder = write("loop/a/1.txt", "cat").parent
    (folder / "again").symlink_to(folder.parent)
    with pytest.raises(dg.InputError, match="link to a folder that holds it"):
        load(folder.parent)


@pytest.mark.parametrize("pack", [zipped, tarred, lambda members: gzip.compress(members["big.txt"].encode())])
def test_a_file_that_unpacks_past_the_limit_is_refused(load, write, monkeypatch, pack):
    monkeypatch.setattr(limits, "UNPACKED_ALLOWANCE", 1000)
    with pytest.raises(dg.InputError, match="unpacks to more than"):
        load(write("packed", pack({"big.txt": "a\n" * 1_000_000})))


def test_a_tar_member_is_refused_by_its_declared_size(load, write):
    member = tarfile.TarInfo("huge.txt")
    member.size = 1 << 40
    with pytest.raises(dg.InputError, match="unpacks to more than"):
        load(write("a.tar", member.tobuf() + bytes(1024)))


@pytest.mark.parametrize(
    ("name", "template"),
    [("a.txt", "{}\n"), ("a.csv", 'text\n"{0:.60}\n{0:.60}"\n'), ("a.jsonl", '"{}"\n'), ("a/x/1.txt", "{}")],
)
def test_a_document_past_the_limit_is_refused(load, write, tmp_path, monkeypatch, name, template):
    monkeypatch.setattr(limits, "DOCUMENT_CHARACTERS", 100)
    write(name, template.format("word " * 30))
    with pytest.raises(dg.InputError, match="longer than the limit of 100"):
        load(tmp_path / name.split("/")[0])


@pytest.mark.parametrize("pack", [zipped, tarred, lambda members: gzip.compress(str(members).encode())])
def test_a_file_that_was_cut_short_is_refused(load, write, pack):
    with pytest.raises(dg.InputError, match="damaged or cut short"):
        load(write("packed", pack(MEMBERS)[:-40]))
