"""Reads the map back from its canvas's pixels."""

from selenium.webdriver import ActionChains

PICTURE = "return document.querySelector('.map canvas').toDataURL()"

# Where the pixels of a colour are, as an offset from the middle of the map.
FIND_COLOUR = """
const png = arguments[1] && Uint8Array.from(atob(arguments[1]), (c) => c.charCodeAt(0));
const canvas = png
  ? await createImageBitmap(new Blob([png]))
  : document.querySelector(".map canvas");
if (!canvas) return false;
const { width, height } = canvas;
const copy = new OffscreenCanvas(width, height).getContext("2d");
copy.drawImage(canvas, 0, 0);
const { data } = copy.getImageData(0, 0, width, height);
let [count, x, y] = [0, 0, 0];
for (let k = 0; k < width * height; k++)
  if (data[4 * k + 3] > 250 && arguments[0].every((c, i) => Math.abs(data[4 * k + i] - c) < 6))
    [count, x, y] = [count + 1, x + (k % width), y + Math.floor(k / width)];
return count > 3 && [Math.round(x / count - width / 2), Math.round(y / count - height / 2)];
"""


def find(page, colour, on_screen=False):
    """A canvas with another server's tiles cannot be read, so it is looked for `on_screen`."""

    def look():
        return page.run(
            FIND_COLOUR, colour, on_screen and page.element(".surface").screenshot_as_base64
        )

    return page.until(look, f"the colour {colour}")


def point(page, offset):
    return ActionChains(page.driver, 0).move_to_element_with_offset(
        page.element(".surface"), *offset
    )


def pixel(page, offset):
    """Red, green, blue and opacity, at an offset from the middle of the map."""
    script = """
    const canvas = document.querySelector(".map canvas");
    const copy = new OffscreenCanvas(1, 1).getContext("2d");
    const [x, y] = arguments;
    copy.drawImage(canvas, -(canvas.width >> 1) - x, -(canvas.height >> 1) - y);
    return [...copy.getImageData(0, 0, 1, 1).data];
    """
    return page.run(script, *map(round, offset))
