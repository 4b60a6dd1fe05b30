"""XML as a tree that can be brought into the one dialect that networkx reads."""

import io
from xml.etree.ElementTree import Element, fromstring, tostring


def parse(content: bytes) -> Element:
    """Return the root, with plain tags for all elements of its namespace, whichever that is."""
    from defusedxml import DefusedXmlException, ElementTree

    content = content.lstrip()  # XML allows nothing before its declaration.
    try:  # Entities are declared before the first element, so this stops there.
        next(ElementTree.iterparse(io.BytesIO(content), ["start"]))
    except DefusedXmlException:
        raise ValueError(
            "it declares XML entities, which can expand without bound. Remove its DOCTYPE"
        ) from None
    root = fromstring(content)
    namespace = root.tag[: root.tag.find("}") + 1]
    for element in root.iter():
        element.tag = element.tag.removeprefix(namespace)
    return root


def as_file(root: Element, namespace: str) -> io.BytesIO:
    """Write the tree, with its plain tags in a namespace."""
    root.set("xmlns", namespace)
    return io.BytesIO(tostring(root))


def only_graph(root: Element) -> Element:
    """Return the root's one graph."""
    if len(graphs := root.findall("graph")) != 1:
        advice = ". Save each in a file of its own" if graphs else ""
        raise ValueError(f"it holds {'several graphs' if graphs else 'no graph'}{advice}")
    return graphs[0]


def take(parent: Element, tag: str) -> list[Element]:
    """Remove the children with a tag, and return them."""
    if taken := parent.findall(tag):
        parent[:] = [child for child in parent if child.tag != tag]
    return taken


def is_blank(text: str | None) -> bool:
    """Tell what programs write for a number that they lack."""
    return (text or "").strip().lower() in ("", "na", "nan", "null", "none")
