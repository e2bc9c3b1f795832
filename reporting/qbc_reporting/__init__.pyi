from .decomposition import bias_variance as bias_variance
from .reports import Report as Report
from .reports import build_report as build_report
