"""Image files as pixels."""

import os
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from qbc_labeling import images
from qbc_labeling.images import fault_of, read_image
from qbc_storage.files.fingerprints import IMAGE_SUFFIXES


def saved(image, path, **options):
    image.save(path, **options)
    return np.asarray(read_image(str(path), 100)).astype(int)


def test_a_folder_lists_the_files_that_can_be_read(tmp_path):
    assert images.SUFFIXES == IMAGE_SUFFIXES
    for suffix in IMAGE_SUFFIXES:
        pixels = saved(Image.new("RGB", (6, 4), (200, 30, 30)), tmp_path / f"a{suffix}")
        assert pixels.shape == (4, 6, 3)
        assert np.abs(pixels - (200, 30, 30)).max() < 8


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
@pytest.mark.parametrize(("orientation", "shape"), [(1, (16, 32)), (6, (32, 16))])
def test_exif_turns_it_upright(tmp_path, suffix, orientation, shape):
    image, exif = Image.new("RGB", (32, 16)), Image.Exif()
    image.paste((255, 255, 255), (0, 0, 16, 16))
    exif[0x0112] = orientation
    pixels = saved(image, tmp_path / f"a{suffix}", exif=exif)
    assert pixels.shape[:2] == shape
    assert pixels[2, 2].min() > 200 > 50 > pixels[-2, -2].max()


@pytest.mark.parametrize(
    ("mode", "name"), [("L", "a.jpg"), ("1", "a.png"), ("P", "a.png"), ("CMYK", "a.jpg")]
)
def test_any_mode_becomes_rgb(tmp_path, mode, name):
    image = Image.new("RGB", (32, 16))
    image.paste((255, 255, 255), (0, 0, 16, 16))
    pixels = saved(image.convert(mode), tmp_path / name)
    assert pixels[2, 2].min() > 240 > 15 > pixels[-2, -2].max()


@pytest.mark.parametrize(("kind", "name"), [("u2", "a.png"), ("u2", "a.tif"), ("f4", "a.tif")])
def test_deep_greys_keep_their_contrast(tmp_path, kind, name):
    levels = np.array([[1000, 2000, 4000]], kind)
    assert saved(Image.fromarray(levels), tmp_path / name)[0, :, 0].tolist() == [0, 85, 255]


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
@pytest.mark.parametrize("ink", [0, 255])
def test_black_and_white_ink_both_show_on_transparency(tmp_path, mode, ink):
    image = Image.new("RGBA", (2, 1), (ink, ink, ink, 0))
    image.putpixel((0, 0), (ink, ink, ink, 255))
    drawn, clear = saved(image.convert(mode), tmp_path / "a.png")[0, :, 0]
    assert drawn == ink
    assert abs(clear - ink) > 50


def test_a_large_one_is_shrunk_no_further_than_asked(tmp_path):
    for name in ("a.jpg", "a.png"):
        assert 100 <= min(saved(Image.new("RGB", (900, 700)), tmp_path / name).shape[:2]) < 200


def png_claiming(width, height):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(b"")) + chunk(b"IEND")


@pytest.mark.filterwarnings("error")
def test_each_fault_is_named(tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    Image.fromarray(noise).save(whole := tmp_path / "whole.jpg")
    assert fault_of(str(whole)) is None
    contents = {
        whole.read_bytes()[:1500]: "is damaged",
        b"": "is not a JPEG",
        b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n": "is not a JPEG",
        png_claiming(12_000, 12_000): "120 megapixels",
        png_claiming(90_000, 90_000): "120 megapixels",
    }
    for content, fault in contents.items():
        (tmp_path / "a.jpg").write_bytes(content)
        assert fault in fault_of(str(tmp_path / "a.jpg"))
    os.truncate(whole, images.MOST_BYTES + 1)
    assert "500 MB" in fault_of(str(whole))
    os.mkfifo(tmp_path / "pipe.jpg")  # reading it would never end
    for name in ("pipe.jpg", "none.jpg", "a\0.jpg", "a" * 5000):
        assert fault_of(str(tmp_path / name)) == "is missing"
