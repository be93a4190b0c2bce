"""What each head is taught. Pooling here matches `Votes` and the dialogue's handling of flags."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from torch.nn.utils.rnn import pad_sequence

from appliance.domain.findings import PRIOR_LOGIT, PRIOR_WEIGHT
from appliance.extract import crf
from appliance.extract.heads import ROLES, Classes
from callbox_train.batches import Batch
from callbox_train.examples import Example
from callbox_train.network import Network
from callbox_train.noise import LabelledWord

# The first three are summed over words and the others over calls.
WEIGHTS = {
    "labels": 1.0, "roles": 0.15, "tells": 0.06,
    "types": 3.0, "urgencies": 0.8, "flags": 1.2,
}  # fmt: skip
LONG_CALL_WEIGHT = 1.5
WITHOUT_CONTEXT = 5  # words


def read(network: Network, batch: Batch) -> dict[str, Tensor]:
    hidden = network.encode(batch.ids, batch.positions, batch.windows)
    sizes = batch.owners.bincount()
    words = hidden.new_zeros(len(sizes), hidden.shape[1])
    words = words.index_add(0, batch.owners, hidden[batch.pieces]) / sizes[:, None]
    opens_window = torch.zeros(len(words), dtype=torch.bool)
    opens_window[[0, *accumulate(batch.window_lengths[:-1])]] = True
    scores: dict[str, Tensor] = network.heads(words, opens_window)
    return scores


def _span_loss(network: Network, batch: Batch, emissions: Tensor) -> Tensor:
    """The CRF's loss where each word may have any of a set of labels."""
    allowed = torch.zeros(emissions.shape, dtype=torch.bool)
    cells: list[tuple[int, int]] = []
    for row, word in enumerate(batch.words):
        label = crf.begin if word.begins_span else crf.inside
        cells += [(row, each) for each in [label(tag) for tag in word.tags] or [crf.OUTSIDE]]
    allowed[tuple(torch.tensor(cells).T)] = True
    unlabelled = [not each.call.has_spans for each in batch.examples for _ in each.words]
    allowed[torch.tensor(unlabelled)] = True
    lengths = list(batch.window_lengths)
    # Words cut off from what was said before them would teach guessing; the daemon never asks that.
    call_starts = {0, *accumulate(len(example.words) for example in batch.examples)}
    for start, end in pairwise(accumulate(lengths, initial=0)):
        if start not in call_starts:
            allowed[start : min(end, start + WITHOUT_CONTEXT)] = True
    constrained = emissions.masked_fill(~allowed, -1e4)
    padded = pad_sequence(
        [*torch.split(emissions, lengths), *torch.split(constrained, lengths)], True
    )
    free, gold = network.heads.log_partition(padded, torch.tensor(lengths * 2)).chunk(2)
    return (free - gold).sum()


def _passages(words: Sequence[LabelledWord]) -> list[slice]:
    turns = accumulate(word.opens_turn for word in words)
    keys = [(turn, word.role) for turn, word in zip(turns, words, strict=True)]
    ends = accumulate(len(list(group)) for _, group in groupby(keys))
    return [slice(start, end) for start, end in pairwise([0, *ends])]


def pool(logits: Tensor, weights: Tensor, names: Sequence[str]) -> Tensor:
    prior = torch.tensor([PRIOR_WEIGHT * PRIOR_LOGIT * (name == "unknown") for name in names])
    return (weights @ logits + prior) / (weights.sum() + PRIOR_WEIGHT)


def _call_losses(
    example: Example, scores: dict[str, Tensor], classes: Classes
) -> Iterator[tuple[str, Tensor]]:
    call, words = example.call, example.words
    if call.flags:
        strongest = torch.stack([scores["flags"][part].mean(0) for part in _passages(words)])
        columns = [classes.flags.index(flag) for flag in call.flags]
        wanted = torch.tensor(list(call.flags.values())).float()
        logits = strongest.amax(0)[columns]
        yield "flags", binary_cross_entropy_with_logits(logits, wanted, reduction="sum")
    if call.type is None or call.urgency is None:
        return
    roles = torch.tensor([ROLES.index(word.role) for word in words])
    yield "roles", cross_entropy(scores["roles"], roles, reduction="sum")
    tells = torch.tensor([word.tells for word in words]).float()
    yield "tells", binary_cross_entropy_with_logits(scores["tells"], tells, reduction="sum")
    weight = LONG_CALL_WEIGHT if len(call.lines) > 5 else 1
    for head, names, label in (
        ("types", classes.types, call.type),
        ("urgencies", classes.urgencies, call.urgency),
    ):
        pooled = pool(scores[head], scores["weights"], names)
        target = torch.tensor(names.index(label))
        yield head, weight * cross_entropy(pooled, target, label_smoothing=0.05)


def losses(network: Network, batch: Batch, classes: Classes) -> dict[str, Tensor]:
    scores = read(network, batch)
    terms = defaultdict(list, labels=[_span_loss(network, batch, scores["labels"])])
    sizes = [len(example.words) for example in batch.examples]
    parts = {head: torch.split(values, sizes) for head, values in scores.items()}
    for index, example in enumerate(batch.examples):
        own = {head: values[index] for head, values in parts.items()}
        for head, loss in _call_losses(example, own, classes):
            terms[head].append(loss)
    return {head: WEIGHTS[head] * torch.stack(each).sum() / 100 for head, each in terms.items()}
