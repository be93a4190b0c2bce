"""Plots delay against load from `callbox bench --json` output, a file for each profile."""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

from appliance.cli.load import HELD_SECONDS


def main(out: str, *results: str) -> None:
    figure = Figure((6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    for path, colour in zip(map(Path, results), ("C0", "C1", "C2", "C3"), strict=False):
        rows = [json.loads(line) for line in path.read_bytes().splitlines()]
        calls = [row["calls"] for row in rows]
        for key, style in (("p95", "o-"), ("p50", "s:")):
            delays = [row[key] for row in rows]
            axes.plot(calls, delays, style, color=colour, label=f"{path.stem}, {key}")
    axes.axhline(HELD_SECONDS, color="grey", linewidth=0.8)
    axes.set(xlabel="Simultaneous two-channel calls", ylabel="End of speech to MQTT, s", ylim=0)
    axes.legend(frameon=False, ncols=2)
    figure.savefig(out, dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:])
