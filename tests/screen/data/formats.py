"""Writes a photograph in each format, with other people's encoders.

Usage: formats.py FOLDER WIDTH HEIGHT [PHOTOGRAPH]

The files in `formats` are `formats.py formats 53 40`. It needs imagecodecs, pillow, pydicom and
tifffile. Those named `exact-…` hold the pixels of `exact.png` without loss.
"""

import io
import struct
import sys
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from PIL import Image
from pydicom import Dataset, dcmwrite, uid
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate

folder, size = Path(sys.argv[1]), (int(sys.argv[2]), int(sys.argv[3]))
source = sys.argv[4] if sys.argv[4:] else Path(__file__).parents[3] / "samples/retina.jpg"
picture = Image.open(source).convert("RGB").resize(size, Image.Resampling.LANCZOS)
rgb, ybr = np.asarray(picture), np.asarray(picture.convert("YCbCr"))
planes = np.ascontiguousarray(rgb.transpose(2, 0, 1))
twelve = (rgb * (4095 / 255)).round().astype(np.uint16)
paletted = picture.quantize(256)
palette = np.resize(paletted.getpalette(), (256, 3)).T.astype(np.uint16) * 257


def pillow(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def tiff(samples, photometric="rgb", **options):
    file = io.BytesIO()
    tifffile.imwrite(file, samples, photometric=photometric, metadata=None, **options)
    return file.getvalue()


def dicom(data, syntax=uid.ExplicitVRLittleEndian, photometric="RGB", bits=(8, 8), **more):
    file, dataset = io.BytesIO(), Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.SOPClassUID = uid.OphthalmicPhotography8BitImageStorage
    dataset.SOPInstanceUID = "2.25.1"
    dataset.update({"PatientID": "CAMP-0042", "ImageLaterality": "L", "PlanarConfiguration": 0})
    dataset.update({"Columns": size[0], "Rows": size[1], "PixelRepresentation": 0})
    dataset.update({"BitsAllocated": bits[0], "BitsStored": bits[1], "SamplesPerPixel": 3})
    dataset.update({"PhotometricInterpretation": photometric, **more})
    data = encapsulate([data]) if syntax.is_encapsulated else data
    dataset.add_new("PixelData", "OW" if bits[0] > 8 else "OB", data)
    dcmwrite(file, dataset, enforce_file_format=True)
    return file.getvalue()


def rle(segments):
    packed = [imagecodecs.packbits_encode(np.ascontiguousarray(it), axis=-1) for it in segments]
    packed = [segment + bytes(len(segment) % 2) for segment in packed]
    starts = np.cumsum([64] + [len(segment) for segment in packed[:-1]])
    return struct.pack("<16I", len(packed), *starts, *[0] * (15 - len(packed))) + b"".join(packed)


def ls_by_plane(samples):
    """CharLS codes each plane, and their scans are joined under one header."""
    streams = [imagecodecs.jpegls_encode(plane) for plane in samples]
    scans = [stream[stream.index(b"\xff\xda") : -2] for stream in streams]
    scans = [scan[:5] + bytes([index + 1]) + scan[6:] for index, scan in enumerate(scans)]
    frame = struct.pack(">HBHHB", 17, 8, size[1], size[0], 3) + b"\1\x11\0\2\x11\0\3\x11\0"
    return b"\xff\xd8\xff\xf7" + frame + b"".join(scans) + b"\xff\xd9"


def lossless(samples, **options):
    return imagecodecs.jpeg8_encode(samples, lossless=True, outcolorspace="RGB", **options)


def without_jfif(stream):
    return stream[:2] + stream[20:]


def unknown_sequence(file):
    """A private sequence that an archive passed on as UN, which names another patient."""
    item = struct.pack("<HHIHHI", 0xFFFE, 0xE000, 2**32 - 1, 0x10, 0x20, 6) + b"OTHER "
    ends = struct.pack("<HHIHHI", 0xFFFE, 0xE00D, 0, 0xFFFE, 0xE0DD, 0)
    sequence = struct.pack("<HH2sHI", 0x11, 0x1001, b"UN", 0, 2**32 - 1) + item + ends
    at = file.index(b"\x20\x00\x62\x00")
    return file[:at] + sequence + file[at:]


def interlaced_png():
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    starts = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
    passes = [rgb[y::down, x::across] for x, y, across, down in [*starts, (0, 1, 1, 2)]]
    rows = b"".join(b"\0" + row.tobytes() for part in passes for row in part)
    header = b"IHDR" + struct.pack(">IIBBBBB", *size, 8, 2, 0, 0, 1)
    parts = header, b"IDAT" + zlib.compress(rows, 1), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts))


jpeg = pillow(picture, "JPEG", quality=95, subsampling=0)
rgb_as_ybr = pillow(Image.frombytes("YCbCr", size, rgb), "JPEG", quality=95, subsampling=0)
implicit = dicom(rgb.tobytes(), uid.ImplicitVRLittleEndian)
tables = {}
for colour, levels in zip(("Red", "Green", "Blue"), palette, strict=True):
    tables[f"{colour}PaletteColorLookupTableDescriptor"] = [256, 0, 16]
    tables[f"{colour}PaletteColorLookupTableData"] = levels.tobytes()
indices, deep_bytes = np.asarray(paletted), twelve.astype(">u2").view(np.uint8)

files = {
    "exact.png": pillow(picture, "PNG", compress_level=1),
    "exact-12-in-16.png": imagecodecs.png_encode(twelve, 1),
    "exact-interlaced.png": interlaced_png(),
    "exact.bmp": pillow(picture, "BMP"),
    "exact.webp": pillow(picture, "WEBP", lossless=True, method=0),
    "exact.jp2": imagecodecs.jpeg2k_encode(rgb, reversible=True, codecformat="jp2"),
    "exact-12-in-16.tif": tiff(twelve, byteorder=">", rowsperstrip=size[1]),
    "exact-big.tif": tiff(rgb, bigtiff=True, compression="zlib", predictor=True),
    "exact-lzw-tiles.tif": tiff(twelve, compression="lzw", predictor=True, tile=(32, 32)),
    "exact-planes.tif": tiff(planes, planarconfig="separate", compression="packbits"),
    "exact-big-endian.dcm": dicom(
        twelve.astype(">u2").tobytes(), uid.ExplicitVRBigEndian, bits=(16, 12)
    ),
    "exact-deflated.dcm": dicom(
        planes.tobytes(), uid.DeflatedExplicitVRLittleEndian, PlanarConfiguration=1
    ),
    "exact-no-preamble.dcm": implicit[implicit.index(b"\x08\x00\x16\x00") :],
    "exact-unknown-sequence.dcm": unknown_sequence(dicom(rgb.tobytes())),
    "exact-rgb-tagged-ybr.dcm": dicom(rgb.tobytes(), photometric="YBR_FULL"),
    "exact-rgb-tagged-ybr-422.dcm": dicom(rgb.tobytes(), photometric="YBR_FULL_422"),
    "exact-rle.dcm": dicom(rle(planes), uid.RLELossless),
    "exact-rle-12-in-16.dcm": dicom(
        rle(deep_bytes.transpose(2, 0, 1)), uid.RLELossless, bits=(16, 16)
    ),
    "exact-lossless.dcm": dicom(lossless(rgb, predictor=1), uid.JPEGLosslessSV1),
    "exact-lossless-12.dcm": dicom(
        lossless(twelve, predictor=6, bitspersample=12), uid.JPEGLossless, bits=(16, 12)
    ),
    "exact-ls.dcm": dicom(imagecodecs.jpegls_encode(rgb), uid.JPEGLSLossless),
    "exact-ls-16.dcm": dicom(imagecodecs.jpegls_encode(twelve), uid.JPEGLSLossless, bits=(16, 16)),
    "exact-ls-planes.dcm": dicom(ls_by_plane(planes), uid.JPEGLSLossless),
    "exact-2000.dcm": dicom(
        imagecodecs.jpeg2k_encode(rgb, reversible=True, codecformat="j2k"),
        uid.JPEG2000Lossless,
        "YBR_RCT",
    ),
    "near-ls.dcm": dicom(imagecodecs.jpegls_encode(rgb, 2), uid.JPEGLSNearLossless),
    "palette.dcm": dicom(indices.tobytes(), photometric="PALETTE COLOR", **tables),
    "ybr-tagged-rgb.dcm": dicom(ybr.tobytes()),
    "ybr-jpeg-tagged-rgb.dcm": dicom(without_jfif(jpeg), uid.JPEGBaseline8Bit),
    "rgb-jpeg-tagged-ybr.dcm": dicom(without_jfif(rgb_as_ybr), uid.JPEGBaseline8Bit, "YBR_FULL"),
    "palette.tif": tiff(indices, "palette", colormap=palette),
    "ycbcr-jpeg.tif": tiff(rgb, compression="jpeg", compressionargs={"level": 95}, rowsperstrip=16),
    "rgb-jpeg.tif": pillow(picture, "TIFF", compression="jpeg", quality=95),
    "restarts.jpg": pillow(picture, "JPEG", quality=95, subsampling=0, restart_marker_rows=1),
    "progressive.jpg": pillow(picture, "JPEG", quality=95, subsampling=0, progressive=True),
    "lossy.webp": pillow(picture, "WEBP", quality=95, method=0),
    "lossy.jp2": imagecodecs.jpeg2k_encode(rgb, 45, reversible=False, codecformat="jp2"),
}
for kind in ("MPO", "PNG", "TIFF", "WEBP"):
    more = [picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT)]
    files[f"several.{kind.lower()}"] = pillow(picture, kind, save_all=True, append_images=more)
smaller = [picture.resize((300, 300))]
larger = picture.resize((400, 400))
files["several-unequal.mpo"] = pillow(
    larger, "MPO", save_all=True, append_images=smaller, quality=5
)
files["several-imagej.tif"] = tiff(rgb, description="ImageJ=1.54\nimages=2\n")
files["several-uncounted.dcm"] = dicom(2 * rgb.tobytes())

folder.mkdir(exist_ok=True)
for name, content in files.items():
    (folder / name).write_bytes(content)
