"""Small image files of every kind that Stoker reads. Pillow writes those that it can."""

import io
import itertools
import struct
import zlib

import numpy as np
from harness import make_picture
from PIL import Image, PngImagePlugin

WIDTH, HEIGHT = 37, 29
PICTURE = make_picture(1, WIDTH, HEIGHT)
ORIENTATION = 274


def saved(image, kind, **options):
    out = io.BytesIO()
    image.save(out, kind, **options)
    return out.getvalue()


def noise(bits, channels=1):
    return np.random.default_rng(bits).integers(0, 1 << bits, (HEIGHT, WIDTH, channels))


def in_mode(mode):
    if mode in ("RGBA", "CMYK", "YCbCr", "LA"):
        return Image.frombytes(mode, PICTURE.size, noise(8, Image.getmodebands(mode)).astype("u1"))
    if mode.startswith("I;16"):
        return Image.frombytes(mode, PICTURE.size, noise(16).astype("u2"))
    if mode in ("I", "F"):
        return Image.fromarray((noise(12)[..., 0] / 8 - 99).astype("i4" if mode == "I" else "f4"))
    return PICTURE.quantize(200) if mode == "P" else PICTURE.convert(mode)


def packed_rows(samples, bits):
    """Each row's samples as big-endian bits, filled up to whole bytes."""
    digits = samples[..., None] >> np.arange(bits)[::-1] & 1
    return np.packbits(digits.reshape(len(samples), -1).astype("u1"), axis=1)


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png_file(color_type, bits, interlaced=False, surplus=b""):
    """Noise behind every filter in turn, cut into several chunks."""
    samples = noise(bits, {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[color_type])
    adam7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4)]
    adam7 += [(2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
    rows = [
        bytes([(4 - y) % 5]) + row.tobytes()
        for top, left, down, across in (adam7 if interlaced else [(0, 0, 1, 1)])
        for y, row in enumerate(packed_rows(samples[top::down, left::across], bits))
    ]
    data = zlib.compress(b"".join(rows) + surplus)
    header = struct.pack(">IIBBBBB", WIDTH, HEIGHT, bits, color_type, 0, 0, interlaced)
    chunks = [(b"IHDR", header), (b"gAMA", struct.pack(">I", 100000))]
    if color_type == 3:
        chunks.append((b"PLTE", PICTURE.tobytes()[: 3 * min(1 << bits, 200)]))
    chunks += [(b"IDAT", data[:50]), (b"IDAT", data[50:]), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks)


def bmp_file(bits, data=None, compression=0, masks=(), top_down=False):
    if data is None:
        rows = packed_rows(noise(bits), bits)
        data = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4))).tobytes()
    table = PICTURE.tobytes()[: 4 << bits] if bits <= 8 else struct.pack(f"<{len(masks)}I", *masks)
    height = -HEIGHT if top_down else HEIGHT
    info = struct.pack("<IiiHHI20x", 40, WIDTH, height, 1, bits, compression)
    return b"BM" + struct.pack("<8xI", 54 + len(table)) + info + table + data


def bmp_runs(bits):
    """A jump over the first row, then rows of a run, a literal and an early end."""
    literal = b"\0\5" + bytes(range(17, 17 + (5 * bits + 7) // 8)) + b"\0"
    rows = [bytes([y + 1, 9 * y]) + literal + b"\0\0" for y in range(HEIGHT - 1)]
    return bmp_file(bits, b"\0\2\2\1" + b"".join(rows) + b"\0\1", compression=1 if bits == 8 else 2)


def tiff_file(
    photometric,
    bits,
    channels=1,
    planar=False,
    tiled=False,
    order="<",
    tags=(),
    samples=None,
    deflated=True,
):
    """Samples, or noise, in strips of 16 rows or tiles of 16x16."""
    if samples is None:
        samples = noise(bits, channels)
    if tiled:
        samples = np.pad(samples, ((0, -HEIGHT % 16), (0, -WIDTH % 16), (0, 0)))
    kind = "f" if samples.dtype.kind == "f" else "u"
    width = 16 if tiled else WIDTH
    parts = [
        plane[top : top + 16, left : left + width]
        for plane in (np.dsplit(samples, channels) if planar else [samples])
        for top in range(0, HEIGHT, 16)
        for left in range(0, WIDTH, width)
    ]
    pieces = [
        (zlib.compress if deflated else bytes)(
            part.astype(f"{order}{kind}{bits // 8}").tobytes()
            if bits in (16, 32, 64)
            else packed_rows(part, bits)
        )
        for part in parts
    ]
    sizes = [len(piece) for piece in pieces]
    starts = np.cumsum([8, *sizes[:-1]]).tolist()
    fields = {256: [WIDTH], 257: [HEIGHT], 258: [bits] * channels, 262: [photometric]}
    fields |= {259: [8 if deflated else 1], 277: [channels], 284: [1 + planar]} | dict(tags)
    if tiled:
        fields |= {322: [16], 323: [16], 324: starts, 325: sizes}
    else:
        fields |= {278: [16], 273: starts, 279: sizes}
    body = b"".join(pieces) + bytes(sum(sizes) % 2)
    directory = struct.pack(order + "H", len(fields))
    for tag, values in sorted(fields.items()):
        number, letter = (4, "I") if max(values) > 0xFFFF else (3, "H")
        value = struct.pack(f"{order}{len(values)}{letter}", *values)
        if len(value) > 4:
            value, body = struct.pack(order + "I", 8 + len(body)), body + value
        directory += struct.pack(order + "HHI4s", tag, number, len(values), value)
    magic = b"II*\0" if order == "<" else b"MM\0*"
    return magic + struct.pack(order + "I", 8 + len(body)) + body + directory + bytes(4)


def pnm_file(magic, largest):
    samples = noise(16, 3 if magic in "36" else 1) % (largest + 1)
    header = f"P{magic} # a comment\n{WIDTH}\t{HEIGHT}\r\n" + (f"{largest}\n" * (magic != "1"))
    if magic in "56":
        return header.encode() + samples.astype(">u2" if largest > 255 else "u1").tobytes()
    return (header + ("" if magic == "1" else " ").join(map(str, samples.flat))).encode()


def jpeg_files():
    for progressive in (False, True):
        for mode in ("L", "CMYK"):
            yield f"{mode}-{progressive}", saved(in_mode(mode), "JPEG", progressive=progressive)
        for sampling in range(3):
            options = {"subsampling": sampling, "progressive": progressive}
            yield f"{sampling}-{progressive}", saved(PICTURE, "JPEG", **options)
    yield "rgb", saved(PICTURE, "JPEG", keep_rgb=True)
    yield "restarts", saved(PICTURE, "JPEG", restart_marker_blocks=2)
    yield "mpo", saved(PICTURE, "MPO", save_all=True, append_images=[in_mode("L")])
    ycck = bytearray(saved(in_mode("CMYK"), "JPEG"))
    ycck[ycck.index(b"Adobe") + 11] = 2
    yield "ycck", bytes(ycck)
    plain = saved(PICTURE, "JPEG")
    yield "trailer", plain + b"\xff\xd8 more bytes"
    yield "stray-bytes", plain.replace(b"\xff\xda", b"\1\2\xff\xff\xda")
    yield "bytes-before-end", plain[:-2] + bytes(99) + b"\xff\xd9"
    yield "padding-for-end", plain[:-2] + bytes(99)
    yield "comment-before-end", plain[:-2] + b"\xff\xfe\0\3!\xff\xd9"


def unread_jpeg_files():
    """What libjpeg-turbo decodes only from version 3 on: lossless, and other than 8 bits."""

    def segment(marker, payload):
        return bytes([255, marker]) + struct.pack(">H", len(payload) + 2) + payload

    files = {}
    for bits, scans in itertools.product((2, 8, 12, 16), ([b"RGB"], [b"R", b"G", b"B"])):
        frame = struct.pack(">BHHB", bits, HEIGHT, WIDTH, 3) + b"R\x11\0G\x11\0B\x11\0"
        data = b"\xff\xd8" + segment(0xC3, frame) + segment(0xC4, b"\0\1" + bytes(16))
        for names in scans:
            tables = b"".join(bytes([name, 0]) for name in names)
            data += segment(0xDA, bytes([len(names)]) + tables + b"\1\0\0")
            data += bytes(WIDTH * HEIGHT * len(names) // 8 + 1)
        files[f"lossless-{bits}-{len(scans)}.jpg"] = data + b"\xff\xd9"
    for progressive, old, new in [(False, 0xC0, 0xC1), (True, 0xC2, 0xC2)]:
        files[f"12-bits-{progressive}.jpg"] = saved(
            PICTURE, "JPEG", progressive=progressive
        ).replace(bytes([255, old, 0, 17, 8]), bytes([255, new, 0, 17, 12]))
    return files


def png_files():
    depths = {0: (1, 2, 4, 8, 16), 2: (8, 16), 3: (1, 2, 4, 8), 4: (8, 16), 6: (8, 16)}
    for color_type in depths:
        for bits in depths[color_type]:
            for interlaced in (False, True):
                yield f"{color_type}-{bits}-{interlaced}", png_file(color_type, bits, interlaced)
    yield "surplus", png_file(2, 8, surplus=bytes(9))
    yield "no-end", png_file(2, 8)[:-12]
    yield "wrong-sum", png_file(2, 16)[:-16] + bytes(4) + png_chunk(b"IEND", b"")
    yield "transparent", saved(in_mode("P"), "PNG", transparency=3)
    yield "animated", saved(PICTURE, "PNG", save_all=True, append_images=[PICTURE.rotate(9)])


def webp_files():
    for lossless in (False, True):
        for mode in ("RGB", "RGBA"):
            yield f"{mode}-{lossless}", saved(in_mode(mode), "WEBP", lossless=lossless)
        inset = Image.new("RGBA", PICTURE.size)
        inset.paste(PICTURE.crop((0, 0, 20, 10)), (6, 8))
        options = {"save_all": True, "append_images": [PICTURE], "lossless": lossless}
        yield f"animated-{lossless}", saved(inset, "WEBP", **options)


def gif_files():
    for mode in ("1", "L", "P"):
        for interlace in (False, True):
            yield f"{mode}-{interlace}", saved(in_mode(mode), "GIF", interlace=interlace)
    yield "animated", saved(PICTURE, "GIF", save_all=True, append_images=[PICTURE.rotate(9)])
    for name, options in {"inset": {}, "inset-transparent": {"transparency": 5}}.items():
        small = saved(in_mode("P").crop((0, 0, 30, 20)), "GIF", **options)
        moved = small.replace(b",\0\0\0\0\x1e\0", b"\0,\7\0\4\0\x1e\0")  # a stray byte too
        yield name, moved[:6] + struct.pack("<HH", 10, HEIGHT) + moved[10:]


def bmp_files():
    for mode in ("1", "L", "P", "RGB", "RGBA"):
        yield mode, saved(in_mode(mode), "BMP")
    for bits in (1, 4, 16):
        yield f"{bits}-bits", bmp_file(bits)
    yield "top-down", bmp_file(24, top_down=True)
    yield "565", bmp_file(16, compression=3, masks=(0xF800, 0x7E0, 0x1F))
    yield "xbgr", bmp_file(32, compression=3, masks=(0xFF000000, 0xFF0000, 0xFF00))
    for bits in (4, 8):
        yield f"runs-{bits}", bmp_runs(bits)


def tiff_files():
    for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "YCbCr", "I;16", "I;16B", "I", "F"):
        for compression in ("raw", "tiff_lzw"):
            yield f"{mode}-{compression}", saved(in_mode(mode), "TIFF", compression=compression)
    for mode in ("L", "RGB", "CMYK", "YCbCr"):
        yield f"{mode}-jpeg", saved(PICTURE.convert(mode), "TIFF", compression="jpeg")
    for compression in ("group3", "group4", "packbits"):
        yield compression, saved(in_mode("1"), "TIFF", compression=compression)
    yield "big", saved(PICTURE, "TIFF", big_tiff=True)
    yield "pages", saved(PICTURE, "TIFF", save_all=True, append_images=[in_mode("L")])
    for bits in (1, 2, 4, 8):
        yield f"black-{bits}", tiff_file(1, bits)
        yield f"white-{bits}", tiff_file(0, bits, tiled=True)
        yield f"palette-{bits}", tiff_file(3, bits, tags={320: noise(16).flat[: 3 << bits]})
    yield "12-bits", tiff_file(1, 12)
    yield "signed", tiff_file(1, 16, tags={339: [2]})
    for bits in (8, 16):
        yield f"planes-{bits}", tiff_file(2, bits, 3, planar=True, tiled=True)
        yield f"cmyk-{bits}", tiff_file(5, bits, 4, order=">")
        yield f"premultiplied-{bits}", tiff_file(2, bits, 4, tags={338: [1]})


def pnm_files():
    for mode in ("1", "L", "RGB", "I;16", "F"):
        yield mode, saved(in_mode(mode), "PPM")
    yield "1-plain", pnm_file("1", 1)
    for magic in "2356":
        for largest in (6, 255, 1000):
            yield f"{magic}-{largest}", pnm_file(magic, largest)


def image_files():
    """File names and contents. All are WIDTH x HEIGHT."""
    makers = {"jpg": jpeg_files, "png": png_files, "webp": webp_files, "gif": gif_files}
    makers |= {"bmp": bmp_files, "tif": tiff_files, "ppm": pnm_files}
    return {f"{name}.{suffix}": data for suffix, make in makers.items() for name, data in make()}


def npy_file(array):
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


def numbers(dtype, bands):
    """Noise over the type's range. Reals have a NaN and an infinity."""
    dtype, random = np.dtype(dtype), np.random.default_rng(bands)
    if dtype.kind != "f":
        limits = np.iinfo(dtype)
        return random.integers(limits.min, limits.max, (HEIGHT, WIDTH, bands), dtype)
    values = random.normal(0, 999, (HEIGHT, WIDTH, bands)).astype(dtype)
    values[3, 4:6, 0] = np.nan, -np.inf
    return values


def typed_tiff(values, photometric=1, tags=(), **options):
    bands = values.shape[2]
    tags = {339: [" uif".index(values.dtype.kind)] * bands} | dict(tags)
    return tiff_file(photometric, 8 * values.itemsize, bands, tags=tags, samples=values, **options)


def unfiltered_png(values, bits):
    header = struct.pack(">IIBBxxx", WIDTH, HEIGHT, bits, (0, 4, 2, 6)[values.shape[2] - 1])
    data = zlib.compress(np.pad(packed_rows(values, bits), ((0, 0), (1, 0))))
    chunks = [(b"IHDR", header), (b"IDAT", data), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks)


def stored_files():
    """Names, each with a file and the [H,W,C] values that it stores."""
    files = {}
    for dtype in ("u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"):
        one, five = numbers(dtype, 1), numbers(dtype, 5)
        files[f"{dtype}.tif"] = typed_tiff(one), one
        files[f"{dtype}-tiles.tif"] = typed_tiff(five, 2, tiled=True, order=">"), five
        files[f"{dtype}-planes.tif"] = typed_tiff(five, planar=True, tiled=dtype < "u"), five
        for planar, tiled in ((False, False), (False, True), (True, False)):
            bare = typed_tiff(five, planar=planar, tiled=tiled, deflated=False)
            files[f"{dtype}-bare-{planar}-{tiled}.tif"] = bare, five
        files[f"{dtype}.npy"] = npy_file(one[..., 0]), one
        files[f"{dtype}-swapped.npy"] = npy_file(five.astype(f">{dtype}")), five
        files[f"{dtype}-columns.npy"] = npy_file(np.asfortranarray(five)), five
    for bits in (1, 2, 4, 5, 10, 12, 14):
        values = noise(bits, 2).astype("u1" if bits <= 8 else "u2")
        files[f"{bits}-bits.tif"] = tiff_file(0, bits, 2, planar=bits % 4 == 0), values
    for bits, bands in [(1, 1), (2, 1), (4, 1), *((b, c) for b in (8, 16) for c in (1, 2, 3, 4))]:
        values = noise(bits, bands).astype("u2" if bits == 16 else "u1")
        files[f"{bits}-{bands}.png"] = unfiltered_png(values.astype(int), bits), values
    for magic in "2356":
        for largest in (6, 255, 1000):
            values = noise(16, 3 if magic in "36" else 1) % (largest + 1)
            values = values.astype("u2" if largest > 255 else "u1")
            files[f"{magic}-{largest}.ppm"] = pnm_file(magic, largest), values
    for magic, bands, scale, order in [("Pf", 1, 2.0, ">"), ("PF", 3, -1.0, "<")]:
        values, header = numbers("f4", bands), f"{magic}\n{WIDTH} {HEIGHT}\n{scale}\n".encode()
        files[f"{bands}.pfm"] = header + values[::-1].astype(f"{order}f4").tobytes(), values
    values = numbers("u2", 3)
    first, *rest = map(Image.fromarray, values.transpose(2, 0, 1))
    files["pages.tif"] = saved(first, "TIFF", save_all=True, append_images=rest), values
    files["bool.npy"] = npy_file(noise(1) > 0), noise(1).astype("u1")
    return files


def oriented_files():
    """Every orientation, in every place that one can be stored."""
    files = {}
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[ORIENTATION] = orientation
        exif.endian = "<>"[orientation % 2]
        for kind in ("JPEG", "PNG", "WEBP", "TIFF"):
            files[f"{orientation}.{kind.lower()}"] = saved(PICTURE, kind, exif=exif)
        xmp = f'<rdf:Description tiff:Orientation="{orientation}"/>'
        for kind in ("JPEG", "WEBP"):
            files[f"{orientation}-xmp.{kind.lower()}"] = saved(PICTURE, kind, xmp=xmp.encode())
        profile = f"\nexif\n{len(exif.tobytes())}\n{exif.tobytes().hex()}\n"
        xmp_text, profile_text = PngImagePlugin.PngInfo(), PngImagePlugin.PngInfo()
        xmp_text.add_itxt("XML:com.adobe.xmp", xmp, zip=orientation > 4)
        profile_text.add_text("Raw profile type exif", profile, zip=orientation > 4)
        files[f"{orientation}-xmp.png"] = saved(PICTURE, "PNG", pnginfo=xmp_text)
        files[f"{orientation}-profile.png"] = saved(PICTURE, "PNG", pnginfo=profile_text)
    return files
