"""Voltage files and a plain correlator, from the formats' descriptions. Arrays of samples are
indexed [antenna, polarisation, band, time]."""

import numpy as np
from astropy.io import fits

LEVELS = {2: np.float32([-3.3359, -1, 1, 3.3359]), 4: np.arange(16) - 8, 8: np.arange(256) - 127.5}


def pack(codes, bits):
    """The first code goes in a byte's lowest bits."""
    groups = (np.asarray(codes) % 2**bits).reshape(-1, 8 // bits)
    return (groups << bits * np.arange(8 // bits)).sum(axis=1).astype("u1").tobytes()


def values(levels):
    """The last axis holds a real sample, or the two parts of a complex one."""
    levels = levels.astype(float)
    return levels[..., 0] + 1j * levels[..., -1] * (levels.shape[-1] - 1)


def vdif_frames(codes, bits, frame_samples, per_second, legacy=False):
    """By antenna, polarisation and number. The first is the last but one of its second."""
    antennas, pols, bands, samples, parts = codes.shape
    frames = {}
    for number in range(samples // frame_samples):
        second, within = divmod(per_second - 2 + number, per_second)
        for antenna, pol in np.ndindex(antennas, pols):
            part = codes[antenna, pol, :, number * frame_samples:(number + 1) * frame_samples]
            payload = pack(part.transpose(1, 0, 2), bits)
            words = [1000 + second | legacy << 30, within | 41 << 24,
                     len(payload) // 8 + (2 if legacy else 4) | int(np.log2(bands)) << 24,
                     antenna | pol << 16 | bits - 1 << 26 | parts - 1 << 31]
            frames[antenna, pol, number] = \
                np.array(words + [0] * (0 if legacy else 4), "<u4").tobytes() + payload
    return frames


def dada(levels, **cards):
    antennas, pols, bands, _, parts = levels.shape
    cards = {"HDR_SIZE": 4096, "UTC_START": "2024-03-05-06:07:08", "FREQ": 150, "BW": 0.04,
             "NBIT": 8, "NDIM": parts, "NPOL": pols, "NCHAN": bands, "NANT": antennas, **cards}
    text = "".join(f"{key} {value} # a card\n" for key, value in cards.items() if value is not None)
    return text.encode().ljust(4096, b"\0") + pack(levels.transpose(3, 2, 0, 1, 4), 8)


def channelise(samples, channels, real):
    length = 2 * channels if real else channels
    spectra = np.fft.fft(samples.reshape(*samples.shape[:3], -1, length), norm="ortho")
    spectra = spectra[..., :channels] if real else np.fft.fftshift(spectra, -1)
    return spectra.swapaxes(3, 4).reshape(*samples.shape[:2], -1, spectra.shape[3])


def correlate(samples, spectra, averaged=1, good=True):
    """Means and their counts of terms, as [row, channel, product]."""
    good = np.broadcast_to(good, samples.shape)
    antennas, pols, bands, times = samples.shape
    channels = bands // averaged
    means, counts = [], []
    for first in range(0, times - spectra + 1, spectra):
        part = np.s_[..., :channels * averaged, first:first + spectra]
        for a in range(antennas):
            for b in range(a, antennas):
                both = good[a, :, None][part] & good[b, None][part]
                terms = samples[a, :, None][part] * samples[b, None][part].conj() * both
                total, count = (one.reshape(pols * pols, channels, -1).sum(-1).T
                                for one in (terms, both))
                divisor = np.maximum(count, 1)
                means.append(total.real / divisor + 1j * (total.imag / divisor))
                counts.append(count)
    return np.array(means), np.array(counts)


def read_uvfits(path):
    """Values and weights in the order of `correlate`, and the channels' frequencies."""
    with fits.open(path) as file:
        cells = np.array(file[0].data.data)[:, 0, 0, 0]
        header = file[0].header
    if cells.shape[2] == 4:
        cells = cells[:, :, [0, 2, 3, 1]]
    return (cells[..., 0] + 1j * cells[..., 1], cells[..., 2],
            header["CRVAL4"] + header["CDELT4"] * np.arange(cells.shape[1]))
