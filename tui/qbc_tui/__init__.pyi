from .own_learner import label as label
