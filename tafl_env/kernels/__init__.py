"""The compiled rules engine. Internal: kernels trust their input, and `Game` checks it."""
