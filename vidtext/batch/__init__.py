"""Whole libraries: the list of inputs, the folder of results, and the workers between them."""
