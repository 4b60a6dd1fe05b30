"""The hash that names a checkpoint, which has to stay the same from release to release.

It is joblib's, which takes in each class's path and fields. These are given to it as they were
first released.
"""

import copyreg
import pickle
from typing import Any

from joblib.hashing import NumpyHasher

from skgcl._columns import Table, from_tensor
from skgcl._graph import GraphRecord, memoized

_MODULES = {
    "data._table": "Table",
    "_arrays._by_type": "ByType Types",
    "_arrays._categories": "Categories",
    "_arrays._events": "Events",
    "_arrays._spared": "Spared",
    "_embedding._scaling": "GraphScaler LinearScaler NodeScaler",
    "_encoding._colors": "Palette",
    "_encoding._columns": "TypedEncoding",
    "_encoding._communities": "Communities",
    "_encoding._graph": "GraphEncoding",
    "_encoding._matrix": "MatrixEncoding",
    "_encoding._numbers": "NumberEncoding",
    "_encoding._profiles": "Profiles",
    "_encoding._relations": "Relations",
    "_encoding._structure": "Structure",
    "_encoding._table": "TableEncoding",
    "_encoding._text": "OwnTextEncoding WordEncoding",
    "_encoding._weights": "WeightScaling",
}
_PATHS = {name: f"skgcl.{module}" for module, names in _MODULES.items() for name in names.split()}
_OLD_NAMES = {"InputEncoding": "GraphEncoding", "WithFallback": "Spared"}
_OLD_FIELDS = {"Communities": {"edge_filter": "sketch"}, "Relations": {"scales": "gains"}}
_NEWER_FIELDS = {
    "Communities": "are_found_anew last_time",
    "NumberEncoding": "limits",
    "OwnTextEncoding": "key",
    "Profiles": "ignores_strays",
    "Table": "dates",
    "TableEncoding": "dates",
}


@memoized()
def graph_hash(graph: GraphRecord, with_relations: bool, /) -> str:
    """Hash everything that training can see of a graph."""
    nodes, edges = graph.node_columns, graph.edge_columns
    content: tuple[object, ...] = (
        graph.edges[:3],
        () if isinstance(nodes.held, Table) else nodes.arrays(),
        nodes.width,
        nodes.held if isinstance(nodes.held, Table) else None,
        edges.held,
        {"categorical_features": nodes.are_codes, "categorical_edge_attr": edges.are_codes},
    )
    content += () if nodes.by_type is None else (nodes.by_type,)
    content += (graph.types, graph.events, graph.is_directed) if with_relations else ()
    if (origin := graph.provenance).as_of is not None:
        content += float(origin.as_of), origin.stands_for_dates
    return _Hasher(coerce_mmap=True).hash(content)


def model_hash(model: Any) -> str:
    """Hash a fitted model that training continues from."""
    encoder = model.encoder
    weights = [each.cpu().numpy() for each in encoder.state_dict().values()]
    fixed = [each.cpu().numpy() for each in encoder.buffers()]
    blocks = [{n: from_tensor(v) for n, v in vars(block).items()} for block in model.blocks]
    described = repr(encoder), getattr(encoder, "n_hops", None)
    return _Hasher().hash((model.encoding, described, weights, fixed, blocks))


class _Hasher(NumpyHasher):
    def save(self, value: object) -> None:
        if (
            isinstance(value, type)
            and (name := _released_name(value))
            and id(value) not in self.memo
        ):
            self.write(pickle.GLOBAL + f"{_PATHS[name]}\n{name}\n".encode())
            self.memoize(value)
        else:
            super().save(value)

    def reducer_override(self, value: object) -> Any:
        if (name := _released_name(type(value))) is None:
            return NotImplemented
        return copyreg.__newobj__, (type(value),), _released_fields(name, value)  # type: ignore[attr-defined]


def _released_name(cls: type) -> str | None:
    name = _OLD_NAMES.get(cls.__name__, cls.__name__)
    return name if cls.__module__.startswith("skgcl.") and name in _PATHS else None


def _released_fields(name: str, value: object) -> dict[str, Any]:
    if name == "GraphEncoding":
        return _encoding_fields(value)
    old_names = _OLD_FIELDS.get(name, {})
    fields = {old_names.get(key, key): each for key, each in vars(value).items()}
    for newer in _NEWER_FIELDS.get(name, "").split():
        fields.pop(newer, None)
    if name == "Table":
        return {key: each for key, each in fields.items() if key != "texts" or each}
    return fields


def _encoding_fields(encoding: Any) -> dict[str, Any]:
    blocks = {block.name: vars(block) for block in encoding.blocks}
    first = blocks.get("features") or blocks.get("degree", {})
    return {
        "structure": first.get("structure"),
        "nodes": first.get("columns"),
        "edges": encoding.edges,
        "weights": encoding.weighting.scaling,
        "communities": blocks.get("communities", {}).get("communities"),
        "roles": blocks.get("roles", {}).get("columns"),
        "feature_scale": first.get("scale", 1.0),
        "ignores_features": encoding.ignores_features,
        "relations": encoding.weighting.relations,
        "profiles": blocks.get("profiles", {}).get("profiles"),
        "edition": 1 if first.get("reads_fallback_codes") else 2,
    } | blocks.get("recency", {})
