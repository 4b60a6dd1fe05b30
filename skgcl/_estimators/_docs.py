"""The documentation that all estimators share, written once."""

import inspect
import itertools
import re
import textwrap
from dataclasses import fields
from typing import Any

from skgcl._utils.catalog import ESTIMATOR_NAMES

# A method's own parameters join the first group.
_GROUPS = {
    "Design": """\
augmentation : str, Augmentor, Views or None
    How the graph is disturbed to make the two copies, or views, that training compares.
    ``"ER(0.3)+FM(0.2)"`` removes 30% of the edges and masks 20% of the features. ``Views(a,
    b)`` gives each view its own.""",
    "Network": """\
n_components : int
    The number of columns in the embedding.
encoder : str or torch.nn.Module
    One of "gcn", "gin", "gine", "sage", "gat" and "mlp", or a PyG module, of which a copy is
    trained. ``"auto"`` takes "gine" if there are edge attributes, and else follows the table.
n_layers : int or "auto"
    The number of message-passing layers. On a collection, all of them add to the embedding.
hidden_dim : int or "auto"
    The width of the encoder's inner layers. Unless the table below says otherwise, this is
    `n_components` on one graph and an equal share of it on a collection, and at least 32.
activation : str
    One of "relu", "prelu", "rrelu", "leaky_relu", "elu", "gelu", "silu", "tanh", "identity".
encoder_norm : {"batch", "layer", None, "auto"}
    The normalisation in each layer of the encoder.
readout : {"sum", "mean", "max", "auto"}
    How the embeddings of a graph's nodes are combined into one for the graph.""",
    "Input": """\
feature_scaling : {"row", "standard", None, "auto"}
    Scale each node's features to length 1, or standardise each column. ``"auto"`` does the first
    for binary and for wide, mostly zero features, nothing for categories, and else the second.
structure : {"communities", "roles", "both", "degree", "auto"}
    Features made from the edges alone. "communities" says where a node lies in the fitted
    graph, and "roles" describes its degree and its neighbours'. "degree" is roles for a graph
    without features, and else nothing. ``"auto"`` is "both" without features, and "roles" for a
    collection or with ``transductive=False``.
edge_scaling : {"log", None, "auto"}
    "log", which ``"auto"`` stands for, divides the edge weights by their median in :meth:`fit`, and
    compresses them by a logarithm on either side. None takes them as they are.
relations : bool or "auto"
    Whether types, directions and signs are kept apart, and each node's events are summarised.
    ``"auto"`` does so if the graph has any. With False, messages pass only from source to target.
text_encoder : transformer, "tfidf", None or "auto"
    Turns a column of text into numbers, and is cloned and fitted for each. ``"auto"`` is TF-IDF
    of words. None treats texts as categories, of which a column keeps 256.
transductive : bool
    Given some nodes of a graph, whether to train on all of it or only on their subgraph, with
    the nodes of any type that X lacks. Labels are never used.""",
    "Output": """\
n_hops : int or "auto"
    After training, how many more times each node's embedding is averaged with its neighbours'.
own_weight : float or "auto"
    How much a node counts on its own: the weight of the encoder's output without any edges.
    This and each further ``_weight`` adds a block of columns beside the encoder's usual output,
    which weighs 1. The embedding is the principal components of all blocks, and 0 leaves one
    out.
feature_weight : float or "auto"
    The weight of the features, averaged over the neighbours once and then `n_hops` more times.
hop_weight : float or "auto"
    The weight of the features and the neighbours' means at four distances, side by side. This
    helps where neighbours are unlike. Without features, roles take their place.
structure_weight : float or "auto"
    The weight of a node's position in the graph, its communities. On a collection, that of a
    graph's counts of small substructures, its Weisfeiler-Lehman subtrees.
profile_weight : float or "auto"
    With `relations`, the weight of a node's statistics of its own edges: their counts by type,
    and their weights, times and attributes.
recency_weight : float or "auto"
    If the edges have times, the weight of the counts, sums and means of a node's recent events,
    and of its recent partners'.
input_weight : float or "auto"
    On one graph, the weight of a node's own features, which training does not touch. If they
    are few they go through a random layer, so that a linear model can learn non-linear effects.
kernel_weight : float or "auto"
    On one graph, the weight of a Gaussian kernel on the nodes' features, degrees and
    neighbours' means. It lets a linear model learn non-linear effects of a table's columns, as
    trees do. In ``GCL``, ``"auto"`` is 2.5 for up to 128 features, and 0 if `input_weight` is
    set.
descriptor_weight : float or "auto"
    For molecules, the weight of their similarity by RDKit's descriptors. 0 turns them off, and
    saves time.
graph_feature_weight : float or "auto"
    If a ``Graphs`` has ``features``, the weight of those columns.
subtree_kernel : {"weighted", "minmax", "linear", "auto"}
    How a collection's subtree counts are compared. ``"minmax"`` is the Tanimoto kernel.
    ``"weighted"`` gives rare subtrees more weight in it, and adds the smallest subtrees' counts.
    ``"linear"`` multiplies the counts' logarithms.
half_lives : list or "auto"
    The ages at which an event counts half among the recent ones, as in ``["7D", "90D"]``.
    ``"auto"`` takes four to six, from a typical gap between a node's events to half of the
    history.
scale_output : bool
    Whether the embedding is centred and scaled so that a linear model with default settings can
    follow directly. False returns the encoder's own output, with no further blocks.""",
    "Training": """\
max_epochs : float or "auto"
    The number of passes over the data; 0 gives the untrained encoder, and a fraction cuts the last
    pass short. With mini-batches of nodes, ``"auto"`` is shortened to three steps for each epoch in
    the table, or to one epoch.
max_steps : int, None or "auto"
    The most updates of the network, rounded up to whole epochs. Training ends at this or
    `max_epochs`, whichever comes first. If you set only one of the two, the other does not
    apply.
learning_rate : float or "auto"
    The optimiser's step size.
weight_decay : float
    The optimiser's weight decay.
batch_size : int, None or "auto"
    The most graphs or nodes in a step, at least 2; None for all. Nodes come with a sample of their
    neighbourhood. On one graph, ``"auto"`` is 1024 if a whole step exceeds `memory_budget`, or if
    the table below names that size and the graph is large enough to gain: over 4,096 nodes for one
    layer, and four times as many for each further one.
fanout : int, list of int, None or "auto"
    In mini-batches of nodes, how many neighbours a node draws, or that for each hop; None for all.
    ``"auto"`` is 32 for one hop, 14 for two and 6 for three.
patience : int or None
    Stop after this many epochs without a lower loss, and end on the best epoch's weights. None
    never stops early and keeps the last weights.
warm_start : bool
    Whether a fit continues the last one, as on a later state of its graph, so that the
    embeddings stay close to where they were. It trains for a tenth of the epochs at a tenth of
    the learning rate, and learns no new categories or words.
random_state : int, RandomState or None
    An integer makes the fit repeatable, and lets equal fits on one ``Graph`` train only once.""",
    "Running": """\
device : str or torch.device
    ``"cpu"``, ``"cuda"``, ``"cuda:N"``, ``"mps"``, or ``"auto"`` for a CUDA device if one works.
memory_budget : float or "auto"
    The gigabytes of working memory beyond which one graph is handled in pieces. ``"auto"`` is 2 on
    the CPU, and half of a GPU's memory.
precision : {"float32", "tf32", "bfloat16"}
    The arithmetic of the networks' matrix products in training. Weights and the loss stay in
    float32.
data_parallel : bool
    Whether the processes that ``torchrun`` started share this fit, each taking some of a batch.
memory : str, path or joblib.Memory
    Where to store fits, so that other processes and later runs reuse them.
checkpoint : str or path
    A folder in which a fit keeps its state between epochs. If it is killed, the same fit resumes
    from there and ends as an unbroken one would. A fit that ends removes its file.
callbacks : list of skorch callbacks
    They see the loss as ``"train_loss"``. An ``LRScheduler`` replaces the method's own schedule.
verbose : bool or int
    Whether to show a progress bar.""",
}

_TRAINING_ATTRIBUTES = """\
history_ : skorch.history.History
    A dict for each epoch; ``history_[:, "train_loss"]`` is the loss curve.
n_iter_ : int
    The number of epochs that ran."""

_ATTRIBUTES = """\
encoder_ : torch.nn.Module
    The fitted encoder, in evaluation mode.
settings_ : dict
    The values that were used for the parameters that accept ``"auto"``.
device_ : str
    The device in use.
n_features_in_ : int
    The number of node features, 0 for a graph without any.
feature_names_in_ : ndarray of str
    The names of those features, if they had any."""

_EXAMPLE = """\
>>> import networkx as nx
>>> from skgcl import {0}
>>> {0}(n_components=16, max_epochs=10).fit_transform(nx.les_miserables_graph()).shape
(77, 16)"""


def group_parameters(names: list[str]) -> dict[str, list[str]]:
    """Sort an estimator's parameters into groups, in the order in which they are shown."""
    groups = {title: [n for n in _entries(text) if n in names] for title, text in _GROUPS.items()}
    groups["Design"] += [name for name in names if name not in itertools.chain(*groups.values())]
    return {title: members for title, members in groups.items() if members}


def complete_docstring(cls: Any, docstring: str, groups: dict[str, list[str]]) -> str:
    """Add the shared parameters, all defaults, the attributes and the table of "auto"."""
    intro, *pieces = re.split(r"\n\n(\w+)\n-+\n", inspect.cleandoc(docstring))
    own = dict(zip(pieces[::2], pieces[1::2], strict=True))
    known = getattr(cls, "_parameter_docs", None) or _entries("\n".join(_GROUPS.values()))
    cls._parameter_docs = known = known | _entries(own.pop("Parameters", ""))
    defaults, entries = {each.name: each.default for each in fields(cls)}, []
    for name in itertools.chain(*groups.values()):
        head, *body = known.get(name, f"{name} : object").split("\n")
        entries += [f"{head.split(', default=')[0]}, default={defaults[name]!r}", *body]
    overview = (f"- {title}: {', '.join(names)}" for title, names in groups.items())
    overview = (textwrap.fill(line, 96, subsequent_indent="  ") for line in overview)
    if cls.__name__ in ESTIMATOR_NAMES:
        own.setdefault("Examples", _EXAMPLE.format(cls.__name__))
    attributes = [_ATTRIBUTES, *[_TRAINING_ATTRIBUTES] * hasattr(cls, "history_")]
    sections = {
        "Parameters": "\n".join(entries),
        "Attributes": "\n".join([*attributes, own.pop("Attributes", "")]),
        "Notes": f"{_table(cls, defaults)}\n\n{own.pop('Notes', '')}",
    } | own
    texts = (f"{title}\n{'-' * len(title)}\n{text.strip()}" for title, text in sections.items())
    return "\n\n".join([intro, "The parameters, in groups:", "\n".join(overview), *texts])


def _entries(text: str) -> dict[str, str]:
    return {entry.split(" ")[0]: entry for entry in re.split(r"\n(?=\w)", text)}


def _table(cls: Any, defaults: dict[str, Any]) -> str:
    rows = [("parameter", "one graph", "a collection")]
    for name, value in vars(cls.for_nodes).items():
        if defaults.get(name) == "auto" and ((other := getattr(cls.for_graphs, name)) or value):
            rows.append((name, repr(value), repr(other)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    header, *body = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    rule = "  ".join("=" * width for width in widths)
    return "\n".join(['``"auto"`` stands for:', "", rule, header, rule, *body, rule])
