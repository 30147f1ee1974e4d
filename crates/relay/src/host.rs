//! The native-messaging host. Chrome starts it for the extension, and it lasts as long as their port.
//! It lends the port to tabwright's other processes over an owner-only socket, a channel to each.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use tabwright_core::{Code, Error, Home, Result, platform};

use crate::install::Layout;
use crate::wire::{self, Decoder, Message};
use crate::{files, sockets};

const GREETING: u64 = 0;

/// Each has a queue, so that one which has stopped reading holds up no other.
type Clients = Arc<Mutex<HashMap<u64, mpsc::Sender<String>>>>;

/// `None` unless a browser started this process, which shows in an extension's origin as the first argument.
pub fn main() -> Option<ExitCode> {
    let mut args = std::env::args_os();
    let (program, origin) = (args.next()?, args.next()?.into_string().ok()?);
    origin.starts_with("chrome-extension://").then(|| match serve(Path::new(&program), &origin) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "tabwright: {error}");
            ExitCode::FAILURE
        }
    })
}

fn serve(program: &Path, origin: &str) -> Result<()> {
    if origin != crate::extension_origin() {
        return Err(Error::new(
            Code::PermissionDenied,
            format!("{origin} is not tabwright's extension"),
        ));
    }
    let home = Layout::home_of_host(program)?;
    let (clients, mut socket) = (Clients::default(), None);
    let (mut decoder, mut buffer) = (Decoder::default(), vec![0; 1 << 16]);
    while let Ok(length @ 1..) = io::stdin().read(&mut buffer) {
        for Message { channel, text } in decoder.push(&buffer[..length]).map_err(Error::internal)? {
            if channel == GREETING && socket.is_none() {
                socket = Some(listen(&home, &text, clients.clone())?);
                send(GREETING, &files::BUILD);
            } else if let Some(client) = clients.lock().get(&channel) {
                let _ = client.send(text);
            }
        }
    }
    Ok(())
}

/// If the port has closed, reading from it ends the process.
fn send(channel: u64, text: &str) {
    let frames = wire::frames(channel, text);
    let mut port = io::stdout().lock();
    let _ = port.write_all(&frames).and_then(|()| port.flush());
}

struct Socket(PathBuf);

impl Drop for Socket {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

fn listen(home: &Home, instance: &str, clients: Clients) -> Result<Socket> {
    let path = sockets::claim(home, instance)?;
    let listener = platform::listen_blocking(&path).map_err(Error::io("listen on", &path))?;
    thread::spawn(move || {
        for (channel, accepted) in (GREETING + 1..).zip(listener.incoming()) {
            let clients = clients.clone();
            match accepted {
                Ok(stream) => {
                    drop(thread::spawn(move || forward_messages(channel, &stream, &clients)))
                }
                Err(_) => thread::sleep(Duration::from_millis(100)),
            }
        }
    });
    Ok(Socket(path))
}

/// On the socket each message ends in a NUL, as on Chrome's debugging pipe.
fn forward_messages(channel: u64, mut stream: &platform::BlockingSocket, clients: &Clients) {
    let (sender, queue) = mpsc::channel::<String>();
    clients.lock().insert(channel, sender);
    thread::scope(|scope| {
        scope.spawn(move || {
            queue.into_iter().try_for_each(|text| stream.write_all((text + "\0").as_bytes()))
        });
        for message in BufReader::new(stream).split(0).map_while(io::Result::ok) {
            send(channel, &String::from_utf8_lossy(&message));
        }
        clients.lock().remove(&channel);
        send(channel, "");
    });
}
