"""Model files, the shipped ones, and choosing one for a variant."""

from agents.models.choosing import (
    SHIPPED,
    find_model,
    find_runs,
    load_source,
    nearest_shipped,
    shipped_name,
    spec_for,
)
from agents.models.model import BEST_MODEL, Model
from agents.models.tensors import checksum, read_tensors, write_tensors
from agents.networks.family import Style

__all__ = [
    "BEST_MODEL",
    "SHIPPED",
    "Model",
    "Style",
    "checksum",
    "find_model",
    "find_runs",
    "load_source",
    "nearest_shipped",
    "read_tensors",
    "shipped_name",
    "spec_for",
    "write_tensors",
]
