from .decomposition import bias_variance as bias_variance
