"""Vector arithmetic that kernels share."""
