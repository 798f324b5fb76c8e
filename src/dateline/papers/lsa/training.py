"""Gradient descent with a validation stop. This is the only module that imports JAX, which uses a GPU if it has one."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import jax
import numpy as np
import optax
from scipy import sparse

from dateline.core.progress import Progress
from dateline.errors import TrainingError
from dateline.papers.lsa.first_layer import FirstLayer, Sums
from dateline.papers.lsa.inputs import Texts
from dateline.papers.lsa.network import Array, Parameters
from dateline.papers.lsa.recipes import Recipe
from dateline.papers.lsa.samples import MiniBatch, PlaceSamples

STEPS_BETWEEN_CHECKS = 50
PATIENCE = 4
WARM_UP = 30

Loss = Callable[[Parameters, MiniBatch, Sums], Array]


def has_gpu() -> bool:
    """Whether JAX computes anywhere but on the processor."""
    return bool(jax.default_backend() != "cpu")


def fit(
    name: str,
    parameters: Parameters,
    layer: FirstLayer | None,
    samples: PlaceSamples,
    loss: Loss,
    error: Loss,
    recipe: Recipe,
    rng: np.random.Generator,
    progress: Progress,
) -> Parameters:
    """Descend `loss`, and return the parameters that had the least `error` on the validation split.

    JAX has the dense parameters, which take the concepts that `layer` does not. `layer` is left at its best too.
    """
    optimiser, is_adam = (optax.sgd if recipe.optimiser == "sgd" else optax.adam)(1.0), recipe.optimiser == "adam"
    dense_concepts, steps = len(parameters.weights[0]), recipe.steps

    @jax.jit
    def step(parameters: Parameters, state: Any, batch: MiniBatch, sums: Sums, rate: float) -> tuple[Any, ...]:
        slopes, of_sums = jax.grad(loss, (0, 2))(parameters, batch, sums)
        updates, state = optimiser.update(slopes, state)
        return optax.apply_updates(parameters, jax.tree.map(lambda update: rate * update, updates)), state, of_sums

    def dense(concepts: sparse.csr_array, dropout: float) -> Array:
        if not dense_concepts:
            return np.zeros((concepts.shape[0], 0), np.float32)
        vectors = recipe.inputs(concepts)
        if dropout:
            vectors.data *= (rng.random(vectors.nnz) >= dropout) / np.float32(1 - dropout)
        return vectors.toarray()

    def inputs(numbers: np.ndarray, dropout: float = 0) -> tuple[MiniBatch, Sums]:
        places, thetas, articles, negatives = samples.batch(numbers)
        texts = places, Texts.of_concepts(thetas, places.sequences.shape[1]), articles
        batch = MiniBatch._make([*(dense(each.concepts, dropout) for each in texts), negatives])
        return batch, layer.forward(*texts, dropout, rng) if layer else Sums._make([0.0] * len(Sums._fields))

    validate, state = jax.jit(error), optimiser.init(parameters)
    best, least, checks_since_best = (parameters, layer and (layer.weights, layer.gates)), np.inf, 0
    for done in range(1, steps + 1):
        pace = min(done / WARM_UP, 1) * (1 - (done - 1) / steps) if is_adam else 1.0
        drawn = inputs(samples.draw(min(recipe.batch, samples.count)), recipe.dropout)
        parameters, state, slopes = step(parameters, state, *drawn, pace * recipe.learning_rate)
        if layer:
            layer.backward(jax.device_get(slopes), pace)
        progress(f"Training {name}", done, steps)
        if done % STEPS_BETWEEN_CHECKS and done < steps:
            continue
        current, checks_since_best = float(validate(parameters, *inputs(samples.validation))), checks_since_best + 1
        now = parameters, layer and (layer.weights, layer.gates)
        if not np.isfinite(current) or not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(now)):
            raise TrainingError(f"{name} diverged by step {done}; lower TopicSettings.learning_rate")
        if current < least:
            best, least, checks_since_best = (parameters, deepcopy(now[1])), current, 0
        if checks_since_best == PATIENCE:
            progress(f"Training {name}", steps, steps)
            break
    if layer and best[1]:
        layer.weights, layer.gates = best[1]
    return Parameters._make([np.asarray(array) for array in arrays] for arrays in best[0])
