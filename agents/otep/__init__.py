"""The OpenTafl Engine Protocol: `host` seats an outside engine, and `server` is one."""
