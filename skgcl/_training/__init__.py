"""The skorch net, for any loss: epochs, callbacks, checkpoints and processes."""

from skgcl._training._callbacks import KeepBestAverage
from skgcl._training._checkpoint import remove_checkpoint
from skgcl._training._net import Net, diverged
from skgcl._training._parallel import join_processes
from skgcl._training._train import check_callbacks, steering_callbacks, train
