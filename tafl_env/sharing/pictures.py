"""A position as PNG and a game as an animated GIF, in the client's own woodwork."""

import io
from collections.abc import Iterator, Sequence

import pygame
from PIL import Image

from tafl_env.core import Square
from tafl_env.drawing import render_rgb
from tafl_env.drawing.board import GOLD, RED, board_art
from tafl_env.drawing.shapes import label
from tafl_env.errors import InputError
from tafl_env.game import Game
from tafl_env.inputs.settings import printable
from tafl_env.records import GameRecord
from tafl_env.sharing.captions import ending_of, pairing_of

MAX_GIF_PLIES = 1000  # Pillow holds every frame in memory
_PNG_PIXELS, _GIF_PIXELS, _STRIP = 800, 480, 34
_MOVE_MS, _END_MS = 900, 4000
_DARK, _PALE = (30, 19, 13), (236, 211, 164)
_SIGNALS = RED, GOLD, (150, 8, 8), (134, 50, 32), (200, 90, 60)


def png_of(game: Game) -> bytes:
    Image.fromarray(render_rgb(game, _PNG_PIXELS)).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def _image(surface: pygame.Surface) -> Image.Image:
    return Image.frombytes("RGBA", surface.size, pygame.image.tobytes(surface, "RGBA"))


def _frame(game: Game, taken: Sequence[Square], left: str, right: str) -> Image.Image:
    """The board, above a strip with two captions. The left one gives way to the right one."""
    art = board_art(game.rules, _GIF_PIXELS)
    board = art.picture(game)
    for square in taken:
        art.mark(board, "taken", square)
    frame = Image.new("RGB", (_GIF_PIXELS, _GIF_PIXELS + _STRIP), _DARK)
    names, move = label(left, 22, _PALE), label(right, 22, _PALE)
    names = names.subsurface(0, 0, min(names.width, _GIF_PIXELS - move.width - 36), names.height)
    frame.paste(_image(board).convert("RGB"))
    for words, x in ((_image(names), 10), (_image(move), _GIF_PIXELS - 10 - move.width)):
        frame.paste(words, (x, _GIF_PIXELS + 9), words)
    return frame


def _frames(record: GameRecord) -> Iterator[Image.Image]:
    game, marks = record.to_start(), record.marks
    names = " ".join(printable(pairing_of(record))[:100].split())
    yield _frame(game, (), names, f"{game.turn.capitalize()} to move")
    for ply, move in enumerate(record.moves, 1):
        caption = f"{(ply + 1) // 2}{'.' if ply % 2 else '...'} {move}{marks.get(ply, '')}"
        is_last = record.result and ply == len(record.moves)
        yield _frame(game, game.play(move), names, ending_of(record) if is_last else caption)


def _palette(record: GameRecord) -> Image.Image:
    """One for all the frames, or the wood would flicker. It is made from three, and the signals."""
    sample = Image.new("RGB", (3 * _GIF_PIXELS, _GIF_PIXELS + _STRIP))
    for index, plies in enumerate((0, len(record.moves) // 2, None)):
        sample.paste(_frame(record.to_game(plies), (), "a", "b"), (index * _GIF_PIXELS, 0))
    for index, colour in enumerate(_SIGNALS):
        sample.paste(colour, (100 * index, 0, 100 * index + 100, 30))
    return sample.quantize(255, Image.Quantize.MAXCOVERAGE)


def gif_of(record: GameRecord) -> bytes:
    """The main line, a frame for each position."""
    if (plies := len(record.moves)) > MAX_GIF_PLIES:
        raise InputError(f"a GIF holds {MAX_GIF_PLIES:,} plies, not {plies:,}; save it as .html")
    palette = _palette(record)
    frames = (f.quantize(palette=palette, dither=Image.Dither.NONE) for f in _frames(record))
    durations = [_MOVE_MS] * plies + [_END_MS]
    content = io.BytesIO()
    next(frames).save(
        content, "GIF", save_all=True, append_images=frames, duration=durations, loop=0
    )
    return content.getvalue()
