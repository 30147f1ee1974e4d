//! Ways to carry CDP messages.

use std::io;
use std::pin::Pin;

use async_tungstenite::tungstenite::client::IntoClientRequest;
use async_tungstenite::tungstenite::protocol::WebSocketConfig;
use async_tungstenite::tungstenite::{self, Message};
use futures::stream::{self, BoxStream};
use futures::{Sink, SinkExt, StreamExt, future, sink};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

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
        let incoming =
            stream::unfold(BufReader::with_capacity(1 << 16, reader), |mut reader| async {
                let mut message = Vec::new();
                reader.read_until(0, &mut message).await.ok()?;
                (message.pop() == Some(0)).then_some((message, reader))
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
                future::ready(
                    message.ok().filter(Message::is_text).map(|text| text.into_data().to_vec()),
                )
            });
        Ok(Self { outgoing: Box::pin(outgoing), incoming: incoming.boxed() })
    }
}
