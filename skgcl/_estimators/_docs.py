"""The documentation that all estimators share, written once."""

import inspect
import re

PARAMETERS = """\
n_components : int, default={n_components}
    The width of the embedding.
hidden_dim : int or "auto", default="auto"
    The width of the encoder's inner layers. Unless the table below says otherwise, this is
    `n_components` on one graph and an equal share of it on a collection, and at least 32.
n_layers : int or "auto", default="auto"
    The number of message-passing layers. On a collection, all of them add to the embedding.
encoder : str or torch.nn.Module, default="auto"
    One of "gcn", "gin", "gine", "sage", "gat" and "mlp", or a PyG module, of which a copy is
    trained. ``"auto"`` takes "gine" if there are edge attributes, and else follows the table.
activation : str, default="auto"
    One of "relu", "prelu", "rrelu", "leaky_relu", "elu", "gelu", "silu", "tanh", "identity".
encoder_norm : {{"batch", "layer", None, "auto"}}, default="auto"
    The normalisation in each layer of the encoder.
readout : {{"sum", "mean", "max", "auto"}}, default="auto"
    How a graph's nodes are pooled.
augmentation : str, Augmentor, Views or None, default="auto"
    Makes both views, as in ``"ER(0.3)+FM(0.2)"``; ``Views(a, b)`` sets them apart.
n_hops : int or "auto", default="auto"
    After training, how many more times each node's row is mixed with its neighbours'.
own_weight : float or "auto", default="auto"
    Adds a part to the embedding: the encoder's row for each node without its edges. The usual
    rows weigh 1, and the embedding spans the principal components of all parts side by side.
feature_weight : float or "auto", default="auto"
    Adds a part to the embedding: the features, propagated once and then `n_hops` more times.
feature_scaling : {{"row", "standard", None, "auto"}}, default="auto"
    Scale each node's features to length 1, or standardise each column. ``"auto"`` does the first
    for binary and for wide, mostly zero features, nothing for categories, and else the second.
scale_output : bool, default=True
    Whether the embedding is centred and scaled so that a linear model with default settings can
    follow directly. False returns the encoder's own output, with no further parts.
max_epochs : int or "auto", default="auto"
    The number of passes over the data; 0 gives the untrained encoder. With mini-batches of nodes,
    ``"auto"`` is shortened to three steps for each epoch in the table, or to one epoch.
max_steps : int, None or "auto", default="auto"
    A budget of optimiser steps, rounded up to whole epochs. Training ends at this or `max_epochs`,
    whichever comes first; if you set only one of the two, the other is lifted.
learning_rate : float or "auto", default="auto"
    The optimiser's step size.
weight_decay : float, default={weight_decay}
    The optimiser's weight decay.
batch_size : int, None or "auto", default="auto"
    The most graphs or nodes in a step, at least 2; None for all. Nodes come with a sample of their
    neighbourhood. On one graph, ``"auto"`` is 1024 if a whole step exceeds `memory_budget`, or if
    the table below names that size and the graph is large enough to gain: over 4,096 nodes for one
    layer, and four times as many for each further one.
fanout : int, list of int, None or "auto", default="auto"
    In mini-batches of nodes, how many neighbours a node draws, or that for each hop; None for all.
    ``"auto"`` is 32 for one hop, 14 for two and 6 for three.
patience : int or None, default={patience}
    Stop after this many epochs without a lower loss, and end on the best epoch's weights. None
    never stops early and keeps the last weights.
transductive : bool, default=True
    Given some nodes of a graph, whether to train on all of it or only on their subgraph. Labels
    are never used.
device : str or torch.device, default="auto"
    ``"cpu"``, ``"cuda"``, ``"cuda:N"``, or ``"auto"`` for a GPU if there is one.
memory_budget : float or "auto", default="auto"
    The gigabytes of working memory beyond which one graph is handled in pieces. ``"auto"`` is 2 on
    the CPU, and half of a GPU's memory.
precision : {{"float32", "tf32", "bfloat16"}}, default="float32"
    The arithmetic of the networks' products in training. Weights and the loss stay in float32.
data_parallel : bool, default=False
    Whether the processes that ``torchrun`` started share this fit, each taking part of a batch.
random_state : int, RandomState or None, default=None
    An integer makes the fit repeatable, and lets equal fits on one ``Graph`` train only once.
memory : str, path or joblib.Memory, optional
    Where to store fits, so that other processes and later runs reuse them.
checkpoint : str or path, optional
    A folder in which a fit keeps its state between epochs. If it is killed, the same fit resumes
    from there and ends as an unbroken one would. A fit that ends removes its file.
callbacks : list of skorch callbacks, optional
    They see the loss as ``"train_loss"``. An ``LRScheduler`` replaces the method's own schedule.
verbose : bool or int, default=False
    Whether to show a progress bar."""

TRAINING_ATTRIBUTES = """\
history_ : skorch.history.History
    A dict for each epoch; ``history_[:, "train_loss"]`` is the loss curve.
n_iter_ : int
    The number of epochs that ran."""

ATTRIBUTES = """\
encoder_ : torch.nn.Module
    The fitted encoder, in evaluation mode.
settings_ : dict
    The values in force for the parameters that accept ``"auto"``.
device_ : str
    The device in use.
n_features_in_ : int
    The number of node features, 0 for a graph without any.
feature_names_in_ : ndarray of str
    The names of those features, if they had any."""


def fill_docstring(
    docstring: str,
    defaults: dict[str, object],
    for_nodes: dict[str, object],
    for_graphs: dict[str, object],
) -> str:
    """Expand the markers in braces. A parameter that the docstring describes is not repeated."""
    docstring = inspect.cleandoc(docstring)
    undocumented = [name for name in defaults if f"\n{name} : " not in docstring]
    sections = {
        "{parameters}": _entries(PARAMETERS, undocumented).format(**defaults),
        "{attributes}": ATTRIBUTES,
        "{training_attributes}": TRAINING_ATTRIBUTES,
        "{recipe}": _recipe_table(for_nodes, for_graphs),
    }
    for marker, text in sections.items():
        docstring = docstring.replace(marker, text)
    return docstring


def _entries(text: str, names: list[str]) -> str:
    entries = re.split(r"\n(?=\w)", text)
    return "\n".join(entry for entry in entries if entry.split(" ")[0] in names)


def _recipe_table(for_nodes: dict[str, object], for_graphs: dict[str, object]) -> str:
    rows = [("parameter", "one graph", "a collection")]
    for name, value in for_nodes.items():
        if value or for_graphs[name]:
            rows.append((name, repr(value), repr(for_graphs[name])))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    header, *body = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    rule = "  ".join("=" * width for width in widths)
    return "\n".join(['``"auto"`` stands for:', "", rule, header, rule, *body, rule])
