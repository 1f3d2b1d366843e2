"""The 24 runes of the Elder Futhark, as strokes on a grid 4 wide and 8 high."""

from tafl_env.drawing.shapes import read_strokes

_STROKES = {
    "fehu": "10 18, 13 40, 15 42",
    "uruz": "08 00 43 48",
    "thurisaz": "10 18, 12 44 16",
    "ansuz": "10 18, 10 42, 13 45",
    "raidho": "08 00 42 04 48",
    "kaunan": "32 04 36",
    "gebo": "00 48, 40 08",
    "wunjo": "18 10 42 14",
    "hagalaz": "00 08, 40 48, 03 45",
    "naudiz": "20 28, 03 45",
    "isaz": "20 28",
    "jera": "21 03 25, 23 45 27",
    "eihwaz": "42 20 28 06",
    "pertho": "40 22 00 08 26 48",
    "algiz": "20 28, 00 23 40",
    "sowilo": "30 13 35 18",
    "tiwaz": "20 28, 02 20 42",
    "berkanan": "04 42 00 08 46 04",
    "ehwaz": "08 00 23 40 48",
    "mannaz": "08 00 44, 48 40 04",
    "laguz": "18 10 42",
    "ingwaz": "22 44 26 04 22",
    "dagaz": "01 07 41 47 01",
    "othala": "08 43 20 03 48",
}
FUTHARK = {name: read_strokes(strokes) for name, strokes in _STROKES.items()}
