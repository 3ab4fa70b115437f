"""An executable with a course and cars laid out in its memory, as its profile says."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from podrace.measure import packing, vocabulary
from podrace.measure.measurement import BranchReport, Watched
from podrace.measure.memory_watch import MemoryWatch
from podrace.measure.packing import WILD, Bytes, Numbers, Packer, Place
from podrace.measure.profile import CallSpec, MemoryLayout, Slot
from podrace.measure.reference import Reference
from podrace.measure.sets.case_batch import Answered, Batch, Reply, rows_of
from podrace.measure.vocabulary import ARRAYS, CALL, CARS, ORDER, OUTCOMES, Columns, Tables
from podrace.measure.x86.calling import Argument
from podrace.measure.x86.coverage import Tracer
from podrace.measure.x86.faults import Fault
from podrace.measure.x86.machine import Machine
from podrace.support.records import Bools
from podrace.track.choices import MOST_CARS
from podrace.track.course import NONE, Course

_PER_CASE = {CALL: 1, CARS: MOST_CARS, ORDER: MOST_CARS}  # with their most rows


class _Traffic(NamedTuple):
    """One structure's bytes on their way into each case, and out of it."""

    layout: MemoryLayout
    memory: Bytes
    before: Bytes
    after: Bytes

    def bytes_of(self, names: Collection[str]) -> Bools:
        held = np.zeros(self.layout.size, np.uint8)
        for field in self.layout.fields:
            if field.value in names and self.layout.rows != ORDER:
                words = packing.words_in(held, field)
                words[:] = np.iinfo(words.dtype).max
        return held.astype(np.bool_)


class Bench:
    def __init__(self, reference: Reference, watch: Sequence[str] = ()) -> None:
        machine, profile = Machine(reference.content, name=reference.source), reference.profile
        self.machine, self.profile = machine, profile
        machine.control_word, machine.budget = profile.file.control_word, profile.file.budget
        for stub in profile.file.stubs:
            convention = stub.convention or profile.file.convention
            machine.stub(stub.address, stub.returns, stub.arguments, convention)
        writable = [section for section in machine.image.sections if section.writable]
        self._data = [machine.memory.view(section.address, section.size) for section in writable]
        self._as_loaded = self._as_laid_out = [bytes(view) for view in self._data]
        self._course: Course | None = None
        self._tracer = Tracer(machine)
        self._watch = MemoryWatch(machine, profile, watch) if watch else None

    def answers(self, batch: Batch, rules: Answered, is_counted: bool) -> Reply:
        columns, count, fault = self.run(batch, rules.before, is_counted)
        return rows_of(columns, columns) or [{}] * count, fault

    def run(
        self, batch: Batch, before: Columns, is_counted: bool
    ) -> tuple[Columns, int, Fault | None]:
        """Runs the cases. Gives the answers, and how many cases came before any fault."""
        if batch.course is not self._course:
            self._lay_out(batch.course)
        function = self.profile.functions[batch.function.name]
        tables = _case_tables(batch, before, self._tables)
        layouts = self.profile.reachable(function.arguments or [])
        traffic = [self._traffic(each, tables) for each in layouts if each.rows in _PER_CASE]
        self._count(is_counted)
        results, fault = self._run(batch, function, tables[CALL], traffic)
        self._count(False)
        return self._read(batch, function.returns, traffic, results), len(results), fault

    def _count(self, is_on: bool) -> None:
        self._tracer.switch(is_on)
        if self._watch:
            self._watch.switch(is_on, self._packer.places)

    def findings(self, functions: Sequence[str]) -> tuple[BranchReport, list[Watched]]:
        """What the cases so far made these functions do."""
        address_of, profile = self.machine.address_of, self.profile
        entries = {address_of(profile.functions[name].address or 0): name for name in functions}
        exports = {address: name for name, address in self.machine.image.exports.items()}
        landmarks = {name: address_of(at) for name, at in profile.file.landmarks.items()}
        names = sorted((entries | exports).items())
        watched = self._watch.results(names) if self._watch else []
        return self._tracer.report(entries, names, landmarks), watched

    def _lay_out(self, course: Course) -> None:
        self._course, self._tables = course, vocabulary.course_tables(course)
        self._restore(self._as_loaded)
        self.machine.memory.free_all()
        places = {name: self._place(layout) for name, layout in self.profile.layouts.items()}
        self._packer = Packer(self.profile.source, places)
        self._start_up(after_layout=False)
        for name, layout in self.profile.layouts.items():
            columns = self._tables.get(layout.rows, {})
            self._packer.pack(_fixed_part(layout), columns, self._memory(name))
        self._start_up(after_layout=True)
        self._blank = {name: self._memory(name).copy() for name in places}
        self._as_laid_out = [bytes(view) for view in self._data]

    def _start_up(self, after_layout: bool) -> None:
        for routine in self.profile.startup:
            if routine.after_layout == after_layout:
                (arguments,) = self._packer.arguments(routine.arguments or [], self._tables[CALL])
                self._call(routine, arguments, "start-up")

    def _place(self, layout: MemoryLayout) -> Place:
        rows = _PER_CASE.get(layout.rows) or len(self._tables[layout.rows]["row"])
        if layout.address is None:
            return Place(self.machine.memory.allocate(rows * layout.size), layout.size, rows)
        return Place(self.machine.address_of(layout.address), layout.size, rows)

    def _memory(self, name: str) -> Bytes:
        address, size, rows = self._packer.places[name]
        return np.asarray(self.machine.memory.view(address, rows * size)).reshape(rows, size)

    def _traffic(self, layout: MemoryLayout, tables: Tables) -> _Traffic:
        cases, rows = tables[layout.rows]["row"].shape
        before = np.tile(self._blank[layout.name][:rows], (cases, 1, 1))
        self._packer.pack(layout, tables[layout.rows], before)
        return _Traffic(layout, self._memory(layout.name)[:rows], before, before.copy())

    def _run(
        self, batch: Batch, function: CallSpec, call: Columns, traffic: list[_Traffic]
    ) -> tuple[list[float], Fault | None]:
        slots, returns = function.arguments or [], function.returns
        arguments = self._packer.arguments(slots, call)
        # A rule that returns the new state leaves none in memory to be carried.
        can_carry = batch.function.own is not None or not returns or returns.value in OUTCOMES
        fed_back = [n for n, slot in enumerate(slots) if returns and slot.value == returns.value]
        written: dict[tuple[str, ...], list[tuple[_Traffic, Bools]]] = {}
        results: list[float] = []
        for index, case in enumerate(batch.cases):
            if case.carried and can_carry:
                names = case.written()
                if names not in written:
                    masks = [(item, item.bytes_of(names)) for item in traffic]
                    written[names] = [(item, mask) for item, mask in masks if mask.any()]
                for item, mask in written[names]:
                    np.copyto(item.memory, item.before[index], where=mask)
                if fed_back and returns and returns.value not in names:
                    last = self._returned(returns, results[-1:])
                    for place in fed_back:
                        (arguments[index][place],) = self._packer.argument(slots[place], last)
            else:
                self._restore(self._as_laid_out)
                for item in traffic:
                    item.memory[:] = item.before[index]
            try:
                results.append(self._call(function, arguments[index], batch.label(index)))
            except Fault as fault:
                return results, fault
            for item in traffic:
                item.after[index] = item.memory
        return results, None

    def _call(self, spec: CallSpec, arguments: Sequence[Argument], case: str) -> float:
        is_float = spec.returns and spec.returns.is_float
        call = self.machine.call_float if is_float else self.machine.call
        return call(spec.address or 0, *arguments, convention=spec.convention, case=case)

    def _returned(self, slot: Slot, results: Sequence[float]) -> Numbers:
        if slot.is_float:
            with np.errstate(over="ignore"):
                numbers = np.array(results, f"f{slot.width}").astype(np.float64)
        else:
            numbers = packing.out_of_words(slot, np.array(results, np.int64))
        return packing.values_of(slot, CALL, numbers, self._packer.places)

    def _restore(self, contents: list[bytes]) -> None:
        for view, content in zip(self._data, contents, strict=True):
            view[:] = content

    def _read(
        self, batch: Batch, returns: Slot | None, traffic: list[_Traffic], results: list[float]
    ) -> Columns:
        """Of several places that hold a value, the nearest to the function's arguments counts."""
        function, found, (_, stamps) = batch.function, Columns(), batch.forms["stamps"][0]

        def is_whole(name: str, table: str) -> bool:
            return table != CALL or function.cars == 1 or not function.is_per_car(name)

        if returns and returns.value and is_whole(returns.value, CALL):
            found[returns.value] = self._returned(returns, results)[:, None]
        for layout, _, _, after in traffic:
            for field in layout.fields:
                name = layout.answer_in(field)
                if name and name not in found and is_whole(name, layout.rows):
                    numbers = packing.numbers_in(after[: len(results)], field, stamps)
                    values = packing.values_of(field, layout.rows, numbers, self._packer.places)
                    found[name] = values if name in ARRAYS else values[..., 0]
        if "path_point" not in found and {"link", "point_number"} <= set(found):
            first = vocabulary.look_up(self._tables["links"]["first_point"], found["link"])
            no_point = found["link"].clip(WILD, NONE)
            found["path_point"] = np.where(first == NONE, no_point, first + found["point_number"])
        names = [name for name in function.answers if name in found]
        return {n: found[n] if function.is_per_car(n) else found[n][:, 0] for n in names}


def _fixed_part(layout: MemoryLayout) -> MemoryLayout:
    """The layout with only the fields that are the same in every case."""
    if layout.rows not in _PER_CASE:
        return layout
    fixed = (None, *vocabulary.COURSE_VALUES)
    return layout._replace(fields=[f for f in layout.fields if f.value in fixed])


def _case_tables(batch: Batch, before: Columns, course: Tables) -> Tables:
    """The tables that change from case to case, shaped (cases, rows)."""
    cases, cars = before["place"].shape
    row = np.broadcast_to(np.arange(cars), (cases, cars))
    per_car = {name: before[name] for name in before if batch.function.is_per_car(name)}
    numbers = course["points"]["point_number"]
    per_car["point_number"] = vocabulary.look_up(numbers, before["path_point"], 0)
    call = {name: np.broadcast_to(value, (cases, 1)) for name, value in course[CALL].items()}
    call |= {name: column[:, None] for name, column in before.items() if column.ndim == 1}
    calling = np.arange(cases), before["car"], None
    call |= {name: column[calling] for name, column in per_car.items()}
    call |= {"row": row[:, :1], "number_of_cars": np.full((cases, 1), cars)}
    return {CALL: call, CARS: per_car | {"row": row}, ORDER: {"car": before["order"], "row": row}}
