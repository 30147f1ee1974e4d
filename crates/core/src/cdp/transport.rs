//! Ways to carry CDP messages.

use std::io;
use std::pin::Pin;

use async_tungstenite::tungstenite::client::IntoClientRequest;
use async_tungstenite::tungstenite::protocol::WebSocketConfig;
use async_tungstenite::tungstenite::{self, Message};
use futures::stream::{self, BoxStream};
use futures::{Sink, SinkExt, StreamExt, future, sink};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::wire::{MAX_MESSAGE_BYTES, stand_in_for_oversize};
use crate::base::Result;
use crate::base::platform::Socket;

/// A sink and a stream of JSON texts. The stream ends when the other side is gone.
pub struct Transport {
    pub outgoing: Pin<Box<dyn Sink<String, Error = io::Error> + Send>>,
    pub incoming: BoxStream<'static, Vec<u8>>,
}

impl Transport {
    /// Messages that each end in a NUL, as on Chrome's debugging pipe.
    pub fn nul_separated(socket: Socket) -> Self {
        let (reader, writer) = socket.into_split();
        // The flag is whether the rest of a message over the limit is still to be skipped.
        let start = (BufReader::with_capacity(1 << 16, reader), false);
        let incoming = stream::unfold(start, |(mut reader, mut is_skipping)| async move {
            loop {
                let (mut message, most) =
                    (Vec::new(), if is_skipping { 1 << 16 } else { MAX_MESSAGE_BYTES + 1 });
                let length =
                    (&mut reader).take(most as u64).read_until(0, &mut message).await.ok()?;
                match (message.pop() == Some(0), is_skipping) {
                    (true, false) => return Some((message, (reader, false))),
                    (false, _) if length < most => return None,
                    (false, false) => {
                        return Some((stand_in_for_oversize(&message), (reader, true)));
                    }
                    (has_ended, true) => is_skipping = !has_ended,
                }
            }
        });
        let outgoing = sink::unfold(writer, |mut writer, mut message: String| async move {
            message.push('\0');
            writer.write_all(message.as_bytes()).await?;
            Ok(writer)
        });
        Self { outgoing: Box::pin(outgoing), incoming: incoming.boxed() }
    }

    pub async fn web_socket(request: impl IntoClientRequest) -> Result<Self, tungstenite::Error> {
        let request = request.into_client_request()?;
        let uri = request.uri();
        let port = uri.port_u16().unwrap_or(if uri.scheme_str() == Some("wss") { 443 } else { 80 });
        let stream =
            TcpStream::connect((uri.host().unwrap_or("").trim_matches(['[', ']']), port)).await?;
        // Commands are small and sent in bursts, which Nagle's algorithm would hold up by a round trip.
        stream.set_nodelay(true)?;
        crate::base::http::prepare_tls();
        // A full-page screenshot is far over the default limits.
        let unlimited = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
        let (socket, _) = async_tungstenite::tokio::client_async_tls_with_config(
            request,
            stream,
            Some(unlimited),
        )
        .await?;
        let (writer, reader) = StreamExt::split(socket);
        let outgoing = writer
            .sink_map_err(io::Error::other)
            .with(|text: String| future::ok(Message::text(text)));
        let incoming =
            reader.take_while(|message| future::ready(message.is_ok())).filter_map(|message| {
                future::ready(message.ok().filter(Message::is_text).map(|text| {
                    match text.into_data() {
                        text if text.len() > MAX_MESSAGE_BYTES => stand_in_for_oversize(&text),
                        text => text.to_vec(),
                    }
                }))
            });
        Ok(Self { outgoing: Box::pin(outgoing), incoming: incoming.boxed() })
    }
}
