"""What the classic search and the learned one share."""
