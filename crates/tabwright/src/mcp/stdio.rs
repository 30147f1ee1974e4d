//! MCP on standard input and output. rmcp skips a line that is not JSON in silence, so this answers it.

use std::io;

use rmcp::RoleServer;
use rmcp::model::{ErrorData, JsonRpcMessage, RequestId};
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use serde::Deserialize;
use serde_json::Value;
use tabwright_core::pipeline::MAX_REQUEST_BYTES;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::sync::mpsc;

type Outgoing = TxJsonRpcMessage<RoleServer>;

/// rmcp drops a line that is too long, with no reply if its id comes last. So it takes far more than a request
/// may hold, and the refusal is ours.
const MAX_LINE_BYTES: usize = 16 * MAX_REQUEST_BYTES;

struct Stdio<T> {
    inner: T,
    parse_errors: mpsc::UnboundedReceiver<Outgoing>,
}

pub fn transport() -> impl Transport<RoleServer, Error = io::Error> {
    let ((checked, to_rmcp), (errors, parse_errors)) =
        (tokio::io::duplex(1 << 16), mpsc::unbounded_channel());
    tokio::spawn(check_lines(to_rmcp, errors));
    let inner = AsyncRwTransport::new_server(checked, tokio::io::stdout())
        .with_max_line_length(MAX_LINE_BYTES);
    Stdio { inner, parse_errors }
}

/// Passes on each line that is JSON. One that is too long to hold is passed on in pieces, unchecked.
async fn check_lines(
    mut to_rmcp: DuplexStream,
    errors: mpsc::UnboundedSender<Outgoing>,
) -> io::Result<()> {
    let (mut stdin, mut starts_line) = (BufReader::new(tokio::io::stdin()), true);
    loop {
        let mut piece = Vec::new();
        if (&mut stdin).take(2 * MAX_REQUEST_BYTES as u64).read_until(b'\n', &mut piece).await? == 0
        {
            return Ok(());
        }
        let ends_line = piece.ends_with(b"\n");
        match (starts_line && ends_line).then(|| parse_error(&piece)).flatten() {
            Some(error) => errors.send(error).map_err(|_| io::ErrorKind::BrokenPipe)?,
            None => to_rmcp.write_all(&piece).await?,
        }
        starts_line = ends_line;
    }
}

fn parse_error(line: &[u8]) -> Option<Outgoing> {
    /// A request that is nested too deeply, or has half of a surrogate pair, still has an id to answer to.
    #[derive(Deserialize)]
    struct Request {
        id: RequestId,
    }

    let json = Some(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii())
        .filter(|json| !json.is_empty())?;
    let cause = serde_json::from_slice::<Value>(json).err()?;
    let id = serde_json::from_slice::<Request>(json).ok().map(|request| request.id);
    Some(JsonRpcMessage::error(
        ErrorData::parse_error(
            format!("Parse error: {cause}. Send one JSON message on each line."),
            None,
        ),
        id,
    ))
}

impl<T: Transport<RoleServer, Error = io::Error>> Transport<RoleServer> for Stdio<T> {
    type Error = io::Error;

    fn send(&mut self, message: Outgoing) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        loop {
            tokio::select! {
            biased;
            // The sending is a task, as this function may be dropped at any wait.
            Some(error) = self.parse_errors.recv() => tokio::spawn(self.inner.send(error)).await.ok()?.ok()?,
            message = self.inner.receive() => return message,
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.inner.close().await
    }
}
