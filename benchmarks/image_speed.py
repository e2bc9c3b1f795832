"""From a key to the next image in half blocks, through a real terminal."""

import os
import re
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.common import parser, print_table
from benchmarks.screen_terminal import QBC, Terminal
from qbc_labeling import Session

PAUSE = 0.5  # between keys: about a person's best pace on images
PHOTO = (4000, 3000)


def make_photos(flowers, folder, count):
    """Of a camera's size, and with a sensor's noise, which sets the time that decoding takes."""
    noise = Image.effect_noise(PHOTO, 40).convert("RGB")
    files = sorted(flowers.glob("*/*"))
    for file in files[:: len(files) // count][:count]:
        (target := folder / file.relative_to(flowers)).parent.mkdir(parents=True, exist_ok=True)
        with Image.open(file) as image:
            Image.blend(image.convert("RGB").resize(PHOTO), noise, 0.1).save(target, quality=90)


def item_on(text):
    """The row and the file's name. The name is under the image, and so is painted after it."""
    row, name = re.search(r"─ row ([\d,]+)", text), re.search(r"│ +(\w+\.jpg)", text)
    return row and name and "▀" in text and (row[1], name[1])


def time_keys(folder, session, size, count):
    """Milliseconds for each key, and how many were pressed while images were being encoded."""
    classes = sorted(path.name for path in folder.iterdir() if path.is_dir())
    keys = {file.name: str(classes.index(file.parent.name) + 1) for file in folder.glob("*/*")}
    Session.create(session, folder, classes=classes, force=True).close()
    times, busy = [], 0
    with Terminal([*QBC, "label", session], size) as terminal:
        terminal.wait_for(
            lambda text: item_on(text) and re.search("embedding [1-9]", text), timeout=300
        )
        for _ in range(count):
            (row, name), busy = item_on(terminal.text), busy + ("●" in terminal.text)

            def shows_next(text, row=row, name=name):
                return (item := item_on(text)) and item[0] != row and item[1] != name

            terminal.output = b""  # or adding to it would soon take longer than painting
            sent = terminal.send(keys[name])
            times.append(1000 * (terminal.wait_for(shows_next, listen=PAUSE) - sent))
    return times, busy


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--keys", type=int, default=60)
    options = arguments.parse_args()
    os.environ["QBC_IMAGES"] = "blocks"
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        flowers, photos = Path(scratch, "flowers"), Path(scratch, "photos")
        with tarfile.open(options.data / "images" / "flowers.tar") as archive:
            archive.extractall(flowers, filter="data")
        make_photos(flowers, photos, 3 * options.keys)
        runs = [("flowers", flowers, (80, 24)), ("flowers", flowers, (160, 48))]
        for title, folder, size in [*runs, ("12-megapixel JPEGs", photos, (160, 48))]:
            times, busy = time_keys(folder, Path(scratch, f"{len(rows)}.qbc"), size, options.keys)
            figures = (f"{figure:.0f}" for figure in np.percentile(times, [50, 90, 100]))
            rows.append([title, "{} × {}".format(*size), len(times), busy, *figures])
    header = ["images", "window", "keys", "while encoding or training", "median ms", "90%", "worst"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
