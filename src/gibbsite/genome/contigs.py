"""The different names that files give to one contig."""

import re
from collections.abc import Collection
from functools import lru_cache

_UNITS = "", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"
_ROMAN = {"x" * (n // 10) + _UNITS[n % 10]: str(n) for n in range(1, 40)}
_ORGANELLES = dict.fromkeys(("mt", "mito", "mitochondrion", "mitochondrion_genome"), "m")
_ORGANELLES |= dict.fromkeys(("pt", "cp", "pltd", "chloroplast", "plastid"), "c")
_VERSION = re.compile(r"(?<=[a-z_]\d{5})(\d*)\.\d+$")


@lru_cache(maxsize=1024)
def key_of(contig: str) -> str:
    """The same for all names that could be one contig's."""
    name = _VERSION.sub(r"\1", _bare(contig))
    return _ROMAN.get(name) or _ORGANELLES.get(name) or name.lstrip("0") or name


def are_one(a: str, b: str, beside_a: Collection[str], beside_b: Collection[str]) -> bool:
    """Whether two names of one key are one contig, given all the names in their files."""
    if _bare(a) == _bare(b):
        return True
    if _VERSION.search(_bare(a)) and _VERSION.search(_bare(b)):
        return False
    # X is ten only among Roman numerals that go on beyond the worm's five.
    names = beside_a if _bare(a) == "x" else beside_b if _bare(b) == "x" else None
    return names is None or any(int(_ROMAN.get(n, 0)) > 5 for n in map(_bare, names) if n != "x")


def _bare(contig: str) -> str:
    return re.sub(r"^chr(omosome)?_?(?=.)", "", contig.lower())
