"""Damages a track or a car inside valid checksums."""

from collections import defaultdict
from unittest.mock import patch

from podrace.files.bounded import BoundedReader
from podrace.files.container import open_container, seal_container

from helpers.mutation import mutate_bytes, mutate_word


def field_mutator(path, read, within=()):
    """A mutator that picks each kind of record equally often; textures would get most otherwise.

    `within` keeps it to the parts of the file that are of these kinds.
    """
    fields = list(_field_positions(path, read, within).values())
    container = open_container(path.read_bytes(), path, "file")

    def mutate(content, rng):
        if rng.random() < 0.05:
            return mutate_bytes(content, rng)
        payload = container.payload
        for _ in range(rng.choice([1, 1, 1, 2, 5])):
            payload = mutate_word(payload, rng, rng.choice(rng.choice(fields)))
        return seal_container(container._replace(payload=payload))

    return mutate


def _field_positions(path, read, within):
    positions, kinds = defaultdict(list), []
    plain_any = BoundedReader.any

    def noting_any(reader, kind, *arguments):
        kinds.append(kind)
        record = plain_any(reader, kind, *arguments)
        kinds.pop()
        return record

    def noting(name, words):
        plain = getattr(BoundedReader, name)

        def method(reader):
            if not within or set(within) & set(kinds):
                positions[kinds[-1], name] += [reader.position + 4 * word for word in range(words)]
            return plain(reader)

        return method

    fields = {"i32": 1, "vec2i32": 2, "vec3": 3, "str": 1}
    methods = {name: noting(name, words) for name, words in fields.items()}
    with patch.multiple(BoundedReader, any=noting_any, **methods):
        read(path)
    return positions
