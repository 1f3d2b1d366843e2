"""Studies: each plays the games that it lacks, stores them, and reports."""
