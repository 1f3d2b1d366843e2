"""The classic search's leaves: finished games, and the captures and threats after a position."""

from agents.alphabeta.classic.careless import overlooks
from agents.alphabeta.kernels.state import MAX_PLY, OPEN, WIN, Search
from agents.alphabeta.kernels.steps import CYCLE_PLIES, bounded, is_cycle, is_overdue, must_stop
from agents.simd.planes import mark_strikes
from agents.tactics.evaluation import Classic, classic_score
from agents.tactics.forcing import generate_replies, generate_strikes, is_threatened
from tafl_env.kernels.jit import kernel
from tafl_env.kernels.play import judge, make_move, unmake_move
from tafl_env.kernels.state import NO_MOVE, NOBODY, ONGOING, Position, Tables
from tafl_env.kernels.threats import winning_move


@kernel
def settled_score(search: Search, position: Position, tables: Tables, ply: int) -> int:
    """Count a node, and score it if the game is over or is won in one. Otherwise `OPEN`."""
    if must_stop(search):
        return 0
    judge(position, tables)
    winner = position.winner
    if position.ending == ONGOING:
        win = winning_move(position, tables)
        if win != NO_MOVE and not overlooks(search, tables, ply, win):
            return WIN - ply - 1
        if not is_cycle(search, position):
            return OPEN
        winner, ply = tables.repetition_winner[position.turn ^ 1], ply + CYCLE_PLIES
    return 0 if winner == NOBODY else WIN - ply if winner == position.turn else ply - WIN


@kernel
def follow_forcing(
    search: Search,
    weights: Classic,
    position: Position,
    tables: Tables,
    left: int,
    alpha: int,
    beta: int,
) -> int:
    """Follow captures, the king's forks and forced replies, for `left` plies at most."""
    ply = position.ply - search.root_ply
    frame = search.frames[ply]
    found, goes_on = frame.found, left > 0 and ply < MAX_PLY and not is_overdue(search)
    if goes_on and is_threatened(position, tables):
        best = ply + 2 - WIN
        generate_replies(position, tables, found)
    else:
        best = bounded(classic_score(weights, position, tables))
        if best >= beta or not goes_on:
            return best
        ranks = mark_strikes(position, tables, frame.strikes)
        generate_strikes(position, tables, frame.strikes, ranks, found)
    for index in range(found.count):
        if overlooks(search, tables, ply, found.moves[index]):
            continue
        make_move(position, tables, found.moves[index])
        score = settled_score(search, position, tables, ply + 1)
        if score == OPEN:
            floor = max(alpha, best)
            score = follow_forcing(search, weights, position, tables, left - 1, -beta, -floor)
        unmake_move(position, tables)
        best = max(best, -score)
        if best >= beta or search.aborted:
            break
    return best
