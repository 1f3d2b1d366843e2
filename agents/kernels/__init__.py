"""The compiled searches and the sparse network. Internal."""
