"""Two gloo processes on loopback, against one process."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch.testing import assert_close

from skgcl import GRACE
from tests.helpers import quick
from tests.training.parallel_fits import EXACT, first_gradient


@pytest.mark.skipif(os.name != "posix", reason="finds the loopback interface as the first")
@pytest.mark.integration
def test_two_processes_train_as_one_does(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    loopback = ["--master-addr=127.0.0.1", f"--master-port={port}"]
    subprocess.run(
        [*torchrun, *loopback, "-m", "tests.training.parallel_fits", str(tmp_path)],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1]},
        timeout=300,
        check=True,
    )
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in (0, 1))
    assert "Process 1 has other data" in first.pop("other data") == second.pop("other data")
    assert_close(first, second, rtol=0, atol=0)
    assert torch.equal(first["resumed"], first["unbroken"])
    for name in EXACT:
        alone = first_gradient(name)
        assert (first[name] - alone).norm() < 1e-3 * alone.norm(), name


def test_a_lone_process_is_told_about_torchrun(graph):
    with pytest.raises(ValueError, match="Start the script with torchrun"):
        quick(GRACE, data_parallel=True).fit(graph)
