"""Write the files that Go cannot encode, with Pillow, libjpeg's cjpeg and libtiff's tiffcp.

Each shows the ramps that the tests' function "ramps" computes. A name's first word
says which of their channels it holds, or that it is of a kind that is refused.
"""

import subprocess
from pathlib import Path

from PIL import Image

FOLDER = Path(__file__).parent
SIZE = (19, 13)


def ramps(x: int, y: int) -> tuple[int, int, int, int]:
    """Return a pixel's red, green, blue and alpha."""
    return 20 + 5 * x, 230 - 6 * y, 60 + 2 * x + 3 * y, 255 - 9 * x


def tool(command: str) -> None:
    """Run a program in the folder."""
    subprocess.run(command.split(), cwd=FOLDER, check=True)


def turned(picture: Image.Image, name: str, *, lossless: bool = False) -> None:
    """Store a picture on its side, with the Exif orientation that sets it upright."""
    exif = Image.Exif()
    exif[0x010F], exif[0x0112] = "Camera", 6
    sideways = picture.transpose(Image.Transpose.ROTATE_90)
    sideways.save(FOLDER / name, exif=exif, lossless=lossless)


alpha = Image.new("RGBA", SIZE)
alpha.putdata([ramps(x, y) for y in range(SIZE[1]) for x in range(SIZE[0])])
colour, grey = alpha.convert("RGB"), alpha.getchannel("R")
bits = grey.point(lambda level: 255 * (level % 2), "1")

colour.save(FOLDER / "unsupported.ppm")
for name, options in {
    "colour-progressive": "-progressive",
    "colour-restarts": "-restart 1B",
    "colour-rgb": "-rgb",
    "unsupported-restarts": "-progressive -restart 1B",
    "unsupported-uneven": "-sample 2x2,1x1,1x2",
}.items():
    tool(f"cjpeg -quality 98 -optimize {options} -outfile {name}.jpg unsupported.ppm")
tool("cjpeg -arithmetic -outfile unsupported-arithmetic.jpg unsupported.ppm")
inks = colour.convert("CMYK")
inks.save(FOLDER / "colour-inks.jpg", quality=98)
inks.save(FOLDER / "colour-inks-restarts.jpg", quality=98, progressive=True, restart_marker_rows=1)
turned(colour, "colour-sideways.jpg")

colour.save(FOLDER / "colour-lossy.webp", quality=98)
alpha.save(FOLDER / "alpha-lossy.webp", quality=98)
alpha.save(FOLDER / "alpha-animated.webp", lossless=True, save_all=True, append_images=[grey])
alpha.save(FOLDER / "alpha-lossy-animated.webp", quality=98, save_all=True, append_images=[grey])
turned(colour, "colour-sideways.webp", lossless=True)

turned(colour, "colour-sideways.tif")
inks.save(FOLDER / "unsupported-inks.tif", compression="packbits")
colour.quantize(256).save(FOLDER / "colour-palette.tif", compression="tiff_lzw")
Image.merge("LA", (grey, alpha.getchannel("A"))).save(FOLDER / "unsupported-greyalpha.tif")
bits.save(FOLDER / "bits-fax.tif", compression="group4")
bits.save(FOLDER / "bits-fax-on-white.tif", compression="group3", tiffinfo={262: 0})
grey.convert("F").save(FOLDER / "unsupported-float.tif", compression="tiff_lzw")
alpha.save(FOLDER / "alpha.tif")
tool("tiffcp -p separate -c lzw:2 -r 5 alpha.tif unsupported-planes.tif")
tool("tiffcp -B -t -w 16 -l 16 -c zip:2 alpha.tif alpha-tiles.tif")
tool("tiffcp -8 -c zip alpha.tif unsupported-big.tif")
colour.save(FOLDER / "unsupported-jpeg.tif", compression="jpeg", quality=98)

bits.save(FOLDER / "bits.bmp")
grey.save(FOLDER / "grey.bmp")
colour.quantize(256).save(FOLDER / "colour.gif")
