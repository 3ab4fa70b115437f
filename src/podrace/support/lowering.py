"""Turns a typed kernel into LLVM's intermediate form, in far fewer instructions than Numba would.

Compiling takes a third of the time, and the result runs faster. Numba lowers whatever is not here.
One thing differs from Python: a computed index must not be negative.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, reduce
from typing import Any

from llvmlite import ir as llvm
from numba.core import cgutils, ir, lowering
from numba.core import types as numba_types
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.callconv import RETCODE_USEREXC, errcode_t
from numba.core.registry import CPUDispatcher

from podrace.support.instructions import lowest_bit, prefetch

types: Any = numba_types  # their stubs lack most of them

_WORD = llvm.IntType(64)
_CACHE_LINE = 64
_DATA, _SHAPE = 4, 5  # among the members of an array


@cache
def _is_tables(kind: Any) -> bool:
    """A named tuple with arrays in it. It never changes, so its address can stand for it."""
    return isinstance(kind, types.BaseNamedTuple) and any(
        isinstance(part, types.Array) for part in _parts(kind)
    )


def _parts(kind: Any) -> Iterator[Any]:
    if isinstance(kind, types.BaseTuple):
        for member in kind:
            yield from _parts(member)
    else:
        yield kind


def _is_apart(record: Any, arguments: tuple[Any, ...]) -> bool:
    """Whether no other argument can lead to this record, so that writes to them leave it alone."""
    parts = [part for kind in arguments for part in _parts(kind)]
    reached = [part.dtype if isinstance(part, types.Array) else part for part in parts]
    # A loose array of numbers may be one of its fields, or a row of one.
    loose = [part for kind in arguments if not _is_tables(kind) for part in _parts(kind)]
    numbers = [part.dtype for part in loose if isinstance(part, types.Array)]
    return reached.count(record) == 1 and all(isinstance(n, types.Record) for n in numbers)


def _counts_back(index: Any) -> bool:
    places = index if isinstance(index, tuple) else [index]
    return any(isinstance(place, int) and place < 0 for place in places)


@cache
def _operation(typing: Any, operator: Any, kinds: tuple[Any, ...]) -> tuple[Any, Any]:
    function = typing.resolve_value_type(operator)
    return function, function.get_call_type(typing, kinds, {})


class KernelDispatcher(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """A kernel is compiled once for all constants, not once for each."""
        return super().get_call_template(tuple(map(types.unliteral, arguments)), keywords)


class Callee(KernelDispatcher):
    """What compiled code calls in a plain function's place."""


class KernelLowering(lowering.Lower):  # type: ignore[misc]
    def _find_singly_assigned_variable(self) -> None:
        """These need no place on the stack, since each use comes after the one assignment."""
        assignments = (each for b in self.blocks.values() for each in b.find_insts(ir.Assign))
        counts = Counter(each.target.name for each in assignments)
        self._singly_assigned_vars = {name for name, count in counts.items() if count == 1}
        self._blk_local_varmap: dict[str, Any] = {}
        self._addresses: dict[str, Any] = {}  # of tables

    def lower_function_body(self) -> Any:
        self.blkmap = {label: self.function.append_basic_block() for label in self.blocks}
        self.pre_lower()
        start = self.builder.block
        self._failure = self.function.append_basic_block()
        self.builder.position_at_end(self._failure)
        self.builder.ret(RETCODE_USEREXC)
        for label in compute_cfg_from_blocks(self.func_ir.blocks).topo_order():
            self.builder.position_at_end(self.blkmap[label])
            for statement in self.blocks[label].body:
                self.loc = statement.loc
                if isinstance(statement, ir.Assign):
                    name = statement.target.name
                    self.storevar(self.lower_assign(self.typeof(name), statement), name)
                elif not self._set_item(statement):
                    self.lower_inst(statement)
        return start

    def storevar(self, value: Any, name: str, argidx: None = None) -> None:
        if name not in self._singly_assigned_vars:
            self.builder.store(value, self.getvar(name))
        elif _is_tables(self.typeof(name)):
            self._addresses[name] = self._address_of(value)
        else:
            self._blk_local_varmap[name] = value

    def loadvar(self, name: str) -> Any:
        address = self._addresses.get(name)
        return super().loadvar(name) if address is None else self.builder.load(address)

    def _address_of(self, tables: Any) -> Any:
        """Where they were loaded from, unless that is a variable, which may change."""
        if isinstance(tables, llvm.LoadInstr) and tables.operands[0] not in self.varmap.values():
            return tables.operands[0]
        with self.builder.goto_entry_block():
            address = self.builder.alloca(tables.type)
        self.builder.store(tables, address)
        return address

    def incref(self, kind: Any, value: Any) -> None:
        pass

    # Calls. Only an entry kernel has Numba's convention, which passes each word of each array.

    @property
    def _is_callee(self) -> bool:
        return bool(self.flags.no_cpython_wrapper)

    def setup_function(self, callee: Any) -> None:
        if self._is_callee:
            self.function = self._declared(callee)
            self.builder = llvm.IRBuilder(self.function.append_basic_block())
            self.call_helper = None
        else:
            super().setup_function(callee)
        features = self.context.codegen()._tm_features
        if "+avx2" in features:
            # Gathers and scatters are slower than plain loads and stores. llvmlite's `add` refuses
            # this attribute, and LLVM inlines a function only into one with the same features.
            features += ",+prefer-no-gather,+prefer-no-scatter"
            set.add(self.function.attributes, f'"target-features"="{features}"')

    def extract_function_arguments(self) -> None:
        if not self._is_callee:
            return super().extract_function_arguments()  # type: ignore[no-any-return]
        given = zip(self.fndesc.argtypes, self.function.args[2:], strict=True)
        self.fnargs = [
            self.builder.load(each) if _is_tables(kind) else each for kind, each in given
        ]
        return None

    def _declared(self, callee: Any) -> Any:
        if callee.mangled_name in self.module.globals:
            return self.module.globals[callee.mangled_name]
        usual = self.call_conv.get_function_type(callee.restype, ()).args  # the result, the error
        values = [(kind, self.context.get_value_type(kind)) for kind in callee.argtypes]
        own = [value.as_pointer() if _is_tables(kind) else value for kind, value in values]
        signature = llvm.FunctionType(errcode_t, [*usual, *own])
        function = llvm.Function(self.module, signature, callee.mangled_name)
        function.attributes.add("alwaysinline" if callee.inline else "noinline")
        for kind, argument in zip(callee.argtypes, function.args[2:], strict=True):
            if _is_tables(kind) or (
                isinstance(kind, types.Record) and _is_apart(kind, callee.argtypes)
            ):
                argument.add_attribute("noalias")
        return function

    def _call(self, compiled: Any, call: Any) -> Any:
        self.library.add_linking_library(compiled.library)
        function, kinds = self._declared(compiled.fndesc), compiled.signature.args
        with self.builder.goto_entry_block():
            result = self.builder.alloca(function.args[0].type.pointee)
        given = self.fold_call_args(
            None, self.fndesc.calltypes[call], call.args, call.vararg, call.kws
        )
        values = map(self._argument, given, kinds)
        status = self.builder.call(function, [result, self.function.args[1], *values])
        onwards = self.function.append_basic_block()
        has_failed = self.builder.icmp_signed("!=", status, errcode_t(0))
        self.builder.cbranch(has_failed, self._failure, onwards)
        self.builder.position_at_end(onwards)
        returned = self.builder.load(result)
        return self.context.get_returned_value(self.builder, compiled.fndesc.restype, returned)

    def _argument(self, value: Any, kind: Any) -> Any:
        if isinstance(kind, types.Omitted):  # the callee knows its own default
            return self.context.get_constant_null(kind)
        return self._address_of(value) if _is_tables(kind) else value

    # Expressions.

    def lower_expr(self, kind: Any, expression: Any) -> Any:
        found = None
        match expression.op:
            case "call":
                found = self._function_call(expression)
            case "getattr":
                found = self._field(expression.value, expression.attr)
            case "getitem":
                found = self._item(expression.value, expression.index)
            case "static_getitem" if isinstance(
                self.typeof(expression.value.name), types.BaseTuple
            ):
                found = self._field(expression.value, expression.index)
            case "static_getitem" if not _counts_back(expression.index):
                found = self._item(expression.value, expression.index_var)
        if found is None:
            return super().lower_expr(kind, expression)
        return self.context.cast(self.builder, *found, kind)

    def _function_call(self, call: Any) -> Any:
        function, signature = self.typeof(call.func.name), self.fndesc.calltypes[call]
        if getattr(function, "typing_key", None) in (min, max):
            return self._extreme(function.typing_key, call, signature.return_type)
        callee = function.dispatcher if isinstance(function, types.Dispatcher) else None
        if not isinstance(callee, Callee):
            return None
        kind = signature.return_type
        if callee.py_func is lowest_bit:
            return self.builder.cttz(self._cast_var(call.args[0], kind), cgutils.true_bit), kind
        if callee.py_func is prefetch:
            self._prefetch(self.loadvar(call.args[0].name), signature.args[0].size)
            return self.context.get_dummy_value(), kind
        return self._call(callee.overloads[signature.args], call), kind

    def _prefetch(self, record: Any, size: int) -> None:
        kind = llvm.FunctionType(llvm.VoidType(), [record.type, *[errcode_t] * 3])
        hint = cgutils.get_or_insert_function(self.module, kind, "llvm.prefetch.p0")
        for offset in (*range(0, size, _CACHE_LINE), size - 1):
            address = self.builder.bitcast(
                self.builder.gep(record, [_WORD(0), _WORD(offset)]), record.type
            )
            self.builder.call(hint, [address, *map(errcode_t, (0, 3, 1))])  # to read, near, data

    def _extreme(self, which: Callable[..., Any], call: Any, kind: Any) -> Any:
        """As Python's `min` and `max`: the first, unless a later one is beyond it."""
        given = [(self.loadvar(each.name), self.typeof(each.name)) for each in call.args]
        if len(given) == 1:
            members, kinds = given[0]
            given = list(zip(cgutils.unpack_tuple(self.builder, members), kinds, strict=True))
        values = [self.context.cast(self.builder, *each, kind) for each in given]
        is_float = isinstance(kind, types.Float)
        compare = self.builder.fcmp_ordered if is_float else self.builder.icmp_signed
        sign = "<" if which is min else ">"
        return reduce(lambda a, b: self.builder.select(compare(sign, b, a), b, a), values), kind

    def lower_binop(self, kind: Any, expression: Any, operator: Any) -> Any:
        signature = self.fndesc.calltypes[expression]
        if not all(isinstance(each, types.Number | types.Boolean) for each in signature.args):
            return super().lower_binop(kind, expression, operator)
        if operator.__name__.endswith("pow"):  # Numba multiplies out a constant power
            return super().lower_binop(kind, expression, operator)
        values = list(map(self._cast_var, (expression.lhs, expression.rhs), signature.args))
        operation = _operation(self.context.typing_context, operator, signature.args)
        result = self.context.get_function(*operation)(self.builder, values)
        return self.context.cast(self.builder, result, signature.return_type, kind)

    def _field(self, whole: Any, name: Any) -> Any:
        """Of a record by its name, or of a tuple by its name or its number."""
        owner = self.typeof(whole.name)
        if isinstance(owner, types.BaseTuple) and not isinstance(name, slice):
            member = owner.fields.index(name) if isinstance(name, str) else name % len(owner)
            if whole.name not in self._addresses:
                return self.builder.extract_value(self.loadvar(whole.name), member), owner[member]
            address = cgutils.gep_inbounds(self.builder, self._addresses[whole.name], 0, member)
            return self.builder.load(address), owner[member]
        if not isinstance(owner, types.Record):
            return None
        kind = owner.typeof(name)
        is_array = isinstance(kind, types.NestedArray)
        element = self.context.get_data_type(kind.dtype if is_array else kind)
        record = self.loadvar(whole.name)
        offset = self.builder.gep(record, [_WORD(0), _WORD(owner.offset(name))], inbounds=True)
        field = self.builder.bitcast(offset, element.as_pointer())
        if not is_array:
            return self.builder.load(field), kind
        constants = [None, None, kind.nitems, kind.dtype.bitwidth // 8, None]
        model = self.context.get_value_type(kind)([*constants, kind.shape, kind.strides])
        return self.builder.insert_value(model, field, _DATA), kind

    def _item(self, array: Any, index: Any) -> Any:
        element = self._element(array, index)
        if element is None:
            return None
        kind = self.typeof(array.name).dtype
        return self.context.unpack_value(self.builder, kind, element), kind

    def _set_item(self, statement: Any) -> bool:
        element = None
        if isinstance(statement, ir.SetItem):
            element = self._element(statement.target, statement.index)
        elif isinstance(statement, ir.StaticSetItem) and not _counts_back(statement.index):
            element = self._element(statement.target, statement.index_var)
        if element is not None:
            kind = self.typeof(statement.target.name).dtype
            value = self._cast_var(statement.value, kind)
            if isinstance(kind, types.Record):
                cgutils.raw_memmove(self.builder, element, value, _WORD(kind.size), 1)
            else:
                self.context.pack_value(self.builder, kind, value, element)
        return element is not None

    def _element(self, array: Any, index: Any) -> Any:
        """The address of `array[index]`, if that is one element of a contiguous array."""
        kind = self.typeof(array.name)
        if not isinstance(kind, types.Array) or kind.layout != "C" or index is None:
            return None
        kinds = list(_parts(self.typeof(index.name)))
        if len(kinds) != kind.ndim or not all(isinstance(each, types.Integer) for each in kinds):
            return None
        whole, given = self.loadvar(array.name), self.loadvar(index.name)
        is_tuple = isinstance(self.typeof(index.name), types.BaseTuple)
        offset = None
        for axis, each in enumerate(kinds):
            place = self.builder.extract_value(given, axis) if is_tuple else given
            place = self.context.cast(self.builder, place, each, types.intp)
            if axis or self.context.enable_boundscheck:
                length = self.builder.extract_value(whole, [_SHAPE, axis])
            if self.context.enable_boundscheck:
                cgutils.do_boundscheck(self.context, self.builder, place, length, axis)
            offset = self.builder.add(self.builder.mul(offset, length), place) if axis else place
        return self.builder.gep(self.builder.extract_value(whole, _DATA), [offset], inbounds=True)
