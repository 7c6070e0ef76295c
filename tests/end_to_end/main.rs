//! The product as its users meet it: the real binary, real sockets, real wasmtime and real browsers.
