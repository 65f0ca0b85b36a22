"""Starting the linear layer as a probe. A random one would spoil the network's features while it catches up."""

import numpy as np
import torch
from torch import Tensor

from wildear.learning.transfer.batches import Hearing
from wildear.learning.transfer.examples import Examples
from wildear.learning.transfer.objective import supervised_loss
from wildear.learning.transfer.tagger import Tagger
from wildear.recognition.groups import number, spread_sample
from wildear.recognition.ridge import standardiser

MOST_EXAMPLES = 5000
PENALTY = 0.03
"""On the mean loss. It is strong enough to leave the network something to learn from its training examples."""
ITERATIONS = 60


def start_from_probe(tagger: Tagger, train: Examples, hearing: Hearing) -> None:
    kinds = number(row.labels for row in train.rows)
    sample = train.take(spread_sample(kinds, np.zeros_like(kinds), MOST_EXAMPLES))
    vectors, targets = tagger.vectors(sample, hearing), torch.from_numpy(sample.targets())
    tagger.centre, tagger.scale = (torch.from_numpy(each[0]) for each in standardiser(vectors.numpy()[:, None]))
    standard, linear = (vectors - tagger.centre) / tagger.scale, tagger.linear
    losses = train.classes if train.multi_label else 1  # binary cross-entropy is a mean over the classes too
    for parameter in linear.parameters():
        torch.nn.init.zeros_(parameter)
    optimiser = torch.optim.LBFGS(
        linear.parameters(), max_iter=ITERATIONS, history_size=10, line_search_fn="strong_wolfe"
    )

    def evaluate() -> Tensor:
        optimiser.zero_grad()
        loss = losses * supervised_loss(linear(standard), targets, multi_label=train.multi_label)
        loss = loss + PENALTY / 2 * linear.weight.square().sum()
        loss.backward()
        return loss

    optimiser.step(evaluate)
    optimiser.zero_grad()
