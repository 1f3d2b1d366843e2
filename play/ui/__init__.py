"""Drawing and input that know nothing of any one screen."""
