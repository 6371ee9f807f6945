"""What is wrong with data besides noise: gaps, outliers, clipping, rounding and hum."""
