"""What a processor has an instruction for, and Python has not. `lowering` puts that in instead."""


def prefetch(record: object) -> None:
    """Has the processor fetch a record that will soon be read, without waiting for it."""


def lowest_bit(bits: int) -> int:
    """The place of the lowest bit that is set. There must be one."""
    place = 0
    while not bits >> place & 1:
        place += 1
    return place
