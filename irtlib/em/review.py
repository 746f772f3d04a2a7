"""EM's standard errors and flags, for 2PL items that were estimated in another way."""

import numpy as np
from scipy.special import softmax

from irtlib.core.answers import Answers
from irtlib.core.responses import Responses
from irtlib.em.ability_flags import ability_flags
from irtlib.em.ability_models import TwoPL
from irtlib.em.item_prior import ItemPrior
from irtlib.em.known_items import look_up
from irtlib.em.newton import derivatives
from irtlib.em.score_levels import score_levels
from irtlib.em.standard_errors import item_covariance

# The SD of the slopes over their mean: candidates, and a weak log-normal prior on them.
SPREADS, USUAL_SPREAD, SPREAD_DOUBT = np.geomspace(0.05, 2, 40)[:, None], 0.33, 0.25
CENTRE_DOUBT = 0.1  # the mean of the slopes given is taken to be right to about this share


def review(
    responses: Responses, rows: np.ndarray, prior: ItemPrior
) -> tuple[np.ndarray, np.ndarray]:
    """The covariance [item, 2, 2] of the errors in the `rows` (a, d), and each item's flags."""
    model = TwoPL()
    none = look_up(None, responses, model.family)
    problem = model._problem(Answers(responses), score_levels(responses, none, False), none)
    problem.prior, x = prior.cautious(), problem.parameters.pack(rows, [0.0, 1.0])
    problem.lay_grid(x)
    counts = problem.e_step(x).counts
    covariance = item_covariance(problem, x, counts)[:, :2, :2]
    flags = ability_flags(problem, x, counts, reliability=1)

    # One Newton step gives each slope's posterior. Dividing out its prior leaves the likelihood.
    parameters, variance, centre = problem.parameters, covariance[:, 0, 0], prior.centre[:2]
    blocks = problem.item_blocks()
    found = [derivatives(parameters, rows[j], counts[:, j], problem.nodes, j) for j in blocks]
    gradient, complete = map(np.concatenate, zip(*found, strict=True))
    precision, slopes = problem.prior.precision(rows, parameters.kind), rows[:, 0] - centre[0]
    step = np.vecdot(covariance[:, 0], gradient - precision * (rows - centre))
    score, observed = step / variance + precision[:, 0] * slopes, 1 / variance - precision[:, 0]
    # A few answers can show no information at all, by chance. Give them their usual share.
    known = complete[:, 0, 0] - complete[:, 0, 1] ** 2 / (complete[:, 1, 1] + precision[:, 1])
    usual = known * np.clip(observed.sum() / known.sum(), 0.05, 1)
    error = _squared_errors(slopes, score + usual * slopes, usual, max(abs(centre[0]), 0.3))
    error *= variance * (usual + precision[:, 0])
    along = covariance[:, 0] / variance[:, None]  # how (a, d) move with an error in a
    added = (error - variance)[:, None, None] * along[:, :, None] * along[:, None, :]
    return covariance + added, flags


def _squared_errors(
    estimates: np.ndarray, h: np.ndarray, information: np.ndarray, unit: float
) -> np.ndarray:
    """E (a - estimate)² for slopes with the log-likelihoods h a - I a² / 2, all from their centre.

    Errors of thinly measured slopes rest on the SD tau of the slopes, which mean field puts too
    low. So average over tau by its marginal likelihood. Under the prior N(mu, tau²), a slope has
    the posterior variance v = tau² / (1 + tau² I) and mean mu + v (h - I mu), and the log marginal
    likelihood (log(v / tau²) + v (h - I mu)² - I mu²) / 2 + h mu.
    """
    tau = unit * SPREADS
    kept = 1 / (1 + tau**2 * information)  # [tau, item]
    mu = (kept @ h / (kept @ information + 1 / (CENTRE_DOUBT * unit) ** 2))[:, None]
    v, surprise = tau**2 * kept, h - information * mu
    log_marginal = (np.log(kept) + v * surprise**2 - information * mu**2) / 2 + h * mu
    log_prior = -((np.log(SPREADS[:, 0] / USUAL_SPREAD) / SPREAD_DOUBT) ** 2) / 2
    # Where the prior outweighs the answers, a small error in I would pass for evidence about tau.
    trust = (1 - 1 / (1 + (USUAL_SPREAD * unit) ** 2 * information)) ** 2
    return softmax(log_marginal @ trust + log_prior) @ (v + (mu + v * surprise - estimates) ** 2)
