"""The kinds of sample, how X becomes one of them, and the memory that they take."""

from skgcl._samples._budget import (
    GraphSize,
    Placement,
    encoded_width,
    explaining_memory,
    find_memory_hog,
    is_out_of_memory,
)
from skgcl._samples._convert import as_input, as_samples
from skgcl._samples._dates import warn_of_dates
from skgcl._samples._kinds import (
    Embeddable,
    Encoded,
    GraphSamples,
    NodeSamples,
    PairSamples,
    Samples,
)
from skgcl._samples._leaks import warn_if_labels_are_features
