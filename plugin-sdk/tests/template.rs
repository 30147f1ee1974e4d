// Runs the unit test that a new project comes with.
include!("../templates/wasm/src/lib.rs");
