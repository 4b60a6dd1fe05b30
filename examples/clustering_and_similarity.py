"""Cluster nodes and find similar ones, with no labels until the results are scored."""

from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

from skgcl import GCL, FeaturePropagation
from skgcl.preprocessing import KNNGraph

pixels, y = load_digits(return_X_y=True)
nodes = KNNGraph(n_neighbors=10).fit_transform(pixels)
# Standardising, the default for dense features, would magnify pixels that are rarely lit.
model = GCL(n_components=32, feature_scaling="row", max_epochs=30, random_state=0)
embeddings = {
    "raw features": pixels,
    "FeaturePropagation": FeaturePropagation(feature_scaling="row").fit_transform(nodes),
    "GCL": model.fit_transform(nodes),
}

print("Adjusted Rand index of k-means, and the share of the 50 nearest that are the same digit")
for name, Z in embeddings.items():
    clusters = KMeans(10, n_init=5, random_state=0).fit_predict(Z)
    _, nearest = NearestNeighbors(n_neighbors=50, metric="cosine").fit(Z).kneighbors()
    is_same = y[nearest] == y[:, None]
    print(f"{name:20}{adjusted_rand_score(y, clusters):.3f}  {is_same.mean():.3f}")

index = NearestNeighbors(n_neighbors=6, metric="cosine").fit(embeddings["GCL"])
query, *similar = index.kneighbors(model.transform(nodes[[7]]), return_distance=False)[0]
print(f"Image {query} is a {y[query]}, and the five most like it are {y[similar]}")
