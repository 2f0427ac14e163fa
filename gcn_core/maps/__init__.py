"""Two-dimensional maps of embeddings: t-SNE, PCA, and layouts that follow a run."""
