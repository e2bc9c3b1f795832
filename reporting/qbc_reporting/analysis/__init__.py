"""From a saved session to the findings of its report."""
