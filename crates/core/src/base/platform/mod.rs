//! Everything that is particular to Unix, differs between Linux and macOS, or needs the C library.
#![allow(unsafe_code)]

mod bare_environment;
mod desktop;
mod files;
mod keyring;
mod process;
mod programs;
mod socket;

pub use bare_environment::complete_environment;
pub use desktop::{has_display, notify};
pub(crate) use files::is_same_file;
pub use files::{free_bytes, own_descriptor, require_private, symlink};
pub(crate) use keyring::{Keyring, session_bus};
pub use process::{
    asked_to_quit, detach, enlarge_pipe, is_root, kill_group, limit_own_memory, own_program,
    pass_debugging_pipe, return_free_memory, share_one_heap, shell_exit_code,
    spawn_with_debugging_pipe, start_own_group,
};
pub use programs::{everyday_data_dirs, find_browser, find_program, native_host_folders};
pub use socket::{
    BlockingListener, BlockingSocket, Listener, Socket, SocketReader, SocketWriter, connect,
    connect_blocking, listen, listen_blocking, with_short_path,
};
use std::collections::BTreeMap;
pub use tabwright_store::platform::{make_private_dir, permission_bits, private_file};

/// A process's environment. Calls bring their caller's.
pub type Env = BTreeMap<String, String>;

pub const IS_MAC: bool = cfg!(target_os = "macos");
