"""Motif files as other programs and people write them."""

from dataclasses import replace

import numpy as np
import pytest

import gibbsite
from gibbsite import InputError
from gibbsite.read.library import motifs_from

EXPECTED = np.array([[0.7001, 0.0999, 0.2, 0], [0, 0.25, 0.25, 0.5], [0.1, 0.2, 0.3, 0.4]])
ROWS = "0.7001 0.0999 0.2 0\n0 0.25 0.25 0.5\n0.1 0.2 0.3 0.4"
MEME = f"""MEME version 4

ALPHABET= ACGT

Background letter frequencies (from somewhere):
A 0.3 C 0.2
G 0.2 T 0.3

MOTIF one Abf1
letter-probability matrix: alength= 4 w= 3 nsites= 17.5 E= 1.4e-1262
{ROWS}"""
JASPAR = ">one Abf1\nA [ 7.001 0 1 ]\nC [0.999 2.5 2]\nT [ 0 5 4 ]\nG [ 2 2.5 3 ]\n"
TRANSFAC = """VV a preamble
//
AC  one
XX
ID  Abf1
P0  A  C  T  G
01  7.001  0.999  0  2  A
02  0  2.5  5  2.5  N
03  1  2  4  3  N
XX
//
"""
HOMER = ">ATT\tone\t4.5\t-120.3\t0\tT:10.0(5%)\n" + ROWS.replace(" ", "\t") + "\n"
LINES = ROWS.split("\n")
CISBP = "TF\tT1\nTF Name\tAbf1\nMotif\tone\nPos\tA\tC\tG\tT\n"
CISBP += "".join(f"{n} {row}\n" for n, row in enumerate(LINES, 1))
ENCODE = ">one Abf1\n" + "".join(f"{x} {row}\n" for x, row in zip("ABN", LINES, strict=True))
CELLS = "".join('<pos A="{}" C="{}" G="{}" T="{}"/>\n'.format(*row.split()) for row in LINES)
STREME = "<!DOCTYPE STREME[\n<!ELEMENT pos EMPTY\n>\n]>\n"
STREME += '<STREME version="5">\n<model><strands>given</strands></model><motifs>\n'
STREME += f'<motif id="one" test_pvalue="1e-400">\n{CELLS}</motif></motifs></STREME>\n'


@pytest.mark.parametrize(
    "content",
    [
        MEME,
        MEME.replace(" ", "\t").replace("MEME\tv", "MEME v").replace("y\tm", "y m"),
        MEME.replace("nsites= 17.5 ", "").replace("\n", "\r\n"),
        f"MOTIF one\nletter-probability matrix:\n{ROWS}\nURL http://example.org\n",
        MEME.replace("MOTIF one Abf1\n", "MOTIF one\nlog-odds matrix: w= 3\n1 -2 3 4\n"),
        JASPAR,
        ">one\n7.001 0 1\n0.999 2.5 2\n2 2.5 3\n0 5 4\n",
        TRANSFAC,
        HOMER,
        CISBP,
        ENCODE,
        STREME,
    ],
)
def test_every_motif_is_read_unrounded_and_by_label(file, content):
    motifs = gibbsite.read_motifs(file(content + "\n" + content))
    assert [motif.id for motif in motifs] == ["one", "one_2"]
    for motif in motifs:
        np.testing.assert_allclose(motif.probabilities, EXPECTED, atol=1e-12)


def test_meme_details(file):
    (motif,) = gibbsite.read_motifs(file(MEME))
    assert (motif.name, motif.site_count, motif.background.tolist()) == (
        "Abf1",
        17.5,
        [0.3, 0.2, 0.2, 0.3],
    )
    assert gibbsite.read_motifs(file(MEME.replace("ACGT", "ACGU")))[0].alphabet.name == "rna"
    protein = "MOTIF p\nletter-probability matrix: alength= 20 w= 1\n" + "0.05 " * 20
    assert gibbsite.read_motifs(file(protein))[0].alphabet.name == "protein"


def test_a_square_homer_matrix_is_not_transposed(file):
    (motif,) = gibbsite.read_motifs(file(HOMER + "1\t0\t0\t0\n"))
    np.testing.assert_allclose(motif.probabilities[:3], EXPECTED)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (MEME + "\nMOTIF two\n", "line 14: motif 'two' has no"),
        (MEME.rpartition("\n")[0], "line 10: expected 3 rows"),
        (MEME.replace("0.25 0.5", "0.25 0.9"), "sum to 1"),
        (JASPAR.replace("0 5 4", "0 5"), "line 4: has 2 numbers"),
        (JASPAR.replace("T [", "A ["), "letters of DNA"),
        (JASPAR.replace("2.5 2", "-2 2"), "line 1.*not negative"),
        (TRANSFAC.replace("02 ", "05 "), "numbered in order"),
        (">a\nACGTACGT\n>b\nACG\n", "line 3: .* of one length"),
        ("", "not a MEME"),
    ],
)
def test_damage_is_named(file, content, message):
    with pytest.raises(InputError, match=message):
        gibbsite.read_motifs(file(content))


@pytest.mark.parametrize("seed", range(8))
def test_formats_may_be_joined(file, seed):
    parts = [MEME, JASPAR, TRANSFAC, HOMER, CISBP, ENCODE, STREME]
    motifs = gibbsite.read_motifs(file("\n".join(np.random.default_rng(seed).permutation(parts))))
    np.testing.assert_allclose([motif.probabilities for motif in motifs], [EXPECTED] * 7, atol=1e-9)


@pytest.mark.parametrize("base", [np.e, 2, None])
@pytest.mark.parametrize("turned", [False, True])
def test_a_square_matrix_is_turned_by_its_sums(file, base, turned):
    matrix = np.array([[1, 1, 1, 7], [1, 6, 2, 1], [1, 1, 1, 7], [5, 2, 2, 1]]) / 10
    cells = np.log(4 * matrix) / np.log(base) if base else 50 * matrix
    text = "".join(" ".join(map(str, row)) + "\n" for row in (cells.T if turned else cells))
    np.testing.assert_allclose(gibbsite.read_motifs(file(">m\n" + text))[0].probabilities, matrix)


def test_a_doubtful_square_is_refused(file):
    with pytest.raises(InputError, match="positions or letters"):
        gibbsite.read_motifs(file(">m\n0 9 0 0\n0 0 9 0\n9 0 0 0\n0 0 0 9\n"))


def test_words_and_sites_are_motifs(cli, file):
    sites = file(">a\nTGACTCA\n>b\ntgag\ntca\n")
    assert [motifs_from(source)[0].consensus for source in ("tgaStca", sites)] == ["TGASTCA"] * 2
    assert motifs_from("MYC")[0].id.startswith("MA")


def test_unusable_motifs_are_skipped(file, caplog):
    wide = ">wide\n" + "1 0 0 0\n" * 70
    path = file(f"{wide}>zeros\n1 0\n0 0\n0 0\n0 0\n{JASPAR}Motif\tempty\nPos\tA\tC\tG\tT\n")
    assert [motif.id for motif in motifs_from(path)] == ["one"]
    assert "skipped 2 unusable" in caplog.text
    assert "wide: over 64" in caplog.text


def test_convert_keeps_ids_thresholds_strands_and_p_values(cli, file):
    path = file(HOMER + HOMER.replace("one", "1-AT,BestGuess:Big Box"))
    header = cli("convert", f"{path}:1-AT,BestGuess:Big Box", "--format", "homer")[1].split()
    assert (header[1], *map(float, header[2:4])) == ("1-AT,BestGuess:Big_Box", 4.5, -120.3)
    converted = cli("convert", file(STREME))[1]
    assert "strands: +\n" in converted
    assert "E= 1.0e-400" in converted


def test_scan_obeys_each_motifs_strands(file):
    one = replace(motifs_from("TTGACAGC")[0], id="one", forward_only=True)
    motifs, text = [one, *motifs_from("TTGACAGC")], ["GCTGTCAA"]
    assert gibbsite.scan(motifs, text)["name"].tolist() == ["TTGACAGC"]
    assert len(gibbsite.scan(one, text, strand="both")) == 1


@pytest.mark.parametrize(
    "matrix",
    [
        "letter-probability matrix: w= 0\n",
        "letter-probability matrix:\n0 0 0 0\n",
        "log-odds matrix:\n100 -50 -50 -50\n",
    ],
)
def test_a_meme_motif_without_probabilities_is_skipped(file, matrix):
    text = f"MEME version 4\nMOTIF a\n{matrix}MOTIF b\nletter-probability matrix:\n1 0 0 0\n"
    assert [motif.id for motif in gibbsite.read_motifs(file(text))] == ["b"]


def test_sites_lose_their_lower_case_flanks(file):
    (motif,) = gibbsite.read_motifs(file(">a\nCACGTGatg\n>b\naCACGTGtcct\n"))
    assert motif.consensus == "CACGTG"
