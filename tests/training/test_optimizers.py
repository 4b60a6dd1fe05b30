import pytest
import torch

from skgcl._training._optimizers import for_device


@pytest.mark.parametrize("plain", [torch.optim.Adam, torch.optim.AdamW])
def test_the_cpu_s_optimisers_take_torch_s_steps_with_torch_s_state(plain):
    def trained(cls):
        weights, unused = (torch.nn.Parameter(torch.linspace(-1, 2, 7)) for _ in range(2))
        optimizer = cls([weights, unused], lr=0.1, weight_decay=0.3, fused=True)
        for _ in range(4):
            optimizer.zero_grad()
            optimizer.step(lambda: (weights**3).sum().backward())
        return weights, unused, optimizer.state_dict()["state"]

    ours = for_device(plain, torch.device("cpu"))
    assert ours is not plain
    torch.testing.assert_close(trained(ours), trained(plain), rtol=0, atol=0)
    assert for_device(plain, torch.device("cuda")) is plain
