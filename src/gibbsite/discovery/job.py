"""All that one run of `find` needs, read into memory, so that it can be sent to another machine."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from gibbsite.discovery.assumptions import Given, read_given
from gibbsite.discovery.options import FindOptions
from gibbsite.errors import InputError, OptionError
from gibbsite.genome.peaks import peaks
from gibbsite.genome.records import NamedRecords
from gibbsite.genome.regions import Regions
from gibbsite.genome.source import GenomeOptions
from gibbsite.motif import Motif
from gibbsite.provenance import Stopwatch, describe_input, parameters, plain
from gibbsite.read.genome import Genome
from gibbsite.read.jaspar import jaspar, taxon_with
from gibbsite.read.library import motifs_from
from gibbsite.read.sequences import read_sequences
from gibbsite.sequences import Sequences


@dataclass(frozen=True, eq=False)
class Job:
    sequences: Sequences
    control: Sequences | None  # it may hold the input too
    regions: Regions | None
    options: FindOptions
    given: Given
    library: list[Motif] | None  # None stands for all of JASPAR, which every machine has
    run: dict[str, Any]


class JobReader:
    """Takes `find`'s options. What several inputs share, such as a genome, is read once."""

    def __init__(self, control: Any = None, library: Any = "auto", **options: Any) -> None:
        self._place = GenomeOptions.take_from(options)
        self._options, self._control = FindOptions(**options), control
        self._library: list[Motif] | None = None
        if library != "auto":
            self._library = [] if library in (None, "none") else motifs_from(library)
        self._recorded = parameters(self._options) | parameters(self._place)
        self._recorded["library"] = plain(library or "none")
        self._automatic = control is None and self._options.background in ("auto", "markov")
        self._controls: dict[str, tuple[Any, Sequences, dict[str, Any]]] = {}

    def one(self, sequences: Any) -> Job:
        if sequences is None and self._place.annotation is None and self._place.regions is None:
            raise OptionError("give sequences, or genome with annotation or regions")
        options = self._options
        how = options.mask_lowercase, options.alphabet, self._automatic
        return self._job(lambda: self._place.resolve(sequences, *how), {}, sequences)

    def for_each(self, sequences: Any = None) -> Callable[[str], Job]:
        """A reader of many inputs: FASTA files, gene lists or BED files, as the options imply."""
        place, masked = self._place, self._options.mask_lowercase
        if place.genome is None and sequences is None:
            return self.one
        if place.genes is not None or place.regions is not None:
            raise OptionError("gene lists and regions are the inputs of a batch, not its options")
        if place.genome is None:
            records = NamedRecords(sequences, self._options.alphabet, masked)
            return lambda path: self._job(lambda: records.split(path), {"genes": path}, sequences)
        if sequences is not None:
            raise OptionError("give either sequences or genome")
        if place.annotation is None:
            genome = Genome(place.genome, remember=True)
            around = partial(peaks, genome, flank=place.flank)
            return lambda path: self._job(lambda: (around(path), None), {"regions": path})
        every = place.promoters
        every.all()  # a bad genome is one error, not one for each list
        return lambda path: self._job(lambda: every.split(path, masked), {"genes": path})

    @cached_property
    def _own_taxon(self) -> list[Motif] | None:
        """Related factors of other taxa bind the same sites, and would lend them their names."""
        taxon = self._place.annotation is not None and taxon_with(self._place.promoters.symbols)
        return jaspar(taxon) if taxon else None

    def _read_control(self, source: Any, kind: str) -> tuple[Sequences, dict[str, Any]]:
        if self._controls.get(kind, [None])[0] is not source:
            control = read_sequences(source, kind, self._options.mask_lowercase)
            self._controls[kind] = source, control, describe_input(source, control)
        return self._controls[kind][1:]

    def _job(
        self, resolve: Callable[[], tuple[Any, Any]], named: dict[str, str], origin: Any = None
    ) -> Job:
        options, clock = self._options, Stopwatch()
        with clock("read"):
            source, every = resolve()
            data = read_sequences(source, options.alphabet, options.mask_lowercase)
            inputs = {"sequences": describe_input(origin, data)}
            control, kind = None, data.alphabet.name
            if self._automatic and every:
                control, inputs["all promoters"] = self._read_control(every, kind)
            elif self._control is not None:
                control, inputs["control"] = self._read_control(self._control, kind)
            given = read_given(options, data)
        library = self._library
        if library is None:
            library = self._own_taxon if kind == "dna" else []
        if library and not (library[0].alphabet.is_nucleic and data.alphabet.is_nucleic):
            raise InputError("only DNA and RNA motifs can be matched to a library")
        run = {
            "parameters": self._recorded | named,
            "seed": int(options.seed),
            "inputs": inputs,
            "timings": clock.seconds,
        }
        regions = source if isinstance(source, Regions) else None
        return Job(data, control, regions, options, given, library, run)
