import numpy as np
import pytest
import torch
from torch import nn

from skgcl import GCL, GRACE
from skgcl._runtime._precision import at_precision
from skgcl.objectives import InfoNCELoss, Objective
from tests.helpers import molecules, quick

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]


@pytest.mark.parametrize("device", DEVICES)
def test_bfloat16_trains_nearly_as_float32_does(method, samples, device):
    X, _ = samples
    exact, coarse = (
        quick(method, precision=name, device=device).fit(X) for name in ("float32", "bfloat16")
    )
    losses = [model.history_[0, "train_loss"] for model in (exact, coarse)]
    assert losses[1] == pytest.approx(losses[0], rel=0.05, abs=0.02)
    assert {weight.dtype for weight in coarse.encoder_.parameters()} == {torch.float32}


@pytest.mark.parametrize("encoder", ["gine", "gat", "sage"])
@pytest.mark.filterwarnings("ignore:The edge attributes are not used")
def test_the_loss_stays_in_float32(encoder):
    seen = set()

    class Spy(InfoNCELoss):
        def forward(self, first, second):
            seen.add((first.dtype, (first @ second.T).dtype))
            return super().forward(first, second)

    model = quick(GCL, objective=Spy(), encoder=encoder, precision="bfloat16")
    assert np.isfinite(model.fit_transform(molecules())).all()
    assert seen == {(torch.float32, torch.float32)}


@pytest.mark.parametrize("is_the_user_s_on", [False, True])
def test_tf32_is_on_in_the_network_off_in_the_loss_and_put_back(is_the_user_s_on):
    seen, matmul = [], torch.backends.cuda.matmul
    name, on = (
        ("fp32_precision", "tf32") if hasattr(matmul, "fp32_precision") else ("allow_tf32", True)
    )

    class Spy(nn.Module):
        def forward(self, rows):
            seen.append(getattr(matmul, name) == on)
            rows = rows * 2
            rows.register_hook(lambda _: seen.append(getattr(matmul, name) == on))
            return rows * 2

    class Loss(Spy, Objective):
        pass

    default = getattr(matmul, name)
    setattr(matmul, name, before := on if is_the_user_s_on else default)
    try:
        with at_precision("tf32", nn.Sequential(Spy(), Loss()), torch.device("cpu")) as forward:
            forward(torch.ones(1, requires_grad=True)).backward()
        assert getattr(matmul, name) == before
    finally:
        setattr(matmul, name, default)
    assert seen == [True, False, False, True]
    assert torch.get_float32_matmul_precision() == "highest"


def test_tf32_is_idle_on_the_cpu(graph):
    with pytest.warns(UserWarning, match="precision='tf32' has no effect"):
        quick(GRACE, precision="tf32").fit(graph)
