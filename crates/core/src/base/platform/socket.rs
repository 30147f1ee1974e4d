//! Sockets between processes of this machine, each named by a path.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{fs, io};

pub type Socket = tokio::net::UnixStream;
pub type SocketReader = tokio::net::unix::OwnedReadHalf;
pub type SocketWriter = tokio::net::unix::OwnedWriteHalf;
pub type Listener = tokio::net::UnixListener;
/// For the keeper and the relay's host, which have no async runtime.
pub type BlockingSocket = std::os::unix::net::UnixStream;
pub type BlockingListener = std::os::unix::net::UnixListener;

/// Call it inside the runtime.
pub fn connect(path: &Path) -> io::Result<Socket> {
    let socket = connect_blocking(path)?;
    socket.set_nonblocking(true)?;
    Socket::from_std(socket)
}

pub fn connect_blocking(path: &Path) -> io::Result<BlockingSocket> {
    with_short_path(path, |path| BlockingSocket::connect(path))
}

/// Makes an owner-only socket. Call it inside the runtime.
pub fn listen(path: &Path) -> io::Result<Listener> {
    let listener = listen_blocking(path)?;
    listener.set_nonblocking(true)?;
    Listener::from_std(listener)
}

/// Makes an owner-only socket.
pub fn listen_blocking(path: &Path) -> io::Result<BlockingListener> {
    let listener = with_short_path(path, |path| BlockingListener::bind(path))?;
    fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
    Ok(listener)
}

/// Binds or connects to a Unix socket whose path may be longer than a socket address can hold.
pub fn with_short_path<T>(
    socket: &Path,
    open: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    let (Some(folder), Some(name)) = (socket.parent(), socket.file_name()) else {
        return open(socket);
    };
    if socket.as_os_str().len() < 100 {
        return open(socket);
    }
    let detour = tempfile::Builder::new()
        .permissions(fs::Permissions::from_mode(0o700))
        .tempdir_in("/tmp")?;
    let link = detour.path().join("run");
    super::symlink(folder, &link)?;
    open(&link.join(name))
}
