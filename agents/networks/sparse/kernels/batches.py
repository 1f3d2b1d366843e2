"""Samples into the batches of the sparse networks."""

from typing import Any

import numpy as np

from agents.networks.samples import list_moves, restore
from agents.networks.sparse.kernels.features import View, cell_of, forget, update_view
from agents.networks.sparse.kernels.forward import key_of
from agents.networks.sparse.kernels.move_features import TRAITS, Traits, describe_moves
from tafl_env.kernels.bits import lowest_bit
from tafl_env.kernels.board import origin_of, square_at, target_of
from tafl_env.kernels.jit import kernel
from tafl_env.kernels.state import ATTACKER, DEFENDER, KING, MoveList, Position


@kernel
def fill_sparse_batch(
    samples: Any,
    symmetries: Any,
    bench: tuple[Any, Any, Position, MoveList],
    view: View,
    described: Traits,
    folds: Any,
    renaming: tuple[Any, Any],
    out: Any,
) -> None:
    """Write a batch's arrays. `folds` says which names each position's features and keys take."""
    (images, all_tables, position, found), (feature_names, key_names) = bench, renaming
    features, offsets, counts, starts, owners, shares, keys, traits = out
    for row in range(len(samples)):
        image, tables = images[symmetries[row]], all_tables[samples[row].variant]
        restore(samples[row], image, position, tables)
        counts[row, 0], counts[row, 1] = position.counts[ATTACKER], position.counts[DEFENDER]
        forget(view)
        update_view(view, position, tables)
        names, written = feature_names[folds[row]], features[offsets[row] :]
        for index in range(view.added_count):
            written[index] = names[np.uint16(view.added[index])]
        offsets[row + 1] = offsets[row] + view.added_count
        if row + 1 >= len(starts):
            continue
        names, first = key_names[folds[row]], starts[row]
        list_moves(samples[row], image, position, tables, found, shares[first:])
        describe_moves(described, view, position, tables, found)
        for index in range(found.count):
            origin, target = origin_of(found.moves[index]), target_of(found.moves[index])
            piece, at = position.board[origin], np.uint64(first + index)
            owners[at] = row
            keys[at, 0] = names[np.uint64(key_of(origin, piece, 0, tables.size))]
            keys[at, 1] = names[np.uint64(key_of(target, piece, 1, tables.size))]
            for trait in range(TRAITS):
                traits[at, trait] = described.traits[index, trait]
        starts[row + 1] = first + found.count


@kernel
def sum_marks(samples: Any, marks: Any, size: int, sums: Any) -> None:
    """Add `marks[variant, cell, piece]` up into `sums[row, piece]`.

    A variant's symmetries leave its marks as they are, so a sample need not be turned.
    """
    for row in range(len(samples)):
        sample = samples[row]
        for piece in range(sums.shape[1]):
            for mark in range(sums.shape[2]):
                sums[row, piece, mark] = 0
        for side in range(2):
            for rank in range(1, size + 1):
                pieces = sample.ranks[side, rank]
                while pieces:
                    square = square_at(rank, lowest_bit(pieces))
                    pieces &= pieces - 1
                    piece = KING - ATTACKER if square == sample.king else side
                    total = sums[row, piece]
                    added = marks[sample.variant, cell_of(square, size), piece]
                    for mark in range(len(total)):
                        total[mark] += added[mark]
