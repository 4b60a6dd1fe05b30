"""Tune GRACE and its classifier with Optuna, on the handwritten digits' neighbour graph.

pip install optuna && python examples/optuna_search.py
"""

import argparse

import numpy as np
import optuna
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline

from skgcl import GRACE
from skgcl.augment import Compose, EdgeRemoving, FeatureMasking
from skgcl.preprocessing import KNNGraph

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--trials", type=int, default=20)
parser.add_argument("--max-epochs", type=int, default=50)
arguments = parser.parse_args()

pixels, y = load_digits(return_X_y=True)
nodes = KNNGraph().fit_transform(pixels)
train, test = train_test_split(np.arange(len(y)), train_size=200, stratify=y, random_state=0)


def pipeline(trial: optuna.trial.BaseTrial) -> Pipeline:
    edges = EdgeRemoving(trial.suggest_float("edge_rate", 0, 0.7))
    features = FeatureMasking(trial.suggest_float("feature_rate", 0, 0.5))
    grace = GRACE(
        n_components=64,
        augmentation=Compose([edges, features]),
        tau=trial.suggest_float("tau", 0.1, 1, log=True),
        max_epochs=arguments.max_epochs,
        random_state=0,  # With an integer, all folds of a trial share one training.
    )
    strength = trial.suggest_float("C", 0.1, 100, log=True)
    return make_pipeline(grace, LogisticRegression(C=strength, max_iter=1000))


def accuracy(trial: optuna.Trial) -> float:
    return cross_val_score(pipeline(trial), nodes[train], y[train], error_score="raise").mean()


study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
study.optimize(accuracy, n_trials=arguments.trials)

best = pipeline(study.best_trial).fit(nodes[train], y[train])
print("Best:", ", ".join(f"{name}={value:.2f}" for name, value in study.best_params.items()))
print(f"Accuracy on the test nodes: {best.score(nodes[test], y[test]):.3f}")
