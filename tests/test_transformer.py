import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal
from scipy.signal import lfilter
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import shrinkwave as sw


def test_it_passes_scikit_learns_checks():
    assert check_estimator(sw.Denoiser("fast"), on_skip=None)


def test_rows_keep_their_own_level_and_do_not_depend_on_each_other(clean, rng):
    levels = np.geomspace(0.02, 0.5, 20)
    rows = rng.normal(clean, levels[:, None])
    denoiser = sw.Denoiser("fast").fit(rows)
    result = denoiser.transform(rows)
    assert (np.std(result - clean, axis=1) < 0.4 * levels).all()
    assert_array_equal(denoiser.transform(rows[7:8]), result[7:8])


def test_fit_learns_the_kind_of_noise(clean, rng):
    rows = clean + lfilter([0.1], [1, -0.7], rng.normal(size=(30, len(clean))))
    assert sw.Denoiser().fit(rows).noise_ == ("correlated",)


def test_it_helps_a_classifier_in_a_pipeline(rng):
    kinds = np.arange(60) % 2
    peaks = np.exp(-(((np.arange(512) - 200 - 30 * kinds[:, None]) / 25) ** 2))
    spectra, classifier = rng.normal(peaks, 1.2), KNeighborsClassifier(1)
    pipeline = make_pipeline(sw.Denoiser("fast"), classifier)
    assert (
        cross_val_score(pipeline, spectra, kinds, cv=2).mean()
        > cross_val_score(classifier, spectra, kinds, cv=2).mean()
    )


def test_labels_and_blank_rows_stay(noisy):
    frame = pd.DataFrame([noisy, np.nan * noisy], ["a", "b"], [f"{400 + at} nm" for at in range(len(noisy))])
    result = sw.Denoiser("fast").set_output(transform="pandas").fit_transform(frame)
    assert result.columns.equals(frame.columns)
    assert result.count(axis=1).to_dict() == {"a": len(noisy), "b": 0}
