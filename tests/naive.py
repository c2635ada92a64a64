"""RFD written the plain way, with autograd and dense Adam. The tests and benchmarks share it."""

import numpy as np
import torch
from torch.nn.functional import cross_entropy, mse_loss


class NaiveGame:
    def __init__(self, setting, width, popular_share):
        self.setting, self.share = setting, popular_share
        self.linear = torch.nn.Linear(width, 2)
        start = setting.random("discriminator").uniform(-0.1, 0.1, (2, width))
        self.linear.load_state_dict({"weight": torch.tensor(start), "bias": torch.zeros(2)})
        self.sgd = torch.optim.SGD(self.linear.parameters(), 0.02, weight_decay=1.2e-6)

    def entropy(self, vectors, labels):
        logits = self.linear(vectors)
        if self.setting.recipe == "authors":
            return cross_entropy(logits, labels, torch.tensor([self.share, 1 - self.share]).float())
        classes = [cross_entropy(logits[labels == c], labels[labels == c]) for c in labels.unique()]
        return sum(classes) / len(classes)

    def loss(self, vectors, targets, labels, counted):
        self.sgd.zero_grad()
        self.entropy(vectors.detach()[counted], labels[counted]).backward()
        self.sgd.step()
        adversary = self.entropy(vectors[counted], labels[counted])
        return mse_loss(vectors, targets) - self.setting.strength * adversary


def dense_static(vectors, setting, epochs, steps=None):
    targets = torch.tensor(vectors)
    start = targets.clone()
    if setting.recipe == "authors":
        start = torch.tensor(setting.random("start").standard_normal(vectors.shape, np.float32))
        start *= 0.01
    table = torch.nn.Parameter(start)
    labels = (torch.arange(len(vectors)) < len(vectors) // 10).long()
    game = NaiveGame(setting, vectors.shape[1], 0.1)
    adam = torch.optim.Adam([table], setting.rate, fused=True)
    for epoch in range(epochs):
        for rows in torch.tensor(setting.order(len(vectors), epoch)).split(setting.batch)[:steps]:
            adam.zero_grad()
            game.loss(table[rows], targets[rows], labels[rows], slice(None)).backward()
            adam.step()
    return table.detach().numpy()
