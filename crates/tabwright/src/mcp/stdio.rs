//! MCP on standard input and output. rmcp skips a line that is not JSON in silence, so this answers it.

use std::io;

use rmcp::RoleServer;
use rmcp::model::{ErrorData, JsonRpcMessage, RequestId, ServerResult};
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use serde::Deserialize;
use serde_json::Value;
use tabwright_core::Output;
use tabwright_core::pipeline::{MAX_REQUEST_BYTES, request_too_large};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream, Stdin};
use tokio::sync::mpsc;

type Outgoing = TxJsonRpcMessage<RoleServer>;

/// A client that escapes all but ASCII makes a request up to three times as long.
const MAX_PARSED_BYTES: usize = 4 * MAX_REQUEST_BYTES;
/// A longer line is only searched for its id, which may come last, so that the refusal reaches the caller.
const MAX_HELD_BYTES: usize = 16 * MAX_REQUEST_BYTES;
const PIPE_BYTES: usize = 1 << 18;

struct Stdio<T> {
    inner: T,
    parse_errors: mpsc::UnboundedReceiver<Outgoing>,
}

pub fn transport() -> impl Transport<RoleServer, Error = io::Error> {
    let ((checked, to_rmcp), (errors, parse_errors)) =
        (tokio::io::duplex(1 << 16), mpsc::unbounded_channel());
    tokio::spawn(check_lines(to_rmcp, errors));
    let inner = AsyncRwTransport::new_server(checked, tokio::io::stdout())
        .with_max_line_length(MAX_HELD_BYTES);
    Stdio { inner, parse_errors }
}

/// Passes on each line that is JSON and not too long, and answers the others.
async fn check_lines(
    mut to_rmcp: DuplexStream,
    errors: mpsc::UnboundedSender<Outgoing>,
) -> io::Result<()> {
    let mut stdin = BufReader::with_capacity(PIPE_BYTES, tokio::io::stdin());
    loop {
        let line = next_piece(&mut stdin).await?;
        if line.is_empty() {
            return Ok(());
        }
        let refusal = match line.len() > MAX_PARSED_BYTES {
            true => Some(too_long(&line)),
            false => parse_error(&line),
        };
        match refusal {
            Some(error) => errors.send(error).map_err(|_| io::ErrorKind::BrokenPipe)?,
            None => to_rmcp.write_all(&line).await?,
        }
        let mut piece = line;
        while piece.len() == MAX_HELD_BYTES && !piece.ends_with(b"\n") {
            piece = next_piece(&mut stdin).await?;
        }
    }
}

/// A line, or as much of it as may be held.
async fn next_piece(stdin: &mut BufReader<Stdin>) -> io::Result<Vec<u8>> {
    let mut piece = Vec::new();
    stdin.take(MAX_HELD_BYTES as u64).read_until(b'\n', &mut piece).await?;
    Ok(piece)
}

/// A request that is nested too deeply, or has half of a surrogate pair, still has an id to answer to.
#[derive(Deserialize)]
struct Request {
    id: RequestId,
    #[serde(default)]
    method: String,
}

fn too_long(line: &[u8]) -> Outgoing {
    let error = request_too_large();
    match serde_json::from_slice::<Request>(line).ok() {
        Some(Request { id, method }) if method == "tools/call" => {
            let result = super::to_result(Output::failed("tools/call", error));
            JsonRpcMessage::response(ServerResult::CallToolResult(result), id)
        }
        other => JsonRpcMessage::error(
            ErrorData::invalid_request(error.message, None),
            other.map(|request| request.id),
        ),
    }
}

fn parse_error(line: &[u8]) -> Option<Outgoing> {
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
