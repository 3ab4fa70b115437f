"""What faces can be made of. Each material is one texture page."""

from enum import IntEnum, auto


class Material(IntEnum):
    ROAD = 0
    SLIPPERY = auto()
    SHOULDER = auto()
    KERB = auto()
    BARRIER = auto()
    HAZARD = auto()
    RAMP = auto()
    REPAIR = auto()
    CHEQUER = auto()
    CONCRETE = auto()
    GROUND = auto()
    CLIFF = auto()
    POOL = auto()
    TUNNEL = auto()
    METAL = auto()
    PIPE = auto()
    TANK = auto()
    WINDOWS = auto()
    CRYSTAL = auto()
    FENCE = auto()
    TRUSS = auto()
    CHEVRON = auto()
    BANNERS = auto()
    CROWD = auto()
    LAMP = auto()
