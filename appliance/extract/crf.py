"""Decoding of a linear-chain CRF over begin, inside and outside labels."""

from collections.abc import Iterator, Sequence
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from appliance.domain.findings import Tag

Floats = NDArray[np.float32]

TAGS: tuple[Tag, ...] = get_args(Tag)
OUTSIDE = 0
LABEL_COUNT = 1 + 2 * len(TAGS)
FORBIDDEN = -30.0


def begin(tag: Tag) -> int:
    return 1 + 2 * TAGS.index(tag)


def inside(tag: Tag) -> int:
    return begin(tag) + 1


def forbidden_transitions() -> Floats:
    """A span goes on only from its own beginning or inside."""
    scores = np.zeros((LABEL_COUNT, LABEL_COUNT), np.float32)
    for tag in TAGS:
        scores[:, inside(tag)] = FORBIDDEN
        scores[[begin(tag), inside(tag)], inside(tag)] = 0
    return scores


def best_path(emissions: Floats, transitions: Floats) -> list[int]:
    incoming = np.ascontiguousarray(transitions.T)
    scores = [emissions[0]]
    for emission in emissions[1:]:
        scores.append((incoming + scores[-1]).max(axis=1) + emission)
    path = [int(scores.pop().argmax())]
    while scores:
        path.append(int((scores.pop() + incoming[path[-1]]).argmax()))
    return path[::-1]


def marginals(emissions: Floats, transitions: Floats) -> Floats:
    """The probability of each label at each word."""
    local = np.exp((emissions - emissions.max(axis=1, keepdims=True)).astype(np.float64))
    step = np.exp(transitions.astype(np.float64))
    forward, backward = local.copy(), np.ones_like(local)
    for index in range(1, len(local)):
        forward[index] *= forward[index - 1] @ step
        forward[index] /= forward[index].sum()
        backward[-index - 1] = step @ (backward[-index] * local[-index])
        backward[-index - 1] /= backward[-index - 1].sum()
    both = forward * backward
    result: Floats = (both / both.sum(axis=1, keepdims=True)).astype(np.float32)
    return result


def spans_of(path: Sequence[int]) -> Iterator[tuple[Tag, range]]:
    start = 0
    while start < len(path):
        end = start + 1
        if path[start] != OUTSIDE:
            tag = TAGS[(path[start] - 1) // 2]
            while end < len(path) and path[end] == inside(tag):
                end += 1
            yield tag, range(start, end)
        start = end
