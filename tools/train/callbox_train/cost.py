"""Times the tagger and the dialogue on one core: python -m callbox_train.cost --help"""

import argparse
import time
from pathlib import Path

import numpy as np

from appliance.domain.turns import Turn
from appliance.incident.dialogue import Dialogue, advance, assess
from callbox_train.corpus import read_calls
from callbox_train.understanding import CONTEXT_TURNS, Understanding

TURNS = 200
ROUNDS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description="Times each turn of one very long call.")
    parser.add_argument("model", type=Path, help="the built tagger's folder")
    parser.add_argument("--corpus", type=Path, default=Path("tools/train/corpus/tune"))
    options = parser.parse_args()
    calls = [call for call in read_calls(options.corpus) if call.language == "en"]
    lines = [line for call in calls for line in call.lines][:TURNS] * ROUNDS
    turns = [Turn(index, line.speaker, line.text) for index, line in enumerate(lines)]
    began = time.perf_counter()
    understanding = Understanding(options.model)
    print(f"loaded in {time.perf_counter() - began:.2f} s")
    dialogue, marks = Dialogue(), []
    for at, turn in enumerate(turns):
        began = time.perf_counter()
        [findings] = understanding.tagger.read([(turn, turns[max(0, at - CONTEXT_TURNS) : at])])
        tagged = time.perf_counter()
        dialogue = advance(dialogue, findings, understanding.rules)
        assess(dialogue, understanding.rules)
        marks.append((began, tagged, time.perf_counter()))
    for index, part in enumerate(np.split(np.diff(marks) * 1000, ROUNDS)):
        tagger, logic = part.mean(axis=0)
        span = f"{index * TURNS + 1} to {(index + 1) * TURNS}"
        print(f"turns {span}: tagger {tagger:.1f} ms, dialogue {logic:.2f} ms")


if __name__ == "__main__":
    main()
