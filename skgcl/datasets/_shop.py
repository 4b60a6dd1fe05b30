"""A made-up shop, to try things on."""

import numpy as np
import pandas as pd

from skgcl._runtime import draw_seed
from skgcl._utils.part import check_count
from skgcl._utils.typing import Seed

# A customer has one taste. Each has its goods, which come in five kinds.
_TASTES = (
    ("tea, teapot, mug, strainer, kettle, tray", "green, black, mint, jasmine, lemon"),
    ("seeds, bulbs, pot, soil, trowel, gloves", "rose, tulip, herb, cactus, lily"),
    ("tin, mix, icing, cutter, book, sprinkles", "cake, bread, muffin, cookie, tart"),
    ("tent, boots, lamp, stove, map, jacket", "alpine, desert, forest, arctic, river"),
)
_N_KINDS, _N_GOODS, _N_DAYS = 5, 6, 366
_TOWNS = ("Bern", "Graz", "Lyon", "Oslo")


def make_shop(
    n_customers: int = 600, *, random_state: Seed = 0
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Generate a year of a small shop, as four tables. Nothing is downloaded.

    Each customer has one of four tastes, which no column shows. It decides most of their friends
    and orders and, together with age, whether they subscribe. Some stop ordering during the year.

    Parameters
    ----------
    n_customers : int, default=600
        How many customers there are. There are always 120 products.
    random_state : int, RandomState or None, default=0
        Seeds all tables.

    Returns
    -------
    customers : DataFrame
        ``customer``, ``age``, ``town``, and the label ``subscribed``.
    friends : DataFrame
        ``source`` and ``target``, two customers.
    products : DataFrame
        ``product``, ``title`` and ``price``.
    orders : DataFrame
        ``customer``, ``product``, ``date`` and ``quantity``, sorted by date.

    Examples
    --------
    >>> from skgcl.datasets import make_shop
    >>> customers, friends, products, orders = make_shop()
    >>> list(orders)
    ['customer', 'product', 'date', 'quantity']
    """
    check_count("n_customers", n_customers, 2 * len(_TASTES))
    random = np.random.RandomState(draw_seed(random_state))
    ids, tastes = 1001 + np.arange(n_customers), random.permutation(n_customers) % len(_TASTES)
    ages = random.randint(18, 80, n_customers)
    appeal = np.where(tastes < 2, 2, -2) + (ages - 49) / 8 + random.logistic(size=n_customers) / 2
    towns = random.choice(_TOWNS, n_customers)
    customers = pd.DataFrame(
        {"customer": ids, "age": ages, "town": towns, "subscribed": appeal > 0}
    )
    titles = [
        f"{kind} {good}"
        for goods, kinds in _TASTES
        for kind in kinds.split(", ")
        for good in goods.split(", ")
    ]
    prices = random.lognormal(2.3, 0.6, len(titles)).round(2)
    products = pd.DataFrame(
        {"product": 1 + np.arange(len(titles)), "title": titles, "price": prices}
    )
    return customers, _friends(ids, tastes, random), products, _orders(ids, tastes, random)


def _friends(ids: np.ndarray, tastes: np.ndarray, random: np.random.RandomState) -> pd.DataFrame:
    ends = np.sort(random.randint(len(ids), size=(2, 14 * len(ids))), axis=0)
    is_kept = (tastes[ends[0]] == tastes[ends[1]]) | (random.rand(ends.shape[1]) < 0.04)
    ends = np.unique(ends[:, is_kept & (ends[0] != ends[1])], axis=1)
    return pd.DataFrame(ids[ends.T], columns=["source", "target"])


def _orders(ids: np.ndarray, tastes: np.ndarray, random: np.random.RandomState) -> pd.DataFrame:
    last_days = np.minimum(random.uniform(60, 2 * _N_DAYS, len(ids)), _N_DAYS)
    counts = 1 + random.poisson(last_days * random.lognormal(-3.2, 0.4, len(ids)))
    buyers, favourites = (
        np.repeat(np.arange(len(ids)), counts),
        random.randint(_N_KINDS, size=len(ids)),
    )

    def mostly(own: np.ndarray, share: float, n_choices: int) -> np.ndarray:
        others = random.randint(n_choices, size=len(buyers))
        return np.where(random.rand(len(buyers)) < share, own[buyers], others)

    kinds = _N_KINDS * mostly(tastes, 0.8, len(_TASTES)) + mostly(favourites, 0.5, _N_KINDS)
    days = (last_days[buyers] * random.rand(len(buyers))).astype(int)
    orders = {
        "customer": ids[buyers],
        "product": 1 + _N_GOODS * kinds + random.randint(_N_GOODS, size=len(buyers)),
        "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"),
        "quantity": random.geometric(0.6, len(buyers)),
    }
    return pd.DataFrame(orders).sort_values("date", kind="stable", ignore_index=True)
