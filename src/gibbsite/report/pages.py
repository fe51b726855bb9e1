"""The reports. Jinja escapes all text that goes into them."""

import base64
import shlex
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from gibbsite import __version__
from gibbsite.discovery.options import FindOptions
from gibbsite.genome.source import GenomeOptions
from gibbsite.report import charts
from gibbsite.report.cards import Card, thumbnail
from gibbsite.write.motifs import power_of_ten

if TYPE_CHECKING:
    from gibbsite.discovery.result import FindResult
    from gibbsite.pairwise.result import AlignResult

_CARDS = 20
_CHAIN_COLOURS = [charts.BLUE, charts.ORANGE, "#2e8b57", "#8e5bb5"]


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).parent / "templates")
    environment = jinja2.Environment(loader=loader, autoescape=True)
    environment.undefined = jinja2.StrictUndefined
    environment.globals["version"] = __version__
    environment.filters |= {"commas": "{:,}".format, "p_value": _p_value, "data_url": _data_url}
    environment.filters |= {"thumbnail": thumbnail, "percent": "{:.1%}".format}
    return environment


def _p_value(log10: float) -> str:
    return f"{10**log10:.2g}" if log10 > -3 else power_of_ten(log10)


def _data_url(svg: str) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def command_line(verb: str, run: dict[str, Any], defaults: dict[str, Any]) -> str:
    """The command that repeats a run."""
    words, parameters = ["gibbsite", verb], run["parameters"]
    paths = {role: source["path"] or f"{role}.fa" for role, source in run["inputs"].items()}
    if not parameters.get("genome"):
        for path in (paths[role] for role in ("sequences", "second") if role in paths):
            words.append(f"./{path}" if path.startswith("-") and path != "-" else path)
    if "control" in paths:
        words += ["--control", paths["control"]]
    for name, value in parameters.items():
        flag = name.replace("_", "-")
        if value == defaults.get(name) and name != "seed":
            continue
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            text = "-".join(map(str, value)) if isinstance(value, list) else str(value)
            words += [f"--{flag}", text]
    return shlex.join([*words, "-o", "results"])


def motifs_page(result: "FindResult") -> str:
    given = result.run["parameters"]
    source = given["genes"] or given["regions"] or given["annotation"]
    source = source or result.run["inputs"]["sequences"]["path"]
    defaults = asdict(FindOptions()) | asdict(GenomeOptions()) | {"library": "auto"}
    page = _templates().get_template("find.html")
    return page.render(
        result=result,
        subject=Path(source).name
        if isinstance(source, str) and source != "-"
        else "your sequences",
        cards=[Card(result, motif) for motif in result.motifs[:_CARDS]],
        command=command_line("find", result.run, defaults),
    )


def alignment_page(result: "AlignResult", view: str) -> str:
    pairs, shape = result.pairs, (len(result.sequences[0]), len(result.sequences[1]))
    shown = {name.replace("_", " "): draws[:, :8] for name, draws in result.traces.items()}
    colours = (_CHAIN_COLOURS * 2)[: shown["identity"].shape[1]]
    page = _templates().get_template("align.html")
    return page.render(
        result=result,
        view=view,
        heat_map=charts.heat_map(pairs["a"], pairs["b"], pairs["probability"], shape, result.names),
        traces=[charts.traces(draws, colours, name) for name, draws in shown.items()],
        command=command_line("align", result.run, {}),
    )
