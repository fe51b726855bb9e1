"""FASTA as people really save it."""

import gzip
import logging
import os
import struct
import threading

import pytest

import gibbsite
from gibbsite import InputError
from gibbsite.read import sequences, text

CLEAN = ">a first\nACGTACGTAC\nGGTT\n>b\nTTGACA\n"
RECORDS = [("a", "ACGTACGTACGGTT"), ("b", "TTGACA")]


def records(source, **options):
    return list(gibbsite.read_sequences(source, **options).items())


@pytest.mark.parametrize("block", [1, 3, 1 << 22])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        "\n\n" + CLEAN.replace("\n", "  \n\n"),
        CLEAN.rstrip(),
        CLEAN.replace("GTAC\nG", "GT\nA CG"),
        CLEAN.replace("ACGTA", "acg--tA"),
        CLEAN.replace("first", "prèmier > ü"),
        CLEAN.replace("first", "prèmier").encode("latin-1"),
        CLEAN.replace(">", "> "),
        CLEAN.replace("\nACGTACGTAC\nG", "\n        1 acgtacgtac\n       11 g"),
        gzip.compress(CLEAN.encode()),
        gzip.compress(CLEAN[:12].encode()) + gzip.compress(CLEAN[12:].encode()),
    ],
)
def test_untidy_files_read_like_the_clean_one(file, monkeypatch, content, block):
    monkeypatch.setattr(text, "BLOCK", block)
    assert records(file(content, "named.fa.bz2")) == RECORDS


def test_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[gzip.compress(CLEAN.encode())])
    writer.start()
    assert records(pipe) == RECORDS
    writer.join()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (">a\n>b\n", "no sequence letters"),
        ("ACGT\n", "no '>' header"),
        ("@read\nACGT\n+\nIII\n", "not whole FASTQ"),
        (gzip.compress(CLEAN.encode() * 50)[:-12], "truncated"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        (CLEAN.rstrip() + CLEAN, "header must begin its line"),
        (">a\nAC7T\n", "'a' holds '7'"),
    ],
)
def test_bad_files_name_the_file_and_the_cause(file, content, cause):
    with pytest.raises(InputError, match=f"input.txt.*{cause}"):
        records(file(content))


def test_every_record_keeps_a_name_of_its_own(file, caplog):
    caplog.set_level(logging.INFO, "gibbsite")
    path = file("> seq 0\nA\n> seq 1\nC\n>\nG\n>seq_2\nT\n>7\n\n>7\nA\n")
    assert [name for name, _ in records(path)] == ["seq", "seq_3", "seq_4", "seq_2", "7", "7_2"]
    assert len(caplog.records) == 1


@pytest.mark.parametrize(
    ("letters", "alphabet"),
    [("ACGTNNNNNNNNRY", "dna"), ("acguuagc", "rna"), ("MKVLAAGIVGLC*", "protein"), ("NNNN", "dna")],
)
def test_alphabets_are_detected(letters, alphabet):
    assert gibbsite.read_sequences([letters]).alphabet.name == alphabet


def test_protein_is_not_read_as_dna():
    with pytest.raises(InputError, match="protein"):
        records(["MKVLAAGIVGLC"], alphabet="dna")


def test_masking_lower_case_says_how_much(caplog):
    caplog.set_level(logging.INFO, "gibbsite")
    assert records(["ACgtAC"], mask_lowercase=True) == [("seq1", "ACNNAC")]
    assert "Masked 2 " in caplog.text


def test_encoded_sequences_take_another_alphabet_only_if_they_fit_it(monkeypatch):
    monkeypatch.setattr(sequences, "PIECE", 4)
    encoded = gibbsite.read_sequences({"none": "", "a": "ACGT", "b": "", "c": "TTNG", "d": ""})
    expected = [("none", ""), ("a", "ACGU"), ("b", ""), ("c", "UUNG"), ("d", "")]
    assert records(encoded, alphabet="rna") == expected
    with pytest.raises(InputError, match="protein"):
        gibbsite.find(["ACGTACGTAC"], control=gibbsite.read_sequences(["MKVLAAGIVGLC"]))


def test_sequences_in_memory():
    from Bio.Seq import Seq
    from Bio.SeqRecord import SeqRecord

    assert records(dict(RECORDS)) == RECORDS
    assert records(SeqRecord(Seq(letters), id=name) for name, letters in RECORDS) == RECORDS
    with pytest.raises(InputError, match="put them in a list"):
        records("ACGTACGTACGT")
    with pytest.raises(InputError, match="must be text"):
        records([None])


def two_bit(text):
    """One contig, whose first three letters are N."""
    packed = bytes(
        int("".join(str("TCAG".index(x)) for x in text[p : p + 4]), 4)
        for p in range(0, len(text), 4)
    )
    return (
        struct.pack("<4IBc8I", 0x1A412743, 0, 1, 0, 1, b"a", 22, len(text), 1, 0, 3, 0, 0, 0)[:-4]
        + packed
    )


@pytest.mark.parametrize(
    ("content", "letters"),
    [
        ("@a x\nACGT\nAC\n+\n@III\n>I\n@b\nGG.A\n+b\n>III\n\n", ["ACGTAC", "GGNA"]),
        (two_bit("TTTACCGA"), ["NNNACCGA"]),
        ("peptide\nSIINFEKL\r\n\ngilgfvftl", ["SIINFEKL", "GILGFVFTL"]),
        (">a\n__MSLPQ\n>b\nKLSEP__\n", ["XXMSLPQ", "KLSEPXX"]),
        (">a\n--MSLPQ\n>b\nKLSEP--\n>c\nKLSEPEF\n", ["XXMSLPQ", "KLSEPXX", "KLSEPEF"]),
        (">a\n--MSLPQ\n>b\nKL--SEP\n>c\nKLSEPEF\n", ["MSLPQ", "KLSEP", "KLSEPEF"]),
    ],
    ids=["FASTQ", "2bit", "lines", "padded", "padded with gaps", "aligned"],
)
def test_other_formats(file, content, letters):
    assert [text for _, text in gibbsite.read_sequences(file(content)).items()] == letters


@pytest.mark.parametrize(
    "content", [two_bit("TTTACCGA")[:-1], "MYC\nFOS\nJUN\n", ("ACGT" * 15 + "\n") * 3, "YAL001C\n"]
)
def test_what_only_resembles_them_is_refused(file, content):
    with pytest.raises(InputError, match=r"damaged or unsupported 2bit|not FASTA"):
        gibbsite.read_sequences(file(content))
