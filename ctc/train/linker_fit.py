"""Fits the linker's perceptrons so that the competition between hypotheses comes out right."""

from itertools import chain, pairwise

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit
from torch import Tensor, nn

from ctc.progress import progress
from ctc.track.choice import MAX_SCORE, odds
from ctc.track.costs import standardised
from ctc.track.linker_file import LAYERS
from ctc.train.linker_examples import Problem

WIDTH = {"step": 48, "link": 96, "division": 96, "adoption": 32}
FEATURE_NOISE, DROPOUT, WEIGHT_DECAY = 0.2, 0.05, 0.1
SCORE_DECAY = 1e-4  # keeps scores clear of the clamp, where nothing is learned
STAYING = 20  # how firmly the confidence is held to where it starts
BATCH = 4  # problems
SAMPLE = 200  # problems, from which the features' means and deviations are taken


class Perceptron(nn.ModuleList):
    """The trainable twin of `LearnedCosts`' arrays."""

    def __init__(self, name: str, features: np.ndarray, start: dict[str, np.ndarray]) -> None:
        width = len(start[f"{name}.0.bias"]) if f"{name}.mean" in start else WIDTH[name]
        sizes = [features.shape[1], *[width] * (LAYERS - 1), 1]
        super().__init__(nn.Linear(inputs, outputs) for inputs, outputs in pairwise(sizes))
        self.name = name
        features = features if len(features) else np.zeros((1, features.shape[1]), np.float32)
        if f"{name}.mean" in start:
            self.mean, self.deviation = start[f"{name}.mean"], start[f"{name}.deviation"]
            self.load_state_dict({k: torch.tensor(start[f"{name}.{k}"]) for k in self.state_dict()})
        else:
            self.mean, self.deviation = features.mean(axis=0), features.std(axis=0) + 0.05

    def forward(self, features: np.ndarray) -> Tensor:
        single = torch.from_numpy(features).float().numpy()  # numpy widens half precision slowly
        x = torch.from_numpy(standardised(single, self.mean, self.deviation))
        x = self[0](x + FEATURE_NOISE * torch.randn_like(x))
        for layer in list(self)[1:]:
            x = layer(nn.functional.dropout(x.relu(), DROPOUT))
        return x[:, 0]

    def arrays(self) -> dict[str, np.ndarray]:
        own = {key: tensor.numpy() for key, tensor in self.state_dict().items()}
        own |= {"mean": self.mean, "deviation": self.deviation}
        return {f"{self.name}.{key}": array for key, array in own.items()}


def fit_perceptrons(
    names: list[str],
    datasets: list[list[Problem]],
    emphases: list[float],
    start: dict[str, np.ndarray],
    steps: int,
    rate: float,
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    """Fits one perceptron for each block of the problems' features, from `start` if given."""
    problems = [problem for dataset in datasets for problem in dataset]
    if not problems:
        return {}
    chance = _chances(datasets, emphases)
    sample = [problems[i] for i in rng.choice(len(problems), SAMPLE, p=chance)]
    networks = [
        Perceptron(
            name, np.concatenate([p.features[block] for p in sample], dtype=np.float32), start
        )
        for block, name in enumerate(names)
    ]
    parameters = [each for network in networks for each in network.parameters()]
    adam = torch.optim.AdamW(parameters, rate, weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(adam, rate, total_steps=steps, pct_start=0.1)
    for _ in progress(range(steps), f"fitting {' and '.join(names)} costs", steps, "step"):
        adam.zero_grad()
        for index in rng.choice(len(problems), BATCH, p=chance):
            problem = problems[index]
            scores = torch.cat([n(f) for n, f in zip(networks, problem.features, strict=True)])
            _loss(problem, scores).backward()
        nn.utils.clip_grad_norm_(parameters, 1)
        adam.step()
        schedule.step()
    return {key: array for network in networks for key, array in network.arrays().items()}


def fit_confidence(
    datasets: list[list[tuple[np.ndarray, np.ndarray]]], start: np.ndarray | None
) -> np.ndarray:
    """A logistic regression of whether links are right on their signs.

    Where the links say little it stays at `start`, or else takes their log-odds as they are.
    """
    signs, right = (np.concatenate(part) for part in zip(*chain(*datasets), strict=True))
    prior = np.eye(signs.shape[1])[0] if start is None else start

    def loss(weight: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds, pull = signs @ weight, STAYING * (weight - prior)
        entropy = np.logaddexp(0, log_odds) - right * log_odds
        gradient = signs.T @ (expit(log_odds) - right)
        return entropy.sum() + pull @ (weight - prior) / 2, gradient + pull

    return minimize(loss, prior, jac=True, method="L-BFGS-B").x.astype(np.float32)


def _chances(datasets: list[list[Problem]], emphases: list[float]) -> np.ndarray:
    """How often to draw each problem.

    Within a dataset, that goes with its number of right hypotheses. A dataset's share goes with
    its emphasis and with its own number to the power 0.4, so that the large do not drown the small.
    """
    shares = []
    for dataset, emphasis in zip(datasets, emphases, strict=True):
        sizes = np.array([problem.right.sum() + 1 for problem in dataset])
        shares.append(emphasis * sizes / max(sizes.sum(), 1) ** 0.6)
    share = np.concatenate(shares)
    return share / share.sum()


def _loss(problem: Problem, scores: Tensor) -> Tensor:
    """The cross-entropy of the probabilities, for each right hypothesis."""
    weight = scores.double().clamp(-MAX_SCORE, MAX_SCORE).exp()
    logits = odds(problem.hypotheses, weight, _total).log()
    right = torch.from_numpy(problem.right)
    entropy = nn.functional.binary_cross_entropy_with_logits(
        logits, right.double(), reduction="sum"
    )
    return (entropy + SCORE_DECAY * scores.square().sum()) / (right.sum() + 1)


def _total(index: np.ndarray, values: Tensor, length: int) -> Tensor:
    """`np.bincount`, with gradients."""
    size = max(length, index.max(initial=-1) + 1)
    return values.new_zeros(size).index_add(0, torch.from_numpy(index), values)
