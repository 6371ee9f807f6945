from functools import partial

import numpy as np
import pytest
from astropy import units
from astropy.nddata import CCDData
from astropy.utils.masked import Masked
from numpy.testing import assert_allclose, assert_array_equal

import shrinkwave as sw


@pytest.fixture
def masked(noisy):
    noisy[500] = -9999
    return np.ma.masked_equal(noisy, -9999)


def test_a_masked_sample_stays_masked_and_harms_no_neighbour(masked, clean):
    fit = sw.fit(masked, "fast")
    for result in fit.data, fit.estimate, fit.residual:
        assert np.flatnonzero(result.mask).tolist() == [500]
    assert fit.estimate.data[500] == fit.estimate.fill_value == -9999
    assert np.abs(fit.estimate - clean)[490:510].max() < 0.08


def test_a_filled_sample_loses_its_mask(masked, clean):
    result = sw.denoise(masked, "fast", missing="fill")
    assert not result.mask.any()
    assert result[500] == pytest.approx(clean[500], abs=0.08)


def test_masked_integers_become_floats(masked):
    result = sw.denoise((1000 * masked).astype(np.int32), "fast")
    assert (result.dtype, result.count()) == (np.float64, 1023)


def test_a_quantity_keeps_its_unit_and_noise_is_converted_to_it(noisy):
    result = sw.denoise(noisy * units.V, "fast", noise=100 * units.mV)
    assert result.unit == units.V
    assert_allclose(result.value, sw.denoise(noisy, "fast", noise=0.1))


def test_a_memory_map_gives_a_plain_array(noisy, tmp_path):
    np.save(tmp_path / "noisy.npy", noisy)
    result = sw.denoise(np.load(tmp_path / "noisy.npy", mmap_mode="r"), "fast")
    assert type(result) is np.ndarray
    assert_array_equal(result, sw.denoise(noisy, "fast"))


@pytest.mark.parametrize(
    "make", [Masked, lambda data, mask: Masked(data * units.V, mask), partial(CCDData, unit="adu")]
)
def test_astropys_masks_are_obeyed(make, rng):
    image, mask = rng.normal(5, 1, (40, 40)), np.eye(40, dtype=bool)
    given = make(np.where(mask, 1e6, image), mask=mask)
    result = sw.denoise(given, "fast")
    assert type(result) is type(given)
    assert_array_equal(result.mask, mask)
    assert_array_equal(np.asarray(result)[~mask], sw.denoise(np.where(mask, np.nan, image), "fast")[~mask])
