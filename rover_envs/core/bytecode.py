"""What a code object does and names, apart from its docstrings and its place in a file."""

import hashlib
import opcode
import sys
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

_OP = opcode.opmap
_CACHE, _EXTENDED_ARG, _STORE_NAME = _OP["CACHE"], _OP["EXTENDED_ARG"], _OP["STORE_NAME"]
_IMPORT_NAME = _OP["IMPORT_NAME"]
_TAKE_CONSTANT = frozenset(opcode.hasconst)
_LOAD_GLOBAL = {_OP.get(name) for name in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")}
_LOAD_ATTRIBUTE = {_OP.get(name) for name in ("LOAD_ATTR", "LOAD_METHOD")}
# The instructions that take a name, and how many low bits of their argument are flags.
_FLAG_BITS = dict.fromkeys(opcode.hasname, 0) | {_OP["LOAD_GLOBAL"]: 1}
if sys.version_info >= (3, 12):
    _FLAG_BITS |= {_OP["LOAD_ATTR"]: 1, _OP["LOAD_SUPER_ATTR"]: 2}
if sys.version_info >= (3, 15):
    _FLAG_BITS[_IMPORT_NAME] = 2
_DOCSTRING_FLAG = 0x4000000  # CO_HAS_DOCSTRING, from Python 3.14
_NESTED_FLAG = 0x10


class Summary(NamedTuple):
    """Each field also covers the functions, classes and comprehensions nested in the code."""

    digest: str
    paths: tuple[tuple[str, ...], ...]  # each global, with the attributes read straight off it
    texts: frozenset[str]  # the string constants, and the modules that it imports


@lru_cache(maxsize=4096)
def summarise(code: CodeType) -> Summary:
    """Read the bytecode directly, because `dis` takes twenty times as long."""
    steps: list[Any] = []
    paths: list[list[str]] = []
    imports: list[str] = []
    constants: list[Any] = []
    high_bits = 0
    path_end = -1
    for op, argument in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        if op == _CACHE:
            continue
        argument |= high_bits
        high_bits = 0
        if op == _EXTENDED_ARG:
            high_bits = argument << 8
        elif op in _TAKE_CONSTANT:  # by value, since a docstring shifts the indices
            constants.append(code.co_consts[argument])
            steps.append((op, _constant(constants[-1])))
        elif op in _FLAG_BITS:
            index, flags = divmod(argument, 1 << _FLAG_BITS[op])
            name = code.co_names[index]
            if op == _STORE_NAME and name in ("__doc__", "__firstlineno__"):
                steps.pop()
                continue
            if op in _LOAD_GLOBAL:
                paths.append([name])
                path_end = len(steps) + 1
            elif op in _LOAD_ATTRIBUTE and path_end == len(steps):
                paths[-1].append(name)
                path_end += 1
            elif op == _IMPORT_NAME:
                imports.append(name)
            steps.append((op, name, flags))
        else:
            steps.append((op, argument))

    signature = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    variables = code.co_varnames, code.co_cellvars, code.co_freevars
    flags = code.co_flags & ~(_DOCSTRING_FLAG | _NESTED_FLAG)
    whole = code.co_name, signature, variables, flags, code.co_exceptiontable, steps
    nested = [summarise(each) for each in constants if isinstance(each, CodeType)]
    return Summary(
        hashlib.sha256(ascii(whole).encode()).hexdigest(),
        tuple(dict.fromkeys([*map(tuple, paths), *(p for each in nested for p in each.paths)])),
        frozenset(_texts(tuple(constants))).union(imports, *(each.texts for each in nested)),
    )


def _texts(value: object) -> list[str]:
    if isinstance(value, tuple | frozenset):
        return [text for each in value for text in _texts(each)]
    return [value] if isinstance(value, str) else []


def _constant(value: object) -> str:
    if isinstance(value, CodeType):
        return summarise(value).digest
    if isinstance(value, frozenset):
        return f"{{{sorted(map(_constant, value))}}}"
    if isinstance(value, tuple):
        return str([_constant(each) for each in value])
    return repr(value)
