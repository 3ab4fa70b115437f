"""The colours that the menus and the race display share: red, green, blue and opacity, 0-1."""

Colour = tuple[float, float, float, float]

WHITE: Colour = (1.0, 1.0, 1.0, 1.0)
BLACK: Colour = (0.0, 0.0, 0.0, 1.0)
GREY: Colour = (0.72, 0.74, 0.78, 1.0)
AMBER: Colour = (1.0, 0.74, 0.12, 1.0)
RED: Colour = (1.0, 0.27, 0.2, 1.0)
GREEN: Colour = (0.36, 0.92, 0.45, 1.0)
BLUE: Colour = (0.35, 0.78, 1.0, 1.0)
GLASS: Colour = (0.03, 0.035, 0.055, 0.7)

LAP_LINE_COLOUR, CHECKPOINT_COLOUR, SECTION_COLOUR = WHITE, AMBER, BLUE


def faded(colour: Colour, opacity: float) -> Colour:
    return (colour[0], colour[1], colour[2], colour[3] * opacity)


CAR_COLOURS: tuple[Colour, ...] = (
    (1.0, 0.33, 0.3, 1.0),
    (0.3, 0.62, 1.0, 1.0),
    (0.36, 0.9, 0.42, 1.0),
    (0.82, 0.48, 1.0, 1.0),
    (0.3, 0.92, 0.92, 1.0),
    (1.0, 0.52, 0.78, 1.0),
    (0.78, 0.95, 0.3, 1.0),
    (1.0, 0.56, 0.18, 1.0),
)
"""By grid slot: they tie a name in the order to its dot on the map and its tracker."""
