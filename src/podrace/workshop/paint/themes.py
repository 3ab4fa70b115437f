"""The looks that a track can have. All are places on Io."""

from typing import Literal, NamedTuple

import numpy as np

from podrace.support.records import Floats

Colours = tuple[int, ...]


class Theme(NamedTuple):
    tarmac: int
    marking: int
    accent: int  # kerbs, barriers and signs
    glow: int  # lamps and windows
    concrete: int
    metal: int
    stain: int
    ground: Colours  # dark to light
    rock: Colours
    pool: Colours  # crust to hottest
    sky: Colours  # from the horizon, which is also the fog, upwards
    cloud: int
    stars: float
    jupiter: tuple[float, float, float]  # bearing, elevation and radius, in degrees
    sun: tuple[float, float]  # bearing, anticlockwise from +X, and elevation
    ambient: float
    fog_distance: float
    hills: float
    scattered: tuple[str, ...]  # landmarks, each as often as it is listed
    hoardings: tuple[str, ...]  # five, which take the signs' colours in turn
    first_colours: int = 0
    skyline: bool = False  # a city on the horizon, instead of volcanoes
    plated_road: bool = False
    barrier: Literal["blocks", "lit", "tin", "stone"] = "blocks"
    crystal: Colours = (0xA04808, 0xF09010, 0xFFE030, 0xFFFFE0)
    lived_in: float = 1.0  # the share of windows that are lit, and of seats that are taken
    title: str = "PODRACE"


def towards_sun(theme: Theme) -> Floats:
    bearing, elevation = np.radians(theme.sun)
    level = np.cos(elevation) * np.array([np.cos(bearing), np.sin(bearing)])
    return np.append(level, np.sin(elevation))


THEMES = {
    "rust": Theme(
        tarmac=0x5C504E,
        marking=0xF0E0C0,
        accent=0xD8341C,
        glow=0xFFD890,
        concrete=0xC4B09C,
        metal=0x8C9498,
        stain=0x8C4018,
        ground=(0x5C2412, 0x9C4820, 0xC87034, 0xE8A860),
        rock=(0x481C14, 0x8C3A1E, 0xC06030, 0xE8A468),
        pool=(0x280A08, 0x901808, 0xFF6410, 0xFFE870),
        sky=(0xE89858, 0xB8503C, 0x5C2444, 0x24142C),
        cloud=0xF8A060,
        stars=0.5,
        jupiter=(12, 10.5, 9.5),
        sun=(125, 30),
        ambient=0.52,
        fog_distance=1300,
        hills=60,
        scattered=("spire", "spire", "spire", "spire", "derrick", "tank", "pump"),
        hoardings=("IO MINING", "LINE 4 DRY", "HELIX FUEL", "NO JOBS", "FOR SALE"),
    ),
    "sulphur": Theme(
        tarmac=0x484C54,
        marking=0xF8F8F0,
        accent=0x1880D0,
        glow=0xD0FFF0,
        concrete=0xDCDCD0,
        metal=0xB8C0C4,
        stain=0xB09820,
        ground=(0x8C5C14, 0xD0A020, 0xECD448, 0xF8F4C0),
        rock=(0x4C3C1C, 0x94782C, 0xD4B844, 0xF4ECB0),
        pool=(0x0C5C54, 0x18A080, 0x70E090, 0xF0FFB0),
        sky=(0xC8DCA8, 0x4C9C9C, 0x184468, 0x0A1430),
        cloud=0xE0F0D0,
        stars=0.7,
        jupiter=(-9, 8, 13),
        sun=(-130, 38),
        ambient=0.56,
        fog_distance=1500,
        hills=38,
        scattered=("crystals", "crystals", "crystals", "crystals", "spire", "spire", "dome"),
        hoardings=("VOLT COLA", "MASKS ON", "ACID LAKE", "SPA CLOSED", "ORBIT AIR"),
    ),
    "industry": Theme(
        tarmac=0x545C6C,
        marking=0xF8C828,
        accent=0xF0A010,
        glow=0x70F0FF,
        concrete=0x8890A4,
        metal=0x748498,
        stain=0x5C4038,
        ground=(0x1C1C2C, 0x343448, 0x504C60, 0x787080),
        rock=(0x1C1C2C, 0x3C3C54, 0x5C5870, 0x8C849C),
        pool=(0x300C10, 0xB02808, 0xFF8818, 0xFFF8B0),
        sky=(0x7C4C84, 0x382C68, 0x141840, 0x080A1C),
        cloud=0xB05C88,
        stars=1.0,
        jupiter=(-9, 12, 7.5),
        sun=(150, 42),
        ambient=0.55,
        fog_distance=1100,
        hills=26,
        skyline=True,
        plated_road=True,
        scattered=("tower", "tower", "hall", "hall", "tank", "tank", "chimney", "derrick"),
        hoardings=("KRAKEN", "LAST SHIFT", "STRIKE", "IO STEEL", "PAY US"),
        first_colours=2,
        barrier="lit",
    ),
    "basalt": Theme(
        tarmac=0x585258,
        marking=0xFFD8A0,
        accent=0xF05010,
        glow=0xFFB040,
        concrete=0x7C7070,
        metal=0x70686C,
        stain=0x401810,
        ground=(0x141014, 0x2C2428, 0x483838, 0x785048),
        rock=(0x181014, 0x382C30, 0x5C4848, 0x946858),
        pool=(0x380804, 0xC82004, 0xFF7810, 0xFFF090),
        sky=(0xB83818, 0x601418, 0x280C18, 0x100810),
        cloud=0xF06828,
        stars=0.6,
        jupiter=(70, 12, 11),
        sun=(-60, 26),
        ambient=0.62,
        fog_distance=1300,
        hills=85,
        scattered=("spire", "spire", "spire", "spire", "geyser", "derrick"),
        barrier="stone",
        lived_in=0.3,
        hoardings=("NO RAILS", "HEAT 9", "TURN BACK", "GEO POWER", "CRUST THIN"),
        first_colours=4,
    ),
    "frost": Theme(
        tarmac=0x606C80,
        marking=0xE8F4FF,
        accent=0xF06018,
        glow=0x90E8FF,
        concrete=0xB8C8D8,
        metal=0x8898B0,
        stain=0xE0F0FF,
        ground=(0x6078A8, 0xA0BCDC, 0xD4E4F4, 0xFFFFFF),
        rock=(0x203868, 0x4878B0, 0x90C0E4, 0xE8F8FF),
        pool=(0x184878, 0x3890C8, 0x90E0F8, 0xFFFFFF),
        sky=(0x88A8D8, 0x304888, 0x101C48, 0x040818),
        cloud=0x90F0D0,
        stars=1.0,
        jupiter=(-20, 6, 15),
        sun=(-150, 24),
        ambient=0.62,
        fog_distance=1400,
        hills=70,
        scattered=("crystals", "crystals", "crystals", "spire", "spire", "derrick", "geyser"),
        barrier="stone",
        crystal=(0x2858A8, 0x58A0E0, 0xB0E8FF, 0xFFFFFF),
        lived_in=0.25,
        hoardings=("MINE SHUT", "THIN ICE", "NO HEAT", "POLAR ORE", "AIR LOW"),
    ),
    "ruin": Theme(
        tarmac=0x504E4C,
        marking=0xD8D4C0,
        accent=0x389078,
        glow=0xFFD070,
        concrete=0xA8A090,
        metal=0x908C84,
        stain=0x6C4828,
        ground=(0x38342C, 0x5C5440, 0x847858, 0xA89C78),
        rock=(0x34302C, 0x585048, 0x847868, 0xACA088),
        pool=(0x202410, 0x485020, 0x889030, 0xD8D860),
        sky=(0xC8A868, 0x787058, 0x38404C, 0x181C28),
        cloud=0xE8B870,
        stars=0.3,
        jupiter=(8, 13, 10),
        sun=(200, 22),
        ambient=0.58,
        fog_distance=1000,
        hills=16,
        skyline=True,
        scattered=("ruin", "ruin", "ruin", "tower", "hall", "dome"),
        barrier="tin",
        lived_in=0.12,
        hoardings=("CURFEW 20H", "GO HOME", "NO WATER", "ALL GONE", "LOOTERS DIE"),
        first_colours=1,
    ),
    "port": Theme(
        tarmac=0x787478,
        marking=0xFFFFFF,
        accent=0xD82860,
        glow=0xFFC890,
        concrete=0xE0D4D0,
        metal=0xA8A4B0,
        stain=0x584850,
        ground=(0x7C5858, 0xB08878, 0xD8B498, 0xF4DCC0),
        rock=(0x583C48, 0x906460, 0xC0907C, 0xE8C4A4),
        pool=(0x301020, 0x882840, 0xF07050, 0xFFE0A0),
        sky=(0xFFC0A0, 0xD87090, 0x58408C, 0x181C50),
        cloud=0xFFD8C0,
        stars=0.5,
        jupiter=(178, 11, 12),
        sun=(35, 24),
        ambient=0.6,
        fog_distance=1600,
        hills=14,
        plated_road=True,
        scattered=("hulk", "tank", "tank", "dome", "hall", "dish"),
        lived_in=0.5,
        hoardings=("LAST CALL", "NO SEATS", "ORBIT AIR", "GATE 9 SHUT", "EVACUATE"),
    ),
    "blight": Theme(
        tarmac=0x48504C,
        marking=0xC8F090,
        accent=0xA838C8,
        glow=0xB8FF70,
        concrete=0x8C9888,
        metal=0x708078,
        stain=0x582878,
        ground=(0x241430, 0x402850, 0x486048, 0x88A050),
        rock=(0x1C1028, 0x482C60, 0x785080, 0xA89098),
        pool=(0x183818, 0x389020, 0x98E838, 0xF0FFB0),
        sky=(0x588858, 0x284848, 0x181C38, 0x0C0818),
        cloud=0x98D060,
        stars=0.6,
        jupiter=(-70, 13, 9),
        sun=(-40, 40),
        ambient=0.62,
        fog_distance=900,
        hills=44,
        scattered=("fungus", "fungus", "fungus", "fungus", "fungus", "dome", "ruin"),
        barrier="tin",
        lived_in=0.06,
        hoardings=("QUARANTINE", "DO NOT STOP", "SPORES", "BURN IT", "FARM 7 LOST"),
        first_colours=1,
    ),
}
