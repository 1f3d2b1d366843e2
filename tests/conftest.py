from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tafl_cli.main import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    """The folder of results from outside programs and players, kept beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "reference"
    if not folder.is_dir():
        pytest.skip("the reference data is not in ../shared/reference")
    return folder


@pytest.fixture
def tafl(capsys):
    """Runs the command in this process, checks its exit status, and returns what it printed."""

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed

    return run
