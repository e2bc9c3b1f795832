"""Images on the screen."""

import os
import shutil

import pytest

from benchmarks.screen_terminal import QBC, Terminal
from qbc_tui import viewer
from qbc_tui.widgets import image
from tests.images.helpers import COLOURS, install_tiny_model, make_photos, paint


@pytest.fixture
def truth(tmp_path, monkeypatch):
    install_tiny_model(monkeypatch, tmp_path / "tiny")
    return make_photos(tmp_path / "photos")


@pytest.fixture
def session(truth, tmp_path, make_session):
    return make_session(tmp_path / "photos", classes=list(COLOURS))


def colour_on(person):
    """The class whose colour the half blocks have."""
    strips = person.app.screen._compositor.render_strips()
    pixels = [part.style.color.triplet for strip in strips for part in strip if "▀" in part.text]
    means = [sum(channel) for channel in zip(*pixels, strict=True)]
    return list(COLOURS)[means.index(max(means))] if pixels else None


@pytest.mark.parametrize("trained", [False, True])
async def test_each_image_is_shown_and_was_ready_before_its_key(
    open_app, session, truth, monkeypatch, trained
):
    if trained:
        session.retrain()
    read, usual = [], image.read_image
    monkeypatch.setattr(
        image, "read_image", lambda path, side: read.append(path) or usual(path, side)
    )
    async with open_app(session) as person:
        view, reasons = person.app.labeling.item_view, set()
        for _ in range(14):
            name = person.state.item.values["file"]
            assert colour_on(person) == truth[name]
            assert name.split("/")[1] in person.text
            assert name not in person.text  # the subfolder may be an old label
            view._look_ahead()
            view.painter._thread.submit(int).result()
            ready = [*read]
            await person.type(str(list(COLOURS).index(truth[name]) + 1))
            assert person.app.labeling.presenter(person.state.item).images[0] in ready
            reasons.add(person.state.item.reason)
    assert reasons == {"audit", "cold_start" if trained else "random"}


async def test_an_explanation_shows_the_image_beside_the_nearest_ones(open_app, session, truth):
    names = [session.browse.item(row).values["file"] for row in range(len(truth))]
    for row, name in enumerate(names[:-2]):
        session.label(row, truth[name])
    async with open_app(session) as person:
        colour = colour_on(person)
        await person.type(str(list(COLOURS).index(colour) + 1), "W")
        assert colour_on(person) == colour
        assert max(len(line.split()) for line in person.lines if "▀" in line) == 4
        assert max(line.count(f": {colour}") for line in person.lines) == 4


async def test_it_stays_in_view_behind_the_list_of_classes_and_in_any_window(open_app, session):
    async with open_app(session) as person:
        colour = colour_on(person)
        await person.type(" ")
        assert colour_on(person) == colour
        await person.type("<escape>")
        for size in ((20, 6), (40, 12), (160, 50)):
            await person.pilot.resize_terminal(*size)
            await person.settle()
        assert colour_on(person) == colour
        assert max(line.count("▀") for line in person.lines) > 50


@pytest.mark.parametrize("colours", ["truecolor", ""])
def test_a_real_terminal_gets_the_colours_inside_the_frame(session, truth, colours):
    expected, settings = (
        truth[session.next().values["file"]],
        [f"COLORTERM={colours}", "QBC_IMAGES=blocks"],
    )
    with Terminal(["env", *settings, *QBC, "label", str(session.view.location)]) as terminal:
        terminal.wait_for(lambda text: "opens it" in text)
        y, line = next((y, line) for y, line in enumerate(terminal.screen.display) if "▀" in line)
        cell = terminal.screen.buffer[y][line.index("▀")]
        assert line.rindex("│") == terminal.screen.display[y - 1].index("╮")
    for colour in map(bytes.fromhex, (cell.fg, cell.bg)):
        assert list(COLOURS)[colour.index(max(colour))] == expected


async def test_without_colours_it_is_shaded(open_app, session, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with open_app(session) as person:
        assert colour_on(person) is None
        assert any(shade * 3 in person.text for shade in "░▒")


async def test_a_lost_image_is_said_and_can_be_skipped(open_app, session, tmp_path):
    shutil.rmtree(tmp_path / "photos")
    async with open_app(session) as person:
        assert ".png is missing" in person.text
        await person.type("s")
        assert person.state.status.skipped == 1


async def test_topics_show_their_images(open_app, session):
    async with open_app(session) as person:
        await person.type("T")
        assert "images that look alike" in person.text
        assert colour_on(person) in COLOURS


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """What a stand-in for the system's opener was given."""
    (tmp_path / "bin").mkdir()
    for name in ("open", "xdg-open"):
        (tmp_path / "bin" / name).write_text(f'#!/bin/sh\nprintf %s "$@" > {tmp_path}/opened\n')
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(viewer, "_START_SECONDS", 60)
    return tmp_path / "opened"


async def test_a_key_opens_the_viewer(open_app, session, opened, tmp_path, monkeypatch):
    async with open_app(session) as person:
        await person.type("i")
        assert opened.read_text() == str(tmp_path / "photos" / person.state.item.values["file"])
        monkeypatch.setenv("PATH", os.devnull)
        await person.type("i")
        assert "No viewer could be started" in person.text


def test_only_an_image_goes_to_the_viewer_and_its_name_stays_text(opened, tmp_path):
    (script := tmp_path / "script.png").write_text("[Desktop Entry]\nExec=true\n")
    disguised = paint(tmp_path / "a.png", "red", 0).rename(tmp_path / "a.desktop")
    (link := tmp_path / "link.png").symlink_to(disguised)
    for path in (script, disguised, link):
        with pytest.raises(viewer.QbcError, match="not opened"):
            viewer.open_in_viewer(str(path))
    assert not opened.exists()
    odd = paint(tmp_path / "$(exit) ; 'a'.png", "red", 0)
    viewer.open_in_viewer(str(odd))
    assert opened.read_text() == str(odd)
