"""How ALSA and DLSA are trained: as the paper says, or in the way that works."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from scipy import sparse

from dateline.settings import TopicSettings
from dateline.text.corpus import unit_rows


@dataclass(frozen=True, slots=True, kw_only=True)
class Recipe:
    """The defaults are the paper's."""

    optimiser: Literal["sgd", "adam"] = "sgd"
    learning_rate: float = 1e-4
    batch: int = 256
    steps: int = 1_000
    layers: Sequence[int] = (1_024, 512, 256)
    tokens: bool = False
    """Whether DLSA sees words and geography."""
    convolution: bool = False
    length: float | None = None
    """The length to which a network's input is scaled. None makes it a probability distribution."""
    sharpness: float = 1
    """Multiplies the cosine in equation 18."""
    dropout: float = 0
    balance: float = 0
    """See `PlaceSamples`."""
    centred: bool = False
    """Whether ALSA descends in the coordinates of `alsa.uncentred`."""

    def inputs(self, vectors: sparse.csr_array) -> sparse.csr_array:
        """Profiles as a network takes them."""
        if self.length is not None:
            return unit_rows(vectors, self.length)
        return unit_rows(vectors, order=1)


_TUNED = {
    "alsa": Recipe(optimiser="adam", learning_rate=1e-3, batch=64, length=3, balance=0.7, centred=True),
    "dlsa": Recipe(
        optimiser="adam",
        learning_rate=1e-3,
        steps=600,
        layers=(256,),
        tokens=True,
        length=10,
        sharpness=25,
        dropout=0.7,
        balance=0.4,
    ),
}


def recipe_for(model: str, settings: TopicSettings) -> Recipe:
    """The recipe that the settings ask for."""
    recipe = _TUNED[model] if settings.recipe == "tuned" else Recipe()
    if model == "dlsa" and settings.convolution:
        recipe = replace(recipe, tokens=True, convolution=True)
    rate = recipe.learning_rate if settings.learning_rate is None else settings.learning_rate
    return replace(
        recipe, learning_rate=rate, layers=settings.layers or recipe.layers, steps=settings.steps or recipe.steps
    )
