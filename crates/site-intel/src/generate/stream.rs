//! Puts a streamed answer of the Messages API together.

use std::convert::Infallible;

use futures::StreamExt;
use serde_json::{Value, json};
use sse_stream::SseStream;

/// The message or the error that an unstreamed request would have got. Only its text is kept.
pub async fn message_of(body: &[u8]) -> Value {
    let mut events =
        SseStream::from_bytes_stream(futures::stream::iter([Ok::<_, Infallible>(body)]));
    let (mut text, mut message) = (String::new(), json!({}));
    while let Some(Ok(event)) = events.next().await {
        let mut data: Value =
            serde_json::from_str(&event.data.unwrap_or_default()).unwrap_or_default();
        match data["type"].as_str() {
            Some("content_block_start") => {
                text += data["content_block"]["text"].as_str().unwrap_or_default()
            }
            Some("content_block_delta") => {
                text += data["delta"]["text"].as_str().unwrap_or_default()
            }
            Some("message_delta") if data["delta"].is_object() => message = data["delta"].take(),
            Some("message_stop") => {
                message["content"] = json!([{"type": "text", "text": text}]);
                return message;
            }
            Some("error") => return data,
            _ => {}
        }
    }
    json!({"error": {"type": "api_error", "message": "the stream ended before its message did"}})
}
