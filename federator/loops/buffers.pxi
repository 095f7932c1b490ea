# The part of BytesIO that the loops use. A read gives a view of the text, so no object is made for a line.

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize, PyBytes_GET_SIZE
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.string cimport memchr, memcpy

cimport cython

ctypedef Py_ssize_t Size


cdef struct Span:  # good only while its Reader lives
    const char *start
    Size size


ctypedef fused Text:
    bytes
    Span


@cython.final
@cython.no_gc
@cython.freelist(4)
cdef class Reader:
    cdef bytes text
    cdef Size at

    def __cinit__(self, bytes text not None):
        self.text = text

    cdef inline Span read(self, Size size) noexcept:
        cdef Size left = PyBytes_GET_SIZE(self.text) - self.at
        cdef Span span = Span(PyBytes_AS_STRING(self.text) + self.at, size if 0 <= size < left else left)
        self.at += span.size
        return span

    cdef inline Span readline(self) noexcept:
        cdef const char *start = PyBytes_AS_STRING(self.text) + self.at
        cdef const char *end = <const char *>memchr(start, b"\n", PyBytes_GET_SIZE(self.text) - self.at)
        return self.read(end + 1 - start if end else -1)

    cdef inline Size tell(self) noexcept:
        return self.at


@cython.final
cdef class Numbers:  # a typed memoryview would do, but makes the build several times slower
    cdef bytes data
    cdef Size count

    def __cinit__(self, bytes data not None):
        self.data, self.count = data, PyBytes_GET_SIZE(data) // sizeof(int)

    cdef inline int at(self, Size position) except? -1:
        if not 0 <= position < self.count:
            raise IndexError(position)
        return (<const int *>PyBytes_AS_STRING(self.data))[position]


@cython.final
cdef class Writer:
    cdef char *start
    cdef Size size, room

    def __dealloc__(self):
        PyMem_Free(self.start)

    cdef inline Size write(self, Text text) except -1:
        cdef Span span
        if Text is Span:
            span = text
        elif text is None:
            raise TypeError("a bytes-like object is required, not 'NoneType'")
        else:
            span = Span(PyBytes_AS_STRING(text), PyBytes_GET_SIZE(text))
        if span.size >= self.room - self.size:
            self.grow(2 * (self.size + span.size) + 16384)
        memcpy(self.start + self.size, span.start, span.size)
        self.size += span.size
        return span.size

    cdef int grow(self, Size room) except -1:
        cdef char *start = <char *>PyMem_Realloc(self.start, room)
        if not start:
            raise MemoryError
        self.start, self.room = start, room
        return 0

    cdef inline Size tell(self) noexcept:
        return self.size

    cdef bytes getvalue(self):
        return PyBytes_FromStringAndSize(self.start, self.size)
