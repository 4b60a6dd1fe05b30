"""What a fit takes from its machine: device, seed, precision, threads and memory."""

from skgcl._runtime._device import resolve_device
from skgcl._runtime._heap import keeping_freed_memory
from skgcl._runtime._precision import (
    PRECISIONS,
    Forward,
    at_precision,
    is_available,
    without_autocast,
)
from skgcl._runtime._seed import draw_seed, seeded
