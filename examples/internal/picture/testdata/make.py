"""Write the JPEGs that Go cannot encode, with Pillow: red, green over blue, white."""

from pathlib import Path

from PIL import Image

folder = Path(__file__).parent
picture = Image.new("RGB", (32, 16), "white")
for corner, colour in [((0, 0), "#f00"), ((16, 0), "#0f0"), ((0, 8), "#00f")]:
    picture.paste(Image.new("RGB", (16, 8), colour), corner)

picture.save(folder / "progressive.jpg", quality=95, subsampling=0, progressive=True)
picture.save(folder / "restarts.jpg", progressive=True, restart_marker_blocks=1)
picture.convert("CMYK").save(folder / "cmyk.jpg", quality=95)
exif = Image.Exif()
exif[0x010F], exif[0x0112] = "Camera", 6  # the maker, and a turn to the right for display
sideways = picture.transpose(Image.Transpose.ROTATE_90)
sideways.save(folder / "sideways.jpg", quality=95, subsampling=0, exif=exif)
