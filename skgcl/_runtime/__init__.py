"""What a fit takes from its machine: device, seed, precision, threads and memory."""

from skgcl._runtime._device import resolve_device, share_of_memory, with_float64
from skgcl._runtime._heap import keeping_freed_memory
from skgcl._runtime._precision import PRECISIONS, Forward, at_precision, is_available
from skgcl._runtime._seed import count_threads, draw_seed, seeded
from skgcl._runtime._workers import is_worker
from skgcl._tensors import without_autocast
