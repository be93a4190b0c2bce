"""Trains the tagger's adapter and heads: python -m callbox_train.train --help"""

import argparse
import time
from collections import Counter
from itertools import islice
from pathlib import Path
from random import Random

import torch
from safetensors.torch import save_file
from torch import Tensor

from appliance.domain.languages import known_languages
from appliance.extract.heads import CALIBRATION_FILE, CLASSES_FILE, HEADS_FILE, Calibration, Classes
from appliance.extract.windows import Vocabulary
from callbox_quantize.tagger import ADAPTER_FILE
from callbox_train.batches import batches
from callbox_train.corpus import FLAGS, URGENCIES, read_calls
from callbox_train.examples import Examples
from callbox_train.losses import losses
from callbox_train.network import Network

# The half of the adapter that starts at zero learns best at a higher rate (LoRA+).
RATES = {".down": 4e-4, ".up": 1.2e-3, "transitions": 1e-2, "heads.": 1.5e-3, "": 4e-4}
WARM_UP = 60
DECAY_SHARE = 0.4
AVERAGING = 0.995
SAVE_EVERY = 100


def find_classes(corpus: Path) -> Classes:
    calls = read_calls(corpus)
    return Classes(
        types=sorted({call.type for call in calls if call.type}),
        urgencies=list(URGENCIES),
        flags=list(FLAGS),
        languages=list(known_languages()),
    )


def export(weights: dict[str, Tensor], classes: Classes, out: Path) -> None:
    halves = {name: value.detach().half() for name, value in weights.items()}
    heads = {name: halves.pop(name) for name in list(halves) if name.startswith("heads.")}
    save_file({name.removeprefix("heads."): each for name, each in heads.items()}, out / HEADS_FILE)
    save_file(halves, out / ADAPTER_FILE)
    (out / CLASSES_FILE).write_text(classes.model_dump_json(indent=1) + "\n")
    (out / CALIBRATION_FILE).write_text(Calibration().model_dump_json())


def make_optimizer(weights: dict[str, torch.nn.Parameter]) -> torch.optim.AdamW:
    kinds = {name: next(kind for kind in RATES if kind in name) for name in weights}
    groups = [
        {"params": [weights[name] for name in weights if kinds[name] == kind], "peak": rate}
        for kind, rate in RATES.items()
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True)


def train(options: argparse.Namespace) -> None:
    torch.manual_seed(options.seed)
    torch.set_num_threads(options.threads)
    torch.set_flush_denormal(True)
    options.out.mkdir(parents=True, exist_ok=True)
    classes = find_classes(options.corpus)
    network = Network(options.base, classes)
    weights = network.trained()
    optimizer = make_optimizer(weights)
    average = {name: value.detach().clone() for name, value in weights.items()}
    checkpoint, done = options.out / "checkpoint.pt", 0
    if checkpoint.exists():
        done, saved, average, optimizer_state = torch.load(checkpoint)
        network.load_state_dict(saved, strict=False)
        optimizer.load_state_dict(optimizer_state)

    seed = options.seed + done
    stream = batches(
        Examples(options.corpus, options.data, seed), Vocabulary(options.base), Random(seed)
    )
    totals: Counter[str] = Counter()
    for step, batch in enumerate(islice(stream, max(0, options.steps - done)), done + 1):
        remaining = (options.steps - step + 1) / (DECAY_SHARE * options.steps)
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * min(step / WARM_UP, 1, remaining)
        terms = losses(network, batch, classes)
        torch.autograd.backward(torch.stack(list(terms.values())).sum())
        torch.nn.utils.clip_grad_norm_(weights.values(), 5.0)
        optimizer.step()
        optimizer.zero_grad()
        for name, value in weights.items():
            average[name].lerp_(value.detach(), max(1 - AVERAGING, 8 / (step + 7)))
        totals.update({head: loss.item() / SAVE_EVERY for head, loss in terms.items()})
        if step % SAVE_EVERY == 0 or step == options.steps:
            unfinished = checkpoint.with_suffix(".tmp")
            torch.save((step, weights, average, optimizer.state_dict()), unfinished)
            unfinished.replace(checkpoint)
            export(average, classes, options.out)
            report = " ".join(f"{head} {loss:.3f}" for head, loss in sorted(totals.items()))
            print(f"step {step}, {time.process_time():.0f} s of CPU: {report}", flush=True)
            totals.clear()


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains the tagger, resuming from OUT if it can.")
    parser.add_argument("--base", type=Path, required=True, help="the encoder's downloaded folder")
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--corpus", type=Path, default=Path("tools/train/corpus/train"))
    parser.add_argument("--steps", type=int, default=6500)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    train(parser.parse_args())


if __name__ == "__main__":
    main()
