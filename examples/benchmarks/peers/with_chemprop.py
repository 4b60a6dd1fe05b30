"""Chemprop's network with its command's defaults: 50 epochs, and the best on a held-out tenth."""

import tempfile

import numpy as np
import torch
from chemprop import data, models, nn
from lightning import pytorch as lightning
from sklearn.model_selection import train_test_split


def dataset(smiles: np.ndarray, y: np.ndarray) -> data.MoleculeDataset:
    return data.MoleculeDataset([*map(data.MoleculeDatapoint.from_smi, smiles, y[:, None])])


def network(smiles: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    torch.manual_seed(0)
    parts = train_test_split(smiles, y, test_size=0.1, random_state=0)
    train, valid = dataset(*parts[::2]), dataset(*parts[1::2])
    valid.normalize_targets(scaler := train.normalize_targets())
    train.cache = valid.cache = True
    head = nn.RegressionFFN(output_transform=nn.UnscaleTransform.from_standard_scaler(scaler))
    model = models.MPNN(nn.BondMessagePassing(), nn.NormAggregation(), head)
    with tempfile.TemporaryDirectory() as folder:
        best = lightning.callbacks.ModelCheckpoint(folder, monitor="val_loss")
        quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
        trainer = lightning.Trainer(accelerator="cpu", max_epochs=50, callbacks=[best], **quiet)
        trainer.fit(
            model, data.build_dataloader(train), data.build_dataloader(valid, shuffle=False)
        )
        model = models.MPNN.load_from_checkpoint(best.best_model_path)
    asked = data.build_dataloader(dataset(new, np.zeros(len(new))), shuffle=False)
    return torch.cat(trainer.predict(model, asked)).numpy()[:, 0]
