"""The commands that run studies."""
