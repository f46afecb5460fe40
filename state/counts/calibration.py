"""The histogram of novelty scores that calibrates the verdict. It adds, like any count."""

import numpy as np

from urnstream.state.arrays import Floats, Ints

BINS = 1024
BINS_PER_BIT = 32
FLAGS = BINS  # one more count follows the bins: how many of the scores were flagged


def bins_of(novelty: Floats) -> Ints:
    return np.minimum(novelty * BINS_PER_BIT, BINS - 1).astype(np.int64)
