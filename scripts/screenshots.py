"""Make the docs' screenshots from the real commands: python -m scripts.screenshots"""

import re
import sys
import tempfile
import time
from pathlib import Path

import matplotlib
from PIL import Image, ImageColor, ImageDraw, ImageFont

from benchmarks.common import IMAGES
from benchmarks.screen_terminal import QBC, Terminal
from qbc_labeling import Session
from scripts.reviews import CLASSES, make_reviews

EXAMPLE = Path(__file__).parents[1] / "examples" / "screen_digits.py"
FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
REGULAR, BOLD, BRAILLE = (
    ImageFont.truetype(FONTS / f"DejaVuSans{name}.ttf", size)
    for name, size in (("Mono", 20), ("Mono-Bold", 20), ("", 17))
)
WIDTH, HEIGHT = 12, 23
SHADES = "░▒▓█"
INK, PAPER = "dde1ee", "16181f"  # the terminal's own


def save(terminal, name, shows):
    terminal.wait_for(lambda text: shows in text)
    terminal.wait_for(lambda text: "running" not in text, listen=1)
    picture(terminal.screen).quantize().save(IMAGES / f"{name}.png", optimize=True)


def picture(screen):
    image = Image.new("RGB", (screen.columns * WIDTH, screen.lines * HEIGHT))
    draw = ImageDraw.Draw(image)
    for y in range(screen.lines):
        for x in range(screen.columns):
            _draw_cell(draw, screen.buffer[y][x], x * WIDTH, y * HEIGHT)
    return image


def _draw_cell(draw, cell, x, y):
    ink = ImageColor.getrgb("#" + cell.fg.replace("default", INK))
    paper = ImageColor.getrgb("#" + cell.bg.replace("default", PAPER))
    if cell.reverse:
        ink, paper = paper, ink
    share = (SHADES.find(cell.data or " ") + 1) / len(SHADES)
    paper = tuple(round(share * a + (1 - share) * b) for a, b in zip(ink, paper, strict=True))
    draw.rectangle([x, y, x + WIDTH, y + HEIGHT], fill=paper)
    if not share:
        font = BRAILLE if "⠀" <= cell.data <= "⣿" else BOLD if cell.bold else REGULAR
        draw.text((x, y - 1), cell.data, font=font, fill=ink)


def label_most(path, truth, count):
    with Session.open(path) as session:
        for done in range(1, count + 1):
            item = session.next()
            session.label(item, truth[item.row])
            if done % 10 == 0:
                session.retrain()


def row_on(text):
    found = re.search(r"─ row ([\d,]+)", text)
    return found and int(found[1].replace(",", "")) - 1


def label_by_key(terminal, truth, count):
    for _ in range(count):
        time.sleep(2.8)  # a person's pace
        row = row_on(terminal.text)
        terminal.send(str(list(CLASSES).index(truth[row]) + 1))
        terminal.wait_for(lambda text, row=row: row_on(text) != row, listen=0.2)


def main():
    reviews, truth = make_reviews()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        reviews.to_csv(folder / "reviews.csv", index=False)
        with Terminal([*QBC, "label", "reviews.csv"], (90, 21), folder) as terminal:
            terminal.wait_for(lambda text: "classes?" in text)
            terminal.send(", ".join(CLASSES))
            save(terminal, "first-run", "mixed")
        Session.create(folder / "reviews.qbc", folder / "reviews.csv", classes=CLASSES).close()
        label_most(folder / "reviews.qbc", truth, 130)
        with Terminal([*QBC, "label", "reviews.csv"], (90, 19), folder) as terminal:
            terminal.wait_for(lambda text: "q quit" in text)
            label_by_key(terminal, truth, 4)
            save(terminal, "labeling", "last:")
            terminal.send("h")
            save(terminal, "history", "History ·")
        with Terminal([*QBC, "label", "reviews.csv"], (110, 32), folder) as terminal:
            terminal.wait_for(lambda text: "q quit" in text)
            terminal.send("d")
            save(terminal, "dashboard", "● bias")
        with Terminal([sys.executable, EXAMPLE], (90, 24), folder) as terminal:
            save(terminal, "demo", "q quit")


if __name__ == "__main__":
    main()
