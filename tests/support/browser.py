"""Checks on a page in Chromium."""

from playwright.sync_api import expect


def shows(page, line):
    """Wait until the viewer shows this line of a log."""
    expect(page.locator("#run")).to_have_attribute("data-n", str(line["n"]))
    expect(page.locator(".taken b")).to_have_text(line["taken"])


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
