"""What every search knows about tafl without a network: threats, and the classic evaluation."""
