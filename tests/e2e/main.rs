//! End-to-end tests: the real binary, real Chrome, and servers on loopback.

mod protocol;
