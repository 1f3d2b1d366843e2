"""The screens of the client, one to a file."""
