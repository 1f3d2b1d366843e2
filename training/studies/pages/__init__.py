"""The frame and the pictures of reports. Matplotlib is slow to import, so only writing one does."""
