"""The Gymnasium, vector and PettingZoo environments. See docs/environments.md."""
