//! Sessions, the page engine and the tool pipeline of tabwright.
