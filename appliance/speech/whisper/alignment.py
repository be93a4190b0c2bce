"""Token times from the decoder's attention."""

import numpy as np
from numpy.typing import NDArray

from appliance.speech.whisper.features import Floats


def token_starts(attention: Floats) -> NDArray[np.intp]:
    """Gives each token a run of positions, in order, so that it holds the most attention.

    `attention` is tokens by alignment heads by positions.
    """
    shares = attention / (attention.sum(axis=2, keepdims=True) + 1e-9)
    fit = ((shares - shares.mean(axis=0)) / (shares.std(axis=0) + 1e-9)).mean(axis=1)
    totals = np.pad(fit.cumsum(axis=1), ((0, 0), (1, 0)))
    # best[p] is the best total with all tokens so far placed before position p.
    best = totals[0]
    entries = []
    for total in totals[1:]:
        entries.append(best - total)
        best = total + np.maximum.accumulate(entries[-1])
    starts = np.zeros(len(fit), np.intp)
    limit = fit.shape[1]
    for token in range(len(fit) - 1, 0, -1):
        starts[token] = limit = int(entries[token - 1][: limit + 1].argmax())
    return starts
