"""Fine-tuning, beside the frozen probe, no pre-training, a forest and Chemprop.

    python examples/benchmarks/fine_tuning.py ESOL minesweeper --share 0.8 --data-home DIR

All see the same training labels and are scored on a test tenth. --share 0 takes the set's own
splits. Chemprop runs on molecules if it is installed, and it alone also sees the validation tenth.
"""

import argparse
import importlib.util
import logging
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import accuracy_score, roc_auc_score, root_mean_squared_error

from skgcl import GCL, FineTunedClassifier, FineTunedRegressor, Nodes
from skgcl.datasets import load_dataset
from skgcl.evaluation import random_split

METRICS = {"accuracy": accuracy_score, "roc_auc": roc_auc_score, "rmse": root_mean_squared_error}


def ours(data: Any, split: Any, seed: int, estimator: Any = None, **params: Any) -> np.ndarray:
    cls = FineTunedRegressor if data.metric == "rmse" else FineTunedClassifier
    model = cls(estimator, random_state=seed, **params).fit(
        data.X[split.train], data.y[split.train]
    )
    X = data.X[split.test]
    return model.predict_proba(X)[:, 1] if data.metric == "roc_auc" else model.predict(X)


def forest(data: Any, split: Any, seed: int) -> np.ndarray:
    from rdkit import Chem
    from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

    count = GetMorganGenerator(radius=2).GetCountFingerprintAsNumPy
    counts = np.array([count(Chem.MolFromSmiles(each)) for each in data.smiles])
    model = RandomForestRegressor(300, max_features=0.3, n_jobs=-1, random_state=seed)
    return model.fit(counts[split.train], data.y[split.train]).predict(counts[split.test])


def chemprop(data: Any, split: Any, seed: int) -> np.ndarray:
    """Train its default network for 50 epochs, and keep the best on the validation part."""
    import tempfile

    import lightning
    from chemprop import data as molecules, models, nn

    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    lightning.seed_everything(seed, verbose=False)
    points = list(map(molecules.MoleculeDatapoint.from_smi, data.smiles, data.y[:, None]))
    train, valid, test = (molecules.MoleculeDataset([points[i] for i in part]) for part in split)
    valid.normalize_targets(scaler := train.normalize_targets())
    train.cache = valid.cache = True
    head = nn.RegressionFFN(output_transform=nn.UnscaleTransform.from_standard_scaler(scaler))
    model = models.MPNN(nn.BondMessagePassing(), nn.NormAggregation(), head)
    ordered = partial(molecules.build_dataloader, shuffle=False)
    with tempfile.TemporaryDirectory() as folder:
        best = lightning.pytorch.callbacks.ModelCheckpoint(folder, monitor="val_loss")
        quiet = dict.fromkeys(["logger", "enable_progress_bar", "enable_model_summary"], False)
        trainer = lightning.Trainer(max_epochs=50, callbacks=[best], **quiet)
        trainer.fit(model, molecules.build_dataloader(train), ordered(valid))
        model = models.MPNN.load_from_checkpoint(best.best_model_path)
    return np.concatenate(trainer.predict(model, ordered(test))).ravel()


def contenders(data: Any) -> dict[str, Callable[..., np.ndarray]]:
    named: dict[str, Any] = {"fine-tuned": ours, "frozen probe": partial(ours, max_epochs=0)}
    if not isinstance(data.X, Nodes) or data.metric == "roc_auc":
        named["no pre-training"] = partial(ours, estimator=GCL(max_epochs=0))
    if data.metric == "rmse":
        named["forest"] = forest
        named |= {"Chemprop": chemprop} if importlib.util.find_spec("chemprop") else {}
    return named


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("datasets", nargs="+", help="names that load_dataset knows")
    parser.add_argument("--share", type=float, default=0.8, help="of the labels, to train on")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--data-home", help="by default $SKGCL_DATA, or a cache folder")
    arguments = parser.parse_args()
    for name in arguments.datasets:
        data, rows = load_dataset(name, arguments.data_home), []
        splits = data.splits
        if arguments.share:
            splits = random_split(len(data.X), train_size=arguments.share, test_size=0.1)
        for seed in range(arguments.splits):
            for method, predict in contenders(data).items():
                start, split = time.perf_counter(), splits[seed]
                score = METRICS[data.metric](data.y[split.test], predict(data, split, seed))
                rows.append({"method": method, "score": score, "s": time.perf_counter() - start})
        means = pd.DataFrame(rows).groupby("method", sort=False).mean()
        print(name, arguments.share, means.round({"score": 4, "s": 0}), sep="\n", flush=True)


if __name__ == "__main__":
    main()
