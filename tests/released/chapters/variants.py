# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Five ways to whiten
#
# **There are infinitely many whitenings, and five have names. Does it matter which you use?**
#
# Not for cosines, if you keep every dimension: they differ only by a rotation. It matters if you drop
# dimensions, or want the output to resemble the input.

# %% tags=["parameters"]
profile = "quick"  # quick, cpu, paper, or a YAML file
overrides = {}  # changes to the profile, such as {"static.seeds": 2}
models = None  # a list, in place of the profile's
seed = None  # in place of the profile's
results = ""  # a finished run's results, to draw from in place of computing

# %% tags=["setup"]
import numpy as np
import pandas as pd

from whitebook import Whitening, mahalanobis
from whitebook.chapter import open_study
from whitebook.plots import geometry as plot
from whitebook.plots import show, toy
from whitebook.prose import crosstab, each, listed, number, plain, say, table
from whitebook.whitening import METHODS, eigen, objectives

study = open_study(profile, overrides, models, seed, results)

# %% [markdown]
# ## What whitening does
#
# Let the rows of $X$ be vectors with mean $m$ and covariance $\Sigma$. To whiten is to find a matrix
# $W$ such that
#
# $$Z = (X - m)\,W \quad\text{has covariance}\quad W^\top \Sigma\, W = I.$$
#
# No two coordinates of $Z$ are correlated, and each has variance one. Write
# $\Sigma = U \Lambda U^\top$, with the principal directions in the columns of $U$ and their variances
# on the diagonal of $\Lambda$. The paper's Eq. 1 is then $W = U \Lambda^{-1/2}$: turn onto those
# directions, and divide each by its standard deviation.

# %%
X = toy.ellipse()
Z = Whitening("pca").fit_transform(X)
before, after = (number(np.corrcoef(points.T)[0, 1], 2) for points in (X, Z))
show(
    toy.clouds({"before": X, "after": Z}),
    f"The paper's Figure 1, on toy points. The correlation of x and y falls from {before} to {after}. "
    "Each point keeps its colour, here and in the next two figures.",
    alt="A tilted ellipse of points, and the round cloud that whitening makes of it.",
)

# %% [markdown]
# ## ZCA, step by step
#
# That left the cloud turned. *ZCA* whitening takes one more step, and turns it back.

# %% tags=["show"]
centred = X - X.mean(axis=0)
variances, U = eigen(np.cov(centred.T))
turned = centred @ U
scaled = turned / np.sqrt(variances)
turned_back = scaled @ U.T

assert np.allclose(turned_back, Whitening("zca").fit_transform(X))

# %%
steps = {"the points": X, "1. centre": centred, "2. turn": turned, "3. scale": scaled}
show(
    toy.clouds(steps | {"4. turn back": turned_back}),
    "ZCA in four steps. The points are white after the third, which is PCA whitening. After the "
    "fourth, each colour lies on the side where it began.",
    alt="Five scatter plots in which an ellipse is centred, levelled, made round and turned back.",
)

# %% [markdown]
# ## The five, side by side
#
# Turning a round cloud leaves it round. So if $W$ whitens, so does $WQ$ for any rotation or reflection
# $Q$, and choosing a method means choosing $Q$. {cite:t}`kessy2018` name five natural choices. The two
# *-cor* methods first divide each feature by its standard deviation, the diagonal of $D$, and then
# decompose the correlation matrix as $V \Theta V^\top$.
#
# | method | $W$ | what it optimises |
# |---|---|---|
# | ZCA | $U \Lambda^{-1/2} U^\top$ | moves the points least |
# | PCA | $U \Lambda^{-1/2}$ | packs the most variance into the first columns |
# | Cholesky | $L$, where $L L^\top = \Sigma^{-1}$ | no score: $W$ is triangular, so column $j$ uses only features $j$ onward |
# | ZCA-cor | $D^{-1} V \Theta^{-1/2} V^\top$ | correlates each output most with its own input |
# | PCA-cor | $D^{-1} V \Theta^{-1/2}$ | packs the most correlation into the first columns |

# %%
whitened = {method: Whitening(method).fit_transform(X) for method in METHODS}
show(
    toy.clouds({"the points": X} | whitened),
    "The five whitenings of one cloud. The outline is the same; the colours show the turn.",
    alt="An ellipse and five round clouds that differ only by rotation.",
)

# %% [markdown]
# Those aims can be put in numbers. Let $\Phi$ be the covariance between output and input, and $\Psi$
# their correlation. A large *trace* means that each output stays near its own input. A large
# *compression*, the greatest sum of squares in a row, means that one output speaks for many inputs.

# %%
aims = pd.DataFrame({method: objectives(X, method) for method in METHODS}).T
table(aims.reset_index(names="method"), 3)
say(f"The winners are {listed(f'{aims[aim].idxmax()} for {aim}' for aim in aims)}.")

# %% [markdown]
# ## Mahalanobis distance
#
# How unusual is a point $p$? Its plain distance from the mean ignores that the cloud is wide in one
# direction and thin in another. The Mahalanobis distance allows for that, and since
# $W W^\top = \Sigma^{-1}$, it is simply the plain distance after whitening:
#
# $$\sqrt{(p - m)\, \Sigma^{-1} (p - m)^\top} = \lVert (p - m)\, W \rVert.$$

# %%
show(
    toy.distances(X),
    "A and B are equally far from the mean, but A is among the points and B is well outside them. "
    "Whitening makes the rings of equal Mahalanobis distance into circles.",
    alt="Two points on elliptical contours, and the same points on circular contours.",
)

# %% tags=["show"]
for Z in whitened.values():
    assert np.allclose(np.linalg.norm(Z, axis=1), mahalanobis(X, X))

# %% [markdown]
# This is the useful way to think of whitened embeddings: a difference counts for more when it lies in
# a direction where words seldom differ.
#
# ## Eigendecomposition or SVD?
#
# Some write whitening with eigenvectors and some, like the paper, with the singular value
# decomposition. For a covariance matrix the two are one factorisation. One can also take the SVD of the
# centred data, $X - m = A S B^\top$. Then $\Sigma = B S^2 B^\top / (N - 1)$, so $B$ holds the principal
# directions again.

# %%
values, vectors = np.linalg.eigh(np.cov(X.T))
left, singular, _ = np.linalg.svd(np.cov(X.T))
_, of_data, right = np.linalg.svd(centred, full_matrices=False)
routes = {
    "eigendecomposition of the covariance": (values[-1], vectors[:, -1]),
    "SVD of the covariance": (singular[0], left[:, 0]),
    "SVD of the centred data": (of_data[0] ** 2 / (len(X) - 1), right[0]),
    "this package": (variances[0], U[:, 0]),
}
rows = [(route, variance, *direction) for route, (variance, direction) in routes.items()]
table(pd.DataFrame(rows, columns=["route", "largest variance", "its direction: x", "y"]), 4)

# %% [markdown]
# The variances agree, and the directions agree *up to sign*. If $u$ is an eigenvector then so is $-u$,
# and which one a library returns is an accident. A flipped sign mirrors a column of PCA whitening, so
# vectors whitened by two programs cannot be mixed. ZCA uses $U$ twice, and the signs cancel. This
# package makes the diagonal of $U$ positive, so that PCA is repeatable too.
#
# ## On real embeddings
#
# Now whiten sentence vectors, keep only the first columns, and score their cosines against people's
# ratings on the *dev split*, the pairs set aside for making choices. [The chapter on scores](sts.ipynb) gives the protocol; higher is better.

# %%
variants = study["variants"]
show(
    plot.truncation(variants),
    "The score against the number of dimensions kept, with 95% bands. At the right edge nothing is "
    "dropped.",
    alt="For each model, five curves that are apart at few dimensions and meet at the full number.",
)

# %%
most = variants.groupby("model").components.transform("max")
few = variants.components[
    variants.components <= max(most.min() // 4, variants.components.min())
].max()
crosstab(
    variants[(variants.components == most) | (variants.components == few)],
    ["model", "components"],
    "method",
    lambda row: number(row.value, 2),
)


def spread(rows):
    scores = rows.groupby("model", sort=False).value
    return (scores.max() - scores.min()).reset_index()


whole = spread(variants[variants.components == most]).value.max()
part = variants[variants.components == few]
best = part.loc[part.groupby("model", sort=False).value.idxmax()]
pca = variants.query("method == 'pca'")
pca = pca.assign(gain=pca.value - pca.groupby("model").value.transform("last"))
peak = pca.loc[pca.groupby("model", sort=False).gain.idxmax()]
say(
    f"With every dimension kept, the largest gap between two methods is {whole:.2f} points. With {few}, "
    f"the gap from worst to best is {each(spread(part), lambda row: number(row.value))}. "
    f"The highest score there comes from {each(best, lambda row: plain(row.method))}.",
    "Dropping the faintest directions need not cost anything. For PCA, the best number of dimensions, and what it "
    f"gains over keeping all, is {each(peak, lambda row: f'{row.components} ({row.gain:+.1f})')}.",
)

# %% [markdown]
# The first columns of PCA are the directions with the most variance. ZCA's are no more important than
# its last, so cutting them is like keeping a random subspace. Cholesky's first column is the part of the
# first feature that all the others cannot predict, which favours the *faintest* directions. Only the two
# kinds of PCA are made to be truncated. From here on we keep every dimension, as the paper does, and the
# choice of method no longer matters.
