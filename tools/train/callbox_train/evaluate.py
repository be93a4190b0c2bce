"""Scores a built tagger on written calls: python -m callbox_train.evaluate --help"""

import argparse
from collections.abc import Mapping
from pathlib import Path

from callbox_train.corpus import read_calls
from callbox_train.scoring import Tally
from callbox_train.understanding import VIEWS, Understanding


def print_table(columns: Mapping[str, Tally]) -> None:
    figures = {title: tally.figures() for title, tally in columns.items()}
    print(f"| {'':22} | " + " | ".join(f"{title:15}" for title in figures) + " |")
    for name in sorted({name for column in figures.values() for name in column}):
        cells = (f"{column.get(name, ''):15}" for column in figures.values())
        print(f"| {name:22} | " + " | ".join(cells) + " |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description="Scores a built tagger on written calls.")
    parser.add_argument("model", type=Path, help="the built tagger's folder")
    parser.add_argument("calls", type=Path, help="tools/train/corpus/tune or test")
    options = parser.parse_args()
    understanding, calls = Understanding(options.model), read_calls(options.calls)
    results = {
        view: [(call, understanding.assess(script(call))) for call in calls]
        for view, script in VIEWS.items()
    }
    print_table({view: Tally(each) for view, each in results.items()})
    for view in ("speakers", "one-line"):
        print_table(
            {
                f"{code} {view}": Tally(
                    [each for each in results[view] if each[0].language == code]
                )
                for code in sorted({call.language for call in calls})
            }
        )


if __name__ == "__main__":
    main()
