"""One module per command, holding a function of the same name.

Each imports the engine inside its function, so that `tafl --help` loads neither Numba nor torch.
"""
