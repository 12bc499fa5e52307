# SPDX-License-Identifier: BSD-2-Clause
"""What the installed headers declare, and what libibpm-reader exports.

Names are found in the preprocessor's output. The compiler then gives their values and types.
"""
import re

from sim.process import output_of

CC = ("cc", "-std=c11")
# A string, or arithmetic on numbers.
_CONSTANT = re.compile(r'"[^"]*"|(?=.*\d)(\d\w*\b|[-+*|&~<>() ])+')
# The member's name in `int (*name)(int)`, or else in `char name[8]`. Bit-fields and arrays without
# a length do not match, since C gives them no size.
_MEMBER = re.compile(r"\(\*(\w+)\)\s*\(|\b([a-z_]\w*)\s*(?:\[[^;]+\]\s*)?$")

_PRINT_TABLES = r"""
for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++)
    printf("counter %s = id %u, kind %d, in %s\n", ibpm_counter(id)->name, id,
           (int)ibpm_counter(id)->kind, ibpm_counter(id)->unit);
for (unsigned id = 0; id < IBPM_EVENT_TYPE_COUNT; id++)
    printf("event %s = id %u\n", ibpm_event_type_name(id), id);
"""


def names(installation, folder):
    compiler = Compiler(installation, folder)
    yield from _origins(compiler)
    yield from _macros(compiler)
    yield from compiler.run([*_print_enums(compiler.code), *_print_structs(compiler.code),
                             _PRINT_TABLES])
    yield from _signatures(compiler)
    yield from _library(installation)


class Compiler:
    """Compiles code that follows the headers: all of them, unless a method is given some."""

    def __init__(self, installation, folder):
        self.headers = sorted(file.name for file in installation.include.glob("ibpm/*.h"))
        self._include = installation.include
        self._folder = folder
        self.code = self.preprocess()

    def preprocess(self, *flags, text="", headers=None):
        return self._compile(text, "-E", "-P", *flags, headers=headers)

    def run(self, statements):
        """The lines that the statements print."""
        program = self._folder / "names"
        self._compile("#include <stddef.h>\n#include <stdio.h>\nint main(void) {\n"
                      + "\n".join(statements) + "}\n", "-o", program)
        return output_of([program]).splitlines()

    def prototypes(self, text=""):
        """The compiler's own spelling of each function's declaration, one a line."""
        listing = self._folder / "prototypes"
        self._compile(text, "-fsyntax-only", "-aux-info", listing)
        return listing.read_text()

    def _compile(self, text, *flags, headers=None):
        source = self._folder / "names.c"
        source.write_text("".join(f"#include <ibpm/{name}>\n" for name in headers or self.headers)
                          + text + "\n")
        return output_of([*CC, "-I", self._include, *flags, source])


def _origins(compiler):
    """A symbol may move to another header, as long as each header that gave it still does."""
    origins = {}
    for header in compiler.headers:
        definitions = compiler.preprocess("-dM", headers=[header])
        code = re.sub(r'"[^"]*"', "", compiler.preprocess(headers=[header]))
        for symbol in {*_macro_names(definitions), *re.findall(r"\b(?:ibpm|IBPM)_\w+", code)}:
            origins.setdefault(symbol, []).append(header)
    return [f"symbol {symbol} headers has {' '.join(headers)}"
            for symbol, headers in sorted(origins.items())]


def _macro_names(definitions):
    """Without the include guards."""
    return sorted(name for name in re.findall(r"^#define (IBPM_\w+)", definitions, re.M)
                  if not name.endswith("_H"))


def _print_number(kind, name):
    relation = ">=" if name.endswith("_COUNT") else "="
    return f'printf("{kind} {name} {relation} %llu\\n", (unsigned long long)({name}));'


def _macros(compiler):
    """Only constants have a value here. IBPM_PLUGIN_HEADER, for one, holds a size that grows."""
    uses = "".join(f'"{name}" {name}\n' for name in _macro_names(compiler.preprocess("-dM")))
    expansions = re.findall(r'^"(IBPM_\w+)" +(.*)', compiler.preprocess(text=uses), re.M)
    return compiler.run(
        f'printf("macro {name} = %s\\n", {name});' if text[0] == '"'
        else _print_number("macro", name)
        for name, text in expansions if _CONSTANT.fullmatch(text.strip()))


def _print_enums(code):
    for body in re.findall(r"\benum\b[\w\s]*\{([^}]*)\}", code):
        for name in re.findall(r"(?:^|,)\s*(IBPM_\w+)", body):
            yield _print_number("enum", name)


def _structs(code):
    """{struct: {member: whether it is a callback}}. A reserved member is free for new ones."""
    # The members of an anonymous union or struct are those of the struct around it.
    code = re.sub(r"\b(?:union|struct)\s*\{([^{}]*)\}\s*;", r"\1", code)
    return {struct: {found[1] or found[2]: bool(found[1])
                     for found in map(_MEMBER.search, body.split(";"))
                     if found and not found[0].startswith("reserved")}
            for struct, body in re.findall(r"\b(struct ibpm_\w+)\s*\{([^{}]*)\}", code)}


def _print_structs(code):
    for struct, members in _structs(code).items():
        yield f'printf("{struct} size >= %zu\\n", sizeof({struct}));'
        for member in members:
            yield (f'printf("{struct}: {member} = offset %zu, size %zu\\n",'
                   f" offsetof({struct}, {member}), sizeof((({struct} *)0)->{member}));")


def _signatures(compiler):
    """Declaring a function of the same type gives the signature without its parameters' names."""
    functions = {f"function {name}": name
                 for name in re.findall(r"\b(ibpm_\w+) \(", compiler.prototypes())}
    for struct, members in _structs(compiler.code).items():
        functions.update({f"callback {struct}: {member}": f"*(({struct} *)0)->{member}"
                          for member, is_callback in members.items() if is_callback})
    listing = compiler.prototypes("".join(f"extern __typeof__({function}) same_{number};\n"
                                          for number, function in enumerate(functions.values())))
    found = re.findall(r"extern (.*)same_\d+ (.*);", listing)
    return [f"{name} = {result}{parameters}"
            for name, (result, parameters) in zip(functions, found, strict=True)]


def _library(installation):
    for library in installation.lib.glob("libibpm-reader.so.?"):
        symbols = output_of(["nm", "-D", "--defined-only", library])
        # A program keeps the symbol version that it was linked with, be it the default or not.
        for symbol in re.findall(r" [A-Z] (ibpm_\S+)", symbols):
            yield f"export {library.name}: {symbol.replace('@@', '@')}"
    for file in sorted(installation.lib.glob("pkgconfig/*.pc")):
        yield f"pkg-config {file.stem}"
