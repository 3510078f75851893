from playwright.sync_api import expect


def shows(page, frame):
    expect(page.locator("#movie")).to_have_attribute("data-frame", str(frame))


def click_at(page, y, x, shape):
    """On that pixel of the movie, wherever the view is."""
    movie = page.locator("#movie")
    page.click("#fit")
    box = movie.bounding_box()
    scale = min(box["width"] / shape[1], box["height"] / shape[0])
    across, down = (x + 0.5 - shape[1] / 2) * scale, (y + 0.5 - shape[0] / 2) * scale
    movie.click(position={"x": box["width"] / 2 + across, "y": box["height"] / 2 + down})
