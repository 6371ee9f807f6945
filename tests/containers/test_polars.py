import numpy as np
import polars as pl
from numpy.testing import assert_array_equal

import shrinkwave as sw


def test_numeric_columns_are_denoised_and_the_rest_pass_through(noisy):
    frame = pl.DataFrame({"volts": noisy, "site": "roof", "single": noisy.astype("f4")})
    fit = sw.fit(frame, "fast")
    assert fit.estimate.schema == frame.schema
    assert fit.estimate["site"].equals(frame["site"])
    assert_array_equal(fit.estimate["volts"], sw.denoise(noisy, "fast"))
    assert_array_equal(fit["volts"].residual, noisy - sw.denoise(noisy, "fast"))
    assert sw.denoise(frame, "fast", channel_axis="columns").schema["site"] == pl.String


def test_a_null_stays_null_unless_filled(noisy):
    series = pl.Series("volts", noisy).scatter(500, None)
    assert sw.denoise(series, "fast").is_null().arg_true().to_list() == [500]
    assert sw.denoise(series, "fast", missing="fill").null_count() == 0


def test_a_column_serves_as_the_positions(noisy, rng):
    seconds = np.cumsum(rng.integers(1, 5, noisy.size))
    frame = pl.DataFrame({"when": pl.from_epoch(pl.Series(seconds)), "volts": noisy})
    assert_array_equal(sw.denoise(frame, "fast", x="when")["volts"], sw.denoise(noisy, "fast", x=seconds))
