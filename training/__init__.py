"""Self-play training, matches, ratings and balance studies."""

import lazy_loader

# The names are in __init__.pyi. Each one's module is imported when it is first asked for.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
