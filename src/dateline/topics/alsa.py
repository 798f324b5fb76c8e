"""ALSA, Autoencoder-based Localized Semantic Analysis (section 4.2)."""

import numpy as np

from dateline.progress import Progress
from dateline.topics.evidence import PlaceEvidence
from dateline.topics.features import FeatureModel
from dateline.topics.network import (
    Array,
    Parameters,
    decode,
    encode,
    features,
    random_parameters,
    sigmoid,
    squared_error,
)
from dateline.topics.recipes import Recipe, recipe_for
from dateline.topics.samples import Batch, Samples
from dateline.topics.space import TopicSpace


class ALSA(FeatureModel):
    """Topic features are the innermost layer of an autoencoder with tied weights."""

    def __init__(self, space: TopicSpace, evidence: PlaceEvidence, parameters: Parameters, recipe: Recipe) -> None:
        self.parameters = parameters
        width = len(parameters.biases[-1])
        super().__init__(space, evidence, lambda x: features(parameters, sigmoid, recipe.inputs(x)), width)


def loss(parameters: Parameters, batch: Batch) -> Array:
    """Equation 9: how badly φ_l, θ_l and φ_v come back."""
    x = batch.places.__array_namespace__().concat([batch.places, batch.thetas, batch.articles])
    return squared_error(decode(parameters, encode(parameters, x, sigmoid), sigmoid), x)


def train_alsa(space: TopicSpace, evidence: PlaceEvidence, seed: int, progress: Progress) -> ALSA:
    """Train until the validation split's profiles come back no better."""
    from dateline.topics.training import fit

    settings, rng = space.settings, np.random.default_rng(seed)
    recipe = recipe_for("alsa", settings)
    samples = Samples(space, evidence, rng, progress, balance=recipe.balance, blurbs=recipe.blurbs)
    start = random_parameters([len(space.base), *settings.layers], rng)
    parameters = fit(
        "alsa", start, samples, loss=loss, error=loss, recipe=recipe, steps=settings.steps, rng=rng, progress=progress
    )
    return ALSA(space, evidence, parameters, recipe)
