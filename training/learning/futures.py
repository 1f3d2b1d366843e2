"""What became of each position's game, as targets for a loss."""

from typing import Any

from agents.networks.samples import restore
from tafl_env.kernels.board import move_between, origin_of, target_of
from tafl_env.kernels.encoding import action_of, write_observation
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.play import play_move
from tafl_env.kernels.state import MoveList, Position


@inline
def _turned(move: int, image: Any) -> int:
    return move_between(image[origin_of(move)], image[target_of(move)])


@kernel
def write_actions(samples: Any, symmetries: Any, images: Any, size: int, actions: Any) -> None:
    """The move that each sample played, under its symmetry."""
    for row in range(len(samples)):
        actions[row] = action_of(_turned(samples[row].played, images[symmetries[row]]), size)


@kernel
def observe_after(
    samples: Any, symmetries: Any, bench: tuple[Any, Any, Position, MoveList], planes: Any
) -> None:
    """The position after each sample's move, under its symmetry."""
    images, all_tables, position, _ = bench
    for row in range(len(samples)):
        image, tables = images[symmetries[row]], all_tables[samples[row].variant]
        restore(samples[row], image, position, tables)
        play_move(position, tables, _turned(samples[row].played, image))
        write_observation(position, tables, planes[row])
