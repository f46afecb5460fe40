"""Why an event scored as it did, symbol by symbol."""

from itertools import pairwise

from urnstream.state.arrays import Ids
from urnstream.state.posterior.predictor import Predictor
from urnstream.state.posterior.prior import Theta
from urnstream.state.results import TokenScore
from urnstream.state.scoring.symbols import predict_symbols
from urnstream.state.text.tokens import Tokens

_EVEN_ODDS = 1.0  # bits: at this or less, nothing else was likelier


def explain(predictor: Predictor, tokens: Tokens, asked_theta: Theta) -> list[list[TokenScore]]:
    symbols = predict_symbols(predictor, tokens, asked_theta, learn=False)
    theta = predictor.theta(asked_theta) if symbols.paths is None else 0
    vocabulary, paths = predictor.counts.vocabulary, symbols.paths
    favourites: dict[bytes | None, str | None] = {}

    def favourite(context: Ids | None) -> str | None:
        key = None if context is None else context.tobytes()
        if key not in favourites:
            ids, _ = predictor.likeliest(context, theta, 1)
            favourites[key] = vocabulary.shown(ids)[0] if len(ids) else None
        return favourites[key]

    end = [] if paths is None else [""]
    columns = zip(
        [token for event in tokens.lists() for token in event + end],
        symbols.bits.tolist(),
        vocabulary.counts[symbols.ids].tolist(),
        symbols.mixture.matched.tolist(),
        strict=True,
    )
    scores = []
    for place, (token, bits, count, matched) in enumerate(columns):
        context = None if paths is None else paths.contexts[:, place]
        expected = token if bits <= _EVEN_ODDS else favourite(context)
        instead = None if expected == token else expected
        scores.append(TokenScore(token, bits, count, max(matched - 1, 0), instead))
    return [scores[first:stop] for first, stop in pairwise([0, *symbols.ends.tolist()])]
