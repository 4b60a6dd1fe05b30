"""Graph's constructors for tables and files."""

import os
from collections.abc import Hashable, Mapping
from typing import Any, Literal, Self, TypeAlias

import pandas as pd

from skgcl._io import LAYOUT, ColumnNames, Joined, Roles, read_file, read_sources, typed_edges
from skgcl._utils.part import check_keys

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame


class FromTables:
    """A base of Graph."""

    @classmethod
    def _of(cls, joined: Joined) -> Self:
        raise NotImplementedError

    @classmethod
    def from_pandas(
        cls,
        edges: Any,
        nodes: Any = None,
        *,
        source: Hashable | None = None,
        target: Hashable | None = None,
        weight: Hashable | None = "auto",
        edge_attr: ColumnNames = "auto",
        node_id: Hashable | None = None,
        features: ColumnNames = "auto",
        label: ColumnNames = None,
        categorical: ColumnNames = (),
        text: ColumnNames = (),
        time: Hashable | None = None,
        edge_type: Hashable | None = None,
        bipartite: bool = False,
        sparse_features: Any = None,
        directed: bool = False,
        duplicates: Literal["sum", "first", "error"] = "sum",
        self_loops: bool = True,
    ) -> Self:
        """Join a table of edges to a table of nodes.

        Column names match in any letter case, and a named index counts as a column.

        Parameters
        ----------
        edges : DataFrame
            A row for each edge or event, in a pandas or polars frame.
        nodes : DataFrame, or a list or dict of them by type, optional
            A row for each node, which gives the nodes' order. Without it, the nodes are the ids
            that the other tables mention, sorted.
        source, target : str, optional
            The columns of an edge's ends. By default those named source and target, src and dst,
            from and to, or the like, or else the first two if no others could be.
        weight : str or None, default="auto"
            The column of edge weights. ``"auto"`` takes one named weight, or the third of three
            unnamed columns.
        edge_attr : str, list of str or None, default="auto"
            The columns of edge attributes. ``"auto"`` chooses as it does for `features`.
        node_id : str, optional
            The column of node ids. By default the column, or the index, that the edges join on.
        features : str, list of str or None, default="auto"
            The columns of node features. ``"auto"`` takes all that have no other role, but leaves
            out ids and constants with a warning. :attr:`feature_names` lists the result.
        label : str or list of str, optional
            Node columns to set aside as :attr:`labels`.
        categorical : str or list of str, default=()
            Columns that hold categories although they look like numbers, ids or free text.
        text : str or list of str, default=()
            Columns that hold free text. One of mostly distinct phrases is taken for that anyway.
        time : str, optional
            The column of the edges' dates, or of numbers that order them.
        edge_type : str, optional
            The column of the edges' relations, which an estimator keeps apart.
        bipartite : bool, default=False
            Whether sources and targets are two types of node, each with its own ids. The types are
            named after the two columns.
        sparse_features : DataFrame or sparse matrix, optional
            More node features. A frame is in long form: a node id, a feature id and, optionally, a
            value. A matrix has a row for each node, in the nodes' order.
        directed : bool, default=False
            If False, every edge runs both ways, and a pair that is listed both ways gets the
            larger of its two weights.
        duplicates : {"sum", "first", "error"}, default="sum"
            Whether rows with the same source and target are events whose weights add up, count
            once, or are refused.
        self_loops : bool, default=True
            Whether to keep edges from a node to itself.

        Examples
        --------
        >>> import pandas as pd
        >>> from skgcl import Graph
        >>> edges = pd.DataFrame({"from": ["ann", "bob"], "to": ["bob", "cy"]})
        >>> nodes = pd.DataFrame({"id": ["ann", "bob", "cy"], "age": [34, 41, None], "paid": True})
        >>> Graph.from_pandas(edges, nodes, label="paid")
        Graph(n_nodes=3, n_edges=4, n_features=1, labelled=True, feature_names=['age'])
        """
        arguments = dict(locals())
        for name in ("edges", "nodes", "sparse_features"):
            if isinstance(arguments[name], str | os.PathLike):
                raise ValueError(f"Got a path as the {name} table. Give it to Graph.from_csv.")
        return cls._of(read_sources(arguments))

    @classmethod
    def from_csv(
        cls,
        edges: Source,
        nodes: Any = None,
        *,
        source: Hashable | None = None,
        target: Hashable | None = None,
        weight: Hashable | None = "auto",
        edge_attr: ColumnNames = "auto",
        node_id: Hashable | None = None,
        features: ColumnNames = "auto",
        label: ColumnNames = None,
        categorical: ColumnNames = (),
        text: ColumnNames = (),
        time: Hashable | None = None,
        edge_type: Hashable | None = None,
        bipartite: bool = False,
        sparse_features: Any = None,
        directed: bool = False,
        duplicates: Literal["sum", "first", "error"] = "sum",
        self_loops: bool = True,
        sep: str | Mapping[str, str] = "auto",
        decimal: str | Mapping[str, str] = "auto",
        encoding: str | Mapping[str, str] = "auto",
        header: bool | str | Mapping[str, bool] = "auto",
    ) -> Self:
        """Read CSV, TSV, whitespace-separated or Parquet files, gzipped or not, and join them.

        Each file's layout is detected. Where it is ambiguous, the error names the option that
        settles it. Such an option holds for every file, or is a dict with any of the keys
        ``"edges"``, ``"nodes"`` and ``"sparse_features"``.

        Parameters
        ----------
        edges : path or DataFrame
            A row for each edge.
        nodes : path or DataFrame, or a list or dict of them by type, optional
            A row for each node.
        source, target, weight, edge_attr, node_id, features, label, categorical, text, time
            As in :meth:`from_pandas`. Columns without a header are named 0, 1 and so on.
        edge_type, bipartite, sparse_features, directed, duplicates, self_loops
            As in :meth:`from_pandas`.
        sep : str or dict, default="auto"
            The characters between two cells, such as ``"::"``, or else ``"tab"`` or
            ``"whitespace"``.
        decimal : {"auto", ".", ","} or dict, default="auto"
            The decimal mark. The other mark may separate thousands.
        encoding : str or dict, default="auto"
            A codec's name. ``"auto"`` reads Unicode, and else Windows-1252 with a warning.
        header : "auto", bool or dict, default="auto"
            Whether the first row names the columns.
        """
        return cls._of(read_sources(locals()))

    @classmethod
    def from_tables(
        cls,
        edges: Mapping[tuple[str, str, str], Source],
        nodes: Mapping[str, Source] | None = None,
        **options: Any,
    ) -> Self:
        """Join tables of several types of node and edge. Each type has its own ids and columns.

        Parameters
        ----------
        edges : dict
            A frame or a path for each (source type, relation, target type). The ends are the
            columns that are named after the types or as ends, or else the first two.
        nodes : dict, optional
            A frame or a path for any of the types of node.
        **options
            Those of :meth:`from_csv`. A column's name holds for each table that has it, and a dict
            gives a value by type of node or by relation.

        Examples
        --------
        >>> import pandas as pd
        >>> from skgcl import Graph
        >>> wrote = pd.DataFrame({"paper": [1, 1, 2], "author": [1, 2, 2]})
        >>> papers = pd.DataFrame({"id": [1, 2], "year": [2019, 2024]})
        >>> graph = Graph.from_tables({("paper", "by", "author"): wrote}, {"paper": papers})
        >>> graph.node_types, graph.nodes.of_type("author").ids.tolist()
        (['paper', 'author'], [1, 2])
        """
        known = [name for name in Roles._fields if name != "bipartite"]
        check_keys(options, [*known, *LAYOUT, "sparse_features"], "Graph.from_tables")
        return cls._of(read_sources(options | {"edges": typed_edges(edges), "nodes": nodes}))

    @classmethod
    def read(
        cls,
        path: str | os.PathLike[str],
        nodes: Any = None,
        *,
        format: str = "auto",
        **options: Any,
    ) -> Self:
        """Read a graph's file of any format, gzipped or not, with its attributes.

        Parameters
        ----------
        path : str or path
            The graph, or its edges.
        nodes : path or DataFrame, or a list or dict of them by type, optional
            A row for each node, in place of any attributes in the file.
        format : str, default="auto"
            One of "table", "graphml", "gexf", "gml", "pajek", "json", "adjlist", "sif", "mtx",
            "npz", "npy", "matrix", "edge-index" and "toml", which lists the files of
            :meth:`from_tables`. ``"auto"`` goes by what the file declares, or else by its suffix.
        **options
            Those of :meth:`from_csv`, with attributes as columns. `directed`, and Pajek's
            `bipartite` and `edge_type`, follow the file. `node_id` may name any attribute. A
            drawing's attributes and a program's ids are features only if `features` names them.
        """
        return cls._of(
            read_file(path, format, options | {"nodes": nodes} if nodes is not None else options)
        )
