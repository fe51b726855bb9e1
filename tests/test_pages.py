"""The reports, in a real browser and on a phone's width."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from html import escape

import pytest
from conftest import DATA

import gibbsite

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")

FITS = """[...document.querySelectorAll('.row > *, .blocks > *')].every(
  e => !e.checkVisibility() ||
    e.getBoundingClientRect().right <= 390 && e.scrollWidth <= e.clientWidth + 1
) && document.documentElement.scrollWidth <= 390"""


def seen(path, *expressions, first=""):
    """A script of the test's own, added at the end, works the page and says what it sees."""
    page = path.read_text()
    assert not re.search(r'(src|href)="(https?:)?//', page)
    page += f"<script>const all = s => [...document.querySelectorAll(s)]; {first};"
    page += f"parent.document.title = JSON.stringify([{FITS}, {', '.join(expressions)}])</script>"
    frame = path.with_name("frame.html")
    frame.write_text(f'<title></title><iframe width="390" srcdoc="{escape(page)}"></iframe>')
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --hide-scrollbars --dump-dom"
    flags += " --no-sandbox" * (os.geteuid() == 0)
    command = ["chromium", *flags.split(), f"--user-data-dir={path.parent}/p", frame.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    fits, *values = json.loads(re.search("<title>(.*?)</title>", dom)[1])
    assert fits
    return values


def test_logos_turn_and_sites_are_searched_and_sorted(tmp_path):
    gibbsite.find(DATA / "crp.fa").write(tmp_path)
    work = """all('label')[0].click();
      const card = all('.card')[0], box = card.querySelector('[type=search]');
      card.querySelectorAll('.sites th')[1].click();
      const rows = [...card.querySelectorAll('tbody tr')];
      const starts = rows.map(r => +r.cells[1].textContent);
      box.value = 'LAC'; box.dispatchEvent(new Event('input', {bubbles: true}))"""
    turned, starts, left = seen(
        tmp_path / "report.html",
        "all('div.reverse')[0].offsetHeight > 50 && !all('div.forward')[0].offsetHeight",
        "starts",
        "rows.filter(r => !r.hidden).map(r => r.cells[0].textContent)",
        first=work,
    )
    assert (turned, set(left)) == (True, {"lac"})
    assert starts == sorted(starts) != sorted(starts, reverse=True)


@pytest.mark.parametrize("alphabet", ["dna", "rna", "protein"])
def test_what_is_not_significant_is_folded_away(alphabet, tmp_path):
    gibbsite.find(gibbsite.simulate(alphabet=alphabet, share=0).sequences).write(tmp_path)
    assert seen(tmp_path / "report.html", "all('.card').length", "all('.card[open]').length") == [
        3,
        0,
    ]


def test_sixty_motifs_stay_small(tmp_path):
    result = gibbsite.find(gibbsite.simulate(sequences=3000, width=20).sequences, motifs=1)
    many = [replace(result.motifs[0], id=f"motif_{number}") for number in range(1, 61)]
    replace(result, motifs=many).write(tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 5_000_000
    assert seen(tmp_path / "report.html", "all('.row a').length", "all('.card[open]').length") == [
        60,
        3,
    ]


def test_groups_get_a_heat_map_and_their_names_stay_text(planted, tmp_path):
    noise = gibbsite.simulate(sequences=60, length=120, share=0).sequences
    records = {
        f"r{n}": text for n, (_, text) in enumerate([*planted.sequences.items(), *noise.items()])
    }
    groups = {name: ("<i>a", "b")[n // 60] for n, name in enumerate(records)}
    gibbsite.enrich(planted.motif, records, groups=groups).write(tmp_path / "known.html")
    assert seen(tmp_path / "known.html", "all('.cell b').length", "all('i').length") == [2, 0]


def test_an_alignment_wraps_and_names_its_unsure_stretch(tmp_path):
    ends = "MKVLWCHEDFYPNQRSTIG" * 2, "WYHCPFNDEKRMGSTVLIQ" * 2
    gibbsite.align(f"{ends[0]}{'A' * 9}{ends[1]}", f"{ends[0]}{'A' * 5}{ends[1]}").write(tmp_path)
    assert re.search(
        r"sure: a (39|4\d)\W4\d",
        seen(tmp_path / "report.html", "all('.caution').at(-1).textContent")[0],
    )
