"""DLSA, Deep Localized Semantic Analysis (section 4.3), and the hybrid loss and the convolution of its outlook."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import sparse

from dateline.core.arrays import Floats, Rows
from dateline.core.checkpoint import State
from dateline.core.progress import Progress
from dateline.papers.lsa.evidence import Description, PlaceEvidence
from dateline.papers.lsa.features import NetworkModel
from dateline.papers.lsa.first_layer import OF_A_WORD, FirstLayer, Gates, Sums, kinds_of, stacked
from dateline.papers.lsa.inputs import KINDS, SEQUENCE, Inputs, Texts
from dateline.papers.lsa.model import Surroundings
from dateline.papers.lsa.network import Array, Parameters, decode, encode, random_parameters, squared_error, tanh
from dateline.papers.lsa.recipes import Recipe, recipe_for
from dateline.papers.lsa.samples import MiniBatch, PlaceSamples
from dateline.papers.lsa.space import TopicSpace
from dateline.papers.lsa.tables import JoinedTable, PlaceVector, entries, localized
from dateline.papers.lsa.wording import chunks

_TINY = 1e-18
_WINDOW = 3
_NO_SUMS, _NO_GATES = Sums(), Gates(np.zeros(0, np.float32), np.zeros(len(KINDS), np.float32))


class DLSA(NetworkModel):
    """Topic features come from one network, trained to put a place's own articles first.

    In the tuned recipe the network also sees words and geography, and each of those tokens is a feature itself.
    """

    features: JoinedTable
    _table_of = JoinedTable

    def __init__(self, inputs: Inputs, parameters: Parameters, recipe: Recipe, gates: Gates = _NO_GATES) -> None:
        self._inputs, self._gates, self._kind_of = inputs, gates, kinds_of([])
        super().__init__(inputs.space, inputs.evidence, parameters, recipe)

    def state(self, spaces: list[TopicSpace]) -> State:
        tokens = {"names": list(self._inputs.tokens), "gates": self._gates, "articles": self.features.tokens_state()}
        return {**super().state(spaces), "tokens": tokens}

    def load(self, state: State, around: Surroundings) -> None:
        super().load(state, around)
        self._inputs, tokens = _inputs_for(self.space, around.evidence, self._recipe), state["tokens"]
        self._inputs.tokens = {token: n for n, token in enumerate(tokens["names"])}
        self._gates, self._kind_of = Gates(*tokens["gates"]), kinds_of([])
        self.features.load_tokens(tokens["articles"], around.numbers)

    def encode(self, vectors: sparse.csr_array) -> Floats:
        return self._codes(Texts.of_concepts(vectors))

    def _codes(self, texts: Texts) -> Floats:
        """An empty text gets no features, rather than those of the biases alone."""
        weights = self.parameters.weights[0]
        x = stacked([texts], self._recipe, len(self.space.base), len(weights) - len(self.space.base))
        codes = encode(self.parameters, None, tanh, first_units(self.parameters, *x.times(weights)))
        return np.asarray(codes * (np.diff(x.texts.indptr) > 0)[:, None], np.float32)

    def _gated(self, texts: Texts) -> sparse.csr_array:
        if len(self._kind_of) < len(self._inputs.tokens):
            self._kind_of = np.append(self._kind_of, kinds_of(list(self._inputs.tokens)[len(self._kind_of) :]))
        return self._gates.applied(texts.tokens, self._kind_of)

    def _add(self, rows: Rows) -> None:
        self.space.update(rows)
        self._places.clear()  # any article may bring the first use of a place's name
        for chunk in chunks(rows):
            texts = self._inputs.articles(chunk)
            self.features.put(chunk, self._codes(texts))
            self.features.put_tokens(chunk, self._gated(texts))

    def _queries(self, descriptions: Sequence[Description]) -> list[PlaceVector]:
        places, thetas = self._inputs.places(descriptions)
        queries, gated = [], self._gated(places)
        for n, (code, theta) in enumerate(zip(self._codes(places), self.encode(thetas), strict=True)):
            tokens, weights = entries(gated, n)
            columns, ones = np.append(self._columns, len(code) + tokens), np.ones_like(weights)
            queries.append(localized(columns, np.append(code, weights), np.append(theta, ones)))
        return queries

    def _relevance(self, query: PlaceVector, rows: Rows | None) -> Floats:
        """Equation 18, over the whole catalogue. A cosine of exactly 0 marks a missing profile."""
        cosines = super()._relevance(query, None)
        relevance: Floats = np.exp(self._recipe.sharpness * cosines) * (cosines != 0)
        relevance /= relevance.sum() or 1
        return relevance if rows is None else relevance[rows]


def first_units(parameters: Parameters, units: Array, words: Array) -> Array:
    """What the sparse inputs of some texts give the first layer.

    With filters, each text also gets the most that each filter finds in any three words in a row.
    """
    if not parameters.filters or not len(words):
        return units
    xp, words = units.__array_namespace__(), words.reshape(len(units), SEQUENCE, -1)
    windows = xp.concat([words[:, n : SEQUENCE - _WINDOW + 1 + n] for n in range(_WINDOW)], axis=2)
    return units + (windows @ parameters.filters[0]).max(axis=1)


def similarities(places: Array, thetas: Array, articles: Array, *, sums: Sums) -> Array:
    """Equations 16 and 17 for every place and every article, as two matrix products."""
    products = (places * thetas**2) @ articles.T + sums.products
    lengths = ((places * thetas) ** 2).sum(axis=1) + sums.place_squares, thetas**2 @ (articles**2).T
    return products * (lengths[0][:, None] + _TINY) ** -0.5 * (lengths[1] + sums.article_squares + _TINY) ** -0.5


def _codes(parameters: Parameters, batch: MiniBatch, sums: Sums) -> tuple[Array, Array]:
    x = batch.places.__array_namespace__().concat([batch.places, batch.thetas, batch.articles])
    return x, encode(parameters, x, tanh, first_units(parameters, sums.units, sums.words))


def loss(
    parameters: Parameters, batch: MiniBatch, sums: Sums = _NO_SUMS, *, sharpness: float = 1, reconstruction: float = 0
) -> Array:
    """Equation 19, with the batch's negatives in place of all of V, plus `reconstruction` times equation 9."""
    xp, (x, codes) = batch.places.__array_namespace__(), _codes(parameters, batch, sums)
    odds = xp.exp(sharpness * similarities(*xp.split(codes, 3), sums=sums))
    ranking = -xp.log(odds.diagonal() / (odds.diagonal() + (odds * batch.negatives).sum(axis=1))).sum()
    return ranking + reconstruction * squared_error(decode(parameters, codes, tanh), x) if reconstruction else ranking


def log_rank(parameters: Parameters, batch: MiniBatch, sums: Sums) -> Array:
    """The mean logarithm of a sample's rank. Unlike the loss, it does not rise when the model only grows surer."""
    xp = batch.places.__array_namespace__()
    scores = similarities(*xp.split(_codes(parameters, batch, sums)[1], 3), sums=sums)
    return xp.log1p(((scores >= scores.diagonal()[:, None]) & batch.negatives).sum(axis=1)).mean()


def _inputs_for(space: TopicSpace, evidence: PlaceEvidence, recipe: Recipe) -> Inputs:
    return Inputs(space, evidence, tokens=recipe.tokens, sequences=recipe.convolution)


def train_dlsa(space: TopicSpace, evidence: PlaceEvidence, seed: int, progress: Progress) -> DLSA:
    """Train until the validation split's articles rank no higher."""
    from dateline.papers.lsa.training import fit, has_gpu

    settings, rng = space.settings, np.random.default_rng(seed)
    recipe = recipe_for("dlsa", settings)
    inputs = _inputs_for(space, evidence, recipe)
    samples = PlaceSamples(inputs, rng, progress, balance=recipe.balance)
    start = random_parameters([len(space.base), *recipe.layers], rng)
    # The hybrid loss must rebuild every concept, so it needs their rows of W₁ among the dense parameters. Plain descent
    # takes the same steps either way, and a GPU is quicker at the dense ones.
    is_dense = settings.reconstruction or (recipe.optimiser == "sgd" and has_gpu())
    dense, rest = np.split(start.weights[0], [len(space.base) if is_dense else 0])
    start.weights[0], start.decoder_biases[0] = dense, start.decoder_biases[0][: len(dense)]
    if recipe.convolution:
        sizes = [_WINDOW * min(OF_A_WORD, recipe.layers[0]), recipe.layers[0]]
        start = start._replace(filters=random_parameters(sizes, rng).weights)
    layer = FirstLayer(rest, list(inputs.tokens), recipe)
    objective = partial(loss, sharpness=recipe.sharpness, reconstruction=settings.reconstruction)
    parameters = fit("dlsa", start, layer, samples, objective, log_rank, recipe, rng, progress)
    parameters.weights[0] = np.vstack([parameters.weights[0], layer.weights])
    return DLSA(inputs, parameters, recipe, layer.gates)
