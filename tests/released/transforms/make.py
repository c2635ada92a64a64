"""How the files beside this one were made. Run it with release 0.1.0 (a00370d) on the path.

``expected.npz`` holds the random vectors, and what that release made of them with each file.
"""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from whitebook import Whitening

HERE = Path(__file__).parent
assert Whitening.__module__ == "whitebook.estimator", "this is not the released package"

rng = np.random.default_rng(0)
X = (rng.normal(size=(60, 5)) @ rng.normal(size=(5, 5)) + 3).astype(np.float32)
flat = X - X.mean(axis=1, keepdims=True)
seen, new = X[:40], X[40:]
fitted = {
    "zca.npz": Whitening().fit(seen),
    "pca-cor-cut.npz": Whitening("pca-cor", 3, shrinkage=0.1).fit(seen),
    "centre.npz": Whitening("centre").fit(seen),
    "centre-cut.npz": Whitening("centre", 2).fit(seen),
    "softdecay.npz": Whitening("softdecay").fit(seen),
    "flat.npz": Whitening("pca").fit(flat[:40]),
    "named.npz": Whitening("cholesky").fit(pd.DataFrame(seen, columns=list("abcde"))),
    "zca.pickle": Whitening().fit(seen),
    "flat.pickle": Whitening("power").fit(flat[:40]),
}
expected = {"X": X, "flat": flat}
for name, whitening in fitted.items():
    if name.endswith(".npz"):
        whitening.save(HERE / name)
    else:
        (HERE / name).write_bytes(pickle.dumps(whitening))
    expected[f"{name} forward"] = whitening.transform(new)
    expected[f"{name} back"] = whitening.inverse_transform(whitening.transform(new))

(HERE / "one-row.pickle").write_bytes(pickle.dumps(Whitening().partial_fit(X[:1])))
pipeline = make_pipeline(Whitening("pca", 3), LogisticRegression()).fit(seen, seen[:, 0] > 3)
(HERE / "pipeline.pickle").write_bytes(pickle.dumps(pipeline))
expected["pipeline"] = pipeline.predict_proba(new)
np.savez_compressed(HERE / "expected.npz", **expected)
